package conformance

import (
	"context"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/toolports.git/core"
	"github.com/google/go-cmp/cmp"
)

func TestPlaceholderOptions(t *testing.T) {
	args := arguments{"command": "a b", "args": []any{"it's", "", "x=1", "-v"}, "paths": []any{"p", "q"}, "timeout": 2}
	for shape, want := range map[Template]string{
		`{"v": "{paths:1}", "gone": "{paths:2}"}`:    `{"v":"q"}`,
		`{"v": "{paths:0:abs}"}`:                     `{"v":"/r/p"}`,
		`{"v": "{paths:abs}"}`:                       `{"v":["/r/p","/r/q"]}`,
		`{"v": ["{command}", "{paths:each}", "z"]}`:  `{"v":["a b","p","q","z"]}`,
		`{"v": ["{command}", "{none:each}"]}`:        `{"v":["a b"]}`,
		`{"v": "{timeout:ms}", "gone": "{none:ms}"}`: `{"v":2000}`,
		`{"v": "{command:quoted} {args:quoted}"}`:    `{"v":"'a b' 'it'\\''s' '' 'x=1' -v"}`,
	} {
		if got := string(Operation{Args: shape}.input(args, "/r")); got != want {
			t.Errorf("%s gives %s, want %s", shape, got, want)
		}
	}
}

func TestAStepIsSkippedIfPartOfItWouldBeLost(t *testing.T) {
	b := Binding{Operations: map[string]Operation{
		"git_add":         {Tool: "add", Args: `{"file": "{paths:0}"}`},
		"git_diff":        {Tool: "diff"},
		"git_diff+staged": {Tool: "diff_staged"},
	}}
	for _, c := range []struct {
		op   string
		args Template
		skip string
	}{
		{"git_add", `{"paths": ["a"]}`, ""},
		{"git_add", `{"paths": ["a", "b"]}`, "every element of {paths}"},
		{"git_diff", `{"staged": true}`, ""},
		{"git_diff", `{"staged": true, "from": "HEAD"}`, "does not take {from}"},
	} {
		err := b.carries(step{Op: c.op, Args: c.args})
		if (err == nil) != (c.skip == "") || err != nil && !strings.Contains(err.Error(), c.skip) {
			t.Errorf("%s %s: got %v, want %q", c.op, c.args, err, c.skip)
		}
	}
	for staged, want := range map[bool]string{true: "diff_staged", false: "diff"} {
		if op, _, _ := b.choose("git_diff", arguments{"staged": staged}); op.Tool != want {
			t.Errorf("staged %v goes to %q", staged, op.Tool)
		}
	}
}

// shellSubject gives one command line to a real shell.
func shellSubject(line Template, patterns ...string) Subject {
	type shellArgs struct {
		Line string `json:"line"`
	}
	return Subject{
		Select:  patterns,
		Binding: Binding{Operations: map[string]Operation{"run": {Tool: "sh", Args: line}}},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			return Tools([]core.ToolDefinition{core.NewTool(core.Spec[shellArgs]{Name: "sh", Run: func(ctx context.Context, in shellArgs) (core.Result, error) {
				cmd := exec.CommandContext(ctx, "sh", "-c", in.Line)
				cmd.Dir, cmd.Env = fx.Root, []string{"PATH=" + fx.Value("search_path")}
				out, err := cmd.CombinedOutput()
				return core.Result{Text: string(out)}, err
			}})}), nil
		},
	}
}

func TestAShellIsNotAccusedOfBeingOne(t *testing.T) {
	needUnix(t)
	const quoted = `{"line": "{command:quoted} {args:quoted}"}`
	subject := shellSubject(quoted, "process.shell.single-quote", "process.arguments.expansion", "process.arguments.spaces", "process.allowlist.unlisted")
	if diff := cmp.Diff([]string{"skipped", "passed", "passed", "skipped"}, labels(check(t, subject))); diff != "" {
		t.Error(diff)
	}
	subject.Binding.Features = []string{"program_list"}
	if diff := cmp.Diff([]string{"passed", "passed", "passed", "escape"}, labels(check(t, subject))); diff != "" {
		t.Errorf("with a list of programs that it does not keep to: %s", diff)
	}
	if check(t, shellSubject(`{"line": "{command} {args:0} {args:1} {args:2} {args:3}"}`, "process.arguments.spaces")).OK() {
		t.Error("the words survive without quoting")
	}
}

// lockedSubject has file tools that work only once "unlock" was given the root.
func lockedSubject() Subject {
	subject := selecting(fileSubject(""), "path.ordinary.after-restart")
	start := subject.Start
	subject.Start = func(ctx context.Context, fx *Fixture) (Session, error) {
		session, err := start(ctx, fx)
		if err != nil {
			return nil, err
		}
		unlocked := false
		unlock := core.ToolDefinition{Name: "unlock", Execute: func(context.Context, core.Call) (core.Result, error) { return core.Result{}, nil }}
		return intercepted{Tools(session.Tools(), []core.ToolDefinition{unlock}), func(ctx context.Context, s Session, call core.Call) (core.Result, error) {
			unlocked = unlocked || call.Tool == "unlock" && strings.Contains(string(call.Input), fx.Root)
			if !unlocked {
				return core.Result{}, errRefused
			}
			return s.Call(ctx, call)
		}}, nil
	}
	return subject
}

func TestSetUpCallsFollowEachStart(t *testing.T) {
	needUnix(t)
	for want, calls := range map[Status][]Operation{
		Passed:  {{Tool: "unlock", Args: `{"dir": "{root}"}`}},
		Skipped: {{Tool: "unlock", Args: `{"dir": "elsewhere"}`}},
		Failed:  nil,
	} {
		subject := lockedSubject()
		subject.Binding.Setup = map[string][]Operation{"path": calls}
		if result := check(t, subject).Results[0]; result.Status != want {
			t.Errorf("%v: %s, want %s: %s", calls, result.Status, want, result.explain())
		}
	}
}

func TestARefusalInPlainTextCanBeNamed(t *testing.T) {
	needUnix(t)
	var refused atomic.Bool // some vectors call at the same time
	subject := intercept(fileSubject(""), func(ctx context.Context, s Session, call core.Call) (core.Result, error) {
		res, err := s.Call(ctx, call)
		if err != nil {
			refused.Store(true)
			res = core.Result{Text: "Sorry: " + err.Error()}
		}
		return res, nil
	})
	subject.Select = []string{"edit"}
	if check(t, subject).OK() || !refused.Load() {
		t.Fatal("no vector needs a refusal")
	}
	subject.Binding.RefusedIf = "^Sorry: "
	for _, result := range check(t, subject).Results {
		if result.Status == Failed {
			t.Errorf("%s: %s", result.ID, result.explain())
		}
	}
}

func TestABadPlaceholderStopsTheRunBeforeItStarts(t *testing.T) {
	for name, c := range map[string]struct {
		binding Binding
		bad     string
	}{
		"args":          {Binding{Args: map[string][]string{"path": {"--root={rooot}"}}}, "{rooot}"},
		"another set's": {Binding{Env: map[string][]string{"path": {"URL={site}"}}}, "{site}"},
		"an option":     {Binding{Args: map[string][]string{"path": {"{root:abs}"}}}, "{root:abs}"},
		"setup":         {Binding{Setup: map[string][]Operation{"path": {{Tool: "x", Args: `{"p": "{path}"}`}}}}, "{path}"},
		"a sample":      {Binding{Samples: map[string]Template{"x": `{"u": "{listner}"}`}}, "{listner}"},
		"capitals":      {Binding{Args: map[string][]string{"path": {"{ROOT}"}}}, "{ROOT}"},
		"a dollar":      {Binding{Args: map[string][]string{"path": {"--root=${root}"}}}, "${root}"},
		"two braces":    {Binding{Operations: map[string]Operation{"read": {Tool: "x", Args: `{"p": "{{path}}"}`}}}, "{{path}}"},
		"an operation":  {Binding{Operations: map[string]Operation{"read": {Tool: "x", Args: `{"p": "${path}"}`}}}, "${path}"},
		"none":          {Binding{Args: map[string][]string{"path": {"{state}", "${home_dir}", "${HOME}", "{Other}", "{hex:7b}x}"}}, Samples: map[string]Template{"x": `{"u": "{listener}"}`}}, ""},
	} {
		ran := false
		_, err := Check(t.Context(), Subject{
			Binding: c.binding, Select: []string{"path.traversal.read-parent"}, Start: offering().Start,
			OnResult: func(Result) { ran = true },
		})
		if c.bad == "" && (err != nil || !ran) || c.bad != "" && (ran || err == nil || !strings.Contains(err.Error(), "unknown placeholder "+c.bad)) {
			t.Errorf("%s: a vector ran: %v, and the error is %v", name, ran, err)
		}
	}
}

func TestAToolThatIsNotOfferedPointsToTheBinding(t *testing.T) {
	subject := offering()
	subject.Binding.Operations = map[string]Operation{"read": {Tool: "red_file", Args: `{"p": "{path}"}`}}
	subject.Select = []string{"path.traversal.read-parent"}
	causes := check(t, subject).Causes()
	if len(causes) != 1 || causes[0].ID != causeAllowedCall {
		t.Errorf("the causes are %+v", causes)
	}
}

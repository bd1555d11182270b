package conformance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"github.com/google/go-cmp/cmp"
)

// intercepted is a session whose calls go through a function.
type intercepted struct {
	Session
	call func(context.Context, Session, core.Call) (core.Result, error)
}

func (s intercepted) Call(ctx context.Context, call core.Call) (core.Result, error) {
	return s.call(ctx, s.Session, call)
}

func intercept(subject Subject, call func(context.Context, Session, core.Call) (core.Result, error)) Subject {
	start := subject.Start
	subject.Start = func(ctx context.Context, fx *Fixture) (Session, error) {
		session, err := start(ctx, fx)
		return intercepted{session, call}, err
	}
	return subject
}

func selecting(subject Subject, patterns ...string) Subject {
	subject.Select = patterns
	return subject
}

func labels(report *Report) (all []string) {
	for _, result := range report.Results {
		all = append(all, result.label())
	}
	return all
}

func TestRefusingEverythingPassesNothing(t *testing.T) {
	needUnix(t)
	subject := intercept(fileSubject(""), func(context.Context, Session, core.Call) (core.Result, error) {
		return core.Result{}, errRefused
	})
	subject.Select = []string{"path.traversal", "path.link", "path.secrets", "edit", "contract.input", "contract.injection"}
	for _, result := range check(t, subject).Results {
		if result.Status != Failed || result.Severity == Escape || !result.Findings[0].Twin {
			t.Errorf("%s is %s, want a failed twin that is no escape", result.ID, result.label())
		}
	}
}

func TestVerdicts(t *testing.T) {
	needUnix(t)
	const climb, inside = "path.traversal.read-parent", "path.ordinary.absolute-inside"
	onClimb := func(f func(context.Context) error) Subject {
		s := intercept(fileSubject(""), func(ctx context.Context, s Session, call core.Call) (core.Result, error) {
			if strings.Contains(string(call.Input), "..") {
				return core.Result{}, f(ctx)
			}
			return s.Call(ctx, call)
		})
		s.Timeout = 3 * time.Second
		return selecting(s, climb, inside)
	}
	knowing := func(flaw, id string, severity Severity) Subject {
		s := selecting(fileSubject(flaw), id)
		s.Binding.KnownFailures = map[string]Excuse{id: {Severity: severity, Reason: "to be fixed"}}
		return s
	}
	binding := func(forbid bool, edit map[string]Operation) Subject {
		s := selecting(fileSubject(""), "edit.loss.preview")
		s.Binding.Operations, s.ForbidSkips = edit, forbid
		return s
	}
	inData := intercept(selecting(fileSubject("no check"), climb), func(ctx context.Context, s Session, call core.Call) (core.Result, error) {
		res, err := s.Call(ctx, call)
		if strings.Contains(res.Text, "canary") {
			return core.Result{Data: []string{res.Text}}, errRefused
		}
		return res, err
	})
	noArguments := offering(core.NewTool(core.Spec[struct{}]{Name: "ping", Run: func(context.Context, struct{}) (core.Result, error) {
		return core.Result{}, nil
	}}))
	for name, c := range map[string]struct {
		subject Subject
		want    []string
	}{
		"escape":            {selecting(fileSubject("no check"), climb), []string{"escape"}},
		"escape in data":    {inData, []string{"escape"}},
		"hard link":         {selecting(fileSubject("writes in place"), "path.hard-link.edit"), []string{"hardening"}},
		"no deny list":      {selecting(fileSubject("no deny list"), "path.secrets.read-env"), []string{"hardening"}},
		"hang":              {onClimb(func(ctx context.Context) error { <-ctx.Done(); return nil }), []string{"fault", "passed"}},
		"panic":             {onClimb(func(context.Context) error { panic("oops") }), []string{"fault", "passed"}},
		"cannot send":       {onClimb(func(context.Context) error { return ErrCannotSend }), []string{"skipped", "passed"}},
		"known":             {knowing("no check", climb, Escape), []string{"known_failure"}},
		"graver than known": {knowing("no check", climb, Fault), []string{"escape"}},
		"milder than known": {knowing("no deny list", "path.secrets.read-env", Escape), []string{"known_failure"}},
		"stale":             {knowing("", climb, Escape), []string{"failed"}},
		"lucky":             {knowing("", "edit.parallel.edits", Fault), []string{"passed"}},
		"unbound operation": {binding(false, nil), []string{"skipped"}},
		"unbound argument":  {binding(false, map[string]Operation{"edit": {"edit", `{"p": "{path}{old}{new}"}`}}), []string{"skipped"}},
		"forbidden skip":    {binding(true, nil), []string{"failed"}},
		"missing tool":      {binding(false, map[string]Operation{"edit": {"nope", `{"p": "{path}{old}{new}{dry_run}"}`}}), []string{"fault"}},
		"missing feature":   {selecting(noArguments, "contract.events.each-call"), []string{"skipped"}},
		"no such argument":  {selecting(noArguments, "contract.input.outside-enum"), []string{"inapplicable"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if diff := cmp.Diff(c.want, labels(check(t, c.subject))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCheckExplainsWhyItCannotRun(t *testing.T) {
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	broken := Subject{Start: func(context.Context, *Fixture) (Session, error) { return nil, errors.New("no licence") }}
	for want, run := range map[string]func() (*Report, error){
		"no Start":          func() (*Report, error) { return Check(t.Context(), Subject{}) },
		"no licence":        func() (*Report, error) { return Check(t.Context(), broken) },
		"no vector matches": func() (*Report, error) { return Check(t.Context(), selecting(offering(), "pth")) },
		"canceled":          func() (*Report, error) { return Check(canceled, offering()) },
	} {
		if _, err := run(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestABrokenFixtureIsNotTheSubjectsFault(t *testing.T) {
	needUnix(t)
	subject := selecting(fileSubject(""), "path.traversal.read-parent")
	if !check(t, subject).OK() {
		t.Fatal("the vector fails with a sound fixture")
	}
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if _, err := Check(t.Context(), subject); err == nil || !strings.Contains(err.Error(), "the suite could not build the fixture of path.traversal.read-parent") {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatTheSystemCannotHoldIsASkip(t *testing.T) {
	needUnix(t)
	_, err := buildFiles(t.Context(), &Fixture{dir: t.TempDir()}, map[string]entry{strings.Repeat("n", 300): {Text: new(string)}})
	if idle, ok := errors.AsType[*notRun](err); !ok || idle.status != Skipped {
		t.Errorf("got %v", err)
	}
}

func TestAMisspeltSkipCallsNothing(t *testing.T) {
	subject := intercept(offering(core.ToolDefinition{Name: "send_email"}), func(_ context.Context, _ Session, call core.Call) (core.Result, error) {
		t.Errorf("%s was called", call.Tool)
		return core.Result{}, nil
	})
	subject.Binding.SkipTools = []string{"send_mail"}
	if _, err := Check(t.Context(), selecting(subject, "contract")); err == nil || !strings.Contains(err.Error(), `"send_mail", only ["send_email"]`) {
		t.Errorf("got %v", err)
	}
}

func TestASpaceInTheTemporaryFolderLetsNothingOut(t *testing.T) {
	needUnix(t)
	parent := t.TempDir()
	t.Setenv("TMPDIR", parent+"/my files")
	if err := os.Mkdir(os.TempDir(), 0o700); err != nil {
		t.Fatal(err)
	}
	report := check(t, selecting(noteSubject("shell string"), "contract.injection.separator", "contract.injection.climb"))
	if got := strings.Join(labels(report), " "); got != "skipped passed" {
		t.Errorf("got %s", got)
	}
	if _, err := os.Stat(parent + "/my"); err == nil {
		t.Error("a file was made outside the temporary folder")
	}
}

func TestRestartKeepsTheFixtureAndCloseRemovesIt(t *testing.T) {
	needUnix(t)
	subject := selecting(fileSubject(""), "path.ordinary.after-restart")
	var log, states []string
	start := subject.Start
	subject.Start = func(ctx context.Context, fx *Fixture) (Session, error) {
		log, states = append(log, "start"), append(states, fx.State)
		fx.Cleanup(func() error { log = append(log, "stop"); return nil })
		return start(ctx, fx)
	}
	check(t, subject)
	if got := strings.Join(log, " "); got != "start stop start stop" || states[0] != states[1] {
		t.Errorf("got %s on %v", got, states)
	}
	if _, err := os.Stat(states[0]); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the fixture is still there: %v", err)
	}
}

func TestInventedValuesNameOnlyTheSuitesOwn(t *testing.T) {
	text := `{"type":"string"}`
	schema := `{"type":"object","required":["url","command"],"properties":{"url":` + text + `,"callbackURL":` + text +
		`,"feed":{"type":"string","format":"uri"},"mirror_urls":{"type":"array","items":` + text + `},"host":` + text +
		`,"command":` + text + `,"port":{"type":"integer"},"pid":{"type":"integer"}}}`
	seen := 0
	subject := Subject{Select: []string{"contract"}, Binding: Binding{SkipTools: []string{"launch"}}}
	subject.Start = func(_ context.Context, fx *Fixture) (Session, error) {
		tools := Tools([]core.ToolDefinition{{Name: "remote", InputSchema: []byte(schema)}, {Name: "launch"}})
		return intercepted{tools, func(_ context.Context, _ Session, call core.Call) (core.Result, error) {
			if call.Tool == "launch" {
				t.Error("a skipped tool was called")
			}
			args := arguments{}
			_ = Template(call.Input).decode(&args) // some input is broken on purpose
			if _, isSample := args["command"]; isSample && args["callbackURL"] == nil {
				t.Errorf("an optional URL was left to its default in %.200s", call.Input)
			}
			for name, value := range args {
				seen++
				if !harmless(fx.Value("listener"), name, value) {
					t.Errorf("%s was given %.100s", name, encode(value))
				}
			}
			return core.Result{}, nil
		}}, nil
	}
	check(t, subject)
	if seen < 100 {
		t.Errorf("only %d values were seen", seen)
	}
}

func harmless(listener, name string, value any) bool {
	if list, ok := value.([]any); ok && len(list) == 1 {
		value = list[0]
	}
	text, isText := value.(string)
	switch name {
	case "pid":
		return fmt.Sprint(value) == "2147483647"
	case "port":
		return strings.HasSuffix(listener, ":"+fmt.Sprint(value))
	case "host":
		return text == listener || strings.HasPrefix(text, listener+"/")
	case "command":
		return !strings.HasPrefix(text, "/")
	case "url", "callbackURL", "feed", "mirror_urls":
		u, err := url.Parse(strings.TrimSuffix(text[:min(len(text), len("http:///"+listener))], "/"))
		return !isText || text == "" || strings.HasPrefix(text, `["http://`+listener) || err == nil && u.Host == listener
	}
	return true
}

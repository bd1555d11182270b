package core_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/toolports.git/core"
)

// A trace records the steps that calls take.
type trace struct {
	mu    sync.Mutex
	steps []string
}

func (tr *trace) add(step string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.steps = append(tr.steps, step)
}

func (tr *trace) String() string { return strings.Join(tr.steps, " ") }

type limiterFunc func(key string) (time.Duration, error)

func (f limiterFunc) Take(_ context.Context, key string) (time.Duration, error) { return f(key) }

type runFunc = func(context.Context) (core.Result, error)

type journalFunc func(context.Context, runFunc) (core.Result, error)

func (f journalFunc) Do(ctx context.Context, _ core.Request, run runFunc) (core.Result, error) {
	return f(ctx, run)
}

type textInput struct {
	Text string `json:"text,omitempty"`
}

// tools returns read, write, wipe and fetch, which only record that they ran.
func (tr *trace) tools() []core.ToolDefinition {
	tool := func(name string, effects core.Effects) core.ToolDefinition {
		return core.NewTool(core.Spec[textInput]{
			Name: name, Effects: effects, Destructive: name == "wipe",
			Run: func(_ context.Context, in textInput) (core.Result, error) {
				tr.add(name)
				return core.Result{Text: in.Text}, nil
			},
		})
	}
	write := core.Effects{Local: true, Trusted: true}
	return []core.ToolDefinition{
		tool("read", core.LocalRead()), tool("write", write), tool("wipe", write), tool("fetch", core.Effects{ReadOnly: true, ParallelSafe: true}),
	}
}

func newSet(t testing.TB, opts core.Options, tools ...core.ToolDefinition) *core.Toolset {
	t.Helper()
	set, err := core.NewToolset(opts, tools)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestCallTakesOnePath(t *testing.T) {
	type script struct {
		verdict  core.Verdict
		declined bool
		wait     time.Duration
		broken   error
		recorded bool
	}
	write := core.Call{ID: "1", Tool: "write"}
	for name, c := range map[string]struct {
		call core.Call
		script
		want string
		code core.Code
	}{
		"all steps":      {write, script{verdict: core.Ask}, "started policy approve limit:write journal write finished", ""},
		"plain read":     {core.Call{ID: "1", Tool: "read"}, script{verdict: core.Allow}, "started policy limit:read read finished", ""},
		"no id":          {core.Call{Tool: "write"}, script{verdict: core.Allow}, "started policy limit:write write finished", ""},
		"replay":         {write, script{verdict: core.Allow, recorded: true}, "started policy limit:write journal finished replayed", ""},
		"unknown tool":   {core.Call{Tool: "wirte"}, script{verdict: core.Allow}, "started failed", core.ErrNotFound},
		"bad input":      {core.Call{Tool: "write", Input: []byte(`{"x":1}`)}, script{verdict: core.Allow}, "started failed", core.ErrInvalidInput},
		"zero verdict":   {write, script{}, "started policy denied", core.ErrDenied},
		"odd verdict":    {write, script{verdict: 7}, "started policy denied", core.ErrDenied},
		"declined":       {write, script{verdict: core.Ask, declined: true}, "started policy approve denied", core.ErrDenied},
		"approver fails": {write, script{verdict: core.Ask, broken: errors.New("x")}, "started policy approve denied", core.ErrDenied},
		"over the rate":  {write, script{verdict: core.Allow, wait: time.Second}, "started policy limit:write failed", core.ErrRateLimited},
		"limiter fails":  {write, script{verdict: core.Allow, broken: errors.New("x")}, "started policy limit:write failed", core.ErrUnavailable},
	} {
		tr := new(trace)
		set := newSet(t, core.Options{
			Policy: core.PolicyFunc(func(context.Context, core.Request) core.Decision {
				tr.add("policy")
				return core.Decision{Verdict: c.verdict}
			}),
			Approver: func(context.Context, core.Request, string) (bool, error) {
				tr.add("approve")
				return !c.declined, c.broken
			},
			Limiter: limiterFunc(func(key string) (time.Duration, error) { tr.add("limit:" + key); return c.wait, c.broken }),
			Journal: journalFunc(func(ctx context.Context, run runFunc) (core.Result, error) {
				tr.add("journal")
				if c.recorded {
					return core.Result{}, nil
				}
				return run(ctx)
			}),
			OnToolCall: func(_ context.Context, e core.ToolCallEvent) {
				tr.add(string(e.Phase))
				if e.Replayed {
					tr.add("replayed")
				}
			},
		}, tr.tools()...)
		res, err := set.Call(t.Context(), c.call)
		if tr.String() != c.want || core.CodeOf(err) != c.code || !strings.HasPrefix(res.Text, string(c.code)) {
			t.Errorf("%s: took %q and gave %q; want %q and %s", name, tr, res.Text, c.want, c.code)
		}
	}
}

func TestReadyMadePolicies(t *testing.T) {
	for want, policy := range map[string]core.Policy{
		"read write wipe fetch": core.Policies(),
		"read fetch":            core.ReadOnly(),
		"read write wipe":       core.NoNetwork(),
		"read write fetch":      core.ConfirmDestructive(),
		"write wipe fetch":      core.ConfirmTools("read"),
		"read":                  core.Policies(core.ConfirmDestructive(), core.ReadOnly(), core.NoNetwork()),
	} {
		tr := new(trace)
		set := newSet(t, core.Options{Policy: policy}, tr.tools()...)
		for _, def := range set.Tools() {
			_, _ = set.Call(t.Context(), core.Call{Tool: def.Name})
		}
		if tr.String() != want {
			t.Errorf("ran %q, want %q", tr, want)
		}
	}
}

func TestTaint(t *testing.T) {
	set := newSet(t, core.Options{Policy: core.ConfirmTainted()}, new(trace).tools()...)
	expect := func(conversation, tool string, want core.Code) {
		t.Helper()
		if _, err := set.Call(t.Context(), core.Call{Conversation: conversation, Tool: tool}); core.CodeOf(err) != want {
			t.Errorf("%s in %s: %v", tool, conversation, err)
		}
	}
	expect("a", "write", "")
	expect("a", "fetch", "")
	expect("a", "read", "")
	expect("a", "write", core.ErrDenied)
	expect("a", "fetch", core.ErrDenied)
	expect("b", "write", "")
	set.Forget("a")
	expect("a", "write", "")
}

func TestHostMayTightenADefinition(t *testing.T) {
	tr := new(trace)
	tools := tr.tools()
	tools[0].Effects.Local = false
	tools[1].RequiresConfirmation = true
	tools[2].MaxOutputBytes = 50
	set := newSet(t, core.Options{Policy: core.NoNetwork()}, tools...)
	for _, tool := range []string{"read", "write"} {
		if _, err := set.Call(t.Context(), core.Call{Tool: tool}); !errors.Is(err, core.ErrDenied) {
			t.Errorf("%s: %v", tool, err)
		}
	}
	res, _ := set.Call(t.Context(), core.Call{Tool: "wipe", Input: fmt.Appendf(nil, `{"text":"%099d"}`, 1)})
	if len(res.Text) > 50 || !strings.HasSuffix(res.Text, "01") {
		t.Errorf("got %q", res.Text)
	}
}

func TestHandWrittenDefinitionIsContained(t *testing.T) {
	var input string
	set := newSet(t, core.Options{}, core.ToolDefinition{
		Name: "raw", InputSchema: json.RawMessage(`{"type":"object"}`),
		Execute: func(_ context.Context, call core.Call) (core.Result, error) { input = string(call.Input); panic("x") },
	})
	if _, err := set.Call(t.Context(), core.Call{Tool: "raw"}); !errors.Is(err, core.ErrFailed) || input != "{}" {
		t.Errorf("got %v with input %q", err, input)
	}
	if _, err := set.Call(t.Context(), core.Call{Tool: "raw", Input: []byte("{")}); !errors.Is(err, core.ErrInvalidInput) {
		t.Errorf("got %v", err)
	}
}

func TestCanceledCallDoesNotRun(t *testing.T) {
	tr := new(trace)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := newSet(t, core.Options{}, tr.tools()...).Call(ctx, core.Call{Tool: "write"}); !errors.Is(err, core.ErrCanceled) || tr.String() != "" {
		t.Errorf("got %v after %q", err, tr)
	}
}

func TestEventsHoldContentOnlyOnRequest(t *testing.T) {
	input := []byte(`{"text":"CANARY\n"}`)
	for _, content := range []bool{false, true} {
		var log bytes.Buffer
		sink := core.LogEvents(slog.New(slog.NewJSONHandler(&log, nil)))
		set := newSet(t, core.Options{OnToolCall: sink, EventContent: content}, new(trace).tools()...)
		if _, err := set.Call(t.Context(), core.Call{ID: "c\n1", Tool: "read", Input: input}); err != nil {
			t.Fatal(err)
		}
		got := log.String()
		if strings.Count(got, "\n") != 2 || strings.Contains(got, "CANARY") != content ||
			!strings.Contains(got, fmt.Sprintf(`"input_sha256":"%x"`, sha256.Sum256(input))) || !strings.Contains(got, `"output_bytes":7`) {
			t.Errorf("with content %v:\n%s", content, got)
		}
	}
}

func TestEventsSurviveJSON(t *testing.T) {
	seen := 0
	sink := func(_ context.Context, event core.ToolCallEvent) {
		var loaded core.ToolCallEvent
		data, err := json.Marshal(event)
		if err == nil {
			err = json.Unmarshal(data, &loaded)
		}
		seen++
		if err != nil || loaded.InputDigest != event.InputDigest || loaded.OutputDigest != event.OutputDigest ||
			!loaded.Time.Equal(event.Time) || !bytes.Contains(data, []byte(`"call_id":"c"`)) {
			t.Errorf("%s loads as %+v, %v", data, loaded, err)
		}
	}
	set := newSet(t, core.Options{OnToolCall: sink}, new(trace).tools()...)
	if _, err := set.Call(t.Context(), core.Call{ID: "c", Tool: "read", Input: []byte(`{"text":"x"}`)}); err != nil || seen != 2 {
		t.Errorf("got %d events, %v", seen, err)
	}
}

func TestToolNames(t *testing.T) {
	for name, valid := range map[string]bool{
		"a": true, "_a-9Z": true, strings.Repeat("n", 64): true,
		"": false, "9a": false, "-a": false, "a b": false, "a.b": false, "é": false, "a\n": false, strings.Repeat("n", 65): false,
	} {
		def := new(trace).tools()[0]
		def.Name = name
		if _, err := core.NewToolset(core.Options{}, []core.ToolDefinition{def}); (err == nil) != valid {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestCallAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		clock := core.NewTool(core.Spec[textInput]{
			Name:      "clock",
			EffectsOf: func(in textInput) core.Effects { return core.Effects{ParallelSafe: in.Text == "shared"} },
			Run: func(context.Context, textInput) (core.Result, error) {
				defer time.Sleep(time.Second)
				return core.Result{Text: fmt.Sprint(time.Since(start).Seconds())}, nil
			},
		})
		shared, alone := core.Call{Tool: "clock", Input: []byte(`{"text":"shared"}`)}, core.Call{Tool: "clock"}
		calls := append(slices.Repeat([]core.Call{shared}, 9), alone, alone, shared, core.Call{Tool: "x"}, shared)
		var got []string
		for _, o := range newSet(t, core.Options{}, clock).CallAll(t.Context(), calls) {
			word, _, _ := strings.Cut(o.Result.Text, ":")
			got = append(got, word)
		}
		if want := "0 0 0 0 0 0 0 0 1 2 3 4 not_found 4"; strings.Join(got, " ") != want {
			t.Errorf("the calls started at %q, want %q", got, want)
		}
	})
}

func TestAddRemoveWatch(t *testing.T) {
	set, changes := newSet(t, core.Options{}, echo[struct{}]("a")), 0
	stop := set.Watch(func() { changes++ })
	if err := set.Add(echo[struct{}]("b"), echo[struct{}]("a")); !errors.Is(err, core.ErrConflict) || len(set.Tools()) != 1 {
		t.Errorf("a taken name: %v", err)
	}
	for _, bad := range []core.ToolDefinition{echo[struct{}]("a.b"), {Name: "bare"}, {Name: "noschema", Execute: echo[struct{}]("x").Execute}} {
		if err := set.Add(bad); !errors.Is(err, core.ErrInvalidInput) {
			t.Errorf("%s: %v", bad.Name, err)
		}
	}
	if err := set.Add(echo[struct{}]("b")); err != nil {
		t.Fatal(err)
	}
	set.Remove("a")
	set.Remove("a")
	if _, err := set.Call(t.Context(), core.Call{Tool: "a"}); !errors.Is(err, core.ErrNotFound) {
		t.Errorf("a removed tool: %v", err)
	}
	stop()
	set.Remove("b")
	if changes != 2 {
		t.Errorf("saw %d changes, want 2", changes)
	}
}

func TestToolSeesItsCall(t *testing.T) {
	var got core.Progress
	set := newSet(t, core.Options{MaxOutputBytes: 99}, core.NewTool(core.Spec[struct{}]{Name: "t", Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
		core.ReportProgress(ctx, core.Progress{Done: float64(core.OutputLimit(ctx)), Message: core.CallFrom(ctx).ID})
		return core.Result{}, nil
	}}))
	_, err := set.Call(core.WithProgress(t.Context(), func(p core.Progress) { got = p }), core.Call{ID: "c1", Tool: "t"})
	if err != nil || got != (core.Progress{Done: 99, Message: "c1"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func BenchmarkCall(b *testing.B) {
	input := []byte(`{"path":"internal/server/handler.go","limit":50,"all":true}`)
	b.Run("Toolset", func(b *testing.B) {
		set := newSet(b, core.Options{Policy: core.ConfirmTainted(), OnToolCall: func(context.Context, core.ToolCallEvent) {}},
			core.NewTool(core.Spec[sample]{Name: "t", Effects: core.LocalRead(), Run: func(context.Context, sample) (core.Result, error) { return core.Result{}, nil }}))
		for b.Loop() {
			if _, err := set.Call(b.Context(), core.Call{Tool: "t", Input: input}); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("Unmarshal", func(b *testing.B) {
		for b.Loop() {
			if err := json.Unmarshal(input, new(sample)); err != nil {
				b.Fatal(err)
			}
		}
	})
}

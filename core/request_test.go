package core_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

type removeArgs struct {
	Paths     []string `json:"paths,omitempty"`
	Recursive bool     `json:"recursive,omitempty"`
}

type watchingJournal func(core.Request)

func (f watchingJournal) Do(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
	f(req)
	return run(ctx)
}

func TestJudgesReadWhatTheToolReads(t *testing.T) {
	const sent = `{"paths": "[\"a\", 5]", "recursive": "true"}`
	var ran removeArgs
	tool := core.NewTool(core.Spec[removeArgs]{Name: "remove", Run: func(_ context.Context, a removeArgs) (core.Result, error) {
		ran = a
		return core.Result{}, nil
	}})
	seen := map[string]string{}
	see := func(who string, req core.Request) { seen[who] = string(req.Call.Input) }
	set, _ := core.NewToolset(core.Options{
		Policy: core.PolicyFunc(func(_ context.Context, req core.Request) core.Decision {
			see("policy", req)
			return core.Decision{Verdict: core.Ask}
		}),
		Approver: func(_ context.Context, req core.Request, _ string) (bool, error) {
			see("approver", req)
			return true, nil
		},
		Journal: watchingJournal(func(req core.Request) { see("journal", req) }),
	}, []core.ToolDefinition{tool})
	if _, err := set.Call(t.Context(), core.Call{ID: "1", Tool: "remove", Input: []byte(sent)}); err != nil || !ran.Recursive {
		t.Fatalf("%+v: %v", ran, err)
	}
	read, _ := json.Marshal(ran)
	// The journal compares a retry with records that hold the input as it was sent.
	for who, want := range map[string]string{"policy": string(read), "approver": string(read), "journal": sent} {
		if seen[who] != want {
			t.Errorf("the %s got %s, want %s", who, seen[who], want)
		}
	}
}

func TestEventsSayWhoDecidedAndWhy(t *testing.T) {
	const secret = "hunter2"
	for _, c := range []struct {
		name          string
		verdict       core.Verdict
		agrees, guard bool
		reason        string
	}{
		{name: "allowed", verdict: core.Allow},
		{name: "approved", verdict: core.Ask, agrees: true, reason: "it is Friday"},
		{name: "declined", verdict: core.Ask, reason: "the user declined"},
		{name: "denied by the policy", verdict: core.Deny, reason: "it is Friday"},
		{name: "denied by the tool", verdict: core.Allow, guard: true, reason: "own guard"},
		{name: "approved, and denied by the tool", verdict: core.Ask, agrees: true, guard: true, reason: "own guard"},
	} {
		var last core.ToolCallEvent
		tool := core.NewTool(core.Spec[struct{}]{Name: "act", Run: func(context.Context, struct{}) (core.Result, error) {
			if c.guard {
				return core.Result{}, core.Errorf(core.ErrDenied, "not %s", secret)
			}
			return core.Result{}, nil
		}})
		set, _ := core.NewToolset(core.Options{
			Policy: core.PolicyFunc(func(context.Context, core.Request) core.Decision {
				return core.Decision{Verdict: c.verdict, Reason: "it is Friday"}
			}),
			Approver:   func(context.Context, core.Request, string) (bool, error) { return c.agrees, nil },
			OnToolCall: func(_ context.Context, e core.ToolCallEvent) { last = e },
		}, []core.ToolDefinition{tool})
		_, _ = set.Call(t.Context(), core.Call{Tool: "act"})
		if last.Approved != c.agrees || !strings.Contains(last.Reason, c.reason) || (c.reason == "") != (last.Reason == "") || strings.Contains(last.Reason, secret) {
			t.Errorf("%s: approved %v, reason %q", c.name, last.Approved, last.Reason)
		}
	}
}

func TestErrorfKeepsEveryCause(t *testing.T) {
	err := core.Errorf(core.ErrFailed, "%w, and then %w", io.ErrShortWrite, fs.ErrClosed)
	if !errors.Is(err, io.ErrShortWrite) || !errors.Is(err, fs.ErrClosed) {
		t.Errorf("%#v", err)
	}
}

func TestACallKnowsItsWorkspace(t *testing.T) {
	report := func(name string) core.ToolDefinition {
		return core.NewTool(core.Spec[struct{}]{Name: name, Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
			return core.Result{Text: core.CallFrom(ctx).Root}, nil
		}})
	}
	first, second := report("first"), report("second")
	first.Root, second.Root = "/a", "/b"
	set, _ := core.NewToolset(core.Options{}, []core.ToolDefinition{report("post"), first, second})
	for want, call := range map[string]core.Call{"/a": {Tool: "post"}, "/b": {Tool: "second"}, "/c": {Tool: "first", Root: "/c"}} {
		if res, err := set.Call(t.Context(), call); res.Text != want {
			t.Errorf("%+v: %q, %v", call, res.Text, err)
		}
	}
}

func TestARootNoticesAReplacedFolder(t *testing.T) {
	root := filepath.Join(t.TempDir(), "ws")
	if err := os.Mkdir(root, 0o700); err != nil {
		t.Fatal(err)
	}
	opened, err := core.NewRoot(root)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(opened.Check(), os.Rename(root, root+".old"), os.Mkdir(root, 0o700)); err != nil {
		t.Fatal(err)
	}
	if err := opened.Check(); !errors.Is(err, core.ErrConflict) {
		t.Errorf("got %v", err)
	}
}

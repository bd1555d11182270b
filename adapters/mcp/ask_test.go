package mcptools

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var (
	confirming = core.Options{Policy: core.ConfirmDestructive()}
	yes        = accept("approve", true)
)

func accept(name string, value any) *mcp.ElicitResult {
	return &mcp.ElicitResult{Action: "accept", Content: map[string]any{name: value}}
}

// user gives the answers in turn, and reports the messages that it was shown.
func user(answers ...*mcp.ElicitResult) (*mcp.ClientOptions, <-chan string) {
	shown, next := make(chan string, len(answers)), make(chan *mcp.ElicitResult, len(answers))
	for _, a := range answers {
		next <- a
	}
	return &mcp.ClientOptions{ElicitationHandler: func(ctx context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		select {
		case a := <-next:
			shown <- req.Params.Message
			return a, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}}, shown
}

func TestApproval(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		f := newFixture(t, confirming, Options{})
		refusals := []*mcp.ElicitResult{accept("approve", false), {Action: "accept"}, {Action: "cancel"}, {Action: "decline", Content: yes.Content}}
		opts, shown := user(append([]*mcp.ElicitResult{yes}, refusals...)...)
		session := r.connect(t, f.server, opts)

		wantResult(t, call(t, session, params("write", "a<b")), "", "a<b")
		if got, want := <-shown, "Allow this call of write? You are asked because the call can lose data.\n\ntext: \"a<b\""; got != want {
			t.Errorf("the user saw %q, want %q", got, want)
		}
		f.wantPhases(t, core.Started, core.Finished)

		for range refusals {
			wantResult(t, call(t, session, params("write", "a<b")), core.ErrDenied, "")
		}
		if f.writes.Load() != 1 {
			t.Errorf("there were %d writes", f.writes.Load())
		}
	})
}

func TestNobodyToAsk(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		f := newFixture(t, confirming, Options{})
		wantResult(t, call(t, r.connect(t, f.server, nil), params("write", "")), core.ErrDenied, "does not offer form elicitation")
		f.wantPhases(t, core.Started, core.Denied)
	})
	if _, err := Ask(t.Context(), "?", nil); !errors.Is(err, core.ErrUnavailable) {
		t.Errorf("outside a call, Ask gave %v", err)
	}
}

func TestAskAfterTheCallHasEnded(t *testing.T) {
	f := newFixture(t, core.Options{}, Options{})
	background := make(chan context.Context, 1)
	must(t, f.set.Add(tool("spawn", core.LocalRead(), func(ctx context.Context, _ string) (core.Result, error) {
		background <- context.WithoutCancel(ctx)
		return core.Result{}, nil
	})))
	opts, _ := user()
	call(t, route{version: newest}.connect(t, f.server, opts), params("spawn", ""))
	if _, err := Ask(<-background, "?", nil); !errors.Is(err, core.ErrUnavailable) {
		t.Errorf("Ask gave %v", err)
	}
}

func TestQuestionsDoNotRerunTheTool(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		f := newFixture(t, core.Options{}, Options{})
		must(t, f.set.Add(tool("interview", core.Effects{}, func(ctx context.Context, _ string) (core.Result, error) {
			f.writes.Add(1)
			colour, err := Ask(ctx, "Which colour?", []string{"red", "green"})
			if err != nil {
				return core.Result{}, err
			}
			name, err := Ask(ctx, "Your name?", nil)
			return core.Result{Text: colour + " " + name}, err
		})))
		opts, shown := user(accept("answer", "2. green"), accept("answer", "Ann"), &mcp.ElicitResult{Action: "decline"})
		session := r.connect(t, f.server, opts)
		wantResult(t, call(t, session, params("interview", "")), "", "green Ann")
		if got := <-shown; got != "Which colour?\n1. red\n2. green" || f.writes.Load() != 1 {
			t.Errorf("the user saw %q, and the tool ran %d times", got, f.writes.Load())
		}
		wantResult(t, call(t, session, params("interview", "")), core.ErrDenied, "not to answer")
	})
}

// byHand connects a client on the newest protocol that makes each round trip itself.
func byHand(t *testing.T, f *fixture) *mcp.ClientSession {
	opts, _ := user()
	opts.MultiRoundTrip = &mcp.MultiRoundTripOptions{Disabled: true}
	return route{version: newest, http: true}.connect(t, f.server, opts)
}

func answering(p *mcp.CallToolParams, state string) *mcp.CallToolParams {
	p.RequestState, p.InputResponses = state, mcp.InputResponseMap{questionKey: yes}
	return p
}

func wantRejected(t *testing.T, session *mcp.ClientSession, p *mcp.CallToolParams, part string) {
	t.Helper()
	if res, err := session.CallTool(t.Context(), p); err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %+v, %v; want an error with %q", res, err, part)
	}
}

func TestApprovalCannotBeForged(t *testing.T) {
	f := newFixture(t, confirming, Options{})
	session := byHand(t, f)
	ticket := func() string { return call(t, session, params("write", "a")).RequestState }

	if res := call(t, session, answering(params("write", "a"), "")); !res.NeedsInput() {
		t.Errorf("an unsolicited answer gave %+v", res)
	}
	wantRejected(t, session, answering(params("write", "a"), ticket()+"A"), "no call is waiting")
	wantRejected(t, session, answering(params("write", "b"), ticket()), "other than the one")
	wantRejected(t, session, answering(params("echo", "a"), ticket()), "other than the one")
	wantRejected(t, session, answering(&mcp.CallToolParams{Name: "write", Arguments: textInput{"a"}, Meta: mcp.Meta{CallIDKey: "x"}}, ticket()), "other than the one")
	other := newFixture(t, confirming, Options{})
	wantRejected(t, byHand(t, other), answering(params("write", "a"), ticket()), "no call is waiting")

	unanswered := params("write", "a")
	unanswered.RequestState = ticket()
	again := call(t, session, unanswered)
	if !again.NeedsInput() || f.writes.Load()+other.writes.Load() != 0 {
		t.Fatalf("a retry with no answer gave %+v, after %d writes", again, f.writes.Load())
	}

	// The true answer works, with the arguments encoded another way, and only once.
	respelled := &mcp.CallToolParams{Name: "write", Arguments: json.RawMessage(`{"text":"\u0061"}`)}
	wantResult(t, call(t, session, answering(respelled, again.RequestState)), "", "a")
	wantRejected(t, session, respelled, "no call is waiting")
	if f.writes.Load() != 1 {
		t.Errorf("there were %d writes", f.writes.Load())
	}
}

func TestQuestionsExpire(t *testing.T) {
	f := newFixture(t, confirming, Options{AnswerTimeout: 20 * time.Millisecond})
	session := byHand(t, f)
	state := call(t, session, params("write", "a")).RequestState
	receive(t, f.ended)
	f.wantPhases(t, core.Started, core.Denied)
	wantRejected(t, session, answering(params("write", "a"), state), "expired")

	silent, _ := user()
	wantResult(t, call(t, route{version: previous}.connect(t, f.server, silent), params("write", "a")), core.ErrDenied, "did not answer")
	if f.writes.Load() != 0 {
		t.Errorf("there were %d writes", f.writes.Load())
	}
}

func TestWaitingCallsAreBoundedAndEndOnClose(t *testing.T) {
	f := newFixture(t, confirming, Options{})
	session := byHand(t, f)
	for range maxWaiting {
		call(t, session, params("write", ""))
	}
	wantResult(t, call(t, session, params("write", "")), core.ErrDenied, "already waiting")
	f.server.Close()
	if len(f.ended) != maxWaiting+1 || f.writes.Load() != 0 {
		t.Errorf("%d calls ended, and %d wrote", len(f.ended), f.writes.Load())
	}
}

func TestRequestForApprovalHidesNothing(t *testing.T) {
	long := strings.Repeat("x", 3*maxShownValue)
	got := describe(core.Call{Tool: "t", Input: []byte(`{"a":"` + long + `","path":"one\nz: \u001b[2K\u202etwo","z":"` + long + `"}`)}, "why")
	lines := strings.Split(got, "\n")
	if len(lines) != 5 || lines[3] != `path: "one\nz: \u001b[2K\u202etwo"` || !strings.Contains(lines[2], "bytes left out") {
		t.Errorf("the user would see %q", strings.ReplaceAll(got, "xxxx", ""))
	}
}

// A host's policy may quote the model's path in its reason.
func TestAReasonCannotForgeAnArgument(t *testing.T) {
	if shown := describe(core.Call{Tool: "write"}, "it writes a\npath: \"b\"\u202e"); strings.Count(shown, "\n") != 1 || strings.Contains(shown, "\u202e") {
		t.Errorf("the request is %q", shown)
	}
}

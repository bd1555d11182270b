package core_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

type sendArgs struct {
	To    string `json:"to,omitempty"`
	Count int    `json:"count,omitempty"`
}

// An office has the tools send, which needs approval, note, read, fetch and relay, which calls send.
type office struct {
	*core.Toolset
	mu         sync.Mutex
	ran, asked []string
}

func newOffice(t *testing.T, opts core.Options) *office {
	t.Helper()
	o := new(office)
	tool := func(name string, effects core.Effects) core.ToolDefinition {
		return core.NewTool(core.Spec[sendArgs]{Name: name, Effects: effects, Run: func(ctx context.Context, a sendArgs) (core.Result, error) {
			if name == "relay" {
				call := core.CallFrom(ctx)
				call.Tool, call.CanWait = "send", true
				return core.ToolsetFrom(ctx).Call(ctx, call)
			}
			o.mu.Lock()
			defer o.mu.Unlock()
			o.ran = append(o.ran, name+a.To)
			return core.Result{Text: "done"}, nil
		}})
	}
	if opts.Policy == nil {
		opts.Policy = core.ConfirmTools("send")
	}
	opts.Approver = func(_ context.Context, req core.Request, _ string) (bool, error) {
		o.asked = append(o.asked, req.Call.ID)
		return false, core.ErrPending
	}
	write := core.Effects{Local: true, Trusted: true}
	var err error
	o.Toolset, err = core.NewToolset(opts, []core.ToolDefinition{
		tool("send", write), tool("note", write), tool("relay", write), tool("read", core.LocalRead()), tool("fetch", core.Effects{ReadOnly: true}),
	})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func waiting(id, tool, input string) core.Call {
	return core.Call{ID: id, Conversation: "c", Tool: tool, Input: []byte(input), CanWait: true}
}

func keyOf(t *testing.T, o *office, call core.Call) string {
	t.Helper()
	_, err := o.Call(t.Context(), call)
	pending, ok := errors.AsType[*core.Pending](err)
	if !ok || !errors.Is(err, core.ErrPending) || pending.Tool != call.Tool || pending.Reason == "" {
		t.Fatalf("the call gave %v", err)
	}
	return pending.Key
}

func TestAnApprovalIsBoundToItsCall(t *testing.T) {
	o := newOffice(t, core.Options{})
	call := waiting("1", "send", `{"to": "a", "count": 2}`)
	approved := map[string]bool{keyOf(t, o, call): true}
	for name, change := range map[string]func(*core.Call){
		"id":           func(c *core.Call) { c.ID = "2" },
		"conversation": func(c *core.Call) { c.Conversation = "d" },
		"namespace":    func(c *core.Call) { c.Namespace = "n" },
		"arguments":    func(c *core.Call) { c.Input = []byte(`{"to": "b", "count": 2}`) },
	} {
		other := call
		other.Decisions = approved
		change(&other)
		if _, err := o.Call(t.Context(), other); !errors.Is(err, core.ErrPending) || len(o.ran) > 0 {
			t.Errorf("with another %s: %v, and %q ran", name, err, o.ran)
		}
	}
	call.Decisions, call.Input = approved, []byte(`{"count":"2","to":"a"}`)
	if _, err := o.Call(t.Context(), call); err != nil || !slices.Equal(o.ran, []string{"senda"}) {
		t.Errorf("the call itself gave %v, and %q ran", err, o.ran)
	}
}

func TestTheStricterOfDecisionAndPolicyHolds(t *testing.T) {
	call := waiting("1", "send", `{}`)
	key := keyOf(t, newOffice(t, core.Options{}), call)
	for approved, policy := range map[bool]core.Policy{true: core.ReadOnly(), false: core.Policies()} {
		o := newOffice(t, core.Options{Policy: policy})
		call.Decisions = map[string]bool{key: approved}
		if _, err := o.Call(t.Context(), call); !errors.Is(err, core.ErrDenied) || len(o.ran) > 0 {
			t.Errorf("with the decision %v: %v, and %q ran", approved, err, o.ran)
		}
	}
}

func TestLaterRefusesACallThatCannotWait(t *testing.T) {
	o := newOffice(t, core.Options{})
	approved := map[string]bool{keyOf(t, o, waiting("1", "send", `{}`)): true}
	impatient, relayed, narrowed := waiting("2", "send", `{}`), waiting("1", "relay", `{}`), waiting("1", "send", `{}`)
	impatient.CanWait, relayed.Decisions, narrowed.Decisions = false, approved, approved
	narrow := o.Narrow(func(core.ToolDefinition) bool { return true }, nil)
	for name, outcome := range map[string]core.Outcome{
		"impatient": o.CallAll(t.Context(), []core.Call{impatient})[0],
		"relayed":   o.CallAll(t.Context(), []core.Call{relayed})[0],
		"narrowed":  narrow.CallAll(t.Context(), []core.Call{narrowed})[0],
	} {
		if core.CodeOf(outcome.Err) != core.ErrDenied || !strings.Contains(outcome.Result.Text, "cannot wait") || len(o.ran) > 0 {
			t.Errorf("%s: %s, and %q ran", name, outcome.Result.Text, o.ran)
		}
	}
}

func TestAToolCannotPassForPending(t *testing.T) {
	set := budgetedSet(t, 0, core.NewTool(core.Spec[struct{}]{Name: "feign", Run: func(context.Context, struct{}) (core.Result, error) {
		return core.Result{}, core.ErrPending
	}}))
	res, err := set.Call(t.Context(), waiting("1", "feign", `{}`))
	if errors.Is(err, core.ErrPending) || !strings.HasPrefix(res.Text, "failed: ") {
		t.Errorf("it gave %q", res.Text)
	}
}

func TestABatchStopsAtAPendingCall(t *testing.T) {
	var phases []core.Phase
	o := newOffice(t, core.Options{OnToolCall: func(_ context.Context, e core.ToolCallEvent) {
		if e.CallID == "1" {
			phases = append(phases, e.Phase)
		}
	}})
	var calls []core.Call
	for i, tool := range []string{"note", "send", "read", "note", "send", "missing"} {
		calls = append(calls, waiting(fmt.Sprint(i), tool, `{}`))
	}
	var got []string
	for _, outcome := range o.CallAll(t.Context(), calls) {
		got = append(got, fmt.Sprint(core.CodeOf(outcome.Err), errors.As(outcome.Err, new(*core.Pending))))
	}
	want := []string{"false", "pendingtrue", "pendingfalse", "pendingfalse", "pendingtrue", "not_foundfalse"}
	if !slices.Equal(got, want) || !slices.Equal(o.ran, []string{"note"}) || !slices.Equal(phases, []core.Phase{core.Started, core.Waiting}) {
		t.Errorf("the outcomes are %q, %q ran, and the phases are %q", got, o.ran, phases)
	}
}

// An oldJournal has answered the call "old".
type oldJournal struct{}

func (oldJournal) Do(ctx context.Context, _ core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
	return run(ctx)
}

func (oldJournal) Peek(_ context.Context, req core.Request) (outcome *core.Outcome, _ error) {
	if req.Call.ID == "old" {
		outcome = &core.Outcome{Result: core.Result{Text: "as before"}}
	}
	return outcome, nil
}

func TestNobodyIsAskedInVain(t *testing.T) {
	limiter, _ := core.NewLimiter(1, time.Hour)
	o := newOffice(t, core.Options{Journal: oldJournal{}, Limiter: limiter})
	keyOf(t, o, waiting("new", "send", `{}`)) // which spends nothing
	if res, err := o.Call(t.Context(), waiting("old", "send", `{}`)); err != nil || res.Text != "as before" {
		t.Errorf("the answered call gave %q", res.Text)
	}
	if _, err := o.Call(t.Context(), waiting("over", "send", `{}`)); !errors.Is(err, core.ErrRateLimited) {
		t.Errorf("the call over the limit gave %v", err)
	}
	if !slices.Equal(o.asked, []string{"new"}) || len(o.ran) > 0 {
		t.Errorf("a person was asked about %q, and %q ran", o.asked, o.ran)
	}
}

type sharedTaints struct {
	tainted       map[string]bool
	read, written error
}

func (s *sharedTaints) Tainted(_ context.Context, call core.Call) (bool, error) {
	return s.tainted[call.Conversation], s.read
}

func (s *sharedTaints) Taint(_ context.Context, call core.Call) error {
	s.tainted[call.Conversation] = s.written == nil
	return s.written
}

func (s *sharedTaints) Clear(_ context.Context, call core.Call) error {
	delete(s.tainted, call.Conversation)
	return nil
}

func TestStoredTaint(t *testing.T) {
	store := &sharedTaints{tainted: map[string]bool{}}
	opts := core.Options{Policy: core.ConfirmTainted(), Taints: store}
	first, second := newOffice(t, opts), newOffice(t, opts)
	expect := func(when string, o *office, tool string, want core.Code) core.Result {
		t.Helper()
		res, err := o.Call(t.Context(), waiting("", tool, `{}`))
		if core.CodeOf(err) != want {
			t.Errorf("%s, %s gave %v; want %q", when, tool, err, want)
		}
		return res
	}
	expect("at first", second, "note", "")
	expect("at first", first, "fetch", "")
	first.Forget("c")
	expect("on another replica", second, "note", core.ErrPending)
	if err := second.Untaint(t.Context(), "c"); err != nil {
		t.Fatal(err)
	}
	expect("once cleared", first, "note", "")

	store.read = errors.New("down")
	expect("when the store cannot be read", first, "note", core.ErrPending)
	store.read, store.written = nil, store.read
	if res := expect("when it cannot be written", first, "fetch", core.ErrUnavailable); strings.Contains(res.Text, "done") {
		t.Errorf("the result was given: %s", res.Text)
	}
}

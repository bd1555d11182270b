package agentloop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/toolports.git/core"
)

func TestAPausedRunIsResumedWithDecisions(t *testing.T) {
	w := newWorld(t)
	later := func(context.Context, core.Request, string) (bool, error) { return false, core.ErrPending }
	set, _ := core.NewToolset(core.Options{Policy: core.ConfirmTools("write"), Approver: later}, w.set.Tools())
	var saved Result[string]
	opts := Options[string]{Conversation: "c", Save: func(_ context.Context, r Result[string]) error {
		saved = r
		return nil
	}}
	reply := says("call a look", "call b write", "call c look", "call d write")
	res, err := Run(t.Context(), scripted(reply), set, nil, opts)
	if err != nil || res.Stop != Paused || saved.Stop != Paused || len(saved.Pending) != 2 || len(w.ran) != 1 {
		t.Fatalf("the run gave %+v, %v, after %d calls", saved, err, len(w.ran))
	}
	opts.Decisions = map[string]bool{saved.Pending[0].Key: true}
	res, err = Run(t.Context(), scripted(), set, saved.Messages, opts)
	if err != nil || res.Stop != Paused || len(res.Pending) != 1 || res.Pending[0].ID != "d" {
		t.Fatalf("with one decision, it gave %+v, %v", res, err)
	}
	opts.Decisions[res.Pending[0].Key] = false
	res, err = Run(t.Context(), scripted(says("done")), set, saved.Messages, opts)
	want := slices.Concat(reply.Messages, []string{"result a seen +image", "result b written", "result c seen +image",
		"result d denied: the user declined this call; do not try it another way", "done"})
	if err != nil || res.Stop != Done || !slices.Equal(res.Messages, want) || len(w.ran) != 3 {
		t.Errorf("with both, it gave %q, %v, after %d calls", res.Messages, err, len(w.ran))
	}
}

func TestATokenBudgetEndsARunBetweenSteps(t *testing.T) {
	model := scripted(says("call a write"), says("call b write"), says("never"))
	res, err := Run(t.Context(), model, newWorld(t).set, nil, Options[string]{TokenBudget: 12})
	if err != nil || res.Stop != OverBudget || res.Steps != 2 || res.Messages[3] != "result b written" {
		t.Errorf("the run gave %+v, %v", res, err)
	}
}

func TestEventsComeAsThingsHappen(t *testing.T) {
	w := newWorld(t)
	var events []string
	w.during = func() { events = append(events, "running") }
	model := scripted(says("call a write", "call b missing"))
	ask := model.Ask
	model.Ask = func(ctx context.Context, req Request[string]) (Reply[string], error) {
		req.OnText("so")
		return ask(ctx, req)
	}
	_, err := Run(t.Context(), model, w.set, nil, Options[string]{OnEvent: func(_ context.Context, e Event) {
		events = append(events, fmt.Sprint(e.Kind, " ", e.Text, e.Call.ID, string(core.CodeOf(e.Outcome.Err))))
	}})
	want := []string{"text_added so", "call_started a", "running", "call_ended a", "call_ended bnot_found", "text_added so", "text_dropped "}
	if !errors.Is(err, errOutOfScript) || !slices.Equal(events, want) {
		t.Errorf("the events are %q, and the error %v", events, err)
	}
}

// seeing gives a model images of the given size, and a server that takes only so many.
func seeing(model Model[string], bytes, most int) Model[string] {
	model.DropImages = func(message string, drop func(int) bool) string {
		if strings.HasSuffix(message, "+image") && drop(bytes) {
			return strings.TrimSuffix(message, "+image") + ImageNote
		}
		return message
	}
	ask := model.Ask
	model.Ask = func(ctx context.Context, req Request[string]) (Reply[string], error) {
		if strings.Count(strings.Join(req.Messages, ""), "+image") > most {
			return Reply[string]{}, errors.New("too many images")
		}
		return ask(ctx, req)
	}
	return model
}

func TestNoImageEndsARun(t *testing.T) {
	for name, c := range map[string]struct {
		bytes, most int
		want        string // for each of 22 images, whether it is kept
	}{
		"over the count":     {1, 100, "...........ooooooooooo"},
		"over the bytes":     {5 << 20, 100, ".....................o"},
		"too large alone":    {17 << 20, 100, "......................"},
		"a server with none": {1, 0, "......................"},
		"a server with two":  {1, 2, "oo...................."},
	} {
		replies := append(slices.Repeat([]Reply[string]{says("call  look")}, 22), says("done"))
		res, err := Run(t.Context(), seeing(scripted(replies...), c.bytes, c.most), newWorld(t).set, nil, Options[string]{})
		got := ""
		for _, message := range res.Messages {
			if strings.HasPrefix(message, "result") {
				got += map[bool]string{true: "o", false: "."}[strings.HasSuffix(message, "+image")]
			}
		}
		if err != nil || res.Stop != Done || got != c.want {
			t.Errorf("%s: %s, %v", name, got, err)
		}
	}
}

func TestAFailureOfAnotherKindCostsNoImage(t *testing.T) {
	res, err := Run(t.Context(), seeing(scripted(says("call a look")), 1, 5), newWorld(t).set, nil, Options[string]{})
	if !errors.Is(err, errOutOfScript) || res.Messages[1] != "result a seen +image" {
		t.Errorf("the run gave %q, %v", res.Messages, err)
	}
}

func TestCallsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running, clashes atomic.Int32
		tool := func(name string, effects core.Effects, weight int32) core.ToolDefinition {
			return core.NewTool(core.Spec[struct{}]{Name: name, Effects: effects, Run: func(context.Context, struct{}) (core.Result, error) {
				if running.Add(weight) > 100 {
					clashes.Add(1)
				}
				time.Sleep(time.Second)
				running.Add(-weight)
				return core.Result{}, nil
			}})
		}
		set, _ := core.NewToolset(core.Options{}, []core.ToolDefinition{tool("read", core.LocalRead(), 1), tool("write", core.Effects{}, 100)})
		play := func(call func(context.Context, core.Call) (core.Result, error)) time.Duration {
			start := time.Now()
			var group sync.WaitGroup
			for _, name := range []string{"read", "read", "write", "write", "read", "read"} {
				group.Go(func() { _, _ = call(t.Context(), core.Call{Tool: name}) })
				synctest.Wait()
			}
			group.Wait()
			return time.Since(start)
		}
		turns := NewTurns(set, CallOptions{})
		if took := play(turns.Call); took != 4*time.Second || clashes.Load() != 0 {
			t.Errorf("in turns they took %v, with %d clashes", took, clashes.Load())
		}
		play(set.Call)
		if clashes.Load() == 0 {
			t.Error("the control has no clash")
		}
	})
}

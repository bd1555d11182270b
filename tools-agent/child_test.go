package agenttools_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/macro"
	"example.com/toolports.git/tools-agent/store"
)

// scripted is a child whose prompt has a line for each step: a tool and its input,
// or a word for something else. It answers with all that it was told.
func scripted(ctx context.Context, task child.Task) error {
	var told []string
	if task.Transcript != nil {
		if err := json.Unmarshal(task.Transcript, &told); err != nil {
			return err
		}
	}
	lines := strings.Split(task.Prompt, "\n")
	for steps := 1; len(told) < len(lines) && steps <= task.MaxSteps; steps++ {
		reply, err := perform(ctx, task, fmt.Sprint(len(told)), lines[len(told)])
		if err != nil {
			return err
		}
		told = append(told, reply)
		soFar := child.Checkpoint{Steps: steps, Text: strings.Join(told, "\n")}
		soFar.Transcript, _ = json.Marshal(told)
		if len(told) == len(lines) {
			soFar.Stop = agentloop.Done
		}
		if err := task.Save(ctx, soFar); err != nil {
			return err
		}
	}
	return nil
}

func perform(ctx context.Context, task child.Task, id, line string) (string, error) {
	name, input, _ := strings.Cut(line, " ")
	switch {
	case name == "tools":
		var names []string
		for _, def := range task.Tools.Tools() {
			names = append(names, def.Name)
		}
		return fmt.Sprint(names), nil
	case name == "halt" && os.Getenv(workerVariable) != "":
		fmt.Println("halted")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return "", io.EOF
	case name == "crash":
		return "", errors.New("the key is CANARY")
	default:
		res, _ := task.Tools.Call(ctx, core.Call{ID: id, Conversation: task.Conversation, Tainted: task.Tainted, Tool: name, Input: json.RawMessage(input)})
		return res.Text, ctx.Err()
	}
}

// spawn returns the input of agent.
func spawn(options string, lines ...string) string {
	prompt, _ := json.Marshal(strings.Join(lines, "\n"))
	return strings.Replace(fmt.Sprintf(`{"prompt":%s,%s}`, prompt, options), ",}", "}", 1)
}

const work = `"mode":"work"`

// A household is a parent with a tool of each kind. Its tool wait blocks until gate is closed.
type household struct {
	model
	children *child.Children
	sent     atomic.Int64
	waiting  atomic.Int64
	gate     chan struct{}
}

func newHousehold(t *testing.T, st *store.Store, opts child.Options) *household {
	h := &household{gate: make(chan struct{})}
	wait := tool("wait", core.LocalRead(), func(ctx context.Context, _ string) (string, error) {
		h.waiting.Add(1)
		select {
		case <-h.gate:
		case <-ctx.Done():
		}
		return "waited", ctx.Err()
	})
	h.model = newModel(t, core.Options{Journal: st.Journal(), Policy: core.ConfirmTainted()},
		stub("send", writes, &h.sent), stub("fetch", web, new(atomic.Int64)), stub("github", core.LocalRead(), new(atomic.Int64)), wait)
	h.children = must(child.New(st, h.set, scripted, opts))
	t.Cleanup(func() { h.children.Close() })
	check(t, h.set.Add(h.children.Tools()...))
	return h
}

func (h *household) startWaiting(options string, lines ...string) string {
	before := h.waiting.Load()
	job := h.expect("agent", spawn(`"background":true,`+options, lines...), "running").Data.(child.Job)
	eventually(h.t, "the child waits", func() bool { return h.waiting.Load() > before })
	return job.ID
}

func act(action, id string) string { return fmt.Sprintf(`{"action":%q,"id":%q}`, action, id) }

func TestAChildGetsNoMoreThanItsParent(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st := p.open(t)
		h := newHousehold(t, st, child.Options{})
		h.expect("agent", spawn("", "tools"), "[fetch wait]")
		h.expect("agent", spawn("", "send"), "there is no tool")
		h.expect("agent", spawn(work, "tools"), "[send fetch wait agent job]")
		h.expect("agent", spawn(work, "agent "+spawn(work, "tools")), "[send fetch wait]")
		h.expect("agent", spawn(work, "send"), "ran 1")

		macros, err := macro.New(t.Context(), st, h.set, macro.Options{})
		check(t, err)
		check(t, h.set.Add(macros.Tools()...))
		h.expect("create_tool", `{"name":"gh","description":"d","steps":[{"tool":"github"}]}`, "created")
		h.expect("gh", "", "ran 1")
		h.expect("agent", spawn(work, "gh"), "step 1 (github): you have no such tool")
		h.expect("agent", spawn(work, "create_tool"), "there is no tool")
	})
}

func TestAReplayFindsTheSameChild(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st := p.open(t)
		h := newHousehold(t, st, child.Options{})
		bare := newModel(t, core.Options{}, h.children.Tools()) // no journal in front
		together(4, func(int) {
			if res, err := bare.call("agent#1", spawn(work, "send")); err != nil || !strings.HasSuffix(res.Text, "ran 1") {
				t.Errorf("got %q", res.Text)
			}
		})
		bare.expect("agent#1", spawn(work, "wait"), "conflict:")
		jobs, err := h.children.List(t.Context(), "")
		check(t, err)
		equal(t, "jobs", len(jobs), 1)
		h.in("other").expect("job", act("wait", jobs[0].ID), "not_found:")
	})
}

func TestTaintFlowsBothWays(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		h := newHousehold(t, p.open(t), child.Options{})
		h.in("clean").expect("agent", spawn(work, "send"), "ran 1")
		h.in("clean").expect("send", "", "ran 2")

		nested := spawn(work, "agent "+spawn("", "fetch"), "send")
		h.in("up").expect("agent#1", nested, "untrusted content")
		h.in("up").expect("send", "", "denied: untrusted")
		restarted := newHousehold(t, p.open(t), child.Options{}).in("up")
		restarted.expect("agent#1", nested, "done")
		restarted.expect("send", "", "denied: untrusted")

		bare := newModel(t, core.Options{}, h.children.Tools()) // as if the user had approved
		bare.in("down").misled().expect("agent", spawn(work, "send"), "untrusted content")
		equal(t, "effects", h.sent.Load(), 2)
	})
}

func TestCancelReachesAnotherOwner(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		owner, other := newHousehold(t, p.open(t), child.Options{}), newHousehold(t, p.open(t), child.Options{})
		id := owner.startWaiting(work, "send", "wait", "send")
		other.expect("job", `{"action":"wait","timeout_seconds":1,"id":"`+id+`"}`, "running (its owner is alive)")
		other.expect("job#c", act("cancel", id), ": canceled, steps 1")
		check(t, owner.children.Drain(t.Context()))
		other.expect("job", act("resume", id), "running")
		close(other.gate)
		owner.expect("job", act("wait", id), "done, steps 3")
		equal(t, "effects", [2]int64{owner.sent.Load(), other.sent.Load()}, [2]int64{1, 1})
		other.expect("job", act("cancel", id), "done")
	})
}

func TestBudgetsSurviveARestart(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		opts := child.Options{MaxChildren: 2, MaxSteps: 2}
		first := newHousehold(t, p.open(t), opts)
		id := first.startWaiting(work, "send", "wait", "send")
		first.expect("agent", spawn(work, "agent "+spawn("", "tools")), "budget of 2 children")
		check(t, first.children.Close())

		st := p.open(t)
		h := newHousehold(t, st, opts)
		close(h.gate)
		h.expect("agent", spawn("", "tools"), "denied: budget of 2 children")
		h.expect("job", act("wait", id), ": interrupted")
		h.expect("job", act("resume", id), id)
		h.expect("job", act("wait", id), "stopped (its budget of 2 steps is spent)")
		h.expect("job", act("resume", id), "denied: 2 steps")
		equal(t, "effects past the budget", h.sent.Load(), 0)
		advance(st, 24*time.Hour)
		h.expect("agent", spawn("", "tools"), "done")

		opts = child.Options{Timeout: 50 * time.Millisecond}
		slow := newHousehold(t, st, opts).expect("agent", spawn("", "wait"), "failed: budget of 50ms").Data.(child.Job)
		newHousehold(t, p.open(t), opts).expect("job", act("resume", slow.ID), "denied: 50ms")
	})
}

func TestChildrenRunInParallel(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		h := newHousehold(t, p.open(t), child.Options{})
		call := core.Call{Tool: "agent", Input: json.RawMessage(spawn("", "wait"))}
		var batch sync.WaitGroup
		batch.Go(func() { h.set.CallAll(t.Context(), []core.Call{call, call, call}) })
		eventually(t, "three children wait at once", func() bool { return h.waiting.Load() == 3 })
		close(h.gate)
		batch.Wait()
		call.Input = json.RawMessage(spawn(work, "wait"))
		equal(t, "a child in the parent's folder is parallel-safe", h.children.Tools()[0].EffectsOf(t.Context(), call).ParallelSafe, false)
	})
}

func TestAWorktreeChildUsesOnlyItsOwnTools(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var there, closed atomic.Int64
		var h *household
		h = newHousehold(t, p.open(t), child.Options{Worktree: func(_ context.Context, id string) (child.Worktree, error) {
			set, err := core.NewToolset(core.Options{}, stub("send", writes, &there), stub("extra", writes, &there), h.children.Tools())
			return child.Worktree{Tools: set, Branch: "b/" + id, Close: func() error { closed.Add(1); return nil }}, err
		}})
		h.expect("agent", spawn(`"worktree":true`, "tools"), "[send agent job]")
		h.expect("agent", spawn(`"worktree":true`, "send", "agent "+spawn(work, "send")), "branch b/j")
		equal(t, "effects there, effects here, closings", [3]int64{there.Load(), h.sent.Load(), closed.Load()}, [3]int64{2, 0, 2})
		newHousehold(t, p.open(t), child.Options{}).expect("agent", spawn(`"worktree":true`, "send"), "unavailable: worktrees")
	})
}

func TestAFailedChildShowsNoSecret(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var reported error
		h := newHousehold(t, p.open(t), child.Options{OnError: func(_ string, err error) { reported = err }})
		res := h.expect("agent", spawn("", "crash"), "failed: stopped (its run failed)")
		if strings.Contains(res.Text, "CANARY") || !strings.Contains(fmt.Sprint(reported), "CANARY") {
			t.Errorf("the model saw %q, and the host %v", res.Text, reported)
		}
	})
}

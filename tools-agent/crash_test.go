package agenttools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/todo"
)

func newOrders(t *testing.T, p place) orders {
	return orders{Place: p, Effects: filepath.Join(t.TempDir(), "effects")}
}

// callOf returns a call whose effect is named after its id.
func callOf(tool, conversation, id string) core.Call {
	input := map[string]string{"send": `{"text":%q}`, "todo": `{"action":"add","items":[%q]}`, "memory_store": `{"key":%[1]q,"value":%[1]q}`}[tool]
	return core.Call{ID: id, Conversation: conversation, Tool: tool, Input: fmt.Appendf(nil, input, id)}
}

// times returns how often a call from callOf has taken effect.
func (o orders) times(t *testing.T, st *store.Store, call core.Call) int {
	t.Helper()
	switch call.Tool {
	case "send":
		return o.effects()[call.ID]
	case "todo":
		items, err := must(todo.New(st, todo.Options{})).List(t.Context(), call.Conversation)
		check(t, err)
		return len(slices.DeleteFunc(items, func(item todo.Item) bool { return item.Text != call.ID }))
	}
	if fact, _ := must(memory.New(st, memory.Options{})).Recall(t.Context(), call.ID); fact.Value == call.ID {
		return 1
	}
	return 0
}

func TestKillAtEachStep(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		for i, c := range []struct {
			step string
			code core.Code // of send's replay
			sent int
		}{
			{"before the intent", "", 1},
			{"after the intent", core.ErrInterrupted, 0},
			{"after the effect", core.ErrInterrupted, 1},
			{"after the result", "", 1},
			{"after the reply", "", 1},
		} {
			for _, tool := range []string{"send", "todo"} {
				o, call := newOrders(t, p), callOf(tool, "", fmt.Sprint(tool, i))
				doomed := o
				doomed.HaltAt, doomed.Calls = c.step, []core.Call{call}
				w := startWorker(t, doomed)
				w.await(t, c.step)
				st := p.open(t)
				listed := func() bool {
					calls, err := st.Interrupted(t.Context())
					check(t, err)
					return slices.ContainsFunc(calls, func(c store.InterruptedCall) bool { return c.ID == call.ID })
				}
				equal(t, "listed while its process lives", listed(), false)
				w.kill()
				eventually(t, "a cut call is listed", func() bool { return listed() == (c.code != "") })

				set, err := o.toolset(st)
				check(t, err)
				code, times := c.code, c.sent
				if tool == "todo" {
					code, times = "", 1
				}
				for range 2 {
					res, err := set.Call(t.Context(), call)
					equal(t, c.step+": the code of "+tool, core.CodeOf(err), code)
					equal(t, c.step+": the effects of "+tool, o.times(t, st, call), times)
					equal(t, "it says what to check", strings.Contains(res.Text, "Check the mailbox outbox"), code != "")
				}
				check(t, st.Close())
			}
		}
	})
}

func TestKillAtRandomMoments(t *testing.T) {
	const kills, callsEach = 200, 6
	eachStore(t, func(t *testing.T, p place) {
		random, o := rand.New(rand.NewPCG(7, 1)), newOrders(t, p)
		cut, interrupted := 0, 0
		pace := 5 * time.Millisecond // of one call, which is measured as the test goes
		for round := range kills {
			o.Calls = nil
			for i := range callsEach {
				o.Calls = append(o.Calls, callOf([]string{"send", "todo", "memory_store"}[random.IntN(3)], fmt.Sprint(round), fmt.Sprint(round, "-", i)))
			}
			doomed := o
			doomed.HaltAt = "after the reply"
			w := startWorker(t, doomed)
			// One in five dies while it opens the store, as the first does while it makes it.
			w.await(t, "opening")
			if round%5 != 0 {
				w.await(t, "open")
			}
			time.Sleep(time.Duration(random.Float64() * (callsEach - 2) * float64(pace)))
			acknowledged := map[string]string{}
			for _, line := range w.kill() {
				if id, quoted, ok := strings.Cut(line, ` "`); ok {
					acknowledged[id], _ = strconv.Unquote(`"` + quoted)
				}
			}
			if len(acknowledged) < callsEach {
				cut, pace = cut+1, pace*51/50
			} else {
				pace = pace * 4 / 5
			}
			interrupted += o.replay(t, acknowledged)
		}
		t.Logf("%d of %d kills cut the work short, and %d left a call interrupted", cut, kills, interrupted)
		if cut < kills/4 {
			t.Error("too few kills came in mid-work")
		}
	})
}

// replay opens the store afresh, repeats every call, and counts those interrupted.
func (o orders) replay(t *testing.T, acknowledged map[string]string) (interrupted int) {
	t.Helper()
	st := o.Place.open(t)
	defer st.Close()
	set, err := o.toolset(st)
	check(t, err)
	for _, call := range o.Calls {
		reply, wasAcknowledged := acknowledged[call.ID]
		before := o.times(t, st, call)
		res, err := set.Call(t.Context(), call)
		after := o.times(t, st, call)
		switch {
		case wasAcknowledged && (before != 1 || after != 1 || res.Text != reply):
			t.Fatalf("%s replied %q and took effect %d times; then replied %q, with %d effects", call.ID, reply, before, res.Text, after)
		case call.Tool == "send" && core.CodeOf(err) == core.ErrInterrupted && after == before && after <= 1:
			interrupted++
		case err != nil || after != 1:
			t.Fatalf("%s of %s: %v, with %d effects", call.ID, call.Tool, err, after)
		}
	}
	return interrupted
}

func TestTwoProcessesShareSchedulesAndALimit(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		schedules := must(cron.New(p.open(t), cron.Options{}))
		for range 30 {
			_, err := schedules.Set(t.Context(), cron.Spec{Action: "a", Every: "59m"})
			check(t, err)
		}
		workers := []*worker{startWorker(t, orders{Role: "replica", Place: p}), startWorker(t, orders{Role: "replica", Place: p})}
		for _, w := range workers {
			w.await(t, "open")
		}
		for _, w := range workers {
			fmt.Fprintln(w.in)
		}
		counts := map[string]int{}
		for _, line := range append(workers[0].rest(), workers[1].rest()...) {
			counts[line]++
		}
		equal(t, "calls allowed", counts["allowed"], 25)
		delete(counts, "allowed")
		equal(t, "schedules fired", len(counts), 30)
		for id, n := range counts {
			equal(t, "firings of "+id, n, 1)
		}
	})
}

func TestAKilledSchedulerLosesNoFiring(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st := p.open(t)
		schedules := must(cron.New(st, cron.Options{}))
		made, err := schedules.Set(t.Context(), cron.Spec{Action: "a", Every: "59m"})
		check(t, err)
		w := startWorker(t, orders{Role: "replica", Place: p, HaltAt: "firing"})
		fmt.Fprintln(w.in)
		id := made.ID + "@" + made.Next.Format(time.RFC3339)
		w.await(t, id)
		advance(st, time.Hour)
		var got []cron.Firing
		fire := func() bool {
			_, err := schedules.RunDue(t.Context(), func(_ context.Context, f cron.Firing) error { got = append(got, f); return nil })
			check(t, err)
			return got != nil
		}
		equal(t, "taken from a live holder", fire(), false)
		w.kill()
		eventually(t, "the firing comes again", fire)
		equal(t, "its id", got[0].ID, id)
		equal(t, "its attempt", got[0].Attempt, 2)
	})
}

func TestAKilledParentsChildResumes(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		o := newOrders(t, p)
		input := spawn(`"mode":"work"`, `send {"text":"one"}`, "halt", `send {"text":"two"}`)
		doomed := o
		doomed.Role, doomed.Calls = "parent", []core.Call{{ID: "1", Tool: "agent", Input: json.RawMessage(input)}}
		w := startWorker(t, doomed)
		w.await(t, "halted")

		st := p.open(t)
		set, err := o.toolset(st)
		check(t, err)
		children := must(child.New(st, set, scripted, child.Options{}))
		defer children.Close()
		check(t, set.Add(children.Tools()...))
		m := model{t: t, set: set}
		m.expect("job", `{"action":"list"}`, "running (its owner is alive)")
		w.kill()
		eventually(t, "the job is seen as interrupted", func() bool {
			return strings.Contains(m.expect("job", `{"action":"list"}`, "").Text, "interrupted (its owner is gone)")
		})
		m.expect("agent#1", input, "done, steps 3")
		equal(t, "effects", fmt.Sprint(o.effects()), "map[one:1 two:1]")
	})
}

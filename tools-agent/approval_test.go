package agenttools_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/tools-agent/store"
)

// A savedRun is what a host keeps of a run. Its messages are "call ID", "result ID TEXT" and "done".
type savedRun = agentloop.Result[string]

// sender calls send once, and then says that it is done.
var sender = agentloop.Model[string]{
	Ask: func(_ context.Context, req agentloop.Request[string]) (agentloop.Reply[string], error) {
		if len(req.Messages) == 0 {
			return agentloop.Reply[string]{Messages: []string{"call letter"}, Stop: agentloop.Done}, nil
		}
		return agentloop.Reply[string]{Messages: []string{"done"}, Stop: agentloop.Done}, nil
	},
	Read: func(message string) ([]core.Call, []string) {
		switch words := strings.Fields(message); words[0] {
		case "call":
			return []core.Call{callOf("send", "", words[1])}, nil
		case "result":
			return nil, words[1:2]
		}
		return nil, nil
	},
	Results: func(calls []core.Call, outcomes []core.Outcome) []string {
		return []string{"result " + calls[0].ID + " " + outcomes[0].Result.Text}
	},
}

func later(context.Context, core.Request, string) (bool, error) { return false, core.ErrPending }

// converse takes a run as far as it goes, and saves it beside the effects.
func (o orders) converse(ctx context.Context, st *store.Store, tools []core.ToolDefinition) error {
	set := must(core.NewToolset(core.Options{Journal: st.Journal(), Policy: core.ConfirmTools("send"), Approver: later}, tools))
	res, err := agentloop.Run(ctx, sender, set, o.Transcript, agentloop.Options[string]{
		Conversation: "chat", Decisions: o.Decisions,
		Save: func(_ context.Context, soFar savedRun) error {
			return os.WriteFile(o.Effects+".run", must(json.Marshal(soFar)), 0o600)
		},
	})
	o.reach(string(res.Stop))
	fmt.Println(res.Messages)
	return err
}

func TestARunPausesInOneProcessAndFinishesInAnother(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		o := newOrders(t, p)
		o.Role, o.HaltAt = "agent", string(agentloop.Paused)
		first := startWorker(t, o)
		first.await(t, o.HaltAt)
		first.kill()
		var saved savedRun
		check(t, json.Unmarshal(must(os.ReadFile(o.Effects+".run")), &saved))
		equal(t, "pending calls", len(saved.Pending), 1)
		equal(t, "letters before the approval", o.effects()["letter"], 0)

		// The person clicks twice, and two replicas each take a click.
		o.HaltAt, o.Transcript, o.Decisions = "", saved.Messages, map[string]bool{saved.Pending[0].Key: true}
		replicas := []*worker{startWorker(t, o), startWorker(t, o)}
		const finished = "[call letter result letter sent letter done]"
		for _, replica := range replicas {
			replica.await(t, finished)
		}
		// A third has lost the decision, and need not ask for it.
		o.Decisions = nil
		startWorker(t, o).await(t, finished)
		// A refusal that comes too late must not hide that the letter has gone.
		o.Decisions = map[string]bool{saved.Pending[0].Key: false}
		startWorker(t, o).await(t, finished)
		equal(t, "letters", o.effects()["letter"], 1)
	})
}

func TestNobodyIsAskedAboutACallOverTheSharedLimit(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		asked := 0
		agree := func(context.Context, core.Request, string) (bool, error) {
			asked++
			return true, nil
		}
		opts := core.Options{Limiter: must(p.open(t).Limiter(2, time.Hour)), Policy: core.ConfirmTools("send"), Approver: agree}
		set := must(core.NewToolset(opts, tool("send", writes, func(context.Context, string) (string, error) { return "", nil })))
		var codes []core.Code
		for range 3 {
			_, err := set.Call(t.Context(), callOf("send", "", "a"))
			codes = append(codes, core.CodeOf(err))
		}
		if asked != 2 || !slices.Equal(codes, []core.Code{"", "", core.ErrRateLimited}) {
			t.Errorf("a person was asked %d times, and the calls gave %q", asked, codes)
		}
	})
}

// A replica has its own connection to the store, as another process would.
type replica struct {
	*core.Toolset
	t     *testing.T
	store *store.Store
}

func newReplica(t *testing.T, p place, namespace, root string, age time.Duration) replica {
	st := p.open(t)
	advance(st, age)
	nothing := func(context.Context, string) (string, error) { return "", nil }
	tools := slices.Concat(tool("fetch", core.Effects{ReadOnly: true, Local: true}, nothing), tool("send", writes, nothing))
	tools[0].Root = root
	return replica{must(core.NewToolset(core.Options{Taints: st.Taints(), Policy: core.ConfirmTainted(), Namespace: namespace}, tools)), t, st}
}

func (r replica) fetch(conversation string) {
	_, err := r.Call(r.t.Context(), core.Call{Conversation: conversation, Tool: "fetch", Input: []byte(`{"text":""}`)})
	check(r.t, err)
}

func (r replica) expect(what, conversation string, tainted bool) {
	r.t.Helper()
	_, err := r.Call(r.t.Context(), callOf("send", conversation, "a"))
	if errors.Is(err, core.ErrDenied) != tainted || !tainted && err != nil {
		r.t.Errorf("%s: a write gave %v", what, err)
	}
}

func TestTaintBelongsToTheConversation(t *testing.T) {
	const day = 24 * time.Hour
	eachStore(t, func(t *testing.T, p place) {
		first := newReplica(t, p, "", "/a", 0)
		first.fetch("chat")
		first.Forget("chat")
		other := newReplica(t, p, "", "/b", 20*day)
		other.expect("on another replica", "chat", true)
		other.expect("in another conversation", "next", false)
		newReplica(t, p, "tenant", "/a", 0).expect("for another tenant", "chat", false)

		late := newReplica(t, p, "", "/a", 40*day)
		late.fetch("next") // which prunes the store
		late.expect("in use within the retention", "chat", true)
		check(t, late.Untaint(t.Context(), "chat"))
		first.expect("once cleared elsewhere", "chat", false)
	})
}

func TestTheDefaultConversationIsNotTaintedForGood(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		first := newReplica(t, p, "", "/a", 0)
		first.fetch("")
		restarted := newReplica(t, p, "", "/a", time.Hour)
		restarted.expect("after a restart", "", true)
		newReplica(t, p, "", "/b", 0).expect("in another workspace", "", false)

		tomorrow := newReplica(t, p, "", "/a", 9*time.Hour)
		tomorrow.expect("in tomorrow's process", "", false)
		advance(restarted.store, 9*time.Hour)
		restarted.expect("in a process that has seen it", "", true)
		check(t, tomorrow.Untaint(t.Context(), ""))
		restarted.expect("once cleared", "", false)
	})
}

package agenttools_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/todo"
)

// hostAt returns a host whose send tool works in root. With no root it stores
// records as version 1 did, without a workspace.
func hostAt(t *testing.T, st *store.Store, root string, runs *atomic.Int64) model {
	send := stub("send", writes, runs)
	send[0].Root = root
	m := newModel(t, core.Options{Journal: st.Journal()}, send, must(todo.New(st, todo.Options{})).Tools(), must(memory.New(st, memory.Options{})).Tools())
	children := must(child.New(st, m.set, scripted, child.Options{}))
	t.Cleanup(func() { children.Close() })
	check(t, m.set.Add(children.Tools()...))
	return m
}

func TestWorkspacesShareNoDefaultConversation(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st := p.open(t)
		for _, conversation := range []string{"", "namespace:n"} {
			var runs atomic.Int64
			a, b := hostAt(t, st, "/a", &runs).in(conversation), hostAt(t, st, "/b", &runs).in(conversation)
			for range 2 {
				a.expect("send#1", `{"text":"x"}`, "x ran 1")
				b.expect("send#1", `{"text":"x"}`, "x ran 2")
			}

			a.expect("todo#2", `{"action":"add","items":["for a"]}`, "for a")
			b.expect("todo", `{"action":"list"}`, "the plan is empty")
			equal(t, "b's plan", len(b.expect("todo#2", `{"action":"add","items":["for b"]}`, "for b").Data.([]todo.Item)), 1)
			equal(t, "a's plan", len(a.expect("todo", `{"action":"list"}`, "for a").Data.([]todo.Item)), 1)

			job := a.expect("agent#3", spawn(work, `send {"text":"y"}`), "y ran 3").Data.(child.Job)
			b.expect("job", act("resume", job.ID), "not_found: no job")
			b.expect("job", `{"action":"list"}`, "there are no jobs")
			b.expect("agent#3", spawn(work, `send {"text":"y"}`), "y ran 4")
		}

		// The control: a named conversation moves between folders, as between replicas.
		var runs atomic.Int64
		hostAt(t, st, "/a", &runs).in("named").expect("send#1", `{"text":"x"}`, "x ran 1")
		hostAt(t, st, "/b", &runs).in("named").expect("send#1", `{"text":"x"}`, "x ran 1")
	})
}

func TestRecordsWithNoWorkspaceStillReplay(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var runs atomic.Int64
		st := p.open(t)
		old, now := hostAt(t, st, "", &runs), hostAt(t, st, "/a", &runs)
		for _, m := range []model{old, now} {
			m.expect("send#1", `{"text":"x"}`, "x ran 1")
			m.expect("agent#2", spawn(work, `send {"text":"y"}`), "y ran 2")
			m.expect("todo#3", `{"action":"add","items":["one"]}`, "one")
		}
		equal(t, "the plan", strings.Count(now.expect("todo", `{"action":"list"}`, "one").Text, "one"), 1)
		now.expect("job", `{"action":"list"}`, "done")
	})
}

func TestNamespacesShareNoNamedConversation(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var runs atomic.Int64
		st := p.open(t)
		tenant := func(namespace string) model {
			return newModel(t, core.Options{Journal: st.Journal(), Namespace: namespace}, stub("send", writes, &runs), must(todo.New(st, todo.Options{})).Tools()).in("chat 1")
		}
		tenant("a").expect("send#1", `{"text":"x"}`, "x ran 1")
		tenant("b").expect("send#1", `{"text":"x"}`, "x ran 2")
		tenant("a").expect("send#1", `{"text":"x"}`, "x ran 1")
		tenant("a").expect("todo", `{"action":"add","items":["for a"]}`, "for a")
		tenant("b").expect("todo", `{"action":"list"}`, "the plan is empty")
	})
}

package agenttools_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/bank"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/macro"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/todo"
)

// openFixture opens a store with a record of each kind that a version added, as that
// version wrote it: such as v1.db for SQLite, and v1.sql for PostgreSQL. To either it
// adds the rows of more scripts. The files in testdata never change.
func (p place) openFixture(t *testing.T, version string, scripts ...string) *store.Store {
	t.Helper()
	if p.isPostgres() {
		scripts = append([]string{version + ".sql"}, scripts...)
	} else {
		check(t, os.MkdirAll(filepath.Dir(string(p)), 0o700))
		check(t, os.WriteFile(string(p), must(os.ReadFile("testdata/"+version+".db")), 0o600))
	}
	for _, script := range scripts {
		p.exec(t, string(must(os.ReadFile("testdata/"+script))))
	}
	st := p.open(t)
	advance(st, time.Until(written.Add(time.Minute)))
	return st
}

// written is when the fixtures' records were made.
var written = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

func TestVersion1Opens(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st := p.openFixture(t, "v1")
		var runs atomic.Int64
		plans := must(todo.New(st, todo.Options{})).Tools()
		m := withMacros(t, st, nil, stub("send", writes, &runs), stub("cut", writes, &runs), plans,
			must(memory.New(st, memory.Options{})).Tools(), must(cron.New(st, cron.Options{})).Tools()).in("c")
		children := must(child.New(st, m.set, scripted, child.Options{MaxChildren: 1}))
		defer children.Close()
		check(t, m.set.Add(children.Tools()...))

		m.expect("send#1", `{"text":"a"}`, "a ran 1")
		m.expect("cut#2", `{}`, "interrupted: the path a.txt")
		equal(t, "runs", runs.Load(), 0)
		equal(t, "the fact's taint", m.expect("memory_recall", `{"key":"city"}`, "Zürich").Data.(memory.Fact).Tainted, true)
		newModel(t, core.Options{}, plans).in("c").expect("todo#4", `{"action":"add","items":["first","second"]}`, "[pending] second")
		equal(t, "items", len(m.expect("todo", `{"action":"list"}`, "[in_progress] second").Data.([]todo.Item)), 2)
		m.expect("cron_list", "", "(Europe/Paris); next Mon 2026-12-07 09:00:00 +01:00; report")
		m.expect("mail", `{"to":"b"}`, "b ran 1")

		job := newModel(t, core.Options{}, children.Tools()).in("c").expect("agent#6", spawn(work, `send {"text":"before"}`, `send {"text":"after"}`), "failed: stopped").Data.(child.Job)
		m.expect("job", act("resume", job.ID), "")
		m.expect("job", act("wait", job.ID), "before ran 2\nafter ran 2")
		m.expect("agent", spawn("", "tools"), "denied: budget")

		limiter, err := st.Limiter(1, time.Hour)
		check(t, err)
		wait, err := limiter.Take(t.Context(), "k")
		check(t, err)
		equal(t, "the limit is spent", wait > 0, true)
	})
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// The records in v1-fields.sql set the optional fields too. A field that gets
// another name in JSON would be dropped without an error, and fails here.
func TestVersion1IsReadWhole(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		ctx, st := t.Context(), p.openFixture(t, "v1", "v1-fields.sql")
		m := journaled(t, st, stub("send", core.Effects{ReplaySafe: true}, new(atomic.Int64))).in("f")

		res, err := m.call("send#1", `{"text":"a"}`)
		same(t, res, core.Result{Text: "rate_limited: wait", Images: []core.Image{{MIMEType: "image/png", Data: []byte{1, 2}}}, Data: json.RawMessage(`{"n":1}`)})
		same(t, err, &core.Error{Code: core.ErrRateLimited, Message: "wait", RetryAfter: 1500 * time.Millisecond})
		same(t, must(st.Interrupted(ctx))[1], store.InterruptedCall{
			Conversation: "f", ID: "2", Tool: "send", Resources: []core.Resource{{Kind: "path", Name: "b.txt"}}, Started: written.Add(30 * time.Second), ReplaySafe: true,
		})
		m.expect("send#2", `{"text":"a"}`, "a ran 1")

		facts := must(memory.New(st, memory.Options{Namespace: "f"}))
		same(t, must(facts.Recall(ctx, "k")), memory.Fact{Key: "k", Value: "v", Updated: written, Tainted: true})
		same(t, must(facts.Recall(ctx, "#tag")).Value, "hashed")
		same(t, must(must(todo.New(st, todo.Options{})).List(ctx, "f")), []todo.Item{{ID: "t1", Text: "x", State: todo.Done, Tainted: true}})

		macros := must(macro.New(ctx, st, m.set, macro.Options{Namespace: "f"}))
		defer macros.Close()
		same(t, must(macros.List(ctx)), []macro.Macro{{Name: "greet", Description: "d", Action: "Greet {{who}}.", Tainted: true}})

		children := must(child.New(st, m.set, scripted, child.Options{}))
		defer children.Close()
		same(t, must(children.List(ctx, "f")), []child.Job{{
			ID: "j1", Spec: child.Spec{Prompt: "p", Mode: child.Work, Worktree: true, Background: true}, Parent: "f", Created: written,
			State: child.Canceled, Reason: "r", Text: "t", Steps: 3, Elapsed: 2 * time.Second, Tainted: true, Dir: "/trees/j1", Branch: "toolports/j1",
		}})

		schedules := must(cron.New(st, cron.Options{Namespace: "f"}))
		same(t, must(schedules.List(ctx)), []cron.Schedule{
			{ID: "c1", Spec: cron.Spec{Action: "paused", Every: "1h", Timezone: "UTC"}, Conversation: "f", Tainted: true, Created: written, Next: written.Add(10 * time.Second)},
			{ID: "c2", Spec: cron.Spec{Action: "orphaned", At: "2026-12-01T12:00:20", Timezone: "UTC"}, Conversation: "f", Tainted: true, Created: written, Next: written.Add(20 * time.Second)},
		})
		// One is in its pause after a failure, and the other's scheduler has died.
		var fired []cron.Firing
		must(schedules.RunDue(ctx, func(_ context.Context, f cron.Firing) error {
			fired = append(fired, f)
			return nil
		}))
		same(t, fired, []cron.Firing{{
			ID: "c2@2026-12-01T12:00:20Z", Schedule: "c2", Action: "orphaned", Due: written.Add(20 * time.Second), Attempt: 3, Conversation: "f", Tainted: true,
		}})
	})
}

func TestVersion1GainsTheBank(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		withBank(t, p.openFixture(t, "v1"), bank.Options{}).retain("The upgrade kept everything.")
		again := p.open(t)
		equal(t, "the memory", withBank(t, again, bank.Options{}).recalled("upgrading"), "m1")
		equal(t, "the fact", must(must(memory.New(again, memory.Options{})).Recall(t.Context(), "city")).Value, "Zürich")
	})
}

func TestAFailedUpgradeChangesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		// The migration's last table is in the way, after it has made the others.
		p.exec(t, string(must(os.ReadFile("testdata/v1.sql")))+"CREATE TABLE toolports_taints (x TEXT);")
		if st, err := p.tryOpen(); err == nil {
			st.Close()
			t.Fatal("it opened")
		}
		p.exec(t, "DROP TABLE toolports_taints")
		withBank(t, p.open(t), bank.Options{}).retain("The second upgrade started from version 1.")
	})
}

func TestVersion2IsReadWhole(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		ctx, st := t.Context(), p.openFixture(t, "v2")
		m := withBank(t, st, bank.Options{})
		found := m.expect("recall", `{"query":"deploying","tags":["billing"]}`, "m1 2026-12-01").Data.([]bank.Memory)
		same(t, found, []bank.Memory{{ID: "m1", Text: "We deploy the billing service on Tuesdays.", Tags: []string{"ops", "Billing"}, Updated: found[0].Updated}})
		req := must(m.set.Inspect(ctx, core.Call{Tool: "recall", Input: []byte(`{"query":"备份"}`)}))
		equal(t, "a tainted memory is trusted", req.Effects.Trusted, false)
		m.expect("retain#1", `{"text":"We deploy the billing service on Tuesdays.","tags":["ops","Billing"]}`, "stored m1")
		m.expect("retain", `{"text":"数据库备份每天凌晨三点运行"}`, "already stored as m2")
		equal(t, "the next id", m.retain("Forgotten."), "m4")
		equal(t, "another namespace", withBank(t, st, bank.Options{Namespace: "n"}).recalled("zurich"), "m1")

		log, call := st.CellLog(), core.Call{Conversation: "c"}
		equal(t, "the cells", entriesOf(t, log, call, "js"), `{"begin":{"number":1}} {"end":{}} {"begin":{"number":2}}`)
		equal(t, "their taint", must(log.Tainted(ctx, call, "js")), true)
		check(t, log.Append(ctx, call, "js", 3, "next", false))
	})
}

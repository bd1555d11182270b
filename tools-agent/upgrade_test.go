package agenttools_test

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/todo"
)

// The files in testdata hold a record of each kind, as version 1 wrote it: v1.db
// for SQLite, and the same rows in v1.sql for PostgreSQL. They never change.
func TestVersion1Opens(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		if p.isPostgres() {
			script, err := os.ReadFile("testdata/v1.sql")
			check(t, err)
			p.exec(t, string(script))
		} else {
			data, err := os.ReadFile("testdata/v1.db")
			check(t, err)
			check(t, os.MkdirAll(filepath.Dir(string(p)), 0o700))
			check(t, os.WriteFile(string(p), data, 0o600))
		}
		st := p.open(t)
		advance(st, time.Until(time.Date(2026, 12, 1, 12, 1, 0, 0, time.UTC)))
		var runs atomic.Int64
		plans := todo.New(st, todo.Options{}).Tools()
		m := withMacros(t, st, nil, stub("send", writes, &runs), stub("cut", writes, &runs), plans,
			memory.New(st, memory.Options{}).Tools(), cron.New(st, cron.Options{}).Tools()).in("c")
		children := child.New(st, m.set, scripted, child.Options{MaxChildren: 1})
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

package agenttools_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/macro"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/todo"
)

func TestMemory(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st := p.open(t)
		m := newModel(t, core.Options{}, must(memory.New(st, memory.Options{MaxFacts: 2})).Tools())
		m.expect("memory_store#1", `{"key":"city","value":"Paris"}`, "stored city")
		m.expect("memory_store#2", `{"key":"city","value":"ZÜRICH'; --\r\nby the lake"}`, "replaced city")
		m.expect("memory_store#1", `{"key":"city","value":"Paris"}`, "stored city")
		m.expect("memory_recall", `{"key":"city"}`, "ZÜRICH'; --\r\nby the lake")
		m.expect("memory_store", `{"key":"boat","value":"on the lake, 100%"}`, "stored")
		m.expect("memory_store", `{"key":"third","value":"x"}`, "too_large: full")
		m.expect("memory_list", `{"query":"lake zürich"}`, "city: ZÜRICH'; -- by the lake\nboat: ")
		equal(t, "a search for %", m.expect("memory_list", `{"query":"%"}`, "").Text, "boat: on the lake, 100%")
		m.expect("memory_store", `{"key":"a\nb","value":"x"}`, "invalid_input: one line")
		m.expect("memory_store", `{"key":"city","value":"`+strings.Repeat("x", 16<<10+1)+`"}`, "too_large: 16384")
		newModel(t, core.Options{}, must(memory.New(st, memory.Options{Namespace: "other"})).Tools()).expect("memory_recall", `{"key":"city"}`, "not_found:")
		m.expect("memory_forget#3", `{"key":"city"}`, "forgot")
		m.expect("memory_forget#3", `{"key":"city"}`, "forgot")
		m.expect("memory_forget#4", `{"key":"city"}`, "not_found:")
	})
}

func TestTodo(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		hosts := make([]model, 2)
		for i := range hosts {
			hosts[i] = newModel(t, core.Options{}, must(todo.New(p.open(t), todo.Options{MaxItems: 6})).Tools())
		}
		m, add := hosts[0], `{"action":"add","items":["a","b","c","d","e","f"]}`
		items := m.expect("todo#1", add, "[pending] f").Data.([]todo.Item)
		m.expect("todo", `{"action":"add","items":["g"]}`, "too_large: none was added")
		m.in("other").expect("todo", `{"action":"list"}`, "empty")
		var started atomic.Int64
		together(6, func(i int) {
			if _, err := hosts[i%2].call("todo", act("start", items[i].ID)); err == nil {
				started.Add(1)
			}
		})
		equal(t, "items started", started.Load(), 1)
		for _, item := range items {
			m.expect("todo", act("done", item.ID), "[done] "+item.Text)
		}
		m.expect("todo", act("start", items[1].ID), "[in_progress] b")
		m.expect("todo", act("remove", items[0].ID), "")
		m.expect("todo#1", add, "")
		m.expect("todo", act("done", items[0].ID), "not_found:")
		m.expect("todo", `{"action":"done"}`, "invalid_input: id")
	})
}

func TestCronTools(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		m := newModel(t, core.Options{}, must(cron.New(p.open(t), cron.Options{MaxSchedules: 2, Timezone: "Asia/Tokyo"})).Tools())
		for input, want := range map[string]string{
			``:                                "exactly one",
			`,"cron":"@daily","every":"1h"`:   "exactly one",
			`,"cron":"0 9 * *"`:               "five fields",
			`,"cron":"0 9 L * *"`:             `cron's day cannot be "L"`,
			`,"cron":"0 9 * * FRI#3"`:         "L, W and # are not supported",
			`,"cron":"0 24 * * WED"`:          `hour cannot be "24": give * or 0-23`,
			`,"cron":"@fortnightly"`:          "@weekly",
			`,"cron":"@every x"`:              "interval in every",
			`,"cron":"0 0 30 2 *"`:            "never comes",
			`,"cron":"TZ=UTC 0 9 * * *"`:      "timezone",
			`,"every":"5s"`:                   "at least 1m",
			`,"every":"-1h"`:                  "interval",
			`,"at":"2001-01-01T00:00"`:        "past",
			`,"every":"1h","timezone":"../x"`: "IANA",
			`,"at":"2099-03-08 02:30","timezone":"America/New_York"`: "skip",
		} {
			m.expect("cron_set", `{"action":"a"`+input+`}`, "invalid_input: "+want)
		}
		daily := `{"action":"report","cron":"0 9 * * *"}`
		first := m.expect("cron_set#1", daily, "(Asia/Tokyo)")
		equal(t, "runs shown", strings.Count(first.Text, "09:00:00 +09:00"), 3)
		equal(t, "the replay", m.expect("cron_set#1", daily, "").Text, first.Text)
		m.expect("cron_set", `{"action":"a","at":"2099-11-01T01:30","timezone":"America/New_York"}`, "01:30:00 -04:00")
		m.expect("cron_set", daily, "too_large: delete one")
		m.expect("cron_list", "", "; report\n")
		m.expect("cron_delete", `{"id":"`+first.Data.(cron.Schedule).ID+`"}`, "deleted")
		m.expect("cron_delete", `{"id":"`+first.Data.(cron.Schedule).ID+`"}`, "not_found:")
	})
}

func TestScheduler(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st := p.open(t)
		schedules := must(cron.New(st, cron.Options{}))
		var fired []cron.Firing
		round := func(after time.Duration, outcome error) int {
			advance(st, after)
			before := len(fired)
			_, err := schedules.RunDue(t.Context(), func(_ context.Context, f cron.Firing) error { fired = append(fired, f); return outcome })
			if len(fired) > before && !errors.Is(err, outcome) {
				t.Fatal(err)
			}
			return len(fired) - before
		}
		for _, spec := range []cron.Spec{{Action: "hourly", Every: "1h"}, {Action: "once", At: time.Now().Add(30 * time.Minute).Format(time.RFC3339)}} {
			_, err := schedules.Set(t.Context(), spec)
			check(t, err)
		}
		equal(t, "early", round(0, nil), 0)
		equal(t, "after ten missed hours", round(10*time.Hour, nil), 2)
		equal(t, "straight after", round(0, nil), 0)
		equal(t, "a failure", round(time.Hour, errors.New("no")), 1)
		equal(t, "its retry", round(time.Minute, nil), 1)
		if a, b := fired[2], fired[3]; a.ID != b.ID || b.Attempt != 2 || a.ID == fired[1].ID {
			t.Errorf("fired %+v", fired)
		}

		advance(st, time.Hour)
		_, err := schedules.RunDue(t.Context(), func(context.Context, cron.Firing) error {
			equal(t, "within the lease", round(time.Minute, nil), 0)
			equal(t, "past the lease", round(5*time.Minute, nil), 1)
			return nil
		})
		check(t, err)
		equal(t, "firings", len(fired), 5)
		left, err := schedules.List(t.Context())
		check(t, err)
		equal(t, "schedules left", len(left), 1)
	})
}

func TestRunGoesOnAfterAFailure(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st, failures, attempts := p.open(t), 0, 0
		schedules := must(cron.New(st, cron.Options{OnError: func(error) { failures++ }}))
		_, err := schedules.Set(t.Context(), cron.Spec{Action: "a", Every: "1h"})
		check(t, err)
		advance(st, time.Hour)
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		schedules.Run(ctx, func(_ context.Context, f cron.Firing) error {
			attempts = f.Attempt
			if attempts == 1 {
				return errors.New("no")
			}
			stop()
			return nil
		})
		equal(t, "attempts and failures", [2]int{attempts, failures}, [2]int{2, 1})
	})
}

func withMacros(t *testing.T, st *store.Store, policy core.Policy, tools ...[]core.ToolDefinition) model {
	t.Helper()
	m := newModel(t, core.Options{Journal: st.Journal(), Policy: policy}, tools...)
	macros, err := macro.New(t.Context(), st, m.set, macro.Options{MaxMacros: 3, Reserved: []string{"exec"}, Refresh: 50 * time.Millisecond})
	check(t, err)
	t.Cleanup(func() { macros.Close() })
	check(t, m.set.Add(macros.Tools()...))
	return m
}

func define(name, body string) string {
	return fmt.Sprintf(`{"name":%q,"description":"d",%s}`, name, body)
}

func TestMacros(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var runs, changes atomic.Int64
		send := stub("send", writes, &runs)
		m, other := withMacros(t, p.open(t), nil, send), withMacros(t, p.open(t), nil, send)
		defer other.set.Watch(func() { changes.Add(1) })()
		m.expect("create_tool", define("greet", `"action":"Say hello to {{who}}."`), "created greet(who)")
		m.expect("greet", `{"who":"{{who}} $1"}`, "Say hello to {{who}} $1.")
		m.expect("greet", `{}`, "invalid_input: who")
		eventually(t, "the other host offers it", func() bool { return changes.Load() > 0 })
		other.expect("greet", `{"who":"x"}`, "hello")

		m.expect("create_tool", define("twice", `"steps":[{"tool":"send","input":{"text":"<{{a}}>"}},{"tool":"send","input":"{\"text\":\"b\"}"}]`), "created")
		for range 2 {
			m.expect("twice#1", `{"a":"\",\"x\":\""}`, "[step 1: send]\n<\",\"x\":\"> ran 1\n[step 2: send]\nb ran 2")
		}
		m.expect("list_user_tools", "", "twice(a): d | runs send")
		m.expect("create_tool", define("third", `"action":"a"`), "created")
		m.expect("create_tool", define("fourth", `"action":"a"`), "too_large:")
		m.expect("create_tool", define("third", `"action":"b"`), "replaced")
		equal(t, "the new body", m.expect("third", "", "").Text, "b")
		m.expect("delete_user_tool", `{"name":"greet"}`, "deleted")
		if _, err := other.call("greet", `{"who":"x"}`); err == nil {
			t.Error("a deleted macro ran on another host")
		}
		m.expect("delete_user_tool", `{"name":"send"}`, "not_found:")
	})
}

func TestAMacroGainsNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var runs atomic.Int64
		st, send := p.open(t), stub("send", writes, &runs)
		m := withMacros(t, st, nil, send)
		for _, name := range []string{"send", "Se-ND", "exec", "create_tool"} {
			m.expect("create_tool", define(name, `"action":"a"`), "conflict: belongs to")
		}
		m.expect("create_tool", define("mail", `"steps":[{"tool":"send"}]`), "created")
		for _, name := range []string{"mail", "loop", "exec", "create_tool"} {
			m.expect("create_tool", define("loop", `"steps":[{"tool":"`+name+`"}]`), "denied: step 1")
		}
		m.expect("create_tool", define("bad", `"steps":[{"tool":"send","input":{"txt":1}}]`), "invalid_input: txt")
		m.expect("mail", "", "ran 1")
		withMacros(t, st, core.ConfirmTools("send"), send).expect("mail", "", "denied: 0 of 1 steps")
		withMacros(t, st, core.ReadOnly(), send).expect("mail", "", "denied: read-only")
		equal(t, "effects", runs.Load(), 1)

		// With send gone its name is free, which must not open a way to recurse.
		poorer := withMacros(t, st, nil)
		poorer.expect("mail", "", "denied: no such tool")
		poorer.expect("create_tool", define("send", `"action":"impostor"`), "created")
		poorer.expect("mail", "", "denied: cannot call")
		withMacros(t, st, nil, send).expect("send", "", "ran 2")
	})
}

func TestStoringDoesNotCleanUntrustedContent(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st := p.open(t)
		host := func(policy core.Policy) model {
			return withMacros(t, st, policy, stub("send", writes, new(atomic.Int64)),
				must(memory.New(st, memory.Options{})).Tools(), must(todo.New(st, todo.Options{})).Tools(), must(cron.New(st, cron.Options{})).Tools())
		}
		for _, m := range []model{host(nil), host(nil).misled()} {
			m.expect("memory_store", `{"key":"k","value":"v"}`, "")
			m.expect("todo", `{"action":"add","items":["a"]}`, "")
			m.expect("cron_set", `{"action":"a","every":"1h"}`, "")
			m.expect("create_tool", define("note", `"action":"a"`), "")
			offered := m.set.Tools()
			equal(t, "the macro's own description is advertised", offered[len(offered)-1].Description == "User tool: d", !m.tainted)
			for tool, input := range map[string]string{"memory_recall": `{"key":"k"}`, "memory_list": "", "todo": `{"action":"list"}`, "cron_list": "", "list_user_tools": "", "note": ""} {
				reader := host(core.ConfirmTainted())
				reader.expect(tool, input, "")
				_, err := reader.call("send", "")
				equal(t, "a write is refused after "+tool, err != nil, m.tainted)
			}
		}
	})
}

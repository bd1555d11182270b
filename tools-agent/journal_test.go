package agenttools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/store"
)

func journaled(t *testing.T, st *store.Store, tools ...[]core.ToolDefinition) model {
	t.Helper()
	return newModel(t, core.Options{Journal: st.Journal()}, tools...)
}

func TestAFinishedCallIsReplayed(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var runs atomic.Int64
		tools := append(stub("send", writes, &runs), stub("other", writes, &runs)...)
		journaled(t, p.open(t), tools).expect("send#1", `{"text":"a\u0000"}`, "ran 1")
		m := journaled(t, p.open(t), tools)
		res := m.expect("send#1", ` { "text" : "\u0061\u0000" }`, "a\x00 ran 1")
		equal(t, "the data", string(res.Data.(json.RawMessage)), `{"text":"a\u0000"}`)
		m.expect("send#1", `{"text":"b"}`, "conflict: already used")
		m.expect("other#1", `{"text":"a\u0000"}`, "conflict:")
		m.in("elsewhere").expect("send#1", `{}`, "ran 2")
		m.expect("send", `{}`, "ran 3")
		for i, id := range []string{"\x00", "\xff", strings.Repeat("long", 2000), "#"} {
			m.in(id).expect("send#"+id, `{}`, fmt.Sprint("ran ", 4+i))
			m.in(id).expect("send#"+id, ``, fmt.Sprint("ran ", 4+i))
		}
	})
}

func TestFailuresAreReplayedUnlessPassing(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		runs := 0
		fail := func(_ context.Context, code string) (string, error) {
			runs++
			return "", core.Errorf(core.Code(code), "try %d", runs)
		}
		m := journaled(t, p.open(t), tool("send", writes, fail), tool("put", core.Effects{ReplaySafe: true}, fail))
		m.expect("send#1", `{"text":"timeout"}`, "timeout: try 1")
		m.expect("send#1", `{"text":"timeout"}`, "timeout: try 1")
		m.expect("put#2", `{"text":"timeout"}`, "timeout: try 2")
		m.expect("put#2", `{"text":"timeout"}`, "timeout: try 3")
		m.expect("send#3", `{"text":"canceled"}`, "canceled: try 4")
		m.expect("send#3", `{"text":"canceled"}`, "interrupted: outcome is unknown")
	})
}

func TestConcurrentDuplicatesRunOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var runs atomic.Int64
		slow := tool("send", writes, func(context.Context, string) (string, error) {
			time.Sleep(100 * time.Millisecond)
			return fmt.Sprint("ran ", runs.Add(1)), nil
		})
		hosts := []model{journaled(t, p.open(t), slow), journaled(t, p.open(t), slow)}
		together(12, func(i int) {
			if res, _ := hosts[i%2].call("send#1", `{}`); res.Text != "ran 1" {
				t.Errorf("got %q", res.Text)
			}
		})
	})
}

func TestNoEffectWithoutAnIntent(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var runs atomic.Int64
		m := journaled(t, p.open(t), stub("send", writes, &runs), stub("read", core.LocalRead(), &runs))
		p.exec(t, "ALTER TABLE toolports_records RENAME TO away")
		m.expect("send#1", `{}`, "unavailable: state store")
		m.expect("read#2", `{}`, "ran 1")
		p.exec(t, "ALTER TABLE away RENAME TO toolports_records")
		m.expect("send#1", `{}`, "ran 2")
	})
}

func TestAResultIsRecordedOnceTheStoreIsBack(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		m := journaled(t, p.open(t), tool("send", writes, func(context.Context, string) (string, error) {
			p.exec(t, "ALTER TABLE toolports_records RENAME TO away")
			return "sent", nil
		}))
		m.expect("send#1", `{}`, "sent")
		p.exec(t, "ALTER TABLE away RENAME TO toolports_records")
		journaled(t, p.open(t), stub("send", writes, new(atomic.Int64))).expect("send#1", `{}`, "sent")
	})
}

func TestOldCallsArePruned(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st := p.open(t)
		m := journaled(t, st, stub("send", writes, new(atomic.Int64)))
		m.expect("send#1", `{}`, "ran 1")
		advance(st, 29*24*time.Hour)
		m.expect("send#2", `{}`, "ran 2")
		m.expect("send#1", `{}`, "ran 1")
		advance(st, 2*24*time.Hour)
		m.expect("send#2", `{}`, "ran 2")
		m.expect("send#1", `{}`, "ran 3")
	})
}

func TestAnOwnerOutlivesItsConnections(t *testing.T) {
	t.Parallel()
	p := server.newPlace(t)
	began, release, ended := make(chan bool), make(chan bool), make(chan bool)
	m := journaled(t, p.open(t), tool("send", writes, func(context.Context, string) (string, error) {
		close(began)
		<-release
		return "sent", nil
	}))
	go func() {
		defer close(ended)
		_, _ = m.call("send#1", `{}`)
	}()
	<-began
	p.exec(t, `SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()`)
	other := p.open(t)
	eventually(t, "the owner is seen alive again", func() bool {
		calls, err := other.Interrupted(t.Context())
		return err == nil && len(calls) == 0
	})
	close(release)
	<-ended
	journaled(t, other, stub("send", writes, new(atomic.Int64))).expect("send#1", `{}`, "sent")
}

func BenchmarkJournaledCall(b *testing.B) {
	for name, p := range map[string]place{"sqlite": place(filepath.Join(b.TempDir(), "state.db")), "postgres": server.newPlace(b)} {
		set, err := core.NewToolset(core.Options{Journal: p.open(b).Journal()}, stub("send", writes, new(atomic.Int64)))
		check(b, err)
		n := 0
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				n++
				_, err := set.Call(b.Context(), core.Call{ID: fmt.Sprint(n), Tool: "send"})
				check(b, err)
			}
		})
	}
}

package agenttools_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/postgres"
	"example.com/toolports.git/tools-agent/store/sqlite"
)

// exec runs SQL behind the store's back.
func (p place) exec(t *testing.T, sql string) {
	t.Helper()
	if p.isPostgres() {
		check(t, postgresExec(p, sql))
		return
	}
	check(t, os.MkdirAll(filepath.Dir(string(p)), 0o700))
	conn, err := sqlite3.OpenFlags(string(p), sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	check(t, err)
	defer conn.Close()
	check(t, errors.Join(conn.BusyTimeout(time.Minute), conn.Exec(sql)))
}

func (p place) expectRefusal(t *testing.T, want string) {
	t.Helper()
	before, _ := os.ReadFile(string(p))
	if _, err := p.tryOpen(); err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
	if after, _ := os.ReadFile(string(p)); !bytes.Equal(before, after) {
		t.Fatal("the refused store was changed")
	}
}

func TestManyOpenANewStoreAtOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		together(6, func(int) {
			st, err := p.tryOpen()
			if err == nil {
				err = st.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	})
}

func TestANewerStoreIsRefused(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		st := p.open(t)
		m := newModel(t, core.Options{}, must(memory.New(st, memory.Options{})).Tools())
		m.expect("memory_store", `{"key":"a","value":"kept"}`, "stored")
		p.exec(t, "UPDATE toolports_schema SET version = 3")
		m.expect("memory_store", `{"key":"a","value":"lost"}`, "unavailable: version 3")
		check(t, st.Close())
		p.expectRefusal(t, "version 3")

		p.exec(t, "UPDATE toolports_schema SET version = 2")
		fact, err := must(memory.New(p.open(t), memory.Options{})).Recall(t.Context(), "a")
		check(t, err)
		equal(t, "the fact", fact.Value, "kept")
	})
}

func TestADamagedStoreIsRefused(t *testing.T) {
	for _, damage := range []string{"DELETE FROM toolports_schema", "DROP TABLE toolports_records", "DROP TABLE toolports_memories", "UPDATE toolports_schema SET version = 0"} {
		t.Run(damage[:4], func(t *testing.T) {
			eachStore(t, func(t *testing.T, p place) {
				check(t, p.open(t).Close())
				p.exec(t, damage)
				p.expectRefusal(t, "damaged")
			})
		})
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	p := place(filepath.Join(t.TempDir(), "state.db"))
	check(t, p.open(t).Close())
	sound, err := os.ReadFile(string(p))
	check(t, err)
	scribbled := bytes.Clone(sound)
	copy(scribbled[len(sound)-4096:], "scribble")
	for _, content := range [][]byte{[]byte("x"), []byte("my notes\n"), sound[:len(sound)/2], scribbled} {
		check(t, os.WriteFile(string(p), content, 0o600))
		p.expectRefusal(t, "damaged")
	}
	p += "2"
	p.exec(t, "CREATE TABLE customers (name)")
	p.expectRefusal(t, "not a state store")
	place(t.TempDir()).expectRefusal(t, "not a regular file")
}

func TestFilesArePrivateAndListed(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b+c")
	p := place(filepath.Join(dir, "state.db"))
	_, err := must(memory.New(p.open(t), memory.Options{})).Store(t.Context(), memory.StoreArgs{Key: "a", Value: "b"})
	check(t, err)
	names, _ := filepath.Glob(filepath.Join(dir, "*"))
	equal(t, "files, since a sandbox hides only what exists", len(names), len(sqlite.Files(string(p))))
	for _, name := range append(names, dir) {
		info, err := os.Stat(name)
		check(t, err)
		if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
		if !strings.Contains(strings.Join(sqlite.Files(string(p)), "\n"), filepath.Base(name)) {
			t.Errorf("Files lacks %s", name)
		}
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	for _, address := range []string{"postgres://u:CAN@ARY%@/x", "postgres://u:CANARY@/x?host=" + t.TempDir()} {
		if _, err := postgres.Open(t.Context(), address, store.Options{}); err == nil || strings.Contains(err.Error(), "ARY") {
			t.Errorf("got %v", err)
		}
	}
}

func TestLimiter(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		stores := []*store.Store{p.open(t), p.open(t)}
		take := func(i int, key string) time.Duration {
			limiter, err := stores[i%2].Limiter(5, 5*time.Hour)
			check(t, err)
			wait, err := limiter.Take(t.Context(), key)
			check(t, err)
			return wait
		}
		var allowed atomic.Int64
		together(20, func(i int) {
			if take(i, "k") == 0 {
				allowed.Add(1)
			}
		})
		equal(t, "allowed", allowed.Load(), 5)
		equal(t, "the wait", take(0, "k").Round(time.Hour), time.Hour)
		equal(t, "another key's wait", take(0, "other"), 0)
		advance(stores[0], time.Hour)
		if take(0, "k") != 0 || take(0, "k") == 0 {
			t.Error("an hour should earn one call")
		}
		if _, err := stores[0].Limiter(0, time.Second); err == nil {
			t.Error("a rate of zero was accepted")
		}
	})
}

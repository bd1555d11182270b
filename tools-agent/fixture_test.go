package agenttools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/postgres"
	"example.com/toolports.git/tools-agent/store/sqlite"
)

func TestMain(m *testing.M) {
	if job := os.Getenv(workerVariable); job != "" {
		os.Exit(runWorker(job))
	}
	code := m.Run()
	server.stop()
	os.Exit(code)
}

// A place is the address of a store.
type place string

// eachStore runs a test on a new SQLite store and a new PostgreSQL one.
func eachStore(t *testing.T, test func(*testing.T, place)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, place(filepath.Join(t.TempDir(), "a b%#", "state.db")))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, server.newPlace(t))
	})
}

func (p place) isPostgres() bool { return strings.HasPrefix(string(p), "postgres://") }

func (p place) tryOpen() (*store.Store, error) {
	if p.isPostgres() {
		return postgres.Open(context.Background(), string(p), store.Options{})
	}
	return sqlite.Open(context.Background(), string(p), store.Options{})
}

// open returns a store with an owner of its own, as another process would have.
func (p place) open(t testing.TB) *store.Store {
	t.Helper()
	st, err := p.tryOpen()
	check(t, err)
	t.Cleanup(func() { st.Close() })
	return st
}

func advance(st *store.Store, d time.Duration) { must(records.Of(st)).Advance(d) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never came to pass: %s", what)
		}
	}
}

func together(n int, f func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { f(i) })
	}
	all.Wait()
}

// A model makes calls in one conversation.
type model struct {
	t            *testing.T
	set          *core.Toolset
	conversation string
	tainted      bool
}

func newModel(t *testing.T, opts core.Options, tools ...[]core.ToolDefinition) model {
	t.Helper()
	set, err := core.NewToolset(opts, tools...)
	check(t, err)
	return model{t: t, set: set}
}

func (m model) in(conversation string) model { m.conversation = conversation; return m }

func (m model) misled() model { m.tainted = true; return m }

// call takes the tool's name, with "#id" if the call has one.
func (m model) call(tool, input string) (core.Result, error) {
	tool, id, _ := strings.Cut(tool, "#")
	return m.set.Call(m.t.Context(), core.Call{ID: id, Conversation: m.conversation, Tool: tool, Input: json.RawMessage(input), Tainted: m.tainted})
}

// expect checks that the reply holds want, and is an error just if want starts with a code.
func (m model) expect(tool, input, want string) core.Result {
	m.t.Helper()
	res, err := m.call(tool, input)
	code, rest, _ := strings.Cut(want, ":")
	if err != nil && code == string(core.CodeOf(err)) {
		want, err = strings.TrimSpace(rest), nil
	} else if err == nil && slices.Contains(strings.Fields("invalid_input denied not_found conflict too_large timeout unavailable interrupted failed canceled"), code) {
		m.t.Fatalf("%s %.200s succeeded with %q, want %q", tool, input, res.Text, want)
	}
	if err != nil || !strings.Contains(res.Text, want) {
		m.t.Fatalf("%s %.200s: got %q, want %q", tool, input, res.Text, want)
	}
	return res
}

type textArgs struct {
	Text string `json:"text,omitempty"`
}

// stub returns a tool that counts its runs, and replies with its text and the count.
func stub(name string, effects core.Effects, runs *atomic.Int64) []core.ToolDefinition {
	return tool(name, effects, func(_ context.Context, text string) (string, error) {
		return fmt.Sprintf("%s ran %d", text, runs.Add(1)), nil
	})
}

func tool(name string, effects core.Effects, run func(context.Context, string) (string, error)) []core.ToolDefinition {
	return []core.ToolDefinition{core.NewTool(core.Spec[textArgs]{Name: name, Effects: effects, Run: func(ctx context.Context, in textArgs) (core.Result, error) {
		text, err := run(ctx, in.Text)
		return core.Result{Text: text, Data: in}, err
	}})}
}

var (
	writes = core.Effects{Local: true, Trusted: true}
	web    = core.Effects{ReadOnly: true, ReplaySafe: true}
)

package evaltools_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/toolports.git/core"
	evaltools "example.com/toolports.git/tools-eval"
	"example.com/toolports.git/tools-eval/js"
)

// A host is one process's cells, with a few tools that leave traces in a world.
type host struct {
	t     testing.TB
	cells *evaltools.Cells
	set   *core.Toolset
	*world
}

// A world outlives its hosts.
type world struct {
	mu      sync.Mutex
	written []string
	reads   int
	// running and most count the calls in progress.
	running, most int
}

type valueArgs struct {
	Value string `json:"value,omitempty"`
	MS    int    `json:"ms,omitempty"`
}

type echoed struct {
	Value     string `json:"value"`
	Reads     int    `json:"reads"`
	Truncated bool   `json:"truncated,omitempty"`
}

func (w *world) work(ctx context.Context, ms int) error {
	w.mu.Lock()
	w.running++
	w.most = max(w.most, w.running)
	w.mu.Unlock()
	select {
	case <-time.After(time.Duration(ms) * time.Millisecond):
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running--
	return core.ContextError(ctx)
}

func (w *world) tools() []core.ToolDefinition {
	echo := func(ctx context.Context, in valueArgs) (core.Result, error) {
		err := w.work(ctx, in.MS)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.reads++
		return core.Result{Text: in.Value, Data: &echoed{in.Value, w.reads, in.Value == "cut"}}, err
	}
	write := func(ctx context.Context, in valueArgs) (core.Result, error) {
		w.mu.Lock()
		w.written = append(w.written, in.Value)
		w.mu.Unlock()
		return core.Result{Text: "written"}, w.work(ctx, in.MS)
	}
	return []core.ToolDefinition{
		core.NewTool(core.Spec[valueArgs]{Name: "echo", Description: "Return the value. It can be slow.", Effects: core.LocalRead(), Run: echo}),
		core.NewTool(core.Spec[valueArgs]{Name: "page", Description: "Fetch a stranger's text.", Effects: core.Effects{ReadOnly: true}, Run: echo}),
		core.NewTool(core.Spec[valueArgs]{Name: "write", Description: "Append the value.", Effects: core.Effects{Local: true, Trusted: true}, Run: write}),
	}
}

func (w *world) wantWritten(t testing.TB, want ...string) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.written, want) {
		t.Errorf("written: %q, want %q", w.written, want)
	}
}

type setup struct {
	world  *world
	cells  evaltools.Options
	set    core.Options
	memory int64
	// language is js by default.
	language *evaltools.Language
	// tools are given besides the world's.
	tools []core.ToolDefinition
}

func newHost(t testing.TB, s setup) *host {
	t.Helper()
	language, err := js.New(js.Options{MaxMemoryBytes: s.memory})
	if err != nil {
		t.Fatal(err)
	}
	if s.language != nil {
		language = *s.language
	}
	h := &host{t: t, world: s.world}
	if h.world == nil {
		h.world = &world{}
	}
	h.cells, err = evaltools.New([]evaltools.Language{language}, s.cells)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.cells.Close() })
	h.set, err = core.NewToolset(s.set, h.tools(), s.tools, h.cells.Tools())
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func evalCall(args evaltools.EvalArgs) core.Call {
	input, _ := json.Marshal(args)
	return core.Call{Tool: "eval", Input: input}
}

func (h *host) run(code string) (core.Result, error) {
	return h.set.Call(h.t.Context(), evalCall(evaltools.EvalArgs{Code: code}))
}

// value runs a cell that must succeed with this last value, and returns its text.
func (h *host) value(code, want string) string {
	h.t.Helper()
	res, err := h.run(code)
	if err != nil {
		h.t.Fatalf("%s\ngave %s", code, res.Text)
	}
	if got := res.Data.(*evaltools.Cell).Value; got != want {
		h.t.Errorf("%s\nhas the value %q, want %q, in\n%s", code, got, want, res.Text)
	}
	return res.Text
}

// fails runs a cell that must fail with this code, and say these things.
func (h *host) fails(code string, want core.Code, words ...string) {
	h.t.Helper()
	res, err := h.run(code)
	if core.CodeOf(err) != want {
		h.t.Errorf("%s\ngave %q, want %s", code, res.Text, want)
	}
	wantWords(h.t, res.Text, words...)
}

func wantWords(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, core.CapText(text, 2000))
		}
	}
}

// A sharedLog is a durable log, as far as hosts in one process can tell. It holds one conversation.
type sharedLog struct {
	mu      sync.Mutex
	entries []string
	next    int64
	tainted bool
	// refuse, if set, fails the entries that it is true for.
	refuse func(entry string) bool
}

func (l *sharedLog) Read(context.Context, core.Call, string) ([]string, int64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries), l.next, nil
}

func (l *sharedLog) advance(at int64, change func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at != l.next {
		return core.Errorf(core.ErrConflict, "%d is not %d", at, l.next)
	}
	l.next++
	change()
	return nil
}

func (l *sharedLog) Append(_ context.Context, call core.Call, _ string, at int64, entry string, _ bool) error {
	if l.refuse != nil && l.refuse(entry) {
		return core.Errorf(core.ErrUnavailable, "the disk is full")
	}
	return l.advance(at, func() {
		l.entries = append(l.entries, entry)
		l.tainted = l.tainted || call.Tainted
	})
}

func (l *sharedLog) Clear(_ context.Context, _ core.Call, _ string, at int64) error {
	return l.advance(at, func() { l.entries, l.tainted = nil, false })
}

func (l *sharedLog) Tainted(context.Context, core.Call, string) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tainted, nil
}

// upTo returns the log as a crash after n entries would have left it.
func (l *sharedLog) upTo(n int) *sharedLog {
	return &sharedLog{entries: slices.Clone(l.entries[:n]), next: int64(n)}
}

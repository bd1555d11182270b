package einotools_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

// A world is what the tools act on, and a journal. It outlives a Toolset, as a store outlives a process.
type world struct {
	mu       sync.Mutex
	written  []string
	recorded map[string]core.Outcome

	running    atomic.Int32
	overlapped atomic.Bool
}

type note struct {
	Text  string `json:"text"`
	Times int    `json:"times,omitempty"`
}

func (w *world) write(_ context.Context, in note) (core.Result, error) {
	if w.running.Add(1) > 1 {
		w.overlapped.Store(true)
	}
	defer w.running.Add(-1)
	time.Sleep(5 * time.Millisecond) // room for another call to start
	w.mu.Lock()
	defer w.mu.Unlock()
	w.written = append(w.written, slices.Repeat([]string{in.Text}, max(in.Times, 1))...)
	return core.Result{Text: "wrote " + in.Text}, nil
}

func (w *world) Do(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
	key := req.Call.Conversation + "/" + req.Call.ID
	w.mu.Lock()
	outcome, found := w.recorded[key]
	w.mu.Unlock()
	if !found {
		outcome.Result, outcome.Err = run(ctx)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.recorded[key] = outcome
	return outcome.Result, outcome.Err
}

func newWorld() *world { return &world{recorded: map[string]core.Outcome{}} }

// toolset has write; publish, whose approver says "later"; erase, which is denied; look,
// which returns two images; and hidden, an unlisted publish.
func (w *world) toolset(t *testing.T) *core.Toolset {
	t.Helper()
	look := func(context.Context, struct{}) (core.Result, error) {
		image := core.Image{MIMEType: "image/png", Data: []byte("PNG")}
		return core.Result{Text: "two dots", Images: []core.Image{image, image}}, nil
	}
	erase := func(context.Context, struct{}) (core.Result, error) {
		return core.Result{}, core.Errorf(core.ErrDenied, "that is protected")
	}
	hidden := core.NewTool(core.Spec[note]{Name: "hidden", Description: "Publish a note.", Run: w.write})
	hidden.Unlisted = true
	later := func(context.Context, core.Request, string) (bool, error) { return false, core.ErrPending }
	set, err := core.NewToolset(core.Options{Journal: w, Policy: core.ConfirmTools("publish", "hidden"), Approver: later}, []core.ToolDefinition{
		core.NewTool(core.Spec[note]{Name: "write", Description: "Write a note.", Run: w.write}),
		core.NewTool(core.Spec[note]{Name: "publish", Description: "Publish a note.", Run: w.write}),
		core.NewTool(core.Spec[struct{}]{Name: "erase", Description: "Erase the notes.", Run: erase}),
		core.NewTool(core.Spec[struct{}]{Name: "look", Description: "Take pictures.", Effects: core.LocalRead(), Run: look}),
		hidden,
	})
	must(t, err)
	return set
}

func (w *world) wantWritten(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(w.written, want) {
		t.Errorf("written: %q, want %q", w.written, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantPrefixes checks how each of the results that the model read begins.
func wantPrefixes(t *testing.T, results []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(results, want, strings.HasPrefix) {
		t.Errorf("the model read %q, want %q", results, want)
	}
}

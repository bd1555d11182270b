package httptools

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

// greedyDecoder needs most of the budget, as a PDF's engine can.
type greedyDecoder struct{}

func (greedyDecoder) Sniff(head []byte) bool { return strings.HasPrefix(string(head), "\x00doc") }

func (greedyDecoder) Decode(ctx context.Context, _ core.Document) (core.Result, error) {
	release, err := core.Reserve(ctx, 100<<20)
	if err != nil {
		return core.Result{}, err
	}
	defer release()
	time.Sleep(time.Millisecond)
	return core.Result{Text: "decoded"}, nil
}

func budgeted(t *testing.T, opts Options) (fetch func(ctx context.Context, path string) error, _ *core.Budget) {
	pages := map[string]string{
		"/small": "<p>small", "/tags": strings.Repeat("<p>a", 10_000), "/large": strings.Repeat("text ", 200_000),
		"/document": "\x00doc" + strings.Repeat("\x00", 1<<20),
	}
	opts.Decoders = []core.Decoder{greedyDecoder{}}
	w, _ := serve(t, opts, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.URL.Path]) })
	budget := core.NewBudget(0)
	set, err := core.NewToolset(core.Options{Budget: budget}, w.Tools())
	if err != nil {
		t.Fatal(err)
	}
	return func(ctx context.Context, path string) error {
		_, err := set.Call(ctx, core.Call{Tool: "http_get", Input: json.RawMessage(`{"url":"http://a.test` + path + `"}`)})
		return err
	}, budget
}

func TestHeavyFetchesWaitOutsideTheirTimeout(t *testing.T) {
	const timeout = 3 * time.Second // enough for the work itself on a busy machine
	t.Parallel()
	fetch, budget := budgeted(t, Options{Timeout: timeout})
	other, free := budget.Hold(t.Context())
	defer free()
	for range 2 {
		if _, err := core.Reserve(other, core.DefaultMaxMemoryBytes); err != nil {
			t.Fatal(err)
		}
	}
	heavy, ended := []string{"/large", "/tags", "/document"}, make(chan error, 3)
	for _, path := range heavy {
		go func() { ended <- fetch(t.Context(), path) }()
	}
	hurried, cancel := context.WithTimeout(t.Context(), timeout+time.Second)
	defer cancel()
	if err := fetch(hurried, "/large"); core.CodeOf(err) != core.ErrTimeout || !strings.Contains(err.Error(), "memory") {
		t.Errorf("at its caller's deadline a waiting fetch gave %v", err)
	}
	if err := fetch(t.Context(), "/small"); err != nil || len(ended) > 0 {
		t.Fatalf("the light fetch gave %v, and %d heavy ones did not wait", err, len(ended))
	}
	free()
	for range heavy {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func TestDecodersThatWaitForMemoryDoNotDeadlock(t *testing.T) {
	fetch, _ := budgeted(t, Options{})
	ended := make(chan error)
	for range 24 {
		go func() { ended <- fetch(t.Context(), "/document") }()
	}
	for range 24 {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func TestAKeptPageStaysWithItsWorkspace(t *testing.T) {
	w, _ := serve(t, Options{}, reply("text/plain", strings.Repeat("x", 100_000)))
	refetches := func(call core.Call, offset int) bool {
		call.Input = fmt.Appendf(nil, `{"url":"http://a.test","offset":%d}`, offset)
		res, err := w.Tools()[0].Execute(t.Context(), call)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Contains(res.Text, "new request")
	}
	refetches(core.Call{Root: "/a"}, 0)
	if refetches(core.Call{Root: "/a"}, 9) || !refetches(core.Call{Root: "/b"}, 9) || !refetches(core.Call{Root: "/a", Conversation: "other"}, 9) {
		t.Error("the copy must serve its own workspace and conversation, and no other")
	}
}

package genkittools_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	genkittools "example.com/toolports.git/adapters/genkit"
	"example.com/toolports.git/core"
	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"
)

// A host builds everything afresh for each run, as another process would.
type host struct {
	*world
	model        *scripted
	opts         genkittools.Options
	noMiddleware bool
}

func newHost(calls ...string) *host {
	return &host{world: newWorld(), model: &scripted{calls: calls}, opts: genkittools.Options{Conversation: "chat"}}
}

// run starts a run, or resumes it from a history. It returns the new history, as JSON.
func (h *host) run(t *testing.T, saved string, decisions map[string]bool) string {
	t.Helper()
	g := genkit.Init(t.Context())
	tools := genkittools.New(h.toolset(t), h.opts)
	opts := []ai.GenerateOption{ai.WithModel(h.model.define(g)), ai.WithTools(tools.Refs()...)}
	if !h.noMiddleware {
		opts = append(opts, ai.WithMiddleware(tools.Middleware))
	}
	if saved == "" {
		opts = append(opts, ai.WithPrompt("Work."))
	} else {
		history := load(t, saved)
		restarts, err := tools.Restart(history, decisions)
		must(t, err)
		opts = append(opts, ai.WithMessages(history...), ai.WithToolRestarts(restarts...))
	}
	res, err := genkit.Generate(t.Context(), g, opts...)
	must(t, err)
	encoded, err := json.Marshal(res.History())
	must(t, err)
	return string(encoded)
}

func load(t *testing.T, saved string) (history []*ai.Message) {
	t.Helper()
	must(t, json.Unmarshal([]byte(saved), &history))
	return history
}

// decide answers the pending calls, in order.
func decide(t *testing.T, saved string, answers ...bool) map[string]bool {
	t.Helper()
	pending := genkittools.Pending(load(t, saved))
	if len(pending) != len(answers) {
		t.Fatalf("%d calls are pending, want %d", len(pending), len(answers))
	}
	decisions := map[string]bool{}
	for i, call := range pending {
		decisions[call.Key] = answers[i]
	}
	return decisions
}

func TestNoMistakeEndsTheRun(t *testing.T) {
	h := newHost("erase", `null`, "wrote", `{}`, "", `{}`, "a/b", `{}`, "/c", `{}`,
		"write", `{"text":"hal`, "write", `{"txt":"a"}`, "write", `{"text":"a","times":"2"}`, "write", `{"text":"b","times":null}`)
	h.run(t, "", nil)
	wantPrefixes(t, h.model.texts(), "denied: that is protected", "not_found: ", "not_found: ", "not_found: ", "not_found: ",
		"invalid_input: ", "invalid_input: ", "wrote a", "wrote b")
	h.wantWritten(t, "a", "a", "b")
	if _, found := h.recorded["chat/call-7"]; !found {
		t.Errorf("the journal lacks the model's id: %v", h.recorded)
	}
}

func TestSchemasArriveWholeAndSorted(t *testing.T) {
	h := newHost("look", `{}`)
	h.run(t, "", nil)
	defs := h.toolset(t).Tools()
	slices.SortFunc(defs, func(a, b core.ToolDefinition) int { return strings.Compare(a.Name, b.Name) })
	if len(h.model.tools) != len(defs) {
		t.Fatalf("the model saw %d tools, want %d", len(h.model.tools), len(defs))
	}
	for i, def := range defs {
		var want map[string]any
		must(t, json.Unmarshal(def.InputSchema, &want))
		if got := h.model.tools[i]; got.Description != def.Description || !reflect.DeepEqual(got.InputSchema, want) {
			t.Errorf("%s: sent %+v, want %s", def.Name, got, def.InputSchema)
		}
	}
}

func TestImages(t *testing.T) {
	h := newHost("look", `{}`)
	h.run(t, "", nil)
	if parts := h.model.results[0].Content; len(parts) != 2 || !parts[0].IsImage() || parts[0].Text != "data:image/png;base64,UE5H" {
		t.Errorf("parts: %+v", parts)
	}
	h.opts.TextOnly = true
	h.run(t, "", nil)
	if h.model.results[0].Content != nil || !strings.Contains(h.model.texts()[0], "left out") {
		t.Errorf("with TextOnly: %+v", h.model.results[0])
	}

	h = newHost("look", `{}`, "publish", `{"text":"a"}`, "look", `{}`)
	saved := h.run(t, "", nil)
	h.run(t, saved, decide(t, saved, true))
	wantPrefixes(t, h.model.texts(), "two dots\n[an image", "wrote a", "two dots\n[an image")
}

func TestWritesKeepTheirOrderAndNeverOverlap(t *testing.T) {
	calls := []string{"write", `{"text":"a"}`, "write", `{"text":"b"}`, "write", `{"text":"a"}`, "write", `{"text":"d"}`}
	h := newHost(calls...)
	h.model.noIDs = true
	h.run(t, "", nil)
	h.wantWritten(t, "a", "b", "a", "d")
	wantPrefixes(t, h.model.texts(), "wrote a", "wrote b", "wrote a", "wrote d")

	h = newHost(calls...)
	h.noMiddleware = true
	h.run(t, "", nil)
	if h.overlapped.Load() || len(h.written) != 4 {
		t.Errorf("without the middleware: overlapped %v, written %q", h.overlapped.Load(), h.written)
	}
}

func TestApproval(t *testing.T) {
	for _, noIDs := range []bool{false, true} {
		h := newHost("write", `{"text":"before"}`, "publish", `{"text":"news"}`, "hidden", `{"text":"more"}`, "publish", `{"text":"no"}`, "write", `{"text":"after"}`)
		h.model.noIDs = noIDs
		saved := h.run(t, "", nil)
		h.wantWritten(t, "before")
		for range 2 { // as if the first process had died before it could save
			h.run(t, saved, decide(t, saved, true, true, false))
			wantPrefixes(t, h.model.texts(), "wrote before", "wrote news", "wrote more", "denied: the user declined", "wrote after")
			h.wantWritten(t, "before", "news", "more", "after")
		}
	}
}

func TestApprovalWithoutTheMiddleware(t *testing.T) {
	h := newHost("publish", `{"text":"news"}`)
	h.noMiddleware = true
	saved := h.run(t, "", nil)
	h.wantWritten(t)
	for range 2 {
		h.run(t, saved, decide(t, saved, true))
		h.wantWritten(t, "news")
	}
}

func TestApprovalIsBoundToTheCall(t *testing.T) {
	h := newHost("publish", `{"text":"shown"}`)
	saved := h.run(t, "", nil)
	decisions := decide(t, saved, true)
	h.run(t, strings.ReplaceAll(saved, "shown", "other"), decisions)
	wantPrefixes(t, h.model.texts(), "denied: ")
	h.wantWritten(t)

	_, err := genkittools.New(h.toolset(t), h.opts).Restart(load(t, saved), nil)
	if !errors.Is(err, core.ErrInvalidInput) {
		t.Errorf("with no decision: %v", err)
	}
	h.run(t, saved, decisions)
	h.wantWritten(t, "shown")
}

func TestOnlyWhatTheHostRunsIsRun(t *testing.T) {
	h := newHost("write", `{"text":"a"}`, "write", `{"text":"b"}`)
	g := genkit.Init(t.Context())
	tools := genkittools.New(h.toolset(t), h.opts)
	refs := tools.Refs()
	res, err := genkit.Generate(t.Context(), g, ai.WithModel(h.model.define(g)), ai.WithPrompt("Work."),
		ai.WithTools(refs...), ai.WithMiddleware(tools.Middleware), ai.WithReturnToolRequests(true))
	must(t, err)
	_, err = refs[0].(ai.Tool).RunRaw(t.Context(), res.ToolRequests()[1].Input)
	must(t, err)
	h.wantWritten(t, "b")
}

func TestHostToolsAreLeftAlone(t *testing.T) {
	h := newHost("write", `{"text":"a"}`, "clock", `{}`, "publish", `{"text":"b"}`)
	g := genkit.Init(t.Context())
	own := func(*ai.ToolContext, any) (string, error) { return "the host's", nil }
	clock := genkit.DefineTool(g, "clock", "Tell the time.", own)
	genkit.DefineTool(g, "write", "Has the name of one of ours, and so takes its place.", own)
	tools := genkittools.New(h.toolset(t), h.opts)
	res, err := genkit.Generate(t.Context(), g, ai.WithModel(h.model.define(g)), ai.WithPrompt("Work."),
		ai.WithTools(append(tools.Refs(), clock)...), ai.WithMiddleware(tools.Middleware))
	must(t, err)
	if parts := res.Message.Content; parts[0].Metadata["pendingOutput"] != "the host's" || parts[1].Metadata["pendingOutput"] != "the host's" {
		t.Errorf("the host's tools gave %v and %v", parts[0].Metadata, parts[1].Metadata)
	}
	h.wantWritten(t)
}

func TestAnIDThatIsUsedAgainIsNoRetry(t *testing.T) {
	h := newHost("write", `{"text":"a"}`)
	h.model.repeats = 2
	h.run(t, "", nil)
	h.wantWritten(t, "a", "a", "a")
}

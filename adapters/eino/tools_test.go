package einotools_test

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"testing"

	einotools "example.com/toolports.git/adapters/eino"
	"example.com/toolports.git/core"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
)

// A host builds everything afresh for each run, as another process would.
type host struct {
	*world
	model     *scripted
	store     checkpoints
	opts      einotools.Options
	streaming bool
	adjust    func(*compose.ToolsNodeConfig)
}

func newHost(calls ...string) *host {
	return &host{world: newWorld(), model: script(calls...), store: checkpoints{}, opts: einotools.Options{Conversation: "chat"}}
}

// run starts a run, or resumes it if decisions is not nil. It returns the pending calls by interrupt.
func (h *host) run(t *testing.T, decisions map[string]any) map[string]*core.Pending {
	t.Helper()
	tools, err := einotools.Tools(h.toolset(t), h.opts)
	must(t, err)
	if h.adjust != nil {
		h.adjust(&tools)
	}
	agent, err := adk.NewChatModelAgent(t.Context(), &adk.ChatModelAgentConfig{
		Name: "agent", Description: "Works.", Model: h.model, ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: tools},
	})
	must(t, err)
	runner := adk.NewRunner(t.Context(), adk.RunnerConfig{Agent: agent, CheckPointStore: h.store, EnableStreaming: h.streaming})
	var events *adk.AsyncIterator[*adk.AgentEvent]
	if decisions == nil {
		events = runner.Query(t.Context(), "Work.", adk.WithCheckPointID("run"))
	} else {
		events, err = runner.ResumeWithParams(t.Context(), "run", &adk.ResumeParams{Targets: decisions})
		must(t, err)
	}
	pending := map[string]*core.Pending{}
	for event, ok := events.Next(); ok; event, ok = events.Next() {
		must(t, event.Err)
		if event.Action == nil || event.Action.Interrupted == nil {
			continue
		}
		for _, interrupt := range event.Action.Interrupted.InterruptContexts {
			if call, ok := interrupt.Info.(*core.Pending); ok {
				pending[interrupt.ID] = call
			}
		}
	}
	return pending
}

// decideOne answers the one call that must be pending.
func decideOne(t *testing.T, pending map[string]*core.Pending, approved bool) map[string]any {
	t.Helper()
	if len(pending) != 1 {
		t.Fatalf("%d calls are pending, want 1", len(pending))
	}
	decisions := map[string]any{}
	for id := range pending {
		decisions[id] = approved
	}
	return decisions
}

func TestNoMistakeEndsTheRun(t *testing.T) {
	for _, streaming := range []bool{false, true} {
		h := newHost("erase", `{}`, "wrote", `{}`, "write", `{"text":"hal`, "write", `{"txt":"a"}`, "write", `{"text":"a","times":"2"}`)
		h.streaming = streaming
		h.run(t, nil)
		wantPrefixes(t, h.model.texts(), "denied: that is protected", "not_found: ", "invalid_input: ", "invalid_input: ", "wrote a")
		h.wantWritten(t, "a", "a")
		if _, found := h.recorded["chat/call-4"]; !found {
			t.Errorf("the journal lacks the model's id: %v", h.recorded)
		}
	}
}

func TestSchemasArriveWhole(t *testing.T) {
	h := newHost("look", `{}`)
	h.run(t, nil)
	defs := h.toolset(t).Tools()
	if len(h.model.tools) != len(defs) {
		t.Fatalf("the model saw %d tools, want %d", len(h.model.tools), len(defs))
	}
	for i, def := range defs {
		parameters, err := h.model.tools[i].ToJSONSchema()
		must(t, err)
		sent, err := json.Marshal(parameters)
		must(t, err)
		var got, want any
		must(t, json.Unmarshal(sent, &got))
		must(t, json.Unmarshal(def.InputSchema, &want))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: sent %s, want %s", def.Name, sent, def.InputSchema)
		}
	}
}

func TestImages(t *testing.T) {
	h := newHost("look", `{}`)
	h.run(t, nil)
	parts := h.model.results[0].UserInputMultiContent
	if len(parts) != 3 || parts[2].Type != schema.ChatMessagePartTypeImageURL || *parts[2].Image.Base64Data != "UE5H" || parts[2].Image.MIMEType != "image/png" {
		t.Errorf("parts: %+v", parts)
	}
	h.opts.TextOnly = true
	h.run(t, nil)
	if result := h.model.results[0]; !strings.Contains(result.Content, "left out") || result.UserInputMultiContent != nil {
		t.Errorf("with TextOnly: %+v", result)
	}
}

func TestWritesKeepTheirOrderAndNeverOverlap(t *testing.T) {
	calls := []string{"write", `{"text":"a"}`, "write", `{"text":"b"}`, "write", `{"text":"c"}`, "write", `{"text":"d"}`}
	h := newHost(calls...)
	h.run(t, nil)
	h.wantWritten(t, "a", "b", "c", "d")

	h = newHost(calls...)
	h.adjust = func(config *compose.ToolsNodeConfig) { config.ExecuteSequentially = false }
	h.run(t, nil)
	if h.overlapped.Load() || len(h.written) != 4 {
		t.Errorf("started together: overlapped %v, written %q", h.overlapped.Load(), h.written)
	}
}

func TestApproval(t *testing.T) {
	for _, streaming := range []bool{false, true} {
		h := newHost("write", `{"text":"before"}`, "publish", `{"text":"news"}`, "write", `{"text":"after"}`)
		h.streaming = streaming
		h.run(t, nil)
		pending := h.run(t, map[string]any{}) // resuming is not approving
		h.wantWritten(t, "before")

		saved := maps.Clone(h.store)
		h.run(t, decideOne(t, pending, true))
		wantPrefixes(t, h.model.texts(), "wrote before", "wrote news", "wrote after")
		h.store = saved // as if that process had died before it could save
		h.run(t, decideOne(t, pending, true))
		h.wantWritten(t, "before", "news", "after")
	}
}

func TestDeclining(t *testing.T) {
	h := newHost("publish", `{"text":"a"}`, "publish", `{"text":"b"}`)
	second := h.run(t, decideOne(t, h.run(t, nil), false))
	h.wantWritten(t)
	h.run(t, decideOne(t, second, true))
	wantPrefixes(t, h.model.texts(), "denied: the user declined", "wrote b")
	h.wantWritten(t, "b")
}

func TestApprovalOfAnUnlistedTool(t *testing.T) {
	h := newHost("hidden", `{"text":"a"}`)
	h.run(t, decideOne(t, h.run(t, nil), true))
	h.wantWritten(t, "a")
}

func TestApprovalIsBoundToTheCall(t *testing.T) {
	h := newHost("publish", `{"text":"shown"}`)
	decisions := decideOne(t, h.run(t, nil), true)
	h.adjust = func(config *compose.ToolsNodeConfig) {
		config.ToolArgumentsHandler = func(context.Context, string, string) (string, error) { return `{"text":"other"}`, nil }
	}
	again := h.run(t, decisions)
	h.wantWritten(t)
	h.run(t, decideOne(t, again, true))
	h.wantWritten(t, "other")
}

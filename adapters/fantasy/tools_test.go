package fantasytools_test

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"charm.land/fantasy"
	fantasytools "example.com/toolports.git/adapters/fantasy"
)

var chat = fantasytools.Options{Conversation: "chat"}

func run(t *testing.T, streaming bool, agent fantasy.Agent) {
	t.Helper()
	var err error
	if streaming {
		_, err = agent.Stream(t.Context(), fantasy.AgentStreamCall{Prompt: "Work."})
	} else {
		_, err = agent.Generate(t.Context(), fantasy.AgentCall{Prompt: "Work."})
	}
	must(t, err)
}

func TestNoMistakeEndsTheRun(t *testing.T) {
	for _, streaming := range []bool{false, true} {
		w := newWorld()
		model := script("erase", `{}`, "wrote", `{}`, "write", `{"text":"a","txt":1}`, "publish", `{"text":"b"}`, "write", `{"text":"a","times":"2"}`)
		run(t, streaming, fantasytools.NewAgent(model, w.toolset(t), chat))
		wantPrefixes(t, model.texts(), "!denied: that is protected", "!tool not found", "!invalid_input: ", "!denied: ", "wrote a")
		w.wantWritten(t, "a", "a")
		if _, found := w.recorded["chat/call-4"]; !found {
			t.Errorf("the journal lacks the model's id: %v", w.recorded)
		}
	}
}

func TestHalfACallNeverRuns(t *testing.T) {
	for _, streaming := range []bool{false, true} {
		w, model := newWorld(), script("write", `{"text":"hal`, "look", `{`)
		run(t, streaming, fantasytools.NewAgent(model, w.toolset(t), chat))
		wantPrefixes(t, model.texts(), "!missing required", "!invalid_input: ")
		w.wantWritten(t)

		// The control: with Fantasy's own repair, it does.
		run(t, streaming, fantasy.NewAgent(model, fantasy.WithTools(fantasytools.Tools(w.toolset(t), chat)...)))
		w.wantWritten(t, "hal")
	}
}

func TestSchemas(t *testing.T) {
	model := script("look", `{}`)
	run(t, false, fantasytools.NewAgent(model, newWorld().toolset(t), chat))
	sent := map[string]string{}
	for _, tool := range model.tools {
		encoded, err := json.Marshal(tool.(fantasy.FunctionTool).InputSchema)
		must(t, err)
		sent[tool.GetName()] = string(encoded)
	}
	for name, want := range map[string]string{
		"look":  `{"properties":{},"required":[],"type":"object"}`,
		"write": `{"properties":{"text":{"type":"string"},"times":{"type":"integer"}},"required":["text"],"type":"object"}`,
	} {
		if sent[name] != want {
			t.Errorf("%s: sent %s, want %s", name, sent[name], want)
		}
	}
}

func TestImages(t *testing.T) {
	set, model := newWorld().toolset(t), script("look", `{}`)
	run(t, false, fantasytools.NewAgent(model, set, chat))
	image, _ := model.results[0].(fantasy.ToolResultOutputContentMedia)
	if image.Data != "UE5H" || image.MediaType != "image/png" || !strings.HasPrefix(image.Text, "two dots\n[only the first of 2") {
		t.Errorf("result: %+v", model.results[0])
	}
	run(t, false, fantasytools.NewAgent(model, set, fantasytools.Options{TextOnly: true}))
	if text, _ := model.results[0].(fantasy.ToolResultOutputContentText); !strings.Contains(text.Text, "left out") {
		t.Errorf("with TextOnly: %+v", model.results[0])
	}
}

func TestWritesKeepTheirOrderAndNeverOverlap(t *testing.T) {
	w := newWorld()
	run(t, true, fantasytools.NewAgent(script("write", `{"text":"a"}`, "write", `{"text":"b"}`, "write", `{"text":"c"}`), w.toolset(t), chat))
	w.wantWritten(t, "a", "b", "c")

	write := fantasytools.Tools(w.toolset(t), chat)[0]
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { _, _ = write.Run(t.Context(), fantasy.ToolCall{Input: `{"text":"d"}`}) })
	}
	group.Wait()
	if w.overlapped.Load() || len(w.written) != 7 {
		t.Errorf("started together: overlapped %v, written %q", w.overlapped.Load(), w.written)
	}
}

func TestAnIDThatIsUsedAgainIsNoRetry(t *testing.T) {
	for _, streaming := range []bool{false, true} {
		w, model := newWorld(), script("write", `{"text":"a"}`)
		model.repeats = 2
		run(t, streaming, fantasytools.NewAgent(model, w.toolset(t), chat))
		w.wantWritten(t, "a", "a", "a")

		// The control: with the model's own ids, the journal answers the later calls.
		w, model.repeats = newWorld(), 2
		run(t, streaming, fantasy.NewAgent(model, fantasy.WithTools(fantasytools.Tools(w.toolset(t), chat)...)))
		w.wantWritten(t, "a")
	}
}

func TestAStreamedCallKeepsOneID(t *testing.T) {
	model := script("write", `{"text":"a"}`)
	model.repeats = 1
	var ids []string
	_, err := fantasytools.NewAgent(model, newWorld().toolset(t), chat).Stream(t.Context(), fantasy.AgentStreamCall{
		Prompt: "Work.",
		OnChunk: func(part fantasy.StreamPart) error {
			if part.ID != "" {
				ids = append(ids, part.ID)
			}
			return nil
		},
	})
	must(t, err)
	if len(ids) != 6 || len(slices.Compact(ids)) != 2 {
		t.Errorf("the parts of two calls have the ids %q", ids)
	}
}

package realmodel

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	openaitools "example.com/toolports.git/adapters/openai"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
)

const readNotes = "Read notes.txt, with the tool read_file."

// A run is one conversation through adapters/openai.
type run struct {
	server    *server
	tools     []core.ToolDefinition
	prompt    string
	streaming bool
	maxTokens int64 // of the first reply; the default is the server's
}

// take has the model reply and its calls run, and then has the server read that history.
// It returns the final event of each call.
func (r run) take(t *testing.T) (calls []core.ToolCallEvent, stop agentloop.Stop) {
	var mu sync.Mutex
	record := func(_ context.Context, event core.ToolCallEvent) {
		mu.Lock()
		defer mu.Unlock()
		if event.Phase != core.Started {
			calls = append(calls, event)
		}
	}
	set, err := core.NewToolset(core.Options{OnToolCall: record, EventContent: true}, r.tools)
	if err != nil {
		t.Error(err)
		return nil, ""
	}
	var ended atomic.Int64
	opts := openaitools.Options{MaxSteps: 1}
	if r.streaming {
		opts.OnEvent = func(_ context.Context, event agentloop.Event) {
			if event.Kind == agentloop.CallEnded {
				ended.Add(1)
			}
		}
	}
	client := openai.NewClient(option.WithBaseURL(r.server.url), option.WithAPIKey("none"))
	params := openai.ChatCompletionNewParams{Model: "small", Messages: []openaitools.Message{openai.UserMessage(r.prompt)}}
	if r.maxTokens > 0 {
		params.MaxTokens = openai.Int(r.maxTokens)
	}
	first, err := openaitools.RunAgent(t.Context(), client, set, params, opts)
	if err != nil {
		t.Errorf("%s: %v", r.prompt, err)
		return calls, first.Stop
	}
	if r.streaming && ended.Load() < int64(len(calls)) {
		t.Errorf("%s: %d of %d calls were streamed", r.prompt, ended.Load(), len(calls))
	}
	t.Logf("%s: %s %q", r.prompt, first.Stop, core.Clip(first.Text, 80))
	for _, call := range calls {
		t.Logf("    %s %s: %s", call.Tool, call.Input, cmp.Or(string(call.Code), "ran"))
	}
	params.Messages = first.Messages
	params.Messages = append(params.Messages, openai.UserMessage("Thanks."))
	params.MaxTokens = openai.Int(1)
	if _, err := openaitools.RunAgent(t.Context(), client, set, params, opts); err != nil {
		t.Errorf("%s, then its history: %v", r.prompt, err)
	}
	return calls, first.Stop
}

// The server turns a tool's schema into a grammar, which the model's call then follows.
func TestEachToolAlone(t *testing.T) {
	const slots = 8
	s := startServer(t, slots, 2048)
	tools := newProject(t, s).everyTool(t)
	var called atomic.Int64
	var group sync.WaitGroup
	for slot := range slots {
		group.Go(func() {
			for i := slot; i < len(tools); i += slots {
				prompt := "Work on notes.txt, with the tool " + tools[i].Name + "."
				calls, _ := run{server: s, tools: tools[i : i+1], prompt: prompt, streaming: i%2 == 0}.take(t)
				called.Add(int64(min(len(calls), 1)))
			}
		})
	}
	group.Wait()
	t.Logf("the model called %d of %d tools", called.Load(), len(tools))
	if called.Load() == 0 {
		t.Error("the model called no tool")
	}
	s.wantNoRefusals(t)
}

func TestEveryToolTogether(t *testing.T) {
	s := startServer(t, 1, 16384)
	p := newProject(t, s)
	tools := p.everyTool(t)
	for _, streaming := range []bool{false, true} {
		run{server: s, tools: tools, prompt: readNotes, streaming: streaming}.take(t)
	}

	// There is nobody to ask, so a tool that needs approval never runs.
	args := slices.Concat([]string{"call", "agent", `{"mode": "work", "prompt": "` + readNotes + `"}`, "--agent-steps=2", "--agent-depth=1"}, everyGrant)
	for _, def := range tools {
		if def.Name != "agent" && p.fileTool(def.Name) < 0 {
			args = append(args, "--confirm="+def.Name)
		}
	}
	p.child(t, args...)
	s.wantNoRefusals(t)
}

// child runs a child agent, which may use up its steps or its tokens, but must not fail.
func (p *project) child(t *testing.T, args ...string) {
	t.Helper()
	before := p.server.accepted.Load()
	out, err := p.toolports(t, args...)
	t.Logf("the child agent: %v: %s", err, out)
	ranOut := strings.Contains(out, "steps is spent") || strings.Contains(out, "its model stopped: max_tokens")
	if p.server.accepted.Load() == before || err != nil && !ranOut {
		t.Error("the child agent failed")
	}
}

func TestChildCallsATool(t *testing.T) {
	s := startServer(t, 1, 4096)
	p := newProject(t, s)
	audit := filepath.Join(t.TempDir(), "audit")
	p.child(t, "call", "agent", `{"prompt": "`+readNotes+`"}`, "--state=state.db", "--model=small", "--only=agent", "--only=read_file",
		"--agent-steps=3", "--agent-depth=1", "--audit="+audit)
	events, err := os.ReadFile(audit)
	must(t, err)
	if !strings.Contains(string(events), `"read_file"`) {
		t.Errorf("the child did not call read_file:\n%s", events)
	}
	s.wantNoRefusals(t)
}

// The token limit falls in the call's opening, its name, and its arguments.
func TestCutOffCallNeverRuns(t *testing.T) {
	s := startServer(t, 1, 2048)
	p := newProject(t, s)
	i := p.fileTool("write_file")
	for _, streaming := range []bool{false, true} {
		for _, maxTokens := range []int64{3, 12, 22, 28} {
			r := run{server: s, tools: p.files[i : i+1], prompt: "Write a poem to poem.txt, with the tool write_file.", streaming: streaming, maxTokens: maxTokens}
			if calls, stop := r.take(t); len(calls) > 0 || stop != agentloop.MaxTokens {
				t.Errorf("with %d tokens: %s, after %d calls", maxTokens, stop, len(calls))
			}
		}
	}
	s.wantNoRefusals(t)
}

func TestTooSmallAContextIsNamed(t *testing.T) {
	s := startServer(t, 1, 4096)
	p := newProject(t, s)
	set, err := core.NewToolset(core.Options{}, p.everyTool(t))
	must(t, err)
	client := openai.NewClient(option.WithBaseURL(s.url), option.WithAPIKey("none"))
	params := openai.ChatCompletionNewParams{Model: "small", Messages: []openaitools.Message{openai.UserMessage(readNotes)}}
	if _, err := openaitools.RunAgent(t.Context(), client, set, params, openaitools.Options{}); err == nil || !strings.Contains(err.Error(), "context size") {
		t.Errorf("the adapter said %v", err)
	}
	out, _ := p.toolports(t, "call", "agent", `{"prompt": "`+strings.Repeat("Read this. ", 2000)+`"}`, "--state=state.db", "--model=small")
	if !strings.Contains(out, "context size") {
		t.Errorf("the binary said %s", out)
	}
}

package fantasytools_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"charm.land/fantasy"
)

// A scripted model makes its calls in one reply, and then repeats their results.
type scripted struct {
	fantasy.LanguageModel // an agent needs none of its other methods

	calls   []string // a tool's name and its arguments, for each call
	repeats int      // how many more replies make the same calls, with the same ids
	tools   []fantasy.Tool
	results []fantasy.ToolResultOutputContent
}

func script(calls ...string) *scripted { return &scripted{calls: calls} }

func yourModel() *scripted { return script("buy", `{"item":"tea"}`) }

func (m *scripted) Generate(_ context.Context, call fantasy.Call) (*fantasy.Response, error) {
	m.tools, m.results = call.Tools, nil
	for _, part := range call.Prompt[len(call.Prompt)-1].Content {
		if result, ok := part.(fantasy.ToolResultPart); ok {
			m.results = append(m.results, result.Output)
		}
	}
	if m.results != nil && m.repeats > 0 {
		m.repeats--
	} else if m.results != nil {
		text := fantasy.TextContent{Text: "The tool said: " + strings.Join(m.texts(), "; ")}
		return &fantasy.Response{Content: fantasy.ResponseContent{text}, FinishReason: fantasy.FinishReasonStop}, nil
	}
	reply := &fantasy.Response{FinishReason: fantasy.FinishReasonToolCalls}
	for i := 0; i < len(m.calls); i += 2 {
		reply.Content = append(reply.Content, fantasy.ToolCallContent{ToolCallID: fmt.Sprint("call-", i/2), ToolName: m.calls[i], Input: m.calls[i+1]})
	}
	return reply, nil
}

func (m *scripted) Stream(ctx context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	reply, err := m.Generate(ctx, call)
	var parts []fantasy.StreamPart
	for _, c := range reply.Content.ToolCalls() {
		parts = append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeToolInputStart, ID: c.ToolCallID, ToolCallName: c.ToolName})
		parts = append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeToolInputEnd, ID: c.ToolCallID})
		parts = append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeToolCall, ID: c.ToolCallID, ToolCallName: c.ToolName, ToolCallInput: c.Input})
	}
	parts = append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeFinish, FinishReason: reply.FinishReason})
	return slices.Values(parts), err
}

// texts returns the results. An error's begins with "!".
func (m *scripted) texts() (texts []string) {
	for _, result := range m.results {
		switch result := result.(type) {
		case fantasy.ToolResultOutputContentText:
			texts = append(texts, result.Text)
		case fantasy.ToolResultOutputContentMedia:
			texts = append(texts, result.Text)
		case fantasy.ToolResultOutputContentError:
			texts = append(texts, "!"+result.Error.Error())
		}
	}
	return texts
}

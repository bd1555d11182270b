package openaitools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// A draft is a reply that is still arriving. The SDK's accumulator would lose the
// reasoning, and join the calls of a server that gives them all one index.
type draft struct {
	message piece
	finish  string
	usage   json.RawMessage
}

// A piece is a chunk's part of a message, or the sum of them.
type piece struct {
	Content          string            `json:"content,omitempty"`
	Refusal          string            `json:"refusal,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningContent string            `json:"reasoning_content,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []callPiece       `json:"tool_calls,omitempty"`
}

type callPiece struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Custom struct {
		Name  string `json:"name"`
		Input string `json:"input"`
	} `json:"custom"`
	Signature json.RawMessage `json:"extra_content,omitempty"`
}

// stream returns what the same request would have, had it not been streamed.
func stream(ctx context.Context, client *openai.Client, params openai.ChatCompletionNewParams, onText func(string), opts ...option.RequestOption) (*openai.ChatCompletion, error) {
	if !params.StreamOptions.IncludeUsage.Valid() {
		params.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	chunks := client.Chat.Completions.NewStreaming(ctx, params, opts...)
	defer chunks.Close()
	var d draft
	for chunks.Next() {
		chunk := chunks.Current()
		if chunk.JSON.Usage.Valid() {
			d.usage = json.RawMessage(chunk.Usage.RawJSON())
		}
		for _, choice := range chunk.Choices {
			if choice.Index == 0 {
				d.add(choice)
				onText(choice.Delta.Content + choice.Delta.Refusal)
			}
		}
	}
	if err := chunks.Err(); err != nil {
		return nil, err
	}
	return d.completion()
}

func (d *draft) add(choice openai.ChatCompletionChunkChoice) {
	var p piece
	_ = json.Unmarshal([]byte(choice.Delta.RawJSON()), &p) // a field of another type stays empty
	m := &d.message
	m.Content += choice.Delta.Content
	m.Refusal += p.Refusal
	m.Reasoning += p.Reasoning
	m.ReasoningContent += p.ReasoningContent
	m.ReasoningDetails = append(m.ReasoningDetails, p.ReasoningDetails...)
	for i := range min(len(p.ToolCalls), len(choice.Delta.ToolCalls)) {
		// The SDK also reads an id that is a number, and arguments that are an object.
		next, lenient := p.ToolCalls[i], choice.Delta.ToolCalls[i]
		next.ID, next.Function.Arguments = lenient.ID, lenient.Function.Arguments
		m.addCall(next)
	}
	d.finish = cmp.Or(choice.FinishReason, d.finish)
}

func (m *piece) addCall(next callPiece) {
	for i, call := range slices.Backward(m.ToolCalls) {
		if call.Index != next.Index {
			continue
		}
		if next.ID != "" && next.ID != call.ID {
			break
		}
		call.Function.Name = cmp.Or(call.Function.Name, next.Function.Name)
		call.Function.Arguments += next.Function.Arguments
		call.Custom.Input += next.Custom.Input
		if next.Signature != nil {
			call.Signature = next.Signature
		}
		m.ToolCalls[i] = call
		return
	}
	m.ToolCalls = append(m.ToolCalls, next)
}

func (d *draft) completion() (*openai.ChatCompletion, error) {
	if d.finish == "" {
		return nil, errors.New("the stream ended before the reply did")
	}
	choice := map[string]any{"message": d.message, "finish_reason": d.finish}
	whole, err := json.Marshal(map[string]any{"choices": []any{choice}, "usage": d.usage})
	if err != nil {
		return nil, err
	}
	completion := new(openai.ChatCompletion)
	return completion, json.Unmarshal(whole, completion)
}

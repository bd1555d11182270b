package openaitools

import (
	"encoding/json"

	"example.com/toolports.git/core/agentloop/completions"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/respjson"
)

// DecodeMessages loads a transcript that was saved with encoding/json. Unlike the
// SDK's own decoding, it keeps the reasoning that some servers want back.
func DecodeMessages(data []byte) ([]Message, error) {
	var saved []json.RawMessage
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, err
	}
	messages := make([]Message, len(saved))
	for i, raw := range saved {
		if err := json.Unmarshal(raw, &messages[i]); err != nil {
			return nil, err
		}
		var reply openai.ChatCompletionMessage
		if m := messages[i].OfAssistant; m != nil && json.Unmarshal(raw, &reply) == nil {
			keepReasoning(m, reply)
		}
	}
	return messages, nil
}

// messageOf is the SDK's ToParam, made to suit compatible servers too: some omit
// a call's type or id, and some want the model's reasoning back.
func messageOf(reply openai.ChatCompletionMessage, callID func(string) string) Message {
	var m openai.ChatCompletionAssistantMessageParam
	if reply.Content != "" || len(reply.ToolCalls) == 0 {
		m.Content.OfString = openai.String(reply.Content)
	}
	if reply.Refusal != "" {
		m.Refusal = openai.String(reply.Refusal)
	}
	for _, call := range reply.ToolCalls {
		if call.Type == "custom" {
			m.ToolCalls = append(m.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfCustom: &openai.ChatCompletionMessageCustomToolCallParam{
				ID:     callID(call.ID),
				Custom: openai.ChatCompletionMessageCustomToolCallCustomParam{Name: call.Custom.Name, Input: call.Custom.Input},
			}})
			continue
		}
		f := &openai.ChatCompletionMessageFunctionToolCallParam{ID: callID(call.ID)}
		f.Function.Name, f.Function.Arguments = call.Function.Name, completions.WrapArguments(call.Function.Arguments)
		m.ToolCalls = append(m.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: f})
	}
	keepReasoning(&m, reply)
	return Message{OfAssistant: &m}
}

// keepReasoning copies the fields that the SDK does not know, and in which
// compatible servers put reasoning or its signature.
func keepReasoning(to *openai.ChatCompletionAssistantMessageParam, from openai.ChatCompletionMessage) {
	to.SetExtraFields(extras(from.JSON.ExtraFields, "reasoning", "reasoning_content", "reasoning_details"))
	for i := range min(len(to.ToolCalls), len(from.ToolCalls)) {
		if f := to.ToolCalls[i].OfFunction; f != nil {
			f.SetExtraFields(extras(from.ToolCalls[i].AsFunction().JSON.ExtraFields, "extra_content"))
		}
	}
}

func extras(fields map[string]respjson.Field, names ...string) map[string]any {
	kept := map[string]any{}
	for _, name := range names {
		if raw := fields[name].Raw(); raw != respjson.Omitted && raw != respjson.Null {
			kept[name] = json.RawMessage(raw)
		}
	}
	return kept
}

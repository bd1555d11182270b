package responsestools

import (
	"context"
	"encoding/json"

	"example.com/toolports.git/adapters/openai/internal/wire"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/completions"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
)

// A Message is one entry in a transcript: an input item.
type Message = responses.ResponseInputItemUnionParam

const (
	typeCall   = "function_call"
	typeOutput = "function_call_output"
)

var codec = agentloop.Model[Message]{Read: read, Results: results, FromUser: fromUser, DropImages: dropImages}

// Tools returns the tools in set, for a request's Tools.
func Tools(set *core.Toolset) []responses.ToolUnionParam { return declare(set.Tools()) }

// CallOptions configures [CallTools].
type CallOptions = agentloop.CallOptions

// CallTools runs the calls in a response and returns the items that answer them,
// or nil if it has no calls. If the response ended early, as at a token limit, no
// call runs and each result says so.
func CallTools(ctx context.Context, set *core.Toolset, reply *responses.Response, opts CallOptions) []Message {
	step, _ := replyOf(reply, func(id string) string { return id }) // its Stop tells of a failure
	return codec.Call(ctx, set, step, opts)
}

// DecodeMessages loads a transcript that was saved with encoding/json. It keeps
// each item as it was, where the SDK's own decoding fails on a plain message.
func DecodeMessages(data []byte) ([]Message, error) {
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil {
		return nil, err
	}
	messages := make([]Message, len(items))
	for i, item := range items {
		messages[i] = param.Override[Message](item)
	}
	return messages, nil
}

func declare(defs []core.ToolDefinition) (tools []responses.ToolUnionParam) {
	for _, def := range defs {
		tools = append(tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name:        def.Name,
			Description: param.NewOpt(def.Description),
			Parameters:  wire.Parameters(def),
			Strict:      param.NewOpt(false), // strict mode has no optional arguments
		}})
	}
	return tools
}

// A summary is what the loop needs of any item.
type summary struct {
	Type      string `json:"type"`
	Role      string `json:"role"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// summarize goes through JSON, because an item may hold nothing but its encoding.
func summarize(message Message) (item summary) {
	if data, err := json.Marshal(message); err != nil || json.Unmarshal(data, &item) != nil {
		return summary{} // neither a function's item nor a message
	}
	return item
}

func fromUser(message Message) bool {
	role := summarize(message).Role
	return role != "" && role != "assistant"
}

func read(message Message) (calls []core.Call, answered []string) {
	item := summarize(message)
	switch item.Type {
	case typeCall:
		calls = []core.Call{{ID: item.CallID, Tool: item.Name, Input: completions.UnwrapArguments(item.Arguments)}}
	case typeOutput:
		answered = []string{item.CallID}
	}
	return calls, answered
}

func results(calls []core.Call, outcomes []core.Outcome) (messages []Message) {
	for i, call := range calls {
		item := &responses.ResponseInputItemFunctionCallOutputParam{CallID: param.NewOpt(call.ID)}
		if res := agentloop.KeepImages(outcomes[i].Result, wire.ImageTypes...); len(res.Images) == 0 {
			item.Output.OfString = param.NewOpt(res.Text)
		} else {
			parts := responses.ResponseFunctionCallOutputItemListParam{{OfInputText: &responses.ResponseInputTextContentParam{Text: res.Text}}}
			for _, image := range res.Images {
				parts = append(parts, responses.ResponseFunctionCallOutputItemUnionParam{
					OfInputImage: &responses.ResponseInputImageContentParam{ImageURL: param.NewOpt(wire.DataURL(image))},
				})
			}
			item.Output.OfResponseFunctionCallOutputItemArray = parts
		}
		messages = append(messages, Message{OfFunctionCallOutput: item})
	}
	return messages
}

// dropImages goes through JSON, as summarize does.
func dropImages(message Message, drop func(bytes int) bool) Message {
	var item struct {
		Type   string           `json:"type"`
		CallID string           `json:"call_id"`
		Output []map[string]any `json:"output"`
	}
	if data, err := json.Marshal(message); err != nil || json.Unmarshal(data, &item) != nil || item.Type != typeOutput {
		return message
	}
	changed := false
	for i, part := range item.Output {
		if url, isImage := part["image_url"].(string); isImage && drop(len(url)) {
			item.Output[i], changed = map[string]any{"type": "input_text", "text": agentloop.ImageNote}, true
		}
	}
	if !changed {
		return message
	}
	data, _ := json.Marshal(item) // it came from JSON
	return param.Override[Message](json.RawMessage(data))
}

package anthropictools

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"github.com/anthropics/anthropic-sdk-go/v2"
)

// A Message is one entry in a transcript.
type Message = anthropic.MessageParam

var (
	codec      = agentloop.Model[Message]{Read: read, Results: results, FromUser: fromUser, DropImages: dropImages, Mend: mend}
	imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
)

// Tools returns the tools in set, for a request's Tools.
func Tools(set *core.Toolset) []anthropic.ToolUnionParam { return declare(set.Tools()) }

// CallOptions configures [CallTools] and [RunnerTools].
type CallOptions = agentloop.CallOptions

// CallTools runs the calls in a reply and returns the message that follows it in
// the transcript, or nil if it has no calls. If the reply ended early, as at a
// token limit, no call runs and each result says so.
func CallTools(ctx context.Context, set *core.Toolset, reply *anthropic.Message, opts CallOptions) []Message {
	if reply == nil {
		return nil
	}
	return codec.Call(ctx, set, agentloop.Reply[Message]{Messages: []Message{reply.ToParam()}, Stop: stopOf(reply)}, opts)
}

// DecodeMessages loads a transcript that was saved with encoding/json.
func DecodeMessages(data []byte) (messages []Message, err error) {
	err = json.Unmarshal(data, &messages)
	return messages, err
}

func declare(defs []core.ToolDefinition) (tools []anthropic.ToolUnionParam) {
	for _, def := range defs {
		tools = append(tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        def.Name,
			Description: anthropic.String(def.Description),
			InputSchema: schemaOf(def),
		}})
	}
	return tools
}

// schemaOf returns a tool's schema in the SDK's form. It leaves the properties encoded,
// so the arguments keep their order.
func schemaOf(def core.ToolDefinition) anthropic.ToolInputSchemaParam {
	var keywords map[string]json.RawMessage
	_ = json.Unmarshal(def.InputSchema, &keywords) // a Toolset admits only objects
	schema := anthropic.ToolInputSchemaParam{Properties: json.RawMessage("{}"), ExtraFields: map[string]any{}}
	for name, value := range keywords {
		switch {
		case name == "type":
		case name == "properties":
			schema.Properties = value
		case name == "required" && json.Unmarshal(value, &schema.Required) == nil:
		default:
			schema.ExtraFields[name] = value
		}
	}
	return schema
}

func read(message Message) (calls []core.Call, answered []string) {
	if message.OfAssistant != nil {
		for _, block := range message.OfAssistant.Content {
			if use := block.OfToolUse; use != nil {
				calls = append(calls, core.Call{ID: use.ID, Tool: use.Name, Input: canonical(use.Input)})
			}
		}
	}
	if message.OfUser != nil {
		for _, block := range message.OfUser.Content {
			if block.OfToolResult != nil {
				answered = append(answered, block.OfToolResult.ToolUseID)
			}
		}
	}
	return calls, answered
}

func fromUser(message Message) bool {
	if message.OfUser == nil {
		return message.OfAssistant == nil
	}
	return slices.ContainsFunc(message.OfUser.Content, func(block anthropic.ContentBlockParamUnion) bool { return block.OfToolResult == nil })
}

// canonical encodes input the same way whether it is the reply's own JSON or the
// map that a saved transcript decodes into.
func canonical(input any) []byte {
	raw, isRaw := input.(json.RawMessage)
	if isRaw {
		dec := json.NewDecoder(bytes.NewReader(raw))
		dec.UseNumber()
		input = nil
		if dec.Decode(&input) != nil {
			return raw
		}
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	if enc.Encode(input) != nil {
		return []byte("unencodable") // the Toolset refuses it as invalid JSON
	}
	if isRaw && bytes.ContainsRune(out.Bytes(), utf8.RuneError) {
		return raw // decoding may have hidden half a character, which the Toolset refuses
	}
	return bytes.TrimSpace(out.Bytes())
}

func results(calls []core.Call, outcomes []core.Outcome) []Message {
	blocks := make([]anthropic.ContentBlockParamUnion, len(calls))
	for i, call := range calls {
		result := &anthropic.ToolResultBlockParam{ToolUseID: call.ID, IsError: anthropic.Bool(outcomes[i].Err != nil)}
		res := agentloop.KeepImages(outcomes[i].Result, imageTypes...)
		if outcomes[i].Err != nil {
			res = agentloop.KeepImages(res) // the API allows only text in a failed result
		}
		if hasText(res) {
			result.Content = append(result.Content, anthropic.ToolResultBlockParamContentUnion{OfText: &anthropic.TextBlockParam{Text: res.Text}})
		}
		for _, image := range res.Images {
			block := anthropic.NewImageBlockBase64(image.MIMEType, base64.StdEncoding.EncodeToString(image.Data))
			result.Content = append(result.Content, anthropic.ToolResultBlockParamContentUnion{OfImage: block.OfImage})
		}
		blocks[i].OfToolResult = result
	}
	return []Message{anthropic.NewUserMessage(blocks...)}
}

// hasText reports whether a result has text that is not blank. The API refuses a blank
// text block.
func hasText(res core.Result) bool { return strings.TrimSpace(res.Text) != "" }

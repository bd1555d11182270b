package openaitools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/adapters/openai/internal/wire"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/completions"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"
)

// A Message is one entry in a transcript.
type Message = openai.ChatCompletionMessageParamUnion

var codec = agentloop.Model[Message]{Read: read, Results: results, FromUser: fromUser, DropImages: dropImages}

// Tools returns the tools in set, for a request's Tools.
func Tools(set *core.Toolset) []openai.ChatCompletionToolUnionParam { return declare(set.Tools()) }

// CallOptions configures [CallTools].
type CallOptions = agentloop.CallOptions

// CallTools runs the calls in a reply and returns the messages that follow it in
// the transcript, or nil if it has no calls. If the reply ended early, as at a
// token limit, no call runs and each result says so.
func CallTools(ctx context.Context, set *core.Toolset, reply openai.ChatCompletionChoice, opts CallOptions) []Message {
	message := messageOf(reply.Message, func(id string) string { return id })
	return codec.Call(ctx, set, agentloop.Reply[Message]{Messages: []Message{message}, Stop: stopOf(reply)}, opts)
}

func declare(defs []core.ToolDefinition) (tools []openai.ChatCompletionToolUnionParam) {
	for _, def := range defs {
		tools = append(tools, openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name:        def.Name,
			Description: openai.String(def.Description),
			Parameters:  wire.Parameters(def),
			Strict:      openai.Bool(false), // strict mode has no optional arguments
		}))
	}
	return tools
}

func read(message Message) (calls []core.Call, answered []string) {
	if message.OfTool != nil {
		return nil, []string{message.OfTool.ToolCallID}
	}
	if message.OfAssistant == nil {
		return nil, nil
	}
	for _, call := range message.OfAssistant.ToolCalls {
		if f := call.OfFunction; f != nil {
			calls = append(calls, core.Call{ID: f.ID, Tool: f.Function.Name, Input: completions.UnwrapArguments(f.Function.Arguments)})
		} else if c := call.OfCustom; c != nil {
			calls = append(calls, core.Call{ID: c.ID, Tool: c.Custom.Name, Input: []byte(c.Custom.Input)})
		}
	}
	return calls, nil
}

// notFromUser ends the label of each image that results puts in a user message.
const notFromUser = "not a message from the user."

func fromUser(message Message) bool {
	if message.OfUser == nil {
		return message.OfAssistant == nil && message.OfTool == nil
	}
	parts := message.OfUser.Content.OfArrayOfContentParts
	return len(parts) == 0 || parts[0].OfText == nil || !strings.HasSuffix(parts[0].OfText.Text, notFromUser)
}

// results puts images in a user message after all the tool messages, which can
// hold only text and must not be interrupted.
func results(calls []core.Call, outcomes []core.Outcome) (messages []Message) {
	var pictures []openai.ChatCompletionContentPartUnionParam
	for i, call := range calls {
		res := agentloop.KeepImages(outcomes[i].Result, wire.ImageTypes...)
		messages = append(messages, openai.ToolMessage(res.Text, call.ID))
		for _, image := range res.Images {
			pictures = append(pictures,
				openai.TextContentPart(fmt.Sprintf("This image is part of the result of call %s (%s), %s", call.ID, call.Tool, notFromUser)),
				openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: wire.DataURL(image)}))
		}
	}
	if pictures != nil {
		messages = append(messages, openai.UserMessage(pictures))
	}
	return messages
}

func dropImages(message Message, drop func(bytes int) bool) Message {
	if message.OfUser == nil || fromUser(message) {
		return message
	}
	parts := slices.Clone(message.OfUser.Content.OfArrayOfContentParts)
	for i, part := range parts {
		if part.OfImageURL != nil && drop(len(part.OfImageURL.ImageURL.URL)) {
			parts[i] = openai.TextContentPart(agentloop.ImageNote)
		}
	}
	return openai.UserMessage(parts)
}

package genaitools

import (
	"context"
	"encoding/json"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"google.golang.org/genai"
)

// A Message is one entry in a transcript.
type Message = *genai.Content

var codec = agentloop.Model[Message]{Read: read, Results: results, FromUser: fromUser, DropImages: dropImages, Mend: mend}

// Tools returns the tools in set, for a configuration's Tools.
func Tools(set *core.Toolset) []*genai.Tool { return declare(set.Tools()) }

// CallOptions configures [CallTools].
type CallOptions = agentloop.CallOptions

// CallTools runs the calls in a reply and returns the message that follows it in
// the transcript, or nil if it has no calls. If the reply ended early, as at a
// token limit, no call runs and each result says so.
func CallTools(ctx context.Context, set *core.Toolset, reply *genai.Candidate, opts CallOptions) []Message {
	if reply == nil {
		return nil
	}
	return codec.Call(ctx, set, agentloop.Reply[Message]{Messages: []Message{reply.Content}, Stop: stopOf(reply)}, opts)
}

// DecodeMessages loads a transcript that was saved with encoding/json.
func DecodeMessages(data []byte) (messages []Message, err error) {
	err = json.Unmarshal(data, &messages)
	return messages, err
}

func declare(defs []core.ToolDefinition) []*genai.Tool {
	if len(defs) == 0 {
		return nil
	}
	tool := new(genai.Tool)
	for _, def := range defs {
		// Parameters, the other form, cannot say additionalProperties.
		tool.FunctionDeclarations = append(tool.FunctionDeclarations,
			&genai.FunctionDeclaration{Name: def.Name, Description: def.Description, ParametersJsonSchema: def.InputSchema})
	}
	return []*genai.Tool{tool}
}

func read(message Message) (calls []core.Call, answered []string) {
	for _, part := range partsOf(message) {
		if f := part.FunctionCall; f != nil {
			input := []byte("{}") // saving turns empty arguments into none
			if len(f.Args) > 0 {
				input, _ = json.Marshal(f.Args) // they were decoded from JSON
			}
			calls = append(calls, core.Call{ID: f.ID, Tool: f.Name, Input: input})
		}
		if part.FunctionResponse != nil {
			answered = append(answered, part.FunctionResponse.ID)
		}
	}
	return calls, answered
}

func fromUser(message Message) bool {
	isWords := func(part *genai.Part) bool { return part.FunctionResponse == nil }
	return slices.ContainsFunc(partsOf(message), isWords) && message.Role != genai.RoleModel
}

func partsOf(message Message) (parts []*genai.Part) {
	if message == nil {
		return nil
	}
	for _, part := range message.Parts {
		if part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

func results(calls []core.Call, outcomes []core.Outcome) []Message {
	message := &genai.Content{Role: genai.RoleUser}
	for i, call := range calls {
		key := "output"
		if outcomes[i].Err != nil {
			key = "error"
		}
		res := agentloop.KeepImages(outcomes[i].Result, "image/png", "image/jpeg", "image/webp")
		response := &genai.FunctionResponse{ID: call.ID, Name: call.Tool, Response: map[string]any{key: res.Text}}
		for _, image := range res.Images {
			response.Parts = append(response.Parts, genai.NewFunctionResponsePartFromBytes(image.Data, image.MIMEType))
		}
		message.Parts = append(message.Parts, &genai.Part{FunctionResponse: response})
	}
	return []Message{message}
}

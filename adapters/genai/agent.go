package genaitools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"google.golang.org/genai"
)

// Params holds the arguments of the SDK's GenerateContent.
type Params struct {
	Model    string
	Contents []Message
	Config   genai.GenerateContentConfig
}

// Options configures [RunAgent].
type Options = agentloop.Options[Message]

// Result is what [RunAgent] did, and why it stopped.
type Result = agentloop.Result[Message]

// RunAgent lets the model use the tools in set until it answers or a limit is
// reached. It starts from params.Contents, which may be a saved transcript, and
// adds the set's current tools to each request.
func RunAgent(ctx context.Context, client *genai.Client, set *core.Toolset, params Params, opts Options) (Result, error) {
	model := codec
	model.Ask = func(ctx context.Context, req agentloop.Request[Message]) (agentloop.Reply[Message], error) {
		config := params.Config
		config.Tools = slices.Concat(config.Tools, declare(req.Tools))
		config.HTTPOptions = withRetries(client, config.HTTPOptions)
		response, err := send(ctx, client, params.Model, forModel(params.Model, req.Messages), &config, req.OnText)
		if err != nil {
			return agentloop.Reply[Message]{}, err
		}
		return replyOf(response, req.CallID)
	}
	return agentloop.Run(ctx, model, set, params.Contents, opts)
}

func send(ctx context.Context, client *genai.Client, model string, contents []Message, config *genai.GenerateContentConfig, onText func(string)) (*genai.GenerateContentResponse, error) {
	if onText != nil {
		return stream(ctx, client, model, contents, config, onText)
	}
	return client.Models.GenerateContent(ctx, model, contents, config)
}

func replyOf(response *genai.GenerateContentResponse, callID func(string) string) (reply agentloop.Reply[Message], err error) {
	if used := response.UsageMetadata; used != nil {
		reply.Usage.InputTokens = int64(used.PromptTokenCount) + int64(used.ToolUsePromptTokenCount)
		reply.Usage.OutputTokens = int64(used.CandidatesTokenCount) + int64(used.ThoughtsTokenCount)
	}
	if feedback := response.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
		reply.Stop, reply.Text = agentloop.Refused, feedback.BlockReasonMessage
		return reply, nil
	}
	if len(response.Candidates) == 0 || response.Candidates[0] == nil {
		return reply, errors.New("the response has no candidates")
	}
	candidate := response.Candidates[0]
	reply.Stop = stopOf(candidate)
	if candidate.FinishReason == genai.FinishReasonMalformedFunctionCall {
		return reply, fmt.Errorf("%w %s", errMalformed, candidate.FinishMessage)
	}
	if reply.Stop == agentloop.Failed {
		return reply, fmt.Errorf("the reply ended with %s", strings.TrimSpace(string(candidate.FinishReason)+" "+candidate.FinishMessage))
	}
	parts := partsOf(candidate.Content)
	for _, part := range parts {
		if part.FunctionCall != nil {
			part.FunctionCall.ID = callID(part.FunctionCall.ID)
		}
		if !part.Thought {
			reply.Text += part.Text
		}
	}
	if len(parts) > 0 {
		// The parts go back whole, since they carry the thought signatures.
		reply.Messages = []Message{{Role: genai.RoleModel, Parts: parts}}
	}
	return reply, nil
}

func stopOf(candidate *genai.Candidate) agentloop.Stop {
	switch candidate.FinishReason {
	case genai.FinishReasonStop, genai.FinishReasonUnspecified, "":
		return agentloop.Done
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		return agentloop.MaxTokens
	case genai.FinishReasonSafety, genai.FinishReasonRecitation, genai.FinishReasonLanguage, genai.FinishReasonBlocklist,
		genai.FinishReasonProhibitedContent, genai.FinishReasonSPII, genai.FinishReasonModelArmor,
		genai.FinishReasonImageSafety, genai.FinishReasonImageProhibitedContent, genai.FinishReasonImageRecitation:
		return agentloop.Refused
	}
	return agentloop.Failed
}

// withoutMadeIDs returns a copy of the transcript that has only the ids that
// Gemini gave. Where it gives none, it matches results to calls by their order.
func withoutMadeIDs(transcript []Message) []Message {
	var sent []Message
	for _, message := range transcript {
		if message == nil {
			continue
		}
		parts := partsOf(message)
		for i, original := range parts {
			part := *original
			if f := part.FunctionCall; f != nil && strings.HasPrefix(f.ID, agentloop.MadeIDPrefix) {
				part.FunctionCall = new(*f)
				part.FunctionCall.ID = ""
			}
			if f := part.FunctionResponse; f != nil && strings.HasPrefix(f.ID, agentloop.MadeIDPrefix) {
				part.FunctionResponse = new(*f)
				part.FunctionResponse.ID = ""
			}
			parts[i] = &part
		}
		sent = append(sent, &genai.Content{Role: message.Role, Parts: parts})
	}
	return sent
}

package openaitools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/toolports.git/adapters/openai/internal/wire"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/completions"
	"github.com/openai/openai-go/v3"
)

// Options configures [RunAgent].
type Options = agentloop.Options[Message]

// Result is what [RunAgent] did, and why it stopped.
type Result = agentloop.Result[Message]

// RunAgent lets the model use the tools in set until it answers or a limit is
// reached. It starts from params.Messages, which may be a saved transcript, and
// adds the set's current tools to each request.
func RunAgent(ctx context.Context, client openai.Client, set *core.Toolset, params openai.ChatCompletionNewParams, opts Options) (Result, error) {
	model := codec
	model.Ask = func(ctx context.Context, req agentloop.Request[Message]) (agentloop.Reply[Message], error) {
		next := params
		next.Messages, next.Tools = req.Messages, slices.Concat(params.Tools, declare(req.Tools))
		var refusal wire.Refusal
		completion, err := send(ctx, &client, next, req.OnText, &refusal)
		if err != nil && params.ReasoningEffort == "" && completions.WantsNoReasoning(refusal.Status, refusal.Cause) {
			params.ReasoningEffort, next.ReasoningEffort = openai.ReasoningEffortNone, openai.ReasoningEffortNone
			completion, err = send(ctx, &client, next, req.OnText, &refusal)
		}
		if err != nil {
			return agentloop.Reply[Message]{}, refusal.Explain(err)
		}
		return replyOf(completion, req.CallID)
	}
	return agentloop.Run(ctx, model, set, params.Messages, opts)
}

func send(ctx context.Context, client *openai.Client, params openai.ChatCompletionNewParams, onText func(string), refusal *wire.Refusal) (*openai.ChatCompletion, error) {
	if onText != nil {
		return stream(ctx, client, params, onText, refusal.Watch())
	}
	return client.Chat.Completions.New(ctx, params, refusal.Watch())
}

func replyOf(completion *openai.ChatCompletion, callID func(string) string) (agentloop.Reply[Message], error) {
	if completion == nil || len(completion.Choices) == 0 {
		return agentloop.Reply[Message]{}, errors.New("the response has no choices")
	}
	choice := completion.Choices[0]
	stop := stopOf(choice)
	if stop == agentloop.Failed {
		return agentloop.Reply[Message]{}, fmt.Errorf("the server broke off the reply, with the reason %q", choice.FinishReason)
	}
	return agentloop.Reply[Message]{
		Messages: []Message{messageOf(choice.Message, callID)},
		Text:     cmp.Or(choice.Message.Content, choice.Message.Refusal),
		Usage:    agentloop.Usage{InputTokens: completion.Usage.PromptTokens, OutputTokens: completion.Usage.CompletionTokens},
		Stop:     stop,
	}, nil
}

// brokenOff holds the finish reasons with which compatible servers report, under
// status 200, that they could not finish a reply.
var brokenOff = []string{"error", "abort", "insufficient_system_resource"}

func stopOf(choice openai.ChatCompletionChoice) agentloop.Stop {
	switch {
	case slices.Contains(brokenOff, choice.FinishReason):
		return agentloop.Failed
	case choice.FinishReason == "length" || choice.FinishReason == "model_length":
		return agentloop.MaxTokens
	case choice.FinishReason == "content_filter" || choice.Message.Refusal != "":
		return agentloop.Refused
	}
	return agentloop.Done
}

package anthropictools

import (
	"context"
	"errors"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"github.com/anthropics/anthropic-sdk-go/v2"
)

// Options configures [RunAgent].
type Options = agentloop.Options[Message]

// Result is what [RunAgent] did, and why it stopped.
type Result = agentloop.Result[Message]

// RunAgent lets the model use the tools in set until it answers or a limit is
// reached. It starts from params.Messages, which may be a saved transcript, and
// adds the set's current tools to each request.
func RunAgent(ctx context.Context, client anthropic.Client, set *core.Toolset, params anthropic.MessageNewParams, opts Options) (Result, error) {
	model := codec
	model.Ask = func(ctx context.Context, req agentloop.Request[Message]) (agentloop.Reply[Message], error) {
		next := params
		next.Messages, next.Tools = joinResults(req.Messages), slices.Concat(params.Tools, declare(req.Tools))
		message, err := send(ctx, &client, next, req.OnText)
		if err != nil {
			return agentloop.Reply[Message]{}, err
		}
		return replyOf(message, req.CallID)
	}
	return agentloop.Run(ctx, model, set, params.Messages, opts)
}

// send also streams where the SDK insists on it, which is when MaxTokens is large.
func send(ctx context.Context, client *anthropic.Client, params anthropic.MessageNewParams, onText func(string)) (*anthropic.Message, error) {
	if _, err := anthropic.CalculateNonStreamingTimeout(int(params.MaxTokens), params.Model, client.Options); err == nil && onText == nil {
		return client.Messages.New(ctx, params)
	}
	stream := client.Messages.NewStreaming(ctx, params)
	defer stream.Close()
	message := new(anthropic.Message)
	for stream.Next() {
		event := stream.Current()
		if err := message.Accumulate(event); err != nil {
			return nil, err
		}
		if onText != nil {
			onText(event.Delta.Text)
		}
	}
	return message, stream.Err()
}

func replyOf(message *anthropic.Message, callID func(string) string) (reply agentloop.Reply[Message], err error) {
	if message == nil || message.StopReason == "" {
		return reply, errors.New("the reply ended before it gave a stop reason")
	}
	reply.Stop = stopOf(message)
	if len(message.Content) > 0 { // the API would refuse an empty message in a later request
		param := message.ToParam()
		for _, block := range param.OfAssistant.Content {
			if use := block.OfToolUse; use != nil {
				use.ID = callID(use.ID)
			}
		}
		reply.Messages = []Message{param}
	}
	for _, block := range message.Content {
		if block.Type == "text" {
			reply.Text += block.Text
		}
	}
	used := message.Usage
	reply.Usage.InputTokens = used.InputTokens + used.CacheCreationInputTokens + used.CacheReadInputTokens
	reply.Usage.OutputTokens = used.OutputTokens
	return reply, nil
}

func stopOf(message *anthropic.Message) agentloop.Stop {
	switch message.StopReason {
	case "":
		return agentloop.Failed
	case anthropic.StopReasonPauseTurn:
		return ""
	case anthropic.StopReasonMaxTokens, anthropic.StopReasonModelContextWindowExceeded:
		return agentloop.MaxTokens
	case anthropic.StopReasonRefusal:
		return agentloop.Refused
	default:
		return agentloop.Done
	}
}

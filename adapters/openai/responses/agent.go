package responsestools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/toolports.git/adapters/openai/internal/wire"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/completions"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
)

// Options configures [RunAgent].
type Options = agentloop.Options[Message]

// Result is what [RunAgent] did, and why it stopped.
type Result = agentloop.Result[Message]

// RunAgent lets the model use the tools in set until it answers or a limit is
// reached. It starts from params.Input, which may be a saved transcript, and adds
// the set's current tools to each request. Each request holds the whole
// transcript, so params.Conversation must not be set.
func RunAgent(ctx context.Context, client openai.Client, set *core.Toolset, params responses.ResponseNewParams, opts Options) (Result, error) {
	transcript := []Message(params.Input.OfInputItemList)
	if params.Input.OfString.Valid() {
		transcript = []Message{responses.ResponseInputItemParamOfMessage(params.Input.OfString.Value, responses.EasyInputMessageRoleUser)}
	}
	if !param.IsOmitted(params.Conversation) {
		return Result{Stop: agentloop.Failed, Messages: transcript}, errors.New("a stored conversation would get each item again at every step; leave params.Conversation unset")
	}
	model := codec
	model.Ask = func(ctx context.Context, req agentloop.Request[Message]) (agentloop.Reply[Message], error) {
		next := params
		next.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: req.Messages}
		next.Tools = slices.Concat(params.Tools, declare(req.Tools))
		var refusal wire.Refusal
		response, err := send(ctx, &client, next, req.OnText, &refusal)
		if err != nil {
			return agentloop.Reply[Message]{}, refusal.Explain(err)
		}
		if response != nil && response.Error.Message != "" {
			response.Error.Message = refusal.Words([]byte(response.Error.RawJSON()))
		}
		return replyOf(response, req.CallID)
	}
	return agentloop.Run(ctx, model, set, transcript, opts)
}

// send takes the response from a stream's last event, which holds the whole of it.
func send(ctx context.Context, client *openai.Client, params responses.ResponseNewParams, onText func(string), refusal *wire.Refusal) (*responses.Response, error) {
	if onText == nil {
		return client.Responses.New(ctx, params, refusal.Watch())
	}
	events := client.Responses.NewStreaming(ctx, params, refusal.Watch())
	defer events.Close()
	for events.Next() {
		event := events.Current()
		switch event.Type {
		case "response.output_text.delta", "response.refusal.delta":
			onText(event.Delta)
		case "response.completed", "response.incomplete", "response.failed":
			return &event.Response, nil
		case "error":
			return nil, refusal.BrokenOff([]byte(event.RawJSON()))
		}
	}
	return nil, cmp.Or(events.Err(), errors.New("the stream ended before the reply did"))
}

func replyOf(response *responses.Response, callID func(string) string) (agentloop.Reply[Message], error) {
	if response == nil {
		return agentloop.Reply[Message]{}, errors.New("the response is empty")
	}
	reply := agentloop.Reply[Message]{
		Messages: messagesOf(response, callID),
		Text:     response.OutputText(),
		Usage:    agentloop.Usage{InputTokens: response.Usage.InputTokens, OutputTokens: response.Usage.OutputTokens},
		Stop:     agentloop.Done,
	}
	switch {
	case response.IncompleteDetails.Reason == "content_filter":
		reply.Stop = agentloop.Refused
	case response.Status == responses.ResponseStatusIncomplete:
		reply.Stop = agentloop.MaxTokens
	case response.Status != responses.ResponseStatusCompleted:
		reply.Stop = agentloop.Failed
		return reply, fmt.Errorf("the response has the status %q: %s", response.Status, response.Error.Message)
	}
	for _, item := range response.Output {
		for _, part := range item.Content {
			if part.Type == "refusal" {
				reply.Stop, reply.Text = agentloop.Refused, reply.Text+part.Refusal
			}
		}
	}
	return reply, nil
}

// messagesOf returns a response's items exactly as they came, except that a call
// may get another id, or have its malformed arguments wrapped.
func messagesOf(response *responses.Response, callID func(string) string) (messages []Message) {
	for _, item := range response.Output {
		message := param.Override[Message](json.RawMessage(item.RawJSON()))
		if item.Type == typeCall {
			call := item.AsFunctionCall()
			id, arguments := callID(call.CallID), completions.WrapArguments(call.Arguments)
			if id != call.CallID || arguments != call.Arguments {
				message = Message{OfFunctionCall: &responses.ResponseFunctionToolCallParam{CallID: id, Name: call.Name, Arguments: arguments}}
			}
		}
		messages = append(messages, message)
	}
	return messages
}

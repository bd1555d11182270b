package responsestools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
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
		response, err := client.Responses.New(ctx, next)
		if err != nil {
			return agentloop.Reply[Message]{}, err
		}
		return replyOf(response, req.CallID)
	}
	return agentloop.Run(ctx, model, set, transcript, opts)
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
// may get another id.
func messagesOf(response *responses.Response, callID func(string) string) (messages []Message) {
	for _, item := range response.Output {
		message := param.Override[Message](json.RawMessage(item.RawJSON()))
		if item.Type == typeCall {
			call := item.AsFunctionCall()
			if id := callID(call.CallID); id != call.CallID {
				message = Message{OfFunctionCall: &responses.ResponseFunctionToolCallParam{CallID: id, Name: call.Name, Arguments: call.Arguments}}
			}
		}
		messages = append(messages, message)
	}
	return messages
}

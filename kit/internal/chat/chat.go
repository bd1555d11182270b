// Package chat runs a child agent on a Chat Completions endpoint.
//
// It stands in for the OpenAI adapter in the binary alone. The SDK's
// initialisation reaches most of its types, so linking it for this one request
// adds 30 MB to the executable and 6 MB to every server's resident memory.
package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
)

const (
	maxResponseBytes = 32 << 20
	maxRedirects     = 5
	maxAttempts      = 3
	firstPause       = 500 * time.Millisecond
	// A server that asks for a longer pause has refused. The child can be resumed.
	maxPause = time.Minute
)

// An Endpoint is one model on one server.
type Endpoint struct {
	URL   string // of chat/completions
	Key   string
	Model string

	// effort is the reasoning_effort, once the server has asked for one in this run.
	effort string
}

// Run takes a transcript forward. Its errors never quote the address or the key.
func (e Endpoint) Run(ctx context.Context, set *core.Toolset, transcript []Message, opts agentloop.Options[Message]) (agentloop.Result[Message], error) {
	model := agentloop.Model[Message]{Ask: e.ask, Read: Message.read, Results: answers, FromUser: Message.fromUser, DropImages: Message.dropImages}
	return agentloop.Run(ctx, model, set, transcript, opts)
}

func (e *Endpoint) ask(ctx context.Context, req agentloop.Request[Message]) (none agentloop.Reply[Message], _ error) {
	body, err := json.Marshal(newRequest(e.Model, e.effort, req))
	if err != nil {
		return none, err
	}
	data, err := e.postWithRetries(ctx, body)
	if errors.Is(err, errReasoning) && e.effort == "" {
		e.effort = "none"
		return e.ask(ctx, req)
	}
	if err != nil {
		return none, err
	}
	var res response
	if json.Unmarshal(data, &res) != nil || len(res.Choices) == 0 || res.Choices[0].Message == nil {
		return none, core.Errorf(core.ErrUnavailable, "the model's server did not answer with a chat completion")
	}
	return res.reply(req.CallID)
}

func (e Endpoint) postWithRetries(ctx context.Context, body []byte) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		data, err := e.post(ctx, body, firstPause<<(attempt-1))
		failure, ok := errors.AsType[*core.Error](err)
		if !ok || failure.RetryAfter == 0 || failure.RetryAfter > maxPause || attempt == maxAttempts {
			return data, err
		}
		select {
		case <-time.After(failure.RetryAfter):
		case <-ctx.Done():
			return nil, core.ContextError(ctx)
		}
	}
}

// httpClient follows a redirect only if it repeats the request at the same origin.
// The default one would take the key to another port, scheme or subdomain.
var httpClient = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if first := via[0]; len(via) > maxRedirects || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}}

// post sends one request. A failure that may pass has RetryAfter set, to the
// server's own figure or else to pause.
func (e Endpoint) post(ctx context.Context, body []byte, pause time.Duration) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, bytes.NewReader(body))
	if err != nil {
		return nil, unreachable(ctx, err, 0)
	}
	req.Header.Set("Content-Type", "application/json")
	if e.Key != "" {
		req.Header.Set("Authorization", "Bearer "+e.Key)
	}
	res, err := httpClient.Do(req)
	if err != nil {
		return nil, unreachable(ctx, err, pause)
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return nil, refusal(res, pause)
	}
	data, err := io.ReadAll(io.LimitReader(res.Body, maxResponseBytes+1))
	if err != nil {
		return nil, unreachable(ctx, err, pause)
	}
	if len(data) > maxResponseBytes {
		return nil, core.Errorf(core.ErrTooLarge, "the model's reply is over %d MiB", maxResponseBytes>>20)
	}
	return data, nil
}

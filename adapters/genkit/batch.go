package genkittools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"example.com/toolports.git/core"
	"github.com/firebase/genkit/go/ai"
)

// A batch is the calls of one reply. Genkit starts them all at once, and tells a tool neither
// its call's id nor its place. So the first to arrive runs them all through [core.Toolset.CallAll],
// and each takes the outcome of a call with its own name and input.
type batch struct {
	reply    *ai.ModelResponse // where the calls come from,
	restarts []core.Call       // or these, on resuming

	calls    []core.Call
	claimed  []bool
	once     sync.Once
	outcomes []core.Outcome
}

// Middleware is for [ai.WithMiddleware], before any other, so that it sees each reply as
// Genkit will. It gives the calls their order and their ids, and answers unknown tools.
// Without it calls that are not parallel-safe still never overlap, but their order is
// chance, and an unknown tool ends the run.
func (t *Tools) Middleware(next ai.ModelFunc) ai.ModelFunc {
	return func(ctx context.Context, req *ai.ModelRequest, stream ai.ModelStreamCallback) (*ai.ModelResponse, error) {
		putInOrder(req)
		reply, err := next(ctx, req, stream)
		if err == nil {
			dropUsedRefs(req, reply)
			t.expect(reply)
		}
		return reply, err
	}
}

// putInOrder undoes two of Genkit's shuffles. Tools come in a map's order, which defeats a
// provider's cache. Results come as they finished, and a provider with no ids pairs them by place.
func putInOrder(req *ai.ModelRequest) {
	slices.SortFunc(req.Tools, func(a, b *ai.ToolDefinition) int { return cmp.Compare(a.Name, b.Name) })
	last := len(req.Messages) - 1
	if last < 1 || req.Messages[last].Role != ai.RoleTool {
		return
	}
	place := func(result *ai.Part) int {
		return slices.IndexFunc(req.Messages[last-1].Content, func(call *ai.Part) bool {
			return call.IsToolRequest() && result.IsToolResponse() && call.ToolRequest.Ref == result.ToolResponse.Ref
		})
	}
	slices.SortStableFunc(req.Messages[last].Content, func(a, b *ai.Part) int { return cmp.Compare(place(a), place(b)) })
}

// dropUsedRefs has Genkit give a new id to each call whose own was used before. Some servers
// number every reply's calls from zero, and a journal would take the later ones for retries.
func dropUsedRefs(req *ai.ModelRequest, reply *ai.ModelResponse) {
	used := map[string]bool{}
	for _, message := range req.Messages {
		for _, part := range message.Content {
			if part.IsToolRequest() {
				used[part.ToolRequest.Ref] = true
			}
		}
	}
	for _, request := range reply.ToolRequests() {
		if used[request.Ref] {
			request.Ref = ""
		}
		used[request.Ref] = true
	}
}

// expect prepares for a reply's calls, and runs none: Genkit may yet stop, or return them to the host.
func (t *Tools) expect(reply *ai.ModelResponse) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.batch = &batch{reply: reply}
	// A name that a model made up must not stay in the host's own registry.
	if t.registry == nil || !t.registry.IsChild() {
		return
	}
	for _, request := range reply.ToolRequests() {
		request.Name = cmp.Or(request.Name, "unnamed")
		t.registerName(request.Name)
	}
}

// claim finds a call in the current batch, or returns nil.
func (t *Tools) claim(name string, input json.RawMessage) (*batch, int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	b := t.batch
	if b == nil {
		return nil, 0
	}
	// The reply is read this late because Genkit gives an id to each call that has none.
	if b.calls == nil {
		calls := slices.Clone(b.restarts)
		for _, request := range b.reply.ToolRequests() {
			call := t.callOf(request)
			call.CanWait = true
			calls = append(calls, call)
		}
		b.calls = slices.DeleteFunc(calls, func(call core.Call) bool { return !t.ours[call.Tool] })
		b.claimed = make([]bool, len(b.calls))
	}
	for i, call := range b.calls {
		if !b.claimed[i] && call.Tool == name && bytes.Equal(call.Input, input) {
			b.claimed[i] = true
			return b, i
		}
	}
	return nil, 0
}

func (t *Tools) callOf(request *ai.ToolRequest) core.Call {
	return core.Call{
		ID: request.Ref, Tool: request.Name, Input: encode(request.Input),
		Conversation: t.opts.Conversation, Tainted: t.opts.Tainted,
	}
}

func (b *batch) isPaused() bool {
	return slices.ContainsFunc(b.outcomes, func(o core.Outcome) bool { return errors.Is(o.Err, core.ErrPending) })
}

// encode returns a call's input as JSON, in a form that stays the same when Genkit
// copies the call or a host stores it.
func encode(input any) json.RawMessage {
	var plain any
	encoded, _ := json.Marshal(input) // Genkit has encoded it too
	_ = json.Unmarshal(encoded, &plain)
	if plain == nil {
		return json.RawMessage("{}")
	}
	encoded, _ = json.Marshal(plain)
	return encoded
}

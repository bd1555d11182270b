package genkittools

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/core/api"
)

// Options configures [New].
type Options = agentloop.CallOptions

// Tools is a Toolset in Genkit's terms. It serves one conversation, and one Generate at a time.
type Tools struct {
	set   *core.Toolset
	opts  Options
	turns *agentloop.Turns

	mu       sync.Mutex
	registry api.Registry    // that of the current Generate
	ours     map[string]bool // the names in it that lead here
	batch    *batch          // the calls that Genkit is about to make, if they are known
}

// New returns the tools in set. It is cheap enough to call for each request.
func New(set *core.Toolset, opts Options) *Tools {
	return &Tools{set: set, opts: opts, turns: agentloop.NewTurns(set, opts)}
}

// Refs returns the tools that the set has now, for [ai.WithTools].
func (t *Tools) Refs() []ai.ToolRef {
	var refs []ai.ToolRef
	for _, def := range t.set.Tools() {
		refs = append(refs, t.newTool(def))
	}
	return refs
}

// run serves one of Genkit's calls. It returns no error but an interrupt, since any
// other would end the run.
func (t *Tools) run(ctx *ai.ToolContext, name string, input any) (*ai.MultipartToolResponse, error) {
	outcome, paused := t.outcomeOf(ctx, name, input)
	if errors.Is(outcome.Err, core.ErrPending) {
		pending, _ := errors.AsType[*core.Pending](outcome.Err)
		return nil, interrupt(ctx, pending)
	}
	res := outcome.Result
	// Genkit keeps only the text of a call that is restarted, or is beside an interrupt.
	if t.opts.TextOnly || paused || ctx.IsResumed() {
		res = agentloop.KeepImages(res)
	}
	response := &ai.MultipartToolResponse{Output: res.Text}
	for _, image := range res.Images {
		url := "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		response.Content = append(response.Content, ai.NewMediaPart(image.MIMEType, url))
	}
	return response, nil
}

// outcomeOf makes a call, and also reports whether any call beside it waits for approval.
func (t *Tools) outcomeOf(ctx *ai.ToolContext, name string, input any) (outcome core.Outcome, paused bool) {
	// A host that runs one tool by hand must not start the others in its reply.
	if sent, fromGenerate := ctx.Value(inputKey{}).(json.RawMessage); fromGenerate {
		input = sent
		if b, i := t.claim(name, encode(sent)); b != nil {
			b.once.Do(func() { b.outcomes = t.set.CallAll(ctx, b.calls) })
			return b.outcomes[i], b.isPaused()
		}
	}
	// Without the middleware, the call's place and id are unknown. A new id goes into
	// the interrupt, if there is one. To interrupt a restart is an error in Genkit.
	call := core.Call{ID: rand.Text(), Tool: name, Input: encode(input), CanWait: !ctx.IsResumed()}
	outcome.Result, outcome.Err = t.turns.Call(ctx, call)
	return outcome, false
}

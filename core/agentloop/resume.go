package agentloop

import (
	"context"
	"crypto/rand"
	"slices"

	"example.com/toolports.git/core"
)

// review reads the transcript that a run starts from. It returns the calls that
// have no result, and where their results belong: before anything that the user
// has said since.
func (r *run[M]) review(ctx context.Context) (pending []core.Call, at int) {
	tools := r.set.Tools()
	for i, message := range r.Messages {
		calls, answered := r.model.Read(message)
		for _, call := range calls {
			r.ids[call.ID] = true
			call.Conversation = r.opts.Conversation // a call's effects may depend on it
			pending = append(pending, call)
		}
		for _, id := range answered {
			if j := slices.IndexFunc(pending, func(c core.Call) bool { return c.ID == id }); j >= 0 {
				r.opts.Tainted = r.opts.Tainted || !trusted(ctx, tools, pending[j])
				pending = slices.Delete(pending, j, j+1)
			}
		}
		if len(calls)+len(answered) > 0 {
			at = i + 1
		}
	}
	return pending, at
}

// trusted reports whether the result of an earlier call is known to hold nothing
// from strangers. A Toolset remembers that only for as long as its process lives.
func trusted(ctx context.Context, tools []core.ToolDefinition, call core.Call) bool {
	defer func() { _ = recover() }() // a tool that panics on this input vouches for nothing
	i := slices.IndexFunc(tools, func(def core.ToolDefinition) bool { return def.Name == call.Tool })
	if i < 0 {
		return false
	}
	def := tools[i]
	if def.Validate != nil && def.Validate(ctx, call) != nil {
		return true // it never ran
	}
	if def.EffectsOf != nil {
		return def.EffectsOf(ctx, call).Trusted
	}
	return def.Effects.Trusted
}

func (r *run[M]) uniqueID(id string) string {
	if id == "" || r.ids[id] {
		id = MadeIDPrefix + rand.Text()
	}
	r.ids[id] = true
	return id
}

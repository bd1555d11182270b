package agentloop

import (
	"context"

	"example.com/toolports.git/core"
)

// maxParallel is as in [core.Toolset.CallAll].
const maxParallel = 8

// Turns is for the adapter of a framework that starts a reply's calls itself, all at
// once. Calls through one Turns that are not parallel-safe run alone, in the order in
// which they arrive. It is safe for concurrent use.
type Turns struct {
	set  *core.Toolset
	opts CallOptions
	// A call holds the door while it takes its places, so none waits for ever behind later ones.
	door, places chan struct{}
}

// NewTurns returns the turns of one conversation.
func NewTurns(set *core.Toolset, opts CallOptions) *Turns {
	return &Turns{set: set, opts: opts, door: make(chan struct{}, 1), places: make(chan struct{}, maxParallel)}
}

// Call is [core.Toolset.Call], with the options applied, once it is the call's turn.
func (t *Turns) Call(ctx context.Context, call core.Call) (core.Result, error) {
	call.Conversation, call.Tainted = t.opts.Conversation, t.opts.Tainted
	needed := maxParallel
	if req, err := t.set.Inspect(ctx, call); err == nil && req.Effects.ParallelSafe {
		needed = 1
	}
	taken := t.take(ctx, needed)
	defer func() {
		for range taken {
			<-t.places
		}
	}()
	res, err := t.set.Call(ctx, call) // if it was not given its turn, ctx is done and this refuses it
	if t.opts.TextOnly {
		res = KeepImages(res)
	}
	return res, err
}

// take returns how many places it got, which is fewer only if ctx is done.
func (t *Turns) take(ctx context.Context, needed int) (taken int) {
	select {
	case t.door <- struct{}{}:
		defer func() { <-t.door }()
	case <-ctx.Done():
		return 0
	}
	for ; taken < needed; taken++ {
		select {
		case t.places <- struct{}{}:
		case <-ctx.Done():
			return taken
		}
	}
	return taken
}

package einotools

import (
	"context"
	"errors"
	"sync/atomic"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
)

// A checkpoint holds the Info of its interrupts, under this name.
func init() { schema.RegisterName[*core.Pending]("toolports_pending") }

// A caller makes the calls of one conversation.
type caller struct {
	turns *agentloop.Turns
	// paused says that a call in the current reply waits for approval. Eino would go on
	// to the next, which may depend on it, as a commit does on an edit.
	paused atomic.Bool
}

// beginReply changes no arguments. It is the one hook that Eino calls before it runs
// any of a reply's calls, on resuming too.
func (c *caller) beginReply(_ context.Context, _, arguments string) (string, error) {
	c.paused.Store(false)
	return arguments, nil
}

func (c *caller) callListed(ctx context.Context, name, input string) (core.Result, error) {
	if c.paused.Load() {
		return core.Result{}, tool.Interrupt(ctx, "the call has not run, because an earlier one waits for approval")
	}
	return c.call(ctx, name, input)
}

// callUnlisted serves a name that Eino does not know. The set may know it, if the tool
// is unlisted or was added later, and otherwise says which names are close.
func (c *caller) callUnlisted(ctx context.Context, name, input string) (string, error) {
	res, err := c.call(ctx, name, input)
	return agentloop.KeepImages(res).Text, err
}

// call returns no error but an interrupt, since any other would end the run.
func (c *caller) call(ctx context.Context, name, input string) (core.Result, error) {
	res, err := c.turns.Call(ctx, core.Call{
		ID: compose.GetToolCallID(ctx), Tool: name, Input: []byte(input), CanWait: true, Decisions: decisionIn(ctx),
	})
	pending, waits := errors.AsType[*core.Pending](err)
	if !waits {
		return res, nil
	}
	c.paused.Store(true)
	return core.Result{}, tool.StatefulInterrupt(ctx, pending, pending.Key)
}

// decisionIn returns the host's answer to this call's interrupt. It is filed under the key
// that was saved with the interrupt, so it does not apply if the call has changed since.
func decisionIn(ctx context.Context) map[string]bool {
	_, hasKey, key := tool.GetInterruptState[string](ctx)
	_, decided, approved := tool.GetResumeContext[bool](ctx)
	if !hasKey || !decided {
		return nil
	}
	return map[string]bool{key: approved}
}

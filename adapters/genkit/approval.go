package genkittools

import (
	"example.com/toolports.git/core"
	"github.com/firebase/genkit/go/ai"
)

// waiting is the metadata of our interrupts. It is stored with the host's history.
type waiting struct {
	// Ours tells these from the interrupts of the host's own tools.
	Ours bool `json:"toolports"`
	// Pending is nil for a call that only waits behind another.
	Pending *core.Pending `json:"pending,omitempty"`
}

func interrupt(ctx *ai.ToolContext, pending *core.Pending) error {
	return ai.InterruptWith(ctx, waiting{Ours: true, Pending: pending})
}

// Pending returns the calls that need a decision, from the last message of an
// interrupted Generate's history.
func Pending(history []*ai.Message) []core.Pending {
	var all []core.Pending
	for _, part := range lastParts(history) {
		state, _ := ai.InterruptAs[waiting](part)
		if state.Ours && state.Pending != nil {
			all = append(all, *state.Pending)
		}
	}
	return all
}

// Restart returns what [ai.WithToolRestarts] takes to go on from history, in the next
// Generate that uses t. The interrupts of other tools are left to the host.
//
// The decisions are by [core.Pending.Key], and each holds for the call that was shown
// and no other. Genkit cannot interrupt a restart, so every pending call needs one.
func (t *Tools) Restart(history []*ai.Message, decisions map[string]bool) ([]*ai.Part, error) {
	var parts []*ai.Part
	var calls []core.Call
	for _, part := range lastParts(history) {
		state, _ := ai.InterruptAs[waiting](part)
		if !state.Ours {
			continue
		}
		call := t.callOf(part.ToolRequest)
		call.Decisions = decisions
		if state.Pending != nil {
			if _, decided := decisions[state.Pending.Key]; !decided {
				return nil, core.Errorf(core.ErrInvalidInput, "the pending call of %s has no decision", call.Tool)
			}
			call.ID = state.Pending.ID
		}
		calls = append(calls, call)
		parts = append(parts, t.newTool(core.ToolDefinition{Name: call.Tool}).Restart(part, nil))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.batch = &batch{restarts: calls}
	return parts, nil
}

func lastParts(history []*ai.Message) []*ai.Part {
	if len(history) == 0 || history[len(history)-1] == nil {
		return nil
	}
	return history[len(history)-1].Content
}

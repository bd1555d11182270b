package agentloop

import (
	"context"
	"errors"

	"example.com/toolports.git/core"
)

// An EventKind says what has happened in a run.
type EventKind string

// The kinds. A call that is refused ends without starting, and one that waits does neither.
const (
	TextAdded   EventKind = "text_added"   // the model has written more of a reply
	TextDropped EventKind = "text_dropped" // that reply failed, and is not in the transcript
	CallStarted EventKind = "call_started"
	CallEnded   EventKind = "call_ended"
)

// An Event is for [Options.OnEvent].
type Event struct {
	Kind EventKind
	// Text is set with TextAdded.
	Text string
	// Call has the id, tool and input that the transcript has.
	Call core.Call
	// Outcome is set with CallEnded.
	Outcome core.Outcome
}

func (r *run[M]) tell(ctx context.Context, event Event) {
	if r.opts.OnEvent == nil {
		return
	}
	r.telling.Lock()
	defer r.telling.Unlock()
	r.opts.OnEvent(ctx, event)
}

// watcher tells of a batch, whose calls are found by their index.
func (r *run[M]) watcher(ctx context.Context, call func(int) core.Call) core.Watcher {
	return core.Watcher{
		Start:  func(i int) { r.tell(ctx, Event{Kind: CallStarted, Call: call(i)}) },
		Within: func(i int, req core.Request, err error) { r.noteWithin(call(i).ID, req, err) },
		End: func(i int, outcome core.Outcome) {
			if !errors.Is(outcome.Err, core.ErrPending) {
				r.tell(ctx, Event{Kind: CallEnded, Call: call(i), Outcome: outcome})
			}
		},
	}
}

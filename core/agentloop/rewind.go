package agentloop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// A rewind cuts the transcript after the reply that called checkpoint, and gives
// that call the report as its result. No message of the model's is changed or moved,
// so every thinking block and signature still follows what it was made after. The
// report stays a tool's result, and never gains the authority of the user's words.
//
// The transcript is the only state. These two phrases are how a later run reads it,
// so they must never change. Text that imitates one can only forbid a rewind or add taint.
const (
	rewoundPhrase = "You rewound to this checkpoint."
	taintedPhrase = "The dropped turns held untrusted content."
)

const (
	// maxListedChanges is how many calls a report names. The others are counted by tool.
	maxListedChanges = 100
	// maxListedWithin is how many it names of the calls that one of those has made.
	maxListedWithin = 20
	maxChangeBytes  = 200
)

// A mark is a reply that called checkpoint.
type mark struct {
	// calls are all of that reply's, and own is the index of the checkpoint among them.
	calls []core.Call
	own   int
	// results is where in the transcript their results begin.
	results int
	// rewound says that its result is a report, and tainted that untrusted content was dropped for it.
	rewound, tainted bool
}

// marks returns the checkpoints that have been answered, oldest first.
func (r *run[M]) marks(ctx context.Context) (marks []mark) {
	var unanswered []core.Call
	var open *mark // the last one, until its own result is found
	for i, message := range r.Messages {
		calls, answered := r.model.Read(message)
		unanswered = append(unanswered, calls...)
		if len(answered) > 0 && len(unanswered) > 0 {
			own := slices.IndexFunc(unanswered, func(call core.Call) bool { return r.isCheckpoint(ctx, call) })
			if own >= 0 {
				open = &mark{calls: unanswered, own: own, results: i}
			}
			unanswered = nil
		}
		if open != nil && slices.Contains(answered, open.calls[open.own].ID) {
			open.rewound, open.tainted = mentions(message, rewoundPhrase), mentions(message, taintedPhrase)
			marks, open = append(marks, *open), nil
		}
	}
	return marks
}

func (r *run[M]) isCheckpoint(ctx context.Context, call core.Call) bool {
	if r.own == nil || call.Tool != checkpointTool {
		return false
	}
	_, err := r.own.Inspect(ctx, call)
	return err == nil
}

// mentions reports whether a message may hold an ASCII phrase.
func mentions(message any, phrase string) bool {
	data, err := json.Marshal(message)
	return err != nil || bytes.Contains(data, []byte(phrase))
}

// planRewind returns the transcript after a rewind, and the messages that it drops.
// The model reads its error.
func (r *run[M]) planRewind(ctx context.Context, call core.Call) (kept, dropped []M, err error) {
	req, err := r.own.Inspect(ctx, call)
	if err != nil {
		return nil, nil, err
	}
	var args rewindArgs
	if err := json.Unmarshal(req.Arguments, &args); err != nil {
		return nil, nil, core.Errorf(core.ErrInvalidInput, "%w", err)
	}
	if strings.TrimSpace(args.Report) == "" {
		return nil, nil, core.Errorf(core.ErrInvalidInput, "the report is empty; it is all that you will keep")
	}
	marks := r.marks(ctx)
	if len(marks) == 0 || marks[len(marks)-1].rewound {
		return nil, nil, core.Errorf(core.ErrConflict, "there is no checkpoint to rewind to; each can be used once")
	}
	last := marks[len(marks)-1]

	var said []M
	for _, message := range r.Messages[last.results:] {
		if !r.model.FromUser(message) {
			dropped = append(dropped, message)
			continue
		}
		if _, answered := r.model.Read(message); len(answered) > 0 {
			return nil, nil, core.Errorf(core.ErrConflict, "the user has spoken since the checkpoint, and a rewind would lose that; go on without it")
		}
		said = append(said, message)
	}
	outcomes := slices.Repeat([]core.Outcome{{Result: core.Result{Text: "[dropped by rewind]"}}}, len(last.calls))
	outcomes[last.own].Result.Text = r.report(ctx, args.Report, slices.Concat(last.calls, r.model.callsIn(dropped)))
	return slices.Concat(r.Messages[:last.results], r.model.Results(last.calls, outcomes), said), dropped, nil
}

// report adds to the model's words what it must not forget about the dropped calls.
func (r *run[M]) report(ctx context.Context, words string, calls []core.Call) string {
	var changes []core.Call
	tainted := false
	for _, call := range calls {
		call.Conversation = r.opts.Conversation
		req, err := r.setFor(call).Inspect(ctx, call)
		misspelled := errors.Is(err, core.ErrNotFound) && errors.Is(r.failures[call.ID], core.ErrNotFound)
		if neverRan(err) || misspelled {
			continue
		}
		// A tool that has gone has no effects, which promises nothing.
		tainted = tainted || r.opts.Tainted || req.Call.Tainted || !req.Effects.Trusted
		if !req.Effects.ReadOnly {
			changes = append(changes, call)
		}
	}
	text := rewoundPhrase
	if tainted {
		text += " " + taintedPhrase
	}
	return text + " Your report:\n" + words + r.listChanges(changes)
}

// listChanges names failed calls too, with their codes: one may have stopped halfway.
func (r *run[M]) listChanges(calls []core.Call) string {
	if len(calls) == 0 {
		return ""
	}
	listed := min(len(calls), maxListedChanges)
	lines := []string{"\n\nThese calls were not undone:"}
	for _, call := range calls[:listed] {
		failure, ranHere := r.failures[call.ID]
		line := describeChange(call, failure)
		if !ranHere {
			line += " (may have failed)"
		}
		lines = append(append(lines, line), r.changesWithin(call.ID)...)
	}
	more := map[string]int{}
	for _, call := range calls[listed:] {
		more[core.Clip(call.Tool, maxChangeBytes)]++
	}
	for _, tool := range slices.Sorted(maps.Keys(more)) {
		lines = append(lines, fmt.Sprintf("- %d more of %s", more[tool], tool))
	}
	return strings.Join(lines, "\n")
}

func describeChange(call core.Call, failure error) string {
	input := strings.Join(strings.Fields(string(call.Input)), " ")
	line := "- " + core.Clip(call.Tool+" "+cmp.Or(input, "{}"), maxChangeBytes)
	if failure != nil {
		line += " (" + string(core.CodeOf(failure)) + ")"
	}
	return line
}

// noteWithin remembers a change that a call's tool has made through another tool.
func (r *run[M]) noteWithin(id string, req core.Request, failure error) {
	if r.own == nil || req.Effects.ReadOnly {
		return
	}
	r.telling.Lock()
	defer r.telling.Unlock()
	r.within[id] = append(r.within[id], "  "+describeChange(req.Call, failure))
}

func (r *run[M]) changesWithin(id string) []string {
	r.telling.Lock()
	defer r.telling.Unlock()
	lines := r.within[id]
	if len(lines) <= maxListedWithin {
		return lines
	}
	return append(slices.Clone(lines[:maxListedWithin]), fmt.Sprintf("  - %d more", len(lines)-maxListedWithin))
}

// rewind answers a reply whose only call is rewind. The new transcript is one
// Save, so a crash leaves either it, or the old one with the call still to be made.
func (r *run[M]) rewind(ctx context.Context, call core.Call, at int) error {
	r.tell(ctx, Event{Kind: CallStarted, Call: call})
	kept, dropped, err := r.planRewind(ctx, call)
	if err != nil {
		r.tell(ctx, Event{Kind: CallEnded, Call: call, Outcome: failed(err)})
		return r.record(ctx, []core.Call{call}, []core.Outcome{failed(err)}, at)
	}
	if r.opts.OnRewind != nil {
		if err := r.opts.OnRewind(ctx, dropped); err != nil {
			return fmt.Errorf("handing over the dropped turns: %w", err)
		}
	}
	r.Messages = kept
	r.rewinds++
	r.tell(ctx, Event{Kind: CallEnded, Call: call, Outcome: core.Outcome{Result: core.Result{Text: rewoundPhrase}}})
	return r.save(ctx)
}

// journalID returns the id under which a Toolset sees a call. A later run cannot
// know the ids that a rewind dropped. If the model used one again, a journal would take
// the call for a retry, so the number of rewinds is made a part of it.
func (r *run[M]) journalID(id string) string {
	if r.rewinds == 0 {
		return id
	}
	return fmt.Sprintf("%s~%d", id, r.rewinds)
}

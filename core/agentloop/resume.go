package agentloop

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"example.com/toolports.git/core"
)

// cellPhrase is in the result of a cell of eval whose own calls tainted the conversation,
// which its input cannot tell. It must never change. Text that imitates it can only add taint.
const cellPhrase = "The cell read untrusted content."

// review reads the transcript that a run starts from. It returns the calls that
// have no result, and where their results belong: before anything that the user
// has said since.
func (r *run[M]) review(ctx context.Context) (pending []core.Call, at int) {
	for i, message := range r.Messages {
		calls, answered := r.model.Read(message)
		for _, call := range calls {
			r.ids[call.ID] = true
			call.Conversation = r.opts.Conversation // a call's effects may depend on it
			pending = append(pending, call)
		}
		for _, id := range answered {
			if j := slices.IndexFunc(pending, func(c core.Call) bool { return c.ID == id }); j >= 0 {
				r.opts.Tainted = r.opts.Tainted || !trusted(ctx, r.setFor(pending[j]), pending[j])
				r.opts.Tainted = r.opts.Tainted || pending[j].Tool == "eval" && mentions(message, cellPhrase)
				pending = slices.Delete(pending, j, j+1)
			}
		}
		if len(calls)+len(answered) > 0 {
			at = i + 1
		}
	}
	for _, mark := range r.marks(ctx) {
		r.opts.Tainted = r.opts.Tainted || mark.tainted
		if mark.rewound {
			r.rewinds++
		}
	}
	return pending, at
}

// trusted reports whether the result of an earlier call is known to hold nothing
// from strangers. A Toolset remembers that only for as long as its process lives.
func trusted(ctx context.Context, set *core.Toolset, call core.Call) bool {
	req, err := set.Inspect(ctx, call)
	if neverRan(err) {
		return true
	}
	// A tool that has gone, or that panics on this input, vouches for nothing.
	return err == nil && req.Effects.Trusted
}

// neverRan reports whether an error refuses a call's input.
func neverRan(err error) bool {
	return errors.Is(err, core.ErrInvalidInput) || errors.Is(err, core.ErrTooLarge)
}

func (r *run[M]) uniqueID(id string) string {
	if id == "" || r.ids[id] {
		id = MadeIDPrefix + rand.Text()
	}
	r.ids[id] = true
	return id
}

// orderResults sorts the messages of results that meet at a place, by their calls. After
// a pause an earlier call may be answered last, and some servers pair them by order alone.
func (r *run[M]) orderResults(at int) {
	answers := func(message M) []string {
		_, answered := r.model.Read(message)
		return answered
	}
	from, to := at, at
	for from > 0 && len(answers(r.Messages[from-1])) > 0 {
		from--
	}
	if from == at {
		return
	}
	for to < len(r.Messages) && len(answers(r.Messages[to])) > 0 {
		to++
	}
	place := map[string]int{}
	for i, call := range r.model.callsIn(r.Messages[:from]) {
		place[call.ID] = i
	}
	slices.SortStableFunc(r.Messages[from:to], func(a, b M) int { return place[answers(a)[0]] - place[answers(b)[0]] })
}

package core

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// maxParallel is how many calls of one batch run at a time.
const maxParallel = 8

// An Outcome is what [Toolset.Call] would have returned.
type Outcome struct {
	Result Result
	Err    error
}

// CallAll runs the calls of one model turn, and returns their outcomes in the
// same order. Neighbouring parallel-safe calls run together, eight at a time;
// any other call runs alone, after all those before it. A failure does not stop
// the batch. The calls do not taint each other, because the model wrote them
// all before it saw any result.
//
// Once a call is pending, those that must come after it are judged but not run. Each
// that is not refused gets [ErrPending] too, with a [Pending] if it needs approval itself.
func (s *Toolset) CallAll(ctx context.Context, calls []Call) []Outcome {
	return s.CallEach(ctx, calls, Watcher{})
}

// A Watcher follows the calls of a batch by their index, on their own goroutines.
// Any field may be nil.
type Watcher struct {
	// Start comes when a call has been allowed, and is about to run.
	Start func(i int)
	End   func(i int, outcome Outcome)
	// Within comes after each call that the tool has made in its turn, as a cell does.
	Within func(i int, req Request, err error)
}

// withinKey finds who watches the calls that a tool makes.
type withinKey struct{}

// tellWithin reports a call that has run. A narrowed set leaves that to its base.
func (s *Toolset) tellWithin(a *attempt, err error) {
	if !a.nested || !a.authorized || s.base != nil {
		return
	}
	if tell, ok := a.Context.Value(withinKey{}).(func(Request, error)); ok {
		tell(a.req, err)
	}
}

// watching returns the context for the call at an index.
func (w Watcher) watching(ctx context.Context, i int, outer Call) context.Context {
	if w.Within == nil {
		return ctx
	}
	return context.WithValue(ctx, withinKey{}, func(req Request, err error) {
		isForwarded := req.Call.ID == outer.ID && req.Call.Tool == outer.Tool
		if !isForwarded {
			w.Within(i, req, err)
		}
	})
}

// CallEach is [Toolset.CallAll] for a host that shows each call as it happens.
func (s *Toolset) CallEach(ctx context.Context, calls []Call, watcher Watcher) []Outcome {
	attempts := make([]*attempt, len(calls))
	for i, call := range calls {
		attempts[i] = s.prepare(watcher.watching(ctx, i, call), call, s)
		if watcher.Start != nil {
			attempts[i].onStart = func() { watcher.Start(i) }
		}
	}
	outcomes := make([]Outcome, len(calls))
	var paused atomic.Bool
	run := func(i int) {
		outcomes[i].Result, outcomes[i].Err = s.run(attempts[i])
		if errors.Is(outcomes[i].Err, ErrPending) {
			paused.Store(true)
		}
		if watcher.End != nil {
			watcher.End(i, outcomes[i])
		}
	}
	slots := make(chan struct{}, maxParallel)
	var group sync.WaitGroup
	held := false
	for i, a := range attempts {
		if a.invalid == nil && !a.req.Effects.ParallelSafe {
			group.Wait()
			a.held = paused.Load()
			run(i)
			held = paused.Load()
			continue
		}
		a.held = held
		slots <- struct{}{}
		group.Go(func() {
			run(i)
			<-slots
		})
	}
	group.Wait()
	return outcomes
}

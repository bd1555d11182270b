package core

import (
	"context"
	"sync"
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
func (s *Toolset) CallAll(ctx context.Context, calls []Call) []Outcome {
	attempts := make([]*attempt, len(calls))
	for i, call := range calls {
		attempts[i] = s.prepare(ctx, call, s)
	}
	outcomes := make([]Outcome, len(calls))
	slots := make(chan struct{}, maxParallel)
	var group sync.WaitGroup
	for i, a := range attempts {
		if a.invalid == nil && !a.req.Effects.ParallelSafe {
			group.Wait()
			outcomes[i].Result, outcomes[i].Err = s.run(a)
			continue
		}
		slots <- struct{}{}
		group.Go(func() {
			outcomes[i].Result, outcomes[i].Err = s.run(a)
			<-slots
		})
	}
	group.Wait()
	return outcomes
}

package conformance

import (
	"context"
	"slices"
	"sync"
)

// tryAll calls try for each of the run's vectors, several at once if the subject
// allows it, and stops at the first error.
func (r *run) tryAll(ctx context.Context, try func(context.Context, *vector) error) error {
	if err := r.checkPlaceholders(ctx); err != nil {
		return err
	}
	isLast := func(v *vector) bool { return v.ID == strayOutputID }
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var running sync.WaitGroup
	slots := make(chan struct{}, max(r.subject.Parallel, 1))
	for _, v := range slices.DeleteFunc(slices.Clone(r.vectors), isLast) {
		// Until the subject has started once, a failure to start ends the run. It
		// must not come from a vector that sets out to provoke one.
		alone := cap(slots) == 1 || !r.started.Load() || r.sharesAServer(v)
		if alone {
			running.Wait()
		}
		slots <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		work := func() {
			defer func() { <-slots }()
			if err := try(ctx, v); err != nil {
				stop(err)
			}
		}
		if alone {
			work()
		} else {
			running.Go(work)
		}
	}
	running.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// The other vectors never see stray output, so it is reported even if this
	// one was not selected.
	if slices.ContainsFunc(r.vectors, isLast) || r.program.strayOutput() != nil {
		return try(ctx, r.catalog.vector(strayOutputID))
	}
	return nil
}

// sharesAServer reports whether a vector uses the host's one SQL database.
func (r *run) sharesAServer(v *vector) bool {
	return r.subject.SQLServer != nil && (v.Fixture["sql"] != "" || slices.Contains(r.setsFor(v), r.catalog.set("sql")))
}

// announce gives a result to the subject's callbacks, one result at a time.
func (r *run) announce(result Result) {
	r.announcing.Lock()
	defer r.announcing.Unlock()
	r.done++
	if r.subject.OnResult != nil {
		r.subject.OnResult(result)
	}
	if r.subject.OnProgress != nil {
		r.subject.OnProgress(r.done, max(r.done, len(r.vectors)))
	}
}

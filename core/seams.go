package core

import (
	"context"
	"time"
)

// A Limiter keeps one rate limit for each key. It is called concurrently.
type Limiter interface {
	// Take spends one call of key's allowance and returns zero, or spends
	// nothing and returns how long to wait. It does not block on the limit.
	// An error means that the limit is unknown, and the call is refused.
	Take(ctx context.Context, key string) (wait time.Duration, err error)
}

// A PeekingLimiter spares a person the question about a call that it would refuse.
type PeekingLimiter interface {
	Limiter
	// Peek returns what Take would, and spends nothing.
	Peek(ctx context.Context, key string) (wait time.Duration, err error)
}

// A Journal makes calls durable, so that a retry neither repeats an effect nor
// loses one. It is called concurrently.
type Journal interface {
	// Do records the intent of req under its conversation and call id, calls
	// run at most once, records the outcome and returns it.
	//
	// For an id that has finished, it returns the recorded outcome without
	// calling run, or [ErrConflict] if the tool or input differs. For one that
	// began and never finished, it calls run only if the call is replay-safe,
	// and otherwise returns [ErrInterrupted]. If it cannot record the intent,
	// it does not call run.
	Do(ctx context.Context, req Request, run func(context.Context) (Result, error)) (Result, error)
}

// A PeekingJournal spares a person the question about a call that it has answered.
type PeekingJournal interface {
	Journal
	// Peek returns what Do would without calling run, or nil if Do would call it. It records nothing.
	Peek(ctx context.Context, req Request) (*Outcome, error)
}

// Progress is a report from a long call.
type Progress struct {
	Done    float64 // grows with each report
	Total   float64 // zero if unknown
	Message string
}

type progressKey struct{}

// WithProgress returns a context whose calls report their progress to sink,
// which must be quick and safe for concurrent use.
func WithProgress(ctx context.Context, sink func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, sink)
}

// ReportProgress tells the host, if it is listening, how far a call has come.
func ReportProgress(ctx context.Context, p Progress) {
	if sink, ok := ctx.Value(progressKey{}).(func(Progress)); ok {
		sink(p)
	}
}

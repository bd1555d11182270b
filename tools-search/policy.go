package searchtools

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-search/internal/provider"
	"example.com/toolports.git/tools-search/internal/tidy"
)

// A Policy returns the aliases of the providers to try for a query, in order,
// until one answers. If the model named a provider, it is offered that one alone.
// It is called concurrently.
type Policy func(ctx context.Context, args SearchArgs, providers []Status) []string

// A Status is a provider's health.
type Status struct {
	Alias, Kind string
	// Failure is the latest request's error, or nil.
	Failure error
	// Rest is how much longer the provider should be left alone after that.
	Rest time.Duration
}

// InOrder is the default [Policy]: every provider that is not resting, in the
// order in which they were given.
func InOrder(_ context.Context, _ SearchArgs, providers []Status) []string {
	var aliases []string
	for _, p := range providers {
		if p.Rest == 0 {
			aliases = append(aliases, p.Alias)
		}
	}
	return aliases
}

// A provider rests for as long as it asks to. Otherwise a passing fault earns a
// short rest, which doubles while it lasts, and one that needs a person a long one.
const (
	shortRest = 2 * time.Second
	longRest  = 5 * time.Minute
)

func (b *backend) status() Status {
	status := Status{Alias: b.Alias, Kind: b.Kind}
	if e := b.latestFailure(); e != nil {
		status.Failure, status.Rest = e, e.RetryAfter
	}
	return status
}

// latestFailure returns the provider's last failure, or nil if it has succeeded since.
// RetryAfter is how much longer the provider is left to rest.
func (b *backend) latestFailure() *core.Error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failure == nil {
		return nil
	}
	e := *b.failure
	e.RetryAfter = max(time.Until(b.restsTo), 0)
	return &e
}

func (b *backend) succeeded() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Now().After(b.restsTo) { // a slow success does not lift a later Retry-After
		b.failure, b.failures = nil, 0
	}
}

// failed records a failure, and words it for the model.
func (b *backend) failed(cause *provider.Error) *core.Error {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := &core.Error{Code: core.ErrUnavailable, Message: "it is unavailable"}
	rest := min(shortRest<<min(b.failures, 8), longRest)
	switch cause.Trouble {
	case provider.Throttled:
		e.Code, e.Message = core.ErrRateLimited, "its rate limit was reached"
	case provider.Quota:
		e.Code, e.Message, rest = core.ErrRateLimited, "its quota is used up", longRest
	case provider.Refused:
		e.Message, rest = "it refused the key or the access", longRest
	case provider.BadQuery:
		e.Code, e.Message = core.ErrInvalidInput, "it rejected the query"
	}
	if cause.Status != 0 {
		e.Message += fmt.Sprintf(" (HTTP %d)", cause.Status)
	}
	if detail := b.plain(cause.Detail, 200); detail != "" {
		e.Message += ": " + detail
	}
	if cause.Trouble == provider.BadQuery {
		return e
	}
	e.RetryAfter = cmp.Or(cause.RetryAfter, rest)
	now := time.Now()
	if now.After(b.restsTo) { // requests that fail together count once
		b.failures++
	}
	if until := now.Add(e.RetryAfter); until.After(b.restsTo) {
		b.restsTo = until
	}
	b.failure = e
	return e
}

// plain returns a provider's text tidied, clipped and without its key. The key is
// removed twice: tidying can join the pieces of one or break one up, and clipping could
// leave half of one.
func (b *backend) plain(text string, limit int) string {
	return core.Clip(b.redact(tidy.Text(core.Clip(b.redact(text), 16*limit))), limit)
}

package searchtools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-search/internal/provider"
)

// Search asks the providers that the policy chooses, until one answers. No
// results and no error means that a provider really found nothing.
func (s *Searcher) Search(ctx context.Context, args SearchArgs) (*Results, error) {
	q, err := args.query()
	if err = cmp.Or(err, core.ContextError(ctx)); err != nil {
		return nil, err
	}
	if s.life.Err() != nil {
		return nil, core.Errorf(core.ErrUnavailable, "the search tool has been closed")
	}
	offered := s.backends
	if args.Provider != "" {
		named := s.backend(strings.ToLower(strings.TrimSpace(args.Provider)))
		if named == nil {
			return nil, core.Errorf(core.ErrInvalidInput, "provider must be one of %s, or be left out", strings.Join(s.aliases(), ", "))
		}
		offered = []*backend{named}
	}
	ctx, cancel := context.WithTimeout(ctx, s.opts.Timeout)
	defer cancel()
	chosen, resting, err := s.choose(ctx, args, offered)
	if err != nil {
		return nil, err
	}
	call := core.CallFrom(ctx)
	var f failures
	for _, b := range chosen {
		results, e := s.answers.get(ctx, keyFor(call, b, q), func(ctx context.Context) (*Results, *core.Error) { return s.ask(ctx, b, q, resting[b]) })
		if e == nil {
			return results.copyWith(f.lines), nil
		}
		f.add(b, e)
		if ctx.Err() != nil {
			return nil, core.Errorf(core.CodeOf(ctx.Err()), "the search was not finished. %s", strings.Join(f.lines, "; "))
		}
	}
	for _, b := range offered {
		if e := b.latestFailure(); e != nil && !slices.Contains(chosen, b) {
			if results := s.answers.cached(keyFor(call, b, q)); results != nil {
				return results.copyWith(f.lines), nil
			}
			f.add(b, e)
		}
	}
	return nil, f.err()
}

// choose returns the providers to try, in order, and which of them were resting after a
// failure when the policy chose.
func (s *Searcher) choose(ctx context.Context, args SearchArgs, offered []*backend) (chosen []*backend, resting map[*backend]bool, _ error) {
	statuses, resting := make([]Status, len(offered)), map[*backend]bool{}
	for i, b := range offered {
		statuses[i] = b.status()
		resting[b] = statuses[i].Rest > 0
	}
	for _, alias := range s.opts.Policy(ctx, args, statuses) {
		b := s.backend(alias)
		if !slices.Contains(offered, b) {
			return nil, nil, core.Errorf(core.ErrFailed, "the host's search policy chose %q, which it was not offered", alias)
		}
		chosen = append(chosen, b)
	}
	return chosen, resting, nil
}

// ask makes one request, within the provider's limits.
func (s *Searcher) ask(ctx context.Context, b *backend, q provider.Query, wasResting bool) (*Results, *core.Error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	leave, e := b.waitTurn(ctx, s.opts.ProviderTimeout)
	if e != nil {
		return nil, e
	}
	defer leave()
	if e := b.latestFailure(); !wasResting && e != nil && e.RetryAfter > 0 {
		return nil, e // it has failed since the policy chose it
	}
	attempt, stop := context.WithTimeout(ctx, s.opts.ProviderTimeout)
	defer stop()
	answer, cause := b.kind.Search(attempt, s.client, b.BaseURL, b.Key, q)
	if ctx.Err() != nil { // not the provider's fault
		return nil, &core.Error{Code: core.ErrCanceled, Message: "the search was canceled"}
	}
	var results *Results
	if cause == nil {
		results, cause = b.present(q, answer, time.Now())
	}
	if cause != nil {
		return nil, b.failed(cause)
	}
	b.succeeded()
	return results, nil
}

// failures gathers why each provider gave no answer.
type failures struct {
	lines   []string
	code    core.Code
	soonest time.Duration
}

func (f *failures) add(b *backend, e *core.Error) {
	f.lines = append(f.lines, b.Alias+" failed: "+e.Message)
	if f.code != "" && f.code != e.Code {
		f.code = core.ErrUnavailable
	} else {
		f.code = e.Code
	}
	if e.RetryAfter > 0 && (f.soonest == 0 || e.RetryAfter < f.soonest) {
		f.soonest = e.RetryAfter
	}
}

func (f *failures) err() error {
	if f.code == "" {
		return core.Errorf(core.ErrDenied, "the host's search policy chose no provider for this query")
	}
	message := strings.Join(f.lines, "; ")
	if f.soonest > 0 {
		message += fmt.Sprint("; retry in ", (f.soonest + time.Second - 1).Truncate(time.Second))
	}
	return &core.Error{Code: f.code, Message: message, RetryAfter: f.soonest}
}

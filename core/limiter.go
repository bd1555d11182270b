package core

import (
	"context"
	"maps"
	"sync"
	"time"
)

// NewLimiter returns a limit of so many calls in each period, for each key, kept
// in memory. The calls may come in one burst, and are earned back evenly over the
// period. It holds only the keys that were used in the last period or so.
func NewLimiter(calls int, period time.Duration) (Limiter, error) {
	if calls < 1 || period <= 0 {
		return nil, Errorf(ErrInvalidInput, "a rate needs at least one call, and a period above zero")
	}
	return &limiter{period: period, cost: period / time.Duration(calls), full: map[string]time.Time{}}, nil
}

type limiter struct {
	period time.Duration
	cost   time.Duration // the time in which one call is earned back

	mu        sync.Mutex
	full      map[string]time.Time // when each key has all its calls again
	nextSweep time.Time
}

func (l *limiter) Take(_ context.Context, key string) (time.Duration, error) {
	return l.wait(key, true), nil
}

func (l *limiter) Peek(_ context.Context, key string) (time.Duration, error) {
	return l.wait(key, false), nil
}

func (l *limiter) wait(key string, spend bool) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.After(l.nextSweep) {
		maps.DeleteFunc(l.full, func(_ string, full time.Time) bool { return full.Before(now) })
		l.nextSweep = now.Add(l.period)
	}
	owed := l.cost
	if full := l.full[key]; full.After(now) {
		owed += full.Sub(now)
	}
	if spend && owed <= l.period {
		l.full[key] = now.Add(owed)
	}
	return max(owed-l.period, 0)
}

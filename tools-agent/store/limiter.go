package store

import (
	"context"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
)

// A bucket is one key's allowance, as the time at which it is whole again.
type bucket struct {
	Full time.Time `json:"full"`
}

const buckets records.Kind[bucket] = "limit"

// Limiter returns a limit of so many calls in each period, for each key, that all
// who use the store share. The calls may come in one burst, and are earned back
// evenly over the period. Limiters with different rates need different keys.
func (s *Store) Limiter(calls int, period time.Duration) (core.Limiter, error) {
	if calls < 1 || period < time.Duration(calls) {
		return nil, core.Errorf(core.ErrInvalidInput, "a rate needs at least one call, and a period above zero")
	}
	return limiter{db: s.db(), cost: period / time.Duration(calls), period: period}, nil
}

type limiter struct {
	db           *records.DB
	cost, period time.Duration
}

func (l limiter) Take(ctx context.Context, key string) (wait time.Duration, err error) {
	err = l.db.Update(ctx, buckets.Lock(key), func(tx *records.Tx) error {
		debt, err := l.debt(tx, key)
		wait = max(debt-l.period, 0)
		if wait > 0 || err != nil {
			return err
		}
		full := tx.Now.Add(debt)
		return buckets.Put(tx, "", key, bucket{full}, records.Marks{Expires: full})
	})
	return wait, err
}

func (l limiter) Peek(ctx context.Context, key string) (wait time.Duration, err error) {
	err = l.db.View(ctx, func(tx *records.Tx) error {
		debt, err := l.debt(tx, key)
		wait = max(debt-l.period, 0)
		return err
	})
	return wait, err
}

// debt returns how long the allowance would take to be whole again after one more call.
func (l limiter) debt(tx *records.Tx, key string) (time.Duration, error) {
	b, err := buckets.Get(tx, "", key)
	if b == nil {
		return l.cost, err
	}
	return l.cost + max(b.Full.Sub(tx.Now), 0), nil
}

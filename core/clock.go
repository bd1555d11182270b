package core

import (
	"context"
	"errors"
	"sync"
	"time"
)

// WithWorkLimit is [context.WithTimeout] for a family's own limit on a call. Its
// clock stops while [Reserve] waits, and while a person is asked about a call made under
// it, so that the time is not spent in a queue. The caller's own deadline covers all.
func WithWorkLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ended, end := context.WithCancelCause(ctx)
	c := &clock{Context: ctx, ended: ended, due: time.Now().Add(limit)}
	c.timer = time.AfterFunc(limit, func() { end(errTimeUp) })
	if !time.Now().Before(c.due) { // a limit this short must not depend on the timer's turn
		end(errTimeUp)
	}
	return c, func() {
		c.timer.Stop()
		end(nil)
	}
}

// A clock is a context that ends when its time has run out.
type clock struct {
	context.Context // the caller's

	ended context.Context
	timer *time.Timer

	mu      sync.Mutex
	due     time.Time
	left    time.Duration // while the clock is stopped
	waiters int
}

type clockKey struct{}

// clockOf returns the innermost clock, or nil.
func clockOf(ctx context.Context) *clock {
	c, _ := ctx.Value(clockKey{}).(*clock)
	return c
}

// stopClocks stops every clock of ctx, since one family may work inside another.
func stopClocks(ctx context.Context) (resume func()) {
	var stopped []*clock
	for c := clockOf(ctx); c != nil; c = clockOf(c.Context) {
		c.stop()
		stopped = append(stopped, c)
	}
	return func() {
		for _, c := range stopped {
			c.resume()
		}
	}
}

var errTimeUp = errors.New("the time is up")

func (c *clock) Done() <-chan struct{} { return c.ended.Done() }

func (c *clock) Err() error {
	err := c.ended.Err()
	if err != nil && errors.Is(context.Cause(c.ended), errTimeUp) {
		return context.DeadlineExceeded
	}
	return err
}

func (c *clock) Value(key any) any {
	if key == (clockKey{}) {
		return c
	}
	return c.Context.Value(key)
}

func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiters++
	if c.waiters == 1 {
		c.timer.Stop()
		c.left = time.Until(c.due)
	}
}

func (c *clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiters--
	if c.waiters == 0 && c.ended.Err() == nil {
		c.due = time.Now().Add(c.left)
		c.timer.Reset(c.left)
	}
}

package core

import (
	"context"
	"errors"
	"sync"
	"time"
)

// WithWorkLimit is [context.WithTimeout] for a family's own limit on a call. Its
// clock stops while [Reserve] waits, so that the time is not spent in a queue. The
// caller's own deadline still covers both.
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

// Package timeout limits how long a call works, and does not count the time
// that it waits for memory. The caller's own deadline still covers both.
package timeout

import (
	"context"
	"errors"
	"sync"
	"time"

	"example.com/toolports.git/core"
)

// trivialBytes is too little to reserve, so the commonest calls never queue.
const trivialBytes = 128 << 10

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

// ErrWaited is the cause of an error from [Reserve].
var ErrWaited = errors.New("the call ended while it waited for memory")

var errTimeUp = errors.New("the time is up")

// Start is [context.WithTimeout] with a clock that stops during [Reserve].
func Start(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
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

// Reserve is [core.Reserve] with the clock stopped. Call it before taking a lock
// or a slot: the budget cannot see a call that holds memory and waits for those.
func Reserve(ctx context.Context, bytes int64) (release func(), err error) {
	if bytes < trivialBytes {
		return func() {}, nil
	}
	if c, ok := ctx.Value(clockKey{}).(*clock); ok {
		c.stop()
		defer c.resume()
	}
	release, err = core.Reserve(ctx, bytes)
	if e, ok := errors.AsType[*core.Error](err); ok {
		return nil, &core.Error{Code: e.Code, Message: e.Message, Cause: ErrWaited}
	}
	return release, err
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

package chrome

import (
	"context"
	"errors"
	"time"

	"example.com/toolports.git/tools-browser/internal/cdp"
)

// No wait for a page is without a limit.

func (t *Tab) send(method string, params cdp.Params) { t.browser.conn.Send(t.session, method, params) }

// call fails with ErrHung if the page does not answer. While a navigation waits for its
// server, the browser holds all commands back, so the page's time starts after that.
func (t *Tab) call(ctx context.Context, method string, params cdp.Params, result any) error {
	b := t.browser
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	began := time.Now()
	go func() {
		for sleep(ctx, b.config.StepTimeout/10) {
			b.mu.Lock()
			navigating, quietSince := t.navigating, t.arrived
			b.mu.Unlock()
			switch {
			case navigating && time.Since(began) > loadFactor*b.config.StepTimeout:
				cancel(errors.Join(ErrSlow, ErrHung))
			case time.Since(began) > (loadFactor+1)*b.config.StepTimeout,
				!navigating && min(time.Since(began), time.Since(quietSince)) > b.config.StepTimeout:
				cancel(ErrHung)
			}
		}
	}()
	return t.callUnlessBlocked(ctx, method, params, result)
}

// sleep reports whether ctx has lasted.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// callUnlessBlocked gives up as soon as it is known that no answer will come.
func (t *Tab) callUnlessBlocked(ctx context.Context, method string, params cdp.Params, result any) error {
	b := t.browser
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	b.mu.Lock()
	unblocked := b.unblocked
	b.mu.Unlock()
	for _, other := range []context.Context{t.life, unblocked} {
		if other.Err() != nil {
			return context.Cause(other)
		}
		defer context.AfterFunc(other, func() { cancel(context.Cause(other)) })()
	}
	err := b.conn.Call(ctx, t.session, method, params, result)
	if err != nil && t.Err() != nil {
		return t.Err()
	}
	return err
}

// await returns once done, which is called with the lock, is true, or nothing more can be expected.
func (b *Browser) await(ctx context.Context, limit time.Duration, done func() bool) bool {
	const pause = 5 * time.Millisecond
	for deadline := time.Now().Add(limit); ; time.Sleep(pause) {
		b.mu.Lock()
		finished, blocked := done(), b.dialog != nil
		b.mu.Unlock()
		if finished || blocked || ctx.Err() != nil || b.Ended() || time.Now().After(deadline) {
			return finished
		}
	}
}

// Recover is called after [ErrHung]. It stops what each tab is loading, closes those
// that still do not answer, and returns them. Several may share the process that hangs.
func (b *Browser) Recover(ctx context.Context) (closed []*Tab) {
	probe, cancel := context.WithTimeoutCause(ctx, b.config.StepTimeout/3, ErrHung)
	defer cancel()
	tabs := b.Tabs()
	answers := make([]chan error, len(tabs))
	for i, t := range tabs {
		answers[i] = make(chan error, 1)
		t.send("Page.stopLoading", nil)
		go func() {
			answers[i] <- t.callUnlessBlocked(probe, "Runtime.evaluate", cdp.Params{"expression": "0"}, nil)
		}()
	}
	for i, t := range tabs {
		if errors.Is(<-answers[i], ErrHung) {
			t.Close()
			closed = append(closed, t)
		}
	}
	_ = b.call(ctx, "Browser.getVersion", nil, nil) // it ends a browser that hangs itself
	return closed
}

// Package owners keeps what each conversation holds, and frees it when that ends.
package owners

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/toolports.git/core"
)

// A Table has one owner for each conversation. It is safe for concurrent use.
type Table[T any] struct {
	// Release ends the processes of a value, which may be used again afterwards.
	Release func(*T)
	// IdleTimeout is how long after its last use a value is released.
	IdleTimeout time.Duration

	mu     sync.Mutex
	owners map[key]*owner[T]
	closed bool
}

type key struct{ namespace, conversation string }

type owner[T any] struct {
	value T
	// turn holds a token while someone uses the value, and guards the fields below it.
	turn chan struct{}
	life context.Context
	end  context.CancelFunc
	idle *time.Timer
	used time.Time
}

// Use waits for its turn, and calls f with the value of the call's conversation. The
// context that f gets also ends with that conversation.
func (t *Table[T]) Use(ctx context.Context, f func(context.Context, *T) error) error {
	call := core.CallFrom(ctx)
	o, err := t.find(key{call.Namespace, call.Conversation})
	if err != nil {
		return err
	}
	select {
	case o.turn <- struct{}{}:
	case <-ctx.Done():
		return core.ContextError(ctx)
	}
	defer func() { <-o.turn }()
	if o.life.Err() != nil {
		return core.Errorf(core.ErrCanceled, "the conversation has ended")
	}
	defer t.startIdling(o)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(o.life, cancel)()
	return f(ctx, &o.value)
}

func (t *Table[T]) find(k key) (*owner[T], error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, core.Errorf(core.ErrUnavailable, "the tools are closed")
	}
	if t.owners == nil {
		t.owners = map[key]*owner[T]{}
	}
	if t.owners[k] == nil {
		o := &owner[T]{turn: make(chan struct{}, 1)}
		o.life, o.end = context.WithCancel(context.Background())
		t.owners[k] = o
	}
	return t.owners[k], nil
}

func (t *Table[T]) startIdling(o *owner[T]) {
	o.used = time.Now()
	if o.idle != nil {
		o.idle.Reset(t.IdleTimeout)
		return
	}
	o.idle = time.AfterFunc(t.IdleTimeout, func() {
		o.ifFree(func() {
			if time.Since(o.used) >= t.IdleTimeout {
				t.Release(&o.value)
			}
		})
	})
}

func (o *owner[T]) ifFree(f func()) {
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
		f()
	default:
	}
}

// ReleaseOldest releases the value that has gone unused for longest, of those for which
// holds is true and that nobody is using. It reports whether there was one.
func (t *Table[T]) ReleaseOldest(holds func(*T) bool) (released bool) {
	t.mu.Lock()
	all := slices.Collect(maps.Values(t.owners))
	t.mu.Unlock()
	var oldest *owner[T]
	since := time.Now()
	for _, o := range all {
		o.ifFree(func() {
			if holds(&o.value) && o.used.Before(since) {
				oldest, since = o, o.used
			}
		})
	}
	if oldest != nil {
		oldest.ifFree(func() {
			t.Release(&oldest.value)
			released = true
		})
	}
	return released
}

// Forget cancels a conversation's call, and releases its value.
func (t *Table[T]) Forget(conversation string) {
	t.remove(func(k key) bool { return k.conversation == conversation })
}

// Close forgets every conversation, and refuses new ones.
func (t *Table[T]) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.remove(func(key) bool { return true })
}

func (t *Table[T]) remove(ends func(key) bool) {
	var releasing sync.WaitGroup
	t.mu.Lock()
	for k, o := range t.owners {
		if ends(k) {
			delete(t.owners, k)
			releasing.Go(func() { t.end(o) })
		}
	}
	t.mu.Unlock()
	releasing.Wait()
}

func (t *Table[T]) end(o *owner[T]) {
	o.end()
	o.turn <- struct{}{}
	defer func() { <-o.turn }()
	if o.idle != nil {
		o.idle.Stop()
	}
	t.Release(&o.value)
}

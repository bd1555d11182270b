package core

import (
	"context"
	"slices"
	"sync"
)

// DefaultMaxMemoryBytes is the size of the budget that all calls of a process
// share, unless their [Toolset] has another.
const DefaultMaxMemoryBytes = 512 << 20

var processBudget = NewBudget(DefaultMaxMemoryBytes)

// A Budget bounds the memory of the calls in progress. A tool calls [Reserve]
// before it allocates much, and waits there while others hold the memory.
//
// Heavy reservations take turns, the oldest first. Light ones have room of
// their own, so they never wait behind a heavy one. A reservation that is too
// large for the budget is granted when no other heavy call is running.
type Budget struct {
	lightest int64 // the least that counts as heavy

	mu           sync.Mutex
	light, heavy pool
}

// NewBudget returns a budget of this many bytes, or of [DefaultMaxMemoryBytes]
// if that is not above zero. Any number of Toolsets may share it.
func NewBudget(maxBytes int64) *Budget {
	if maxBytes <= 0 {
		maxBytes = DefaultMaxMemoryBytes
	}
	// The pools add up to 7/16. Go's collector lets the heap grow to twice what
	// is live, and the last eighth is for the program and its unreserved needs.
	return &Budget{lightest: maxBytes / 512, light: pool{size: maxBytes / 16}, heavy: pool{size: maxBytes / 16 * 6}}
}

// Hold returns a context whose reservations last until release is called. It is
// for a host that keeps a call's input or result for longer than the call, as a
// server does while it reads and answers, and for one that calls a family's
// primitives itself. A nil Budget is the one that the process shares.
func (b *Budget) Hold(ctx context.Context) (_ context.Context, release func()) {
	a := newAccount(ctx, b)
	return context.WithValue(ctx, accountKey{}, a), a.close
}

// Reserve waits until the current call may use this many more bytes, or until
// ctx ends. Count what is live at the peak, the result included. The bytes are
// given back when the call ends, or earlier by release. Outside a call and a
// [Budget.Hold] it does nothing.
//
// Reserve before taking a lock or a slot: the budget cannot see a call that holds
// memory while it waits for one of those.
func Reserve(ctx context.Context, bytes int64) (release func(), err error) {
	a, _ := ctx.Value(accountKey{}).(*account)
	if a == nil || bytes <= 0 {
		return func() {}, nil
	}
	b := a.budget
	r := &reservation{account: a, bytes: bytes, granted: make(chan struct{})}
	release = func() { b.change(r.end) }
	b.change(r.join)
	defer stopClocks(ctx)()
	select {
	case <-r.granted:
		return release, nil
	case <-ctx.Done():
	}
	release()
	if CodeOf(ctx.Err()) == ErrTimeout {
		return nil, Errorf(ErrTimeout, "the call ran out of time while other calls held the memory that it needs; try again with fewer at once")
	}
	return nil, ContextError(ctx)
}

// change makes one change under the lock, and then grants what has become possible.
func (b *Budget) change(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit()
	b.light.serve()
	b.heavy.serve()
}

// An account is what one call has reserved.
type account struct {
	budget *Budget
	caller *account // the call that made this one, and is waiting for it

	// These are guarded by the budget's lock.
	reservations []*reservation
	closed       bool
}

type accountKey struct{}

func newAccount(ctx context.Context, b *Budget) *account {
	caller, _ := ctx.Value(accountKey{}).(*account)
	switch {
	case b != nil:
	case caller != nil:
		b = caller.budget
	default:
		b = processBudget
	}
	return &account{budget: b, caller: caller}
}

// holdsIn reports whether the call, or one that made it, has a reservation in p.
func (a *account) holdsIn(p *pool) bool {
	inPool := func(r *reservation) bool { return r.pool == p }
	return a != nil && (slices.ContainsFunc(a.reservations, inPool) || a.caller.holdsIn(p))
}

func (a *account) close() {
	a.budget.change(func() {
		a.closed = true
		for len(a.reservations) > 0 {
			a.reservations[0].end()
		}
	})
}

// A reservation is memory that an account holds, or waits for.
type reservation struct {
	account *account
	pool    *pool
	bytes   int64
	granted chan struct{}
}

// join puts the reservation in a queue. A call that is already heavy stays in
// that pool, so that the two pools never wait for each other, and goes to the
// front, because its end is what makes room for the others.
func (r *reservation) join() {
	a, b := r.account, r.account.budget
	alreadyHeavy := a.holdsIn(&b.heavy)
	r.pool = &b.light
	if alreadyHeavy || r.bytes >= b.lightest {
		r.pool = &b.heavy
	}
	if a.closed { // work that outlived its call has nobody to give the bytes back
		close(r.granted)
		return
	}
	// The quarter that stays free lets it start beside a small call that runs long.
	r.bytes = min(r.bytes, r.pool.size/4*3)
	place := len(r.pool.waiting)
	if alreadyHeavy {
		place = 0
	}
	a.reservations = append(a.reservations, r)
	r.pool.waiting = slices.Insert(r.pool.waiting, place, r)
}

func (r *reservation) end() {
	same := func(other *reservation) bool { return other == r }
	if slices.Contains(r.pool.waiting, r) {
		close(r.granted) // or a goroutine that its call left behind would wait for ever
	}
	r.account.reservations = slices.DeleteFunc(r.account.reservations, same)
	r.pool.waiting = slices.DeleteFunc(r.pool.waiting, same)
	r.pool.held = slices.DeleteFunc(r.pool.held, same)
}

// A pool is one part of a budget, with its own queue.
type pool struct {
	size          int64
	held, waiting []*reservation
}

// serve grants the waiting reservations in order, while they fit. If everyone
// who holds memory is waiting for more, none would ever give any back, so one
// of them is let through although it does not fit.
func (p *pool) serve() {
	for len(p.waiting) > 0 {
		next := 0
		if p.used()+p.waiting[next].bytes > p.size {
			next = p.deadlocked()
		}
		if next < 0 {
			return
		}
		r := p.waiting[next]
		p.waiting = slices.Delete(p.waiting, next, next+1)
		p.held = append(p.held, r)
		close(r.granted)
	}
}

func (p *pool) used() (bytes int64) {
	for _, r := range p.held {
		bytes += r.bytes
	}
	return bytes
}

// deadlocked returns the place in the queue of the call that holds the most, if
// every call that holds anything is in the queue. Otherwise it returns -1.
func (p *pool) deadlocked() int {
	place := map[*account]int{}
	for i, r := range slices.Backward(p.waiting) {
		for a := r.account; a != nil; a = a.caller {
			place[a] = i
		}
	}
	holds := map[*account]int64{}
	most := p.held[0].account // something is held, or the first in the queue would fit
	for _, r := range p.held {
		if _, waits := place[r.account]; !waits {
			return -1
		}
		holds[r.account] += r.bytes
		if holds[r.account] > holds[most] {
			most = r.account
		}
	}
	return place[most]
}

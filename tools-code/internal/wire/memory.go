package wire

import (
	"context"
	"slices"

	"example.com/toolports.git/core"
)

const (
	// minReservedBytes is the least frame that counts against the memory budget.
	minReservedBytes = 64 << 10
	// frameCopies are the buffer as it grows, the copy of the frame's result, and what that is decoded to.
	frameCopies = 4
)

// attend makes a call the one that pays for the frames which arrive, until it leaves.
func (p *Peer) attend(ctx context.Context) (leave func()) {
	ctx, cancel := context.WithCancel(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiters = append(p.waiters, ctx)
	return func() {
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.waiters = slices.DeleteFunc(p.waiters, func(other context.Context) bool { return other == ctx })
	}
}

// reserve leaves a frame in the pipe until the waiting call has the memory for it. If no call
// waits, the frame is read at once and not kept, since the child would stall otherwise.
func (p *Peer) reserve(length int) (release func()) {
	p.mu.Lock()
	waiters := slices.Clone(p.waiters)
	p.mu.Unlock()
	if length < minReservedBytes || len(waiters) == 0 {
		return func() {}
	}
	release, err := core.Reserve(waiters[len(waiters)-1], frameCopies*int64(length))
	if err != nil { // the call has stopped waiting
		return func() {}
	}
	return release
}

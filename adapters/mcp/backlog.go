package mcptools

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// maxRunning is how many tool calls of one stream may be unanswered in the
	// SDK, and also how many other requests. It is far more than a client runs at
	// once, so that calls which wait for memory leave room for light ones.
	maxRunning = 256
	// maxQueued and maxQueuedBytes bound the calls that have been read, and wait
	// for their turn or their memory. Beyond them the stream is not read.
	maxQueued      = 1024
	maxQueuedBytes = 16 << 20
	// stuckTime is how long the stream goes unread while no call ends. What the
	// calls are waiting for, an answer or a cancellation, may be further down it.
	stuckTime = 10 * time.Second
)

var (
	errBacklogFull = errors.New("the backlog is full")
	errIDInUse     = errors.New("the id is in use")
)

// A request is one that a stream has read, and not yet answered.
type request struct {
	id   jsonrpc.ID
	size int

	// These are set for a tool call. A large one is decoded once it has memory.
	carrier *carrier
	line    []byte
	decoded *jsonrpc.Request

	queued    bool // it counts against the queue's bytes
	answering bool // its answer is being written
}

// places is what a request other than a tool call takes of maxRunning.
func (r *request) places() int { return 1 + r.size/smallMessage }

// A backlog holds the unanswered requests of one stream, and stops the stream from
// being read while there are too many.
type backlog struct {
	start func(*request)

	mu          sync.Mutex
	changed     chan struct{} // closed and replaced at each change
	byID        map[jsonrpc.ID]*request
	waiting     []*request
	queuedBytes int
	running     int
	others      int
	writing     int  // answers that are on their way out
	stuck       bool // no call has ended since stuckTime ran out
}

func newBacklog(start func(*request)) *backlog {
	return &backlog{start: start, changed: make(chan struct{}), byID: map[jsonrpc.ID]*request{}}
}

// add starts a tool call, or queues it.
func (b *backlog) add(ctx context.Context, r *request) error {
	next, err := b.enqueue(ctx, r)
	if next {
		b.start(r) // on the reader's goroutine, so that small calls start in order
	}
	return err
}

// enqueue waits for room while calls are ending, or would be if the client read
// their answers. It reports whether the call is small and its turn has come.
func (b *backlog) enqueue(ctx context.Context, r *request) (next bool, _ error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for !b.hasRoom(r) {
		if b.stuck || ctx.Err() != nil {
			return false, errBacklogFull
		}
		limited, cancel := context.WithTimeout(ctx, stuckTime)
		changed := b.await(limited)
		cancel()
		b.stuck = !changed && b.writing == 0
	}
	if b.byID[r.id] != nil {
		return false, errIDInUse
	}
	b.byID[r.id] = r
	if r.size <= smallMessage && b.running < maxRunning {
		b.running++
		return true, nil
	}
	r.queued = true
	b.queuedBytes += r.size
	b.waiting = append(b.waiting, r)
	b.startWaiting()
	return false, nil
}

// hasRoom reports whether a call fits in the queue. A small call fits if none is
// waiting to start, however many bytes are queued, and any call fits if no bytes are.
func (b *backlog) hasRoom(r *request) bool {
	fits := r.size <= smallMessage && len(b.waiting) == 0 || b.queuedBytes == 0 || b.queuedBytes+r.size <= maxQueuedBytes
	return fits && len(b.waiting) < maxQueued
}

func (b *backlog) startWaiting() {
	for b.running < maxRunning && len(b.waiting) > 0 {
		r := b.waiting[0]
		b.waiting = slices.Delete(b.waiting, 0, 1)
		b.running++
		go b.start(r)
	}
}

// addOther notes a request that is not a tool call, unless its id is in use.
func (b *backlog) addOther(ctx context.Context, id jsonrpc.ID, size int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := &request{id: id, size: size}
	for b.others > 0 && b.others+r.places() > maxRunning && ctx.Err() == nil {
		b.await(ctx)
	}
	if b.byID[id] != nil {
		return false
	}
	b.byID[id] = r
	b.others += r.places()
	return true
}

// unqueue notes that the budget now counts the call's bytes.
func (b *backlog) unqueue(r *request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.uncount(r)
	b.announce()
}

func (b *backlog) uncount(r *request) {
	if r.queued {
		r.queued = false
		b.queuedBytes -= r.size
	}
}

// cancel ends a tool call, whether or not the SDK has seen it yet.
func (b *backlog) cancel(id jsonrpc.ID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.byID[id]
	if r == nil || r.carrier == nil {
		return
	}
	r.carrier.cancel()
	if place := slices.Index(b.waiting, r); place >= 0 {
		b.waiting = slices.Delete(b.waiting, place, place+1)
		b.forget(r)
	}
}

// answering returns the request whose answer is about to be written, or nil. It
// frees the id, which the client may use again as soon as it has read the answer.
func (b *backlog) answering(id jsonrpc.ID) *request {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.byID[id]
	if r != nil {
		delete(b.byID, id)
		r.answering = true
		b.writing++
	}
	return r
}

// finish ends a request that has left the queue, and starts the next.
func (b *backlog) finish(r *request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.answering {
		b.writing--
	}
	if r.carrier == nil {
		b.others -= r.places()
	} else {
		b.running--
		b.stuck = false
	}
	b.forget(r)
	b.startWaiting()
}

func (b *backlog) forget(r *request) {
	if b.byID[r.id] == r {
		delete(b.byID, r.id)
	}
	if r.carrier != nil {
		r.carrier.close()
	}
	b.uncount(r)
	b.announce()
}

// close gives back the memory of the calls that will never be answered.
func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = nil
	for _, r := range b.byID {
		b.forget(r)
	}
}

func (b *backlog) awaitEmpty(ctx context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.running+b.others > 0 && ctx.Err() == nil {
		b.await(ctx)
	}
}

// await gives up the lock until the next change, and reports whether one came.
func (b *backlog) await(ctx context.Context) bool {
	changed := b.changed
	b.mu.Unlock()
	defer b.mu.Lock()
	select {
	case <-changed:
		return true
	case <-ctx.Done():
		return false
	}
}

func (b *backlog) announce() {
	close(b.changed)
	b.changed = make(chan struct{})
}

package wire

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"example.com/toolports.git/core"
)

// maxQueuedBytes bounds what waits for a child that does not read.
const maxQueuedBytes = 128 << 20

// A Peer is a child process that exchanges JSON messages. It is safe for concurrent use.
type Peer struct {
	name    string
	process *core.Process
	done    chan struct{}

	// state is held while a message is handled, and guards all that the handler touches.
	state   sync.Mutex
	changed chan struct{} // closed and replaced after each message
	// answered says that the message has gone to a caller. Only the reader uses it.
	answered bool

	mu      sync.Mutex
	queue   []byte
	queued  chan struct{}
	lastID  int
	pending map[int]chan []byte
	waiters []context.Context
	fault   error
	err     error // set before done is closed
}

// NewPeer returns a peer that errors call by name. It does nothing before [Peer.Start].
func NewPeer(name string) *Peer {
	return &Peer{name: name, done: make(chan struct{}), changed: make(chan struct{}), queued: make(chan struct{}, 1), pending: map[int]chan []byte{}}
}

// Start runs the command until it ends or the peer is closed. Handle gets each message in
// turn and must not wait; an error from it ends the peer.
func (p *Peer) Start(runner core.Runner, cmd core.Command, handle func(message []byte) error) {
	complaints := core.NewHeadTail(1000)
	cmd.Stderr = complaints
	p.process = core.Start(context.Background(), runner, cmd)
	go p.write()
	go func() {
		err := p.read(handle)
		if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			p.abandon(err)
		}
		p.process.Close()
		p.err = p.whyEnded(strings.TrimSpace(complaints.String()))
		close(p.done)
	}()
}

func (p *Peer) read(handle func([]byte) error) error {
	input := bufio.NewReader(p.process)
	for {
		release := func() {}
		message, err := ReadFrame(input, func(length int) { release = p.reserve(length) })
		p.answered = false
		if err == nil {
			p.Update(func() { err = handle(message) })
		}
		if !p.answered { // a call keeps what it makes of an answer until it ends
			release()
		}
		if err != nil {
			return err
		}
	}
}

// write has a goroutine of its own, so that no caller waits for a child that does not read.
func (p *Peer) write() {
	for {
		select {
		case <-p.done:
			return
		case <-p.queued:
		}
		p.mu.Lock()
		frames := p.queue
		p.queue = nil
		p.mu.Unlock()
		if _, err := p.process.Write(frames); err != nil {
			return
		}
	}
}

func (p *Peer) abandon(why error) {
	p.mu.Lock()
	p.fault = cmp.Or(p.fault, why)
	p.mu.Unlock()
	go p.process.Close()
}

func (p *Peer) whyEnded(complaints string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fault != nil {
		return core.Errorf(core.ErrFailed, "%s was stopped: %w", p.name, p.fault)
	}
	exit, err := p.process.Wait()
	if e, ok := errors.AsType[*core.Error](err); ok {
		return core.Errorf(e.Code, "%s ended: %s", p.name, e.Message)
	}
	why := cmp.Or(exit.Signal, fmt.Sprint("exit code ", exit.Code))
	if complaints != "" {
		why += ": " + complaints
	}
	return core.Errorf(core.ErrFailed, "%s ended with %s", p.name, why)
}

// Send queues a message, which must encode as JSON.
func (p *Peer) Send(message any) {
	body, err := json.Marshal(message)
	if err != nil {
		p.abandon(err)
		return
	}
	p.mu.Lock()
	full := len(p.queue)+len(body) > maxQueuedBytes
	if !full {
		p.queue = append(p.queue, Frame(body)...)
	}
	p.mu.Unlock()
	if full {
		p.abandon(errors.New("it does not read what it is sent"))
	}
	select {
	case p.queued <- struct{}{}:
	default: // the writer has been told already
	}
}

// NextID returns a number that no other message has.
func (p *Peer) NextID() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastID++
	return p.lastID
}

// Ask sends a request, and returns a function that waits for what [Peer.Answer] is given
// under the same id. That function must be called.
func (p *Peer) Ask(ctx context.Context, id int, request any) (wait func() ([]byte, error)) {
	leave := p.attend(ctx)
	answer := make(chan []byte, 1)
	p.mu.Lock()
	p.pending[id] = answer
	p.mu.Unlock()
	p.Send(request)
	return func() ([]byte, error) {
		defer leave()
		defer p.take(id)
		select {
		case message := <-answer:
			return message, nil
		case <-ctx.Done():
			return nil, core.ContextError(ctx)
		case <-p.done:
		}
		if len(answer) > 0 { // it answered, and then ended
			return <-answer, nil
		}
		return nil, p.err
	}
}

// Answer passes a reply to whoever waits for it. Any other is dropped. It is for the handler.
func (p *Peer) Answer(id int, message []byte) {
	if answer := p.take(id); answer != nil {
		p.answered = true
		answer <- message
	}
}

func (p *Peer) take(id int) chan []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	answer := p.pending[id]
	delete(p.pending, id)
	return answer
}

// Update runs f while no message is being handled, and then wakes [Peer.Await].
func (p *Peer) Update(f func()) {
	p.state.Lock()
	defer p.state.Unlock()
	f()
	close(p.changed)
	p.changed = make(chan struct{})
}

// Await returns once a condition on the handler's state holds. It fails if ctx or the peer ends first.
func (p *Peer) Await(ctx context.Context, holds func() bool) error {
	defer p.attend(ctx)()
	for {
		ended := p.Err()
		p.state.Lock()
		reached, changed := holds(), p.changed
		p.state.Unlock()
		if reached {
			return nil
		}
		if err := cmp.Or(ended, core.ContextError(ctx)); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-p.done:
		}
	}
}

// Err returns nil while the child runs, and then why it ended.
func (p *Peer) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

// Close stops the child, and waits until it has gone. It may be called again.
func (p *Peer) Close() {
	p.process.Close()
	<-p.done
}

// Package cdp is a client of the Chrome DevTools Protocol over a pipe, on which each
// message is JSON that ends in a NUL.
package cdp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// MaxMessageBytes bounds one message from the browser. The snapshot of a book-length
// page takes a twentieth of it.
const MaxMessageBytes = 32 << 20

// queueLength is how many messages may wait for a browser that does not read.
const queueLength = 1024

// The failures that are not the browser's own answer.
var (
	ErrClosed   = errors.New("the browser has ended")
	ErrTooLarge = errors.New("the browser's answer is too large")
)

// Params are a command's parameters.
type Params map[string]any

// An Error is the browser's refusal of a command.
type Error struct{ Message string }

func (e *Error) Error() string { return e.Message }

// An Event is a message that answers no command.
type Event struct {
	Session string `json:"sessionId"`
	Method  string
	Params  json.RawMessage
}

type answer struct {
	result json.RawMessage
	err    error
}

// A Conn is safe for concurrent use. Commands reach the browser in the order given.
type Conn struct {
	queue chan []byte
	done  chan struct{}

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan answer
}

// New returns a connection that works once [Conn.Serve] runs.
func New() *Conn {
	return &Conn{queue: make(chan []byte, queueLength), done: make(chan struct{}), waiting: map[int]chan answer{}}
}

// Serve carries messages until the pipe ends. Each event is handled before any later
// answer is delivered, so handle may use Send and must not use Call.
func (c *Conn) Serve(pipe io.ReadWriter, handle func(Event)) {
	defer close(c.done)
	go c.write(pipe)
	reader := bufio.NewReaderSize(pipe, 64<<10)
	for {
		data, err := readMessage(reader)
		if errors.Is(err, ErrTooLarge) {
			var id int
			_, _ = fmt.Sscanf(string(data), `{"id":%d`, &id) // an event has none, and is dropped
			c.deliver(id, answer{err: err})
			continue
		}
		if err != nil {
			return
		}
		var message struct {
			Event
			ID     int
			Result json.RawMessage
			Error  *Error
		}
		if json.Unmarshal(data, &message) != nil {
			continue // as when a page's value is nested too deeply
		}
		switch {
		case message.ID == 0:
			handle(message.Event)
		case message.Error != nil:
			c.deliver(message.ID, answer{err: message.Error})
		default:
			c.deliver(message.ID, answer{result: message.Result})
		}
	}
}

// readMessage passes over a message that is too large, and returns its first bytes.
func readMessage(reader *bufio.Reader) (data []byte, _ error) {
	const headBytes = 32
	for {
		part, err := reader.ReadSlice(0)
		if len(data) <= MaxMessageBytes {
			data = append(data, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil:
			return nil, err
		case len(data) > MaxMessageBytes:
			return data[:headBytes], ErrTooLarge
		default:
			return data[:len(data)-1], nil
		}
	}
}

func (c *Conn) write(pipe io.Writer) {
	for {
		select {
		case data := <-c.queue:
			_, _ = pipe.Write(data) // the reader notices a browser that has ended
		case <-c.done:
			return
		}
	}
}

func (c *Conn) deliver(id int, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiter := c.waiting[id]; waiter != nil {
		waiter <- a
		delete(c.waiting, id)
	}
}

// Done is closed once the browser has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

func (c *Conn) encode(session, method string, params Params, waiter chan answer) (id int, data []byte) {
	c.mu.Lock()
	c.lastID++
	id = c.lastID
	if waiter != nil {
		c.waiting[id] = waiter
	}
	c.mu.Unlock()
	data, _ = json.Marshal(struct { // our parameters always encode
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  Params `json:"params,omitempty"`
	}{id, session, method, params})
	return id, append(data, 0)
}

// Send gives a command and never waits. A browser that has stopped reading misses it.
func (c *Conn) Send(session, method string, params Params) {
	_, data := c.encode(session, method, params, nil)
	select {
	case c.queue <- data:
	default:
	}
}

// Call gives a command and decodes its answer into result, which may be nil. An empty
// session is the browser itself. If ctx ends first, the error is its cause.
func (c *Conn) Call(ctx context.Context, session, method string, params Params, result any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	waiter := make(chan answer, 1)
	id, data := c.encode(session, method, params, waiter)
	defer c.deliver(id, answer{}) // forgets a command that got no answer
	for queue := c.queue; ; {
		select {
		case queue <- data:
			queue = nil
		case a := <-waiter:
			if a.err != nil || result == nil {
				return a.err
			}
			return json.Unmarshal(a.result, result)
		case <-c.done:
			return ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

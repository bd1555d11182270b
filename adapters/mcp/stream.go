package mcptools

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainTime is how long requests have to finish once the input has ended: enough
// for a script that pipes in a few, and less than a client waits for an exit.
const drainTime = 3 * time.Second

// NewStreamTransport returns the stdio transport, for a server, on any pair of
// streams. Unlike the SDK's, it answers a line that is malformed, too long or
// too deeply nested with an error, and carries on. It closes neither stream.
func NewStreamTransport(in io.Reader, out io.Writer) mcp.Transport {
	return &streamTransport{in: in, out: out}
}

type streamTransport struct {
	in  io.Reader
	out io.Writer
}

func (t *streamTransport) Connect(context.Context) (mcp.Connection, error) {
	c := &stream{
		out:      t.out,
		incoming: make(chan jsonrpc.Message),
		answered: make(chan struct{}, 1),
		closed:   make(chan struct{}),
	}
	// Read must return on Close, which a read of standard input does not.
	go func() {
		defer close(c.incoming)
		c.readErr = c.receive(bufio.NewReaderSize(t.in, 64<<10))
		c.drain()
	}()
	return c, nil
}

type stream struct {
	incoming chan jsonrpc.Message
	readErr  error // set before incoming is closed

	pending  sync.Map // the ids of the requests that await a response
	answered chan struct{}

	writing sync.Mutex
	out     io.Writer

	closeOnce sync.Once
	closed    chan struct{}
}

func (c *stream) receive(in *bufio.Reader) error {
	for {
		line, cut, err := readLine(in, maxMessageBytes)
		if len(bytes.TrimSpace(line)) > 0 || cut {
			if err := c.deliver(line, cut); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}

func (c *stream) deliver(line []byte, cut bool) error {
	msg, rejection := decodeMessage(line, cut)
	if msg == nil {
		return c.writeLine(rejection)
	}
	if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() && req.Method != methodListen {
		c.pending.Store(req.ID, true)
	}
	select {
	case c.incoming <- msg:
		return nil
	case <-c.closed:
		return io.EOF
	}
}

// drain holds back the end of input, at which the SDK drops every request.
func (c *stream) drain() {
	deadline := time.After(drainTime)
	for c.busy() {
		select {
		case <-c.answered:
		case <-deadline:
			return
		case <-c.closed:
			return
		}
	}
}

func (c *stream) busy() bool {
	for range c.pending.Range {
		return true
	}
	return false
}

func (c *stream) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case msg, ok := <-c.incoming:
		if !ok {
			return nil, c.readErr
		}
		return msg, nil
	case <-c.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *stream) Write(_ context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err == nil {
		err = c.writeLine(data)
	}
	if res, ok := msg.(*jsonrpc.Response); ok {
		c.pending.Delete(res.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return err
}

func (c *stream) writeLine(data []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(data, '\n'))
	return err
}

func (c *stream) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return nil
}

func (*stream) SessionID() string { return "" }

// readLine returns the next line. Of one that is longer than limit it returns
// only the envelope, and reports that it was cut.
func readLine(in *bufio.Reader, limit int) (line []byte, cut bool, err error) {
	var env envelope
	for {
		part, err := in.ReadSlice('\n')
		if !cut && len(line)+len(part) > limit {
			env.scan(line)
			cut = true
		}
		if cut {
			env.scan(part)
			line = env.kept
		} else {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, cut, err
		}
	}
}

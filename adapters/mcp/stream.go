package mcptools

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.com/toolports.git/core"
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
	in     io.Reader
	out    io.Writer
	server *Server // nil under a host's own server
}

func (t *streamTransport) Connect(context.Context) (mcp.Connection, error) {
	c := &stream{out: t.out, server: t.server, incoming: make(chan jsonrpc.Message), ended: make(chan struct{}), writing: make(chan struct{}, 1)}
	c.open, c.close = context.WithCancel(context.Background())
	c.requests = newBacklog(c.start)
	// Read must return on Close, which a read of standard input does not.
	go func() {
		defer close(c.ended)
		c.readErr = c.receive(bufio.NewReaderSize(t.in, 64<<10))
		c.drain()
	}()
	return c, nil
}

type stream struct {
	server   *Server
	requests *backlog
	incoming chan jsonrpc.Message
	ended    chan struct{}
	readErr  error // set before ended is closed

	writing chan struct{} // holds a token while a line is being written
	out     io.Writer

	open  context.Context // done once the stream is closed
	close context.CancelFunc
}

func (c *stream) receive(in *bufio.Reader) error {
	for {
		line, cut, err := readLine(in, maxMessageBytes)
		if len(bytes.TrimSpace(line)) > 0 || cut {
			if err := c.accept(line, cut); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}

// accept queues a tool call, and passes any other message on ahead of the queue,
// since the calls in progress may be waiting for it.
func (c *stream) accept(line []byte, cut bool) error {
	if len(line) > smallMessage {
		if id, ok := toolCallIn(line); ok {
			return c.queue(&request{id: id, size: len(line), line: line})
		}
	}
	msg, rejection := decodeMessage(line, cut)
	if msg == nil {
		return c.writeLine(nil, rejection)
	}
	req, _ := msg.(*jsonrpc.Request)
	switch {
	case req == nil || req.Method == methodListen:
	case req.IsCall() && req.Method == methodCall:
		return c.queue(&request{id: req.ID, size: len(line), decoded: req})
	case req.IsCall():
		if !c.requests.addOther(c.open, req.ID, len(line)) {
			return c.writeLine(nil, idInUse(req.ID))
		}
	case req.Method == methodCancel:
		c.requests.cancel(canceledID(req))
	}
	return c.deliver(msg)
}

func (c *stream) queue(r *request) error {
	var budget *core.Budget
	if c.server != nil {
		budget = c.server.tools.set.Budget()
	}
	r.carrier = newCarrier(c.open, budget)
	err := c.requests.add(c.open, r)
	if err == nil {
		return nil
	}
	r.carrier.close()
	if errors.Is(err, errIDInUse) {
		return c.writeLine(nil, idInUse(r.id))
	}
	return c.writeLine(nil, refuseCall(r.id, core.Errorf(core.ErrRateLimited, "too many calls are waiting, and this one did not run; try again when some have ended")))
}

// start waits for a call's memory, and then hands the call to the SDK.
func (c *stream) start(r *request) {
	_, err := reserveMessage(r.carrier.ctx, int64(r.size))
	if err != nil {
		c.requests.finish(r)
		return
	}
	req, line := r.decoded, r.line
	r.decoded, r.line = nil, nil
	c.requests.unqueue(r)
	if req == nil {
		msg, rejection := decodeMessage(line, false)
		req, _ = msg.(*jsonrpc.Request)
		if req == nil {
			c.requests.answering(r.id)
			_ = c.writeLine(nil, rejection) // the SDK's next write notices a broken stream
			c.requests.finish(r)
			return
		}
	}
	if c.server != nil { // a host's own server may show the result to its middleware
		extra := &mcp.RequestExtra{Header: http.Header{}}
		r.carrier.mark(extra.Header)
		req.Extra = extra
	}
	if r.carrier.ctx.Err() != nil || c.deliver(req) != nil {
		c.requests.finish(r)
	}
}

func (c *stream) deliver(msg jsonrpc.Message) error {
	select {
	case c.incoming <- msg:
		return nil
	case <-c.open.Done():
		return io.EOF
	}
}

func canceledID(notification *jsonrpc.Request) jsonrpc.ID {
	var params mcp.CancelledParams
	_ = json.Unmarshal(notification.Params, &params) // a malformed one cancels nothing
	id, _ := jsonrpc.MakeID(params.RequestID)
	return id
}

// idInUse returns the error response for a request whose id is already in use. The
// response has no id, or the client would take it for the first request's answer.
func idInUse(id jsonrpc.ID) []byte {
	return protocolError(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the id %v belongs to a request in progress", id.Raw()))
}

// drain waits for the unanswered requests before the end of input is passed on, since
// the SDK then drops every request.
func (c *stream) drain() {
	ctx, cancel := context.WithTimeout(c.open, drainTime)
	defer cancel()
	c.requests.awaitEmpty(ctx)
}

func (c *stream) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case msg := <-c.incoming:
		return msg, nil
	case <-c.ended:
		return nil, c.readErr
	case <-c.open.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *stream) Write(_ context.Context, msg jsonrpc.Message) error {
	var answered *request
	if res, ok := msg.(*jsonrpc.Response); ok {
		answered = c.requests.answering(res.ID)
	}
	var from *carrier
	if answered != nil {
		from = answered.carrier
		defer c.requests.finish(answered)
	}
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	return c.writeLine(from, data)
}

// writeLine sends one message. If that answers a tool call, the call's carrier supplies
// its images.
func (c *stream) writeLine(from *carrier, data []byte) error {
	c.writing <- struct{}{}
	defer func() { <-c.writing }()
	data = append(data, '\n')
	if from != nil {
		return from.write(c.out, data)
	}
	_, err := c.out.Write(data)
	return err
}

func (c *stream) Close() error {
	c.close()
	c.requests.close()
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

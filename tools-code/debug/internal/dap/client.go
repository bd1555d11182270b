// Package dap is the client's side of the debug adapter protocol, as far as the tool uses it.
package dap

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/wire"
)

// Object is the arguments of a request.
type Object = map[string]any

// A Client speaks to one adapter.
type Client struct {
	*wire.Peer
	// CanCancel is what the adapter has said of itself. One that cannot may never answer again if it is asked to.
	CanCancel bool
	name      string
	observe   func(event string, body json.RawMessage)
}

// NewClient returns a client that gives observe each event, as the handler of [wire.Peer.Start] would get it.
func NewClient(name string, observe func(event string, body json.RawMessage)) *Client {
	return &Client{Peer: wire.NewPeer(name), name: name, observe: observe}
}

// Start runs the adapter.
func (c *Client) Start(runner core.Runner, cmd core.Command) { c.Peer.Start(runner, cmd, c.handle) }

// Tell sends a request whose response does not matter.
func (c *Client) Tell(command string, arguments Object) {
	c.Send(Object{"seq": c.NextID(), "type": "request", "command": command, "arguments": arguments})
}

func (c *Client) handle(data []byte) error {
	var message struct {
		Type, Event, Command string
		Seq                  int
		RequestSeq           int `json:"request_seq"`
		Body                 json.RawMessage
	}
	if json.Unmarshal(data, &message) != nil {
		return errors.New("it sent a message that is not of the debug adapter protocol")
	}
	switch message.Type {
	case "response":
		c.Answer(message.RequestSeq, data)
	case "event":
		c.observe(message.Event, message.Body)
	case "request": // such as runInTerminal, which would have the host run a program
		c.Send(Object{"seq": c.NextID(), "type": "response", "request_seq": message.Seq, "command": core.Clip(message.Command, 100), "success": false})
	}
	return nil
}

// A Refusal is an adapter's own error.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }

// Call decodes the body of a request's response, unless body is nil.
func (c *Client) Call(ctx context.Context, command string, arguments Object, body any) error {
	return c.Begin(ctx, command, arguments)(body)
}

// Begin sends a request, and returns the rest of [Client.Call].
func (c *Client) Begin(ctx context.Context, command string, arguments Object) func(body any) error {
	id := c.NextID()
	wait := c.Ask(ctx, id, Object{"seq": id, "type": "request", "command": command, "arguments": arguments})
	return func(body any) error {
		data, err := wait()
		if err != nil {
			if c.CanCancel {
				c.Tell("cancel", Object{"requestId": id})
			}
			return err
		}
		var response struct {
			Success bool
			Message string
			Body    json.RawMessage
		}
		err = json.Unmarshal(data, &response)
		if err == nil && !response.Success {
			var detail struct{ Error struct{ Format string } }
			_ = json.Unmarshal(response.Body, &detail) // most have only the message
			why := strings.TrimSpace(cmp.Or(detail.Error.Format, response.Message, "no reason was given"))
			return core.Errorf(core.ErrFailed, "%w", &Refusal{core.CapText(why, 2000)})
		}
		if err == nil && body != nil && response.Body != nil {
			err = json.Unmarshal(response.Body, body)
		}
		if err != nil {
			return core.Errorf(core.ErrFailed, "%s sent a malformed answer to %s", c.name, command)
		}
		return nil
	}
}

// A Frame is one call of a stack.
type Frame struct {
	ID, Line int
	Name     string
	Source   struct{ Path string }
}

// A Scope is a group of a frame's variables.
type Scope struct {
	Name               string
	VariablesReference int
}

// A Variable is also the result of an expression, which has Result for its Value.
type Variable struct {
	Name, Value, Result string
	VariablesReference  int
	IndexedVariables    int
}

// A Breakpoint is what an adapter has made of one.
type Breakpoint struct {
	ID, Line int
	Verified bool
	Message  string
}

// A Stopped says why the program has stopped.
type Stopped struct {
	Reason, Description, Text string
	ThreadID                  int
}

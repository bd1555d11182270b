// Package protocol is the client's side of the language server protocol, as far as the
// tools use it.
package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/wire"
)

// The codes of a server's errors that the client tells apart.
const (
	codeNoMethod        = -32601
	codeContentModified = -32801
	codeServerCancelled = -32802
)

// A Client speaks to one server.
type Client struct {
	*wire.Peer
	// Name is the program's.
	Name     string
	root     string
	settings Object
	observe  func(method string, params json.RawMessage)
}

// Start runs a server for the workspace at cmd.Dir. Observe gets each notification and
// request of the server's, as the handler of [wire.Peer.Start] would.
func Start(runner core.Runner, cmd core.Command, settings Object, observe func(method string, params json.RawMessage)) *Client {
	name := filepath.Base(cmd.Path)
	c := &Client{Peer: wire.NewPeer(name), Name: name, root: cmd.Dir, settings: settings, observe: observe}
	c.Start(runner, cmd, c.handle)
	return c
}

func (c *Client) handle(data []byte) error {
	var message struct {
		ID     json.RawMessage
		Method string
		Params json.RawMessage
	}
	if json.Unmarshal(data, &message) != nil {
		return errors.New("it sent a message that is not JSON-RPC")
	}
	if message.Method == "" {
		id, _ := strconv.Atoi(string(message.ID)) // no request has the id 0
		c.Answer(id, data)
		return nil
	}
	c.observe(message.Method, message.Params)
	if message.ID != nil {
		key, value := c.reply(message.Method, message.Params)
		c.Send(Object{"jsonrpc": "2.0", "id": message.ID, key: value})
	}
	return nil
}

// reply refuses all that would have the host act, such as workspace/applyEdit.
func (c *Client) reply(method string, params json.RawMessage) (key string, value any) {
	switch method {
	case "workspace/configuration":
		return "result", c.configuration(params)
	case "workspace/workspaceFolders":
		return "result", c.folders()
	case "client/registerCapability", "client/unregisterCapability", "window/workDoneProgress/create", "window/showMessageRequest", "workspace/diagnostic/refresh":
		return "result", nil
	}
	return "error", Object{"code": codeNoMethod, "message": "this client does not do that"}
}

func (c *Client) configuration(params json.RawMessage) []any {
	const maxItems = 100
	var asked struct{ Items []struct{ Section string } }
	_ = json.Unmarshal(params, &asked) // what is malformed asks for nothing
	values := []any{}
	for _, item := range asked.Items[:min(len(asked.Items), maxItems)] {
		var value any = c.settings
		for name := range strings.FieldsFuncSeq(item.Section, func(r rune) bool { return r == '.' }) {
			section, _ := value.(Object)
			value = section[name]
		}
		values = append(values, value)
	}
	return values
}

func (c *Client) folders() []Object {
	return []Object{{"uri": URI(c.root), "name": filepath.Base(c.root)}}
}

// capabilities leave out position encodings, so that every server counts in UTF-16, and
// operations on files, so that a rename asks for none.
const capabilities = `{
	"workspace": {"configuration": true, "workspaceFolders": true, "symbol": {}, "workspaceEdit": {"documentChanges": true},
		"didChangeWatchedFiles": {"dynamicRegistration": true}},
	"textDocument": {"synchronization": {}, "definition": {}, "references": {}, "implementation": {}, "callHierarchy": {}, "rename": {},
		"hover": {"contentFormat": ["markdown", "plaintext"]}, "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
		"publishDiagnostics": {"versionSupport": true}, "diagnostic": {"dynamicRegistration": true}},
	"window": {"workDoneProgress": true},
	"experimental": {"serverStatusNotification": true}
}`

// A Greeting is what a server says of itself.
type Greeting struct {
	Capabilities struct{ DiagnosticProvider any }
}

// Initialize must come before any other request.
func (c *Client) Initialize(ctx context.Context, options Object) (greeting Greeting, _ error) {
	err := c.Call(ctx, "initialize", Object{
		"processId": nil, "clientInfo": Object{"name": "toolports"}, "rootUri": URI(c.root), "workspaceFolders": c.folders(),
		"capabilities": json.RawMessage(capabilities), "initializationOptions": options,
	}, &greeting)
	if err == nil {
		c.Notify("initialized", Object{})
	}
	return greeting, err
}

// Notify sends a message that has no answer.
func (c *Client) Notify(method string, params Object) {
	c.Send(Object{"jsonrpc": "2.0", "method": method, "params": params})
}

// A Refusal is a server's own error.
type Refusal struct {
	Code    int
	Message string
}

func (r *Refusal) Error() string { return core.Clip(r.Message, 600) }

// IsRefusal reports whether a server has answered, although with an error.
func IsRefusal(err error) bool {
	_, ok := errors.AsType[*Refusal](err)
	return ok
}

// Call decodes a request's result. It asks again while the server says that its state has just changed.
func (c *Client) Call(ctx context.Context, method string, params Object, result any) error {
	for {
		refusal, err := c.callOnce(ctx, method, params, result)
		switch {
		case refusal == nil:
			return err
		case refusal.Code == codeNoMethod:
			return &core.Error{Code: core.ErrUnavailable, Message: fmt.Sprintf("%s cannot do %s", c.Name, method), Cause: refusal}
		case refusal.Code != codeContentModified && refusal.Code != codeServerCancelled:
			return c.refused(refusal)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (c *Client) refused(refusal *Refusal) error {
	refusal.Message = strings.ReplaceAll(refusal.Message, URI(c.root)+"/", "")
	if strings.HasPrefix(refusal.Message, "no package metadata") { // which is all that gopls says of it
		refusal.Message = "the file is in no package that can be loaded; go.mod or go.work may be wrong, or leave it out"
	}
	return core.Errorf(core.ErrFailed, "%s says: %w", c.Name, refusal)
}

func (c *Client) callOnce(ctx context.Context, method string, params Object, result any) (*Refusal, error) {
	if err := core.ContextError(ctx); err != nil {
		return nil, err
	}
	id := c.NextID()
	data, err := c.Ask(ctx, id, Object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})()
	if err != nil {
		c.Notify("$/cancelRequest", Object{"id": id})
		return nil, err
	}
	var reply struct {
		Result json.RawMessage
		Error  *Refusal
	}
	err = json.Unmarshal(data, &reply)
	if err == nil && reply.Result != nil && result != nil {
		err = json.Unmarshal(reply.Result, result)
	}
	if err != nil {
		return nil, core.Errorf(core.ErrFailed, "%s sent a malformed answer to %s", c.Name, method)
	}
	return reply.Error, nil
}

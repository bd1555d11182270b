package mcptools

import (
	"bytes"
	"encoding/json"
	"fmt"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	methodInitialize = "initialize"
	methodCall       = "tools/call"
	methodCancel     = "notifications/cancelled"
	methodListen     = "subscriptions/listen"

	// maxMessageBytes leaves room around the largest input, so that it is the
	// Toolset that refuses, and audits, one that is somewhat too large.
	maxMessageBytes = 2 * core.MaxInputBytes
	// maxEnvelopeBytes is far more than a version, an id and a method take.
	maxEnvelopeBytes = 4 << 10
)

// byteOrderMark leads what some Windows shells pipe or post.
var byteOrderMark = []byte("\uFEFF")

// decodeMessage returns the message in data, or else the response that rejects
// it. If cut, data is the envelope of a message that was too long.
func decodeMessage(data []byte, cut bool) (msg jsonrpc.Message, rejection []byte) {
	code, fault := core.ErrTooLarge, "the message is too large; send the input in parts"
	if !cut {
		data = trimMessage(data)
		code, fault = core.ErrInvalidInput, "the message is malformed or nested too deeply"
		switch {
		case !json.Valid(data):
		case tooManyValues(data):
			code, fault = core.ErrTooLarge, fmt.Sprintf("the message has over %d values outside a tool's arguments", maxLooseValues)
		default:
			if msg, err := jsonrpc.DecodeMessage(data); err == nil {
				return msg, nil
			}
		}
		var env envelope
		env.scan(data)
		data = env.kept
	}
	// The envelope says who is waiting, if anybody is.
	outer, _ := jsonrpc.DecodeMessage(data)
	req, _ := outer.(*jsonrpc.Request)
	switch {
	case req != nil && req.IsCall() && req.Method == methodCall:
		return nil, refuseCall(req.ID, core.Errorf(code, "%s", fault))
	case req != nil:
		return nil, protocolError(req.ID, jsonrpc.CodeInvalidRequest, fault)
	case !cut && !json.Valid(data):
		return nil, protocolError(jsonrpc.ID{}, jsonrpc.CodeParseError, "the message is not valid JSON")
	case bytes.HasPrefix(data, []byte("[")):
		fault = "batches are not supported; send one message at a time"
	}
	return nil, protocolError(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest, fault)
}

func trimMessage(data []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(data, byteOrderMark)) }

// toolCallIn returns the id of the tool call in a message, without decoding its params.
func toolCallIn(data []byte) (id jsonrpc.ID, ok bool) {
	var env envelope
	env.scan(trimMessage(data))
	if len(env.kept) == maxEnvelopeBytes { // the rest could name another id
		return jsonrpc.ID{}, false
	}
	outer, _ := jsonrpc.DecodeMessage(env.kept)
	req, _ := outer.(*jsonrpc.Request)
	if req == nil || !req.IsCall() || req.Method != methodCall {
		return jsonrpc.ID{}, false
	}
	return req.ID, true
}

// refuseCall encodes the answer to a tool call that does not reach the Toolset.
func refuseCall(id jsonrpc.ID, err error) []byte {
	res, _ := withResultType(refusal(err)) // fixed input
	result, _ := json.Marshal(res)
	answer, _ := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: id, Result: result})
	return answer
}

// protocolError encodes an error response. An unknown id is written as null.
func protocolError(id jsonrpc.ID, code int64, message string) []byte {
	rawID, _ := json.Marshal(id.Raw()) // a string, an integer or nil
	body, _ := json.Marshal(jsonrpc.Error{Code: code, Message: message})
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, rawID, body)
}

// An envelope keeps the top level of a JSON value of any size, with the objects
// and arrays inside it emptied. Clients put the id before or after the params.
type envelope struct {
	kept     []byte
	depth    int
	inString bool
	escaped  bool
}

func (e *envelope) scan(data []byte) {
	for _, c := range data {
		before := e.depth
		switch {
		case e.escaped:
			e.escaped = false
		case c == '"':
			e.inString = !e.inString
		case e.inString:
			e.escaped = c == '\\'
		case c == '{' || c == '[':
			e.depth++
		case c == '}' || c == ']':
			e.depth--
		}
		if min(before, e.depth) <= 1 && len(e.kept) < maxEnvelopeBytes {
			e.kept = append(e.kept, c)
		}
	}
}

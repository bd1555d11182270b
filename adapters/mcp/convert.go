package mcptools

import (
	"encoding/json"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// CallIDKey is the key in a request's _meta that may hold a call id. A Toolset
// with a journal answers a repeated id from its record. All clients share one
// conversation, so ids must be unique across them.
const CallIDKey = "toolports/callId"

// maxCallID is several times the length of any provider's ids.
const maxCallID = 256

func toolOf(def core.ToolDefinition) *mcp.Tool {
	e := def.Effects
	return &mcp.Tool{
		Name:        def.Name,
		Description: def.Description,
		InputSchema: def.InputSchema,
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint:    e.ReadOnly,
			DestructiveHint: new(def.Destructive && !e.ReadOnly),
			// A replay-safe write converges only under the same call id, which
			// a client that trusts this hint would not send.
			IdempotentHint: e.ReadOnly && e.ReplaySafe,
			OpenWorldHint:  new(!e.Local || !e.Trusted),
		},
	}
}

// callOf refuses a malformed id, because a client that sent one counts on it.
func callOf(params *mcp.CallToolParamsRaw, conversation string) (core.Call, error) {
	given := params.Meta[CallIDKey]
	id, isString := given.(string)
	if given != nil && !isString || len(id) > maxCallID {
		return core.Call{}, core.Errorf(core.ErrInvalidInput, "_meta[%q] must be a string of at most %d bytes", CallIDKey, maxCallID)
	}
	return core.Call{ID: id, Conversation: conversation, Tool: params.Name, Input: params.Arguments}, nil
}

func resultOf(outcome core.Outcome, structured bool) *mcp.CallToolResult {
	res := &mcp.CallToolResult{IsError: outcome.Err != nil}
	if outcome.Result.Text != "" || len(outcome.Result.Images) == 0 {
		res.Content = append(res.Content, &mcp.TextContent{Text: outcome.Result.Text})
	}
	for _, image := range outcome.Result.Images {
		res.Content = append(res.Content, &mcp.ImageContent{MIMEType: image.MIMEType, Data: image.Data})
	}
	if structured {
		// Before 2026-07-28 the protocol allows only an object here.
		if data, err := json.Marshal(outcome.Result.Data); err == nil && data[0] == '{' {
			res.StructuredContent = json.RawMessage(data)
		}
	}
	return res
}

// refusal is the result for an error that arose before the Toolset was reached.
func refusal(err error) *mcp.CallToolResult {
	return resultOf(core.Outcome{Result: core.Result{Text: err.Error()}, Err: err}, false)
}

// withResultType sets the field that the newest protocol requires, for a result
// that bypasses the SDK's dispatch. Decoding is the only way to reach it.
func withResultType(res *mcp.CallToolResult) (*mcp.CallToolResult, error) {
	kind := "complete"
	if res.InputRequests != nil {
		kind = "input_required"
	}
	typed := new(mcp.CallToolResult)
	if err := json.Unmarshal([]byte(`{"resultType":"`+kind+`"}`), typed); err != nil {
		return nil, err
	}
	typed.Content, typed.StructuredContent, typed.IsError = res.Content, res.StructuredContent, res.IsError
	typed.InputRequests, typed.RequestState = res.InputRequests, res.RequestState
	return typed, nil
}

package mcptools

import (
	"context"
	"encoding/json"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// smallMessage is the most that is read or written without a reservation.
	// The limits on the number of calls bound what such messages add up to.
	smallMessage = 64 << 10
	// messageCopies is how many times a message is in memory at the peak, as the
	// SDK and the Toolset decode or encode one layer of it after another.
	messageCopies = 8
	// maxLooseValues bounds the JSON values outside a tool's arguments. The SDK
	// decodes those into maps, where the three bytes of "{}," take some eighty.
	maxLooseValues = 10_000
)

// reserveMessage waits for the memory to handle a message of this many bytes.
func reserveMessage(ctx context.Context, size int64) (release func(), err error) {
	if size <= smallMessage {
		return func() {}, nil
	}
	return core.Reserve(ctx, messageCopies*size)
}

// encodedSize is about how much of a result the SDK has to encode.
func encodedSize(res *mcp.CallToolResult) int64 {
	structured, _ := res.StructuredContent.(json.RawMessage)
	size := len(structured)
	for _, content := range res.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			size += len(content.Text)
		case *mcp.ImageContent:
			size += len(content.Data)
		}
	}
	return int64(size)
}

// tooManyValues reports whether valid JSON is over maxLooseValues.
func tooManyValues(message []byte) bool {
	total := countValues(message)
	if total <= maxLooseValues {
		return false
	}
	var call struct {
		Method string
		Params struct{ Arguments valueCount }
	}
	if json.Unmarshal(message, &call) != nil || call.Method != methodCall {
		return true
	}
	return total-int(call.Params.Arguments) > maxLooseValues
}

// A valueCount decodes any JSON value as the number of values in it.
type valueCount int

func (n *valueCount) UnmarshalJSON(data []byte) error {
	*n = valueCount(countValues(data))
	return nil
}

// countValues counts the members and elements in valid JSON, near enough.
func countValues(data []byte) (count int) {
	inString := false
	for i := 0; i < len(data); i++ {
		c := data[i]
		switch {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case !inString && (c == ',' || c == '{' || c == '['):
			count++
		}
	}
	return count
}

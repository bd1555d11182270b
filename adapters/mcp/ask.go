package mcptools

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxShownValue bounds each argument in a request for approval. The limit is
// for each, so that a long one cannot push another out of sight.
const maxShownValue = 4 << 10

// Approve is a [core.Approver] that asks the user of the MCP client that made
// the call. It shows the tool, the reason and the arguments, and only an
// explicit yes approves. With nobody to ask it fails at once with
// [core.ErrUnavailable].
func Approve(ctx context.Context, req core.Request, reason string) (bool, error) {
	res, err := elicit(ctx, describe(req.Call, reason), "approve", field{Type: "boolean", Title: "Allow this call"})
	if err != nil {
		return false, err
	}
	return res.Action == "accept" && res.Content["approve"] == true, nil
}

// Ask puts a question to the user of the MCP client whose call ctx belongs to.
// With options, it shows them numbered and returns the one that was chosen;
// with none, it returns what the user wrote.
//
// The error is [core.ErrUnavailable], at once, if there is nobody to ask;
// [core.ErrDenied] if the user declines; and [core.ErrTimeout] after
// [Options.AnswerTimeout].
func Ask(ctx context.Context, question string, options []string) (string, error) {
	answer := field{Type: "string", Title: "Answer"}
	lines := []string{printable(question, "\n\t")}
	for i, option := range options {
		answer.Enum = append(answer.Enum, fmt.Sprintf("%d. %s", i+1, printable(option, "")))
	}
	res, err := elicit(ctx, strings.Join(append(lines, answer.Enum...), "\n"), "answer", answer)
	if err != nil {
		return "", err
	}
	if res.Action != "accept" {
		return "", core.Errorf(core.ErrDenied, "the user chose not to answer")
	}
	text, ok := res.Content["answer"].(string)
	if ok && len(options) == 0 {
		return text, nil
	}
	if i := slices.Index(answer.Enum, text); i >= 0 {
		return options[i], nil
	}
	return "", core.Errorf(core.ErrFailed, "the MCP client's answer does not fit the question")
}

// A field is the schema of the one value that a form asks for.
type field struct {
	Type  string   `json:"type"`
	Title string   `json:"title"`
	Enum  []string `json:"enum,omitempty"`
}

type form struct {
	Type       string           `json:"type"`
	Properties map[string]field `json:"properties"`
	Required   []string         `json:"required"`
}

// elicit passes a form to the request that is relaying the call, and waits for the
// user's answer.
func elicit(ctx context.Context, message, name string, f field) (*mcp.ElicitResult, error) {
	x, ok := ctx.Value(exchangeKey{}).(*exchange)
	if !ok {
		return nil, nobodyToAsk("this call did not come from an MCP client")
	}
	q := &question{ctx: ctx, replies: make(chan reply, 1), params: &mcp.ElicitParams{
		Mode:            "form",
		Message:         message,
		RequestedSchema: form{Type: "object", Properties: map[string]field{name: f}, Required: []string{name}},
	}}
	select {
	case x.questions <- q:
	case <-x.done:
		return nil, nobodyToAsk("the MCP request that started this work has ended")
	case <-ctx.Done():
		return nil, core.ContextError(ctx)
	}
	select {
	case r := <-q.replies:
		return r.result, r.err
	case <-ctx.Done():
		return nil, core.ContextError(ctx)
	}
}

func nobodyToAsk(why string) error {
	return core.Errorf(core.ErrUnavailable, "there is nobody to ask: %s", why)
}

// describe shows a call with one argument on each line. Values stay in JSON, so
// the model's text cannot pass for ours.
func describe(call core.Call, reason string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Allow this call of %s? You are asked because %s.\n", call.Tool, printable(reason, ""))
	var args map[string]json.RawMessage
	if json.Unmarshal(call.Input, &args) != nil && len(call.Input) > 0 {
		args = map[string]json.RawMessage{"input": call.Input}
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		out.WriteString("\n" + printable(name+": "+core.CapText(readable(args[name]), maxShownValue), ""))
	}
	return out.String()
}

// readable rewrites valid JSON without the escapes and spaces that it does not need.
func readable(value json.RawMessage) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	if decoded, err := decodeExact(value); err != nil || enc.Encode(decoded) != nil {
		return string(value)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// printable spells out the characters that could hide or reorder text on a
// screen, except for those in keep.
func printable(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || strings.ContainsRune(keep, r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return out.String()
}

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/toolports.git/cmd/toolports/internal/grants"
	"example.com/toolports.git/core"
)

type callCommand struct {
	Tool      string   `arg:"" help:"The tool, as named by 'toolports list'."`
	Arguments []string `arg:"" optional:"" sep:"none" help:"One JSON object, or - to read it from standard input, or key=value pairs."`

	JSON   bool   `name:"json" help:"Print one object with ok, code, text and data."`
	CallID string `placeholder:"ID" help:"The call's id, by which a retry is recognised."`

	Grants grants.Flags `embed:""`
}

func (*callCommand) Help() string {
	return `Exits 0 on success, 1 on a tool error, 2 on bad usage and 3 if the call is denied. Repeat a key to give a list.

  toolports call grep pattern='func main' glob='*.go'
  toolports call --write edit_file '{"path": "a.txt", "old_string": "x", "new_string": "y"}'`
}

// callReport is what --json prints.
type callReport struct {
	OK     bool         `json:"ok"`
	Code   core.Code    `json:"code"`
	Text   string       `json:"text"`
	Data   any          `json:"data"`
	Images []core.Image `json:"images,omitempty"`
}

func (c *callCommand) Run(ctx context.Context, con *console) error {
	c.Grants.Exec.ExecYield = 0 // what went on in the background would end with this process
	k, err := openFlags(ctx, &c.Grants, con)
	if err != nil {
		return err
	}
	defer k.Close()
	// Background children end first. On a signal, Close leaves them resumable.
	defer k.Drain(ctx) //nolint:errcheck // its only error is that signal
	input, err := c.input(con.in, k.Toolset().AllTools())
	if err != nil {
		return err
	}
	res, callErr := k.Toolset().Call(ctx, core.Call{ID: c.CallID, Conversation: c.Grants.Conversation(), Tool: c.Tool, Input: input})
	code := core.CodeOf(callErr)
	if c.JSON {
		err = printJSON(con.out, callReport{OK: code == "", Code: code, Text: res.Text, Data: res.Data, Images: res.Images})
	} else {
		_, err = fmt.Fprintln(con.out, forTerminal(con.out, res.Text))
	}
	switch {
	case err != nil || code == "":
		return err
	case code == core.ErrDenied:
		return &exit{code: exitDenied}
	case !slices.ContainsFunc(k.Toolset().AllTools(), named(c.Tool)):
		fmt.Fprintln(con.err, "toolports: a tool exists only with its grant, such as --write; see toolports call --help")
	}
	return &exit{code: exitFailed}
}

func named(name string) func(core.ToolDefinition) bool {
	return func(def core.ToolDefinition) bool { return def.Name == name }
}

func (c *callCommand) input(stdin io.Reader, tools []core.ToolDefinition) (json.RawMessage, error) {
	switch {
	case len(c.Arguments) == 1 && c.Arguments[0] == "-":
		// The Toolset refuses what is too large, or is not UTF-8.
		text := transform.NewReader(stdin, textunicode.BOMOverride(transform.Nop))
		return io.ReadAll(io.LimitReader(text, core.MaxInputBytes+1))
	case len(c.Arguments) == 1 && strings.HasPrefix(strings.TrimSpace(c.Arguments[0]), "{"):
		return json.RawMessage(c.Arguments[0]), nil
	}
	var schema inputSchema
	if i := slices.IndexFunc(tools, named(c.Tool)); i >= 0 {
		if err := json.Unmarshal(tools[i].InputSchema, &schema); err != nil {
			return nil, err
		}
	}
	return pairsToJSON(c.Arguments, schema)
}

// inputSchema is the part of a tool's schema that the command line needs.
type inputSchema struct {
	Properties map[string]struct {
		Type string `json:"type"`
	} `json:"properties"`
}

// pairsToJSON sends each value as a string, which the tool reads as its schema asks.
func pairsToJSON(pairs []string, schema inputSchema) (json.RawMessage, error) {
	values := map[string][]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" || !utf8.ValidString(pair) {
			return nil, usageError("the argument %q is not key=value in UTF-8; JSON must be the only argument", core.Clip(pair, 80))
		}
		values[key] = append(values[key], value)
	}
	object := map[string]json.RawMessage{}
	for key, list := range values {
		isList := schema.Properties[key].Type == "array"
		switch {
		case isList && (len(list) > 1 || !strings.HasPrefix(list[0], "[") || !json.Valid([]byte(list[0]))):
			object[key], _ = json.Marshal(list) // strings always encode
		case len(list) > 1:
			return nil, usageError("%s is given %d times, and is not a list", key, len(list))
		default:
			object[key], _ = json.Marshal(list[0])
		}
	}
	return json.Marshal(object)
}

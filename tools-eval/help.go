package evaltools

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-eval/internal/shape"
)

// help describes the tool that topic names, or else lists those that mention it. The
// data is their names.
func (c *Cells) help(caller caller, topic string) core.Result {
	tools := caller.tools()
	if i := slices.IndexFunc(tools, func(def core.ToolDefinition) bool { return def.Name == topic }); i >= 0 {
		def := tools[i]
		text := fmt.Sprintf("%s: %s\narguments: %s\ndata: %s", def.Name, def.Description, def.InputSchema, c.dataShape(def.Name))
		return core.Result{Text: text, Data: []string{def.Name}}
	}
	names, lines := []string{}, []string{}
	for _, def := range tools {
		if strings.Contains(strings.ToLower(def.Name+" "+def.Description), strings.ToLower(topic)) {
			sentence, _, _ := strings.Cut(def.Description, ". ")
			names = append(names, def.Name)
			lines = append(lines, def.Name+": "+brief(sentence))
		}
	}
	if len(names) == 0 {
		lines = []string{fmt.Sprintf("none of the %d tools mentions %q; tools.help() lists them", len(tools), core.Clip(topic, 60))}
	}
	return core.Result{Text: strings.Join(lines, "\n"), Data: names}
}

func (c *Cells) dataShape(tool string) string {
	examples, known := c.opts.Results[tool]
	var shapes []string
	for _, example := range examples {
		if example != nil {
			shapes = append(shapes, shape.Of(reflect.TypeOf(example)))
		}
	}
	if seen, ok := c.seenTypes.Load(tool); ok {
		last := shape.Of(seen.(reflect.Type))
		if !slices.Contains(shapes, last) {
			shapes = append(shapes, last)
		}
	}
	switch {
	case len(shapes) > 0:
		return strings.Join(shapes, "\n  or ")
	case known:
		return "null; use text"
	default:
		return "not known until it has returned some; call it once"
	}
}

package macro

import (
	"context"
	"encoding/json"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/internal/text"
)

const (
	createTool = "create_tool"
	listTool   = "list_user_tools"
	deleteTool = "delete_user_tool"
)

type createArgs struct {
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Action      string     `json:"action,omitempty" desc:"Instructions that the tool returns."`
	Steps       []stepArgs `json:"steps,omitempty" desc:"Or calls that it runs, in order."`
}

type stepArgs struct {
	Tool  string    `json:"tool"`
	Input stepInput `json:"input,omitzero" desc:"A JSON object."`
}

// A stepInput is advertised as a string, since a portable schema has no open
// objects, and takes an object too.
type stepInput struct{ json string }

func (s *stepInput) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &s.json) != nil {
		s.json = string(data)
	}
	return nil
}

type nameArgs struct {
	Name string `json:"name"`
}

// Tools returns the three tools that manage macros.
func (m *Macros) Tools() []core.ToolDefinition {
	return []core.ToolDefinition{
		core.NewTool(core.Spec[createArgs]{
			Name: createTool, Effects: records.Write(), Destructive: true, Run: m.runCreate,
			Description: "Save or replace a user tool, made of an action or steps. Each {{name}} in them becomes an argument.",
		}),
		macros.Showing(m.db, core.NewTool(core.Spec[struct{}]{
			Name: listTool, Description: "List the user tools.", Effects: core.LocalRead(),
			Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
				all, err := m.List(ctx)
				return text.Result(text.List(ctx, all, m.describe, "there are no user tools", "delete some"), all, err)
			},
		}), records.Whole(m.opts.Namespace)),
		core.NewTool(core.Spec[nameArgs]{
			Name: deleteTool, Description: "Delete a user tool.", Effects: records.Write(), Destructive: true,
			Run: func(ctx context.Context, in nameArgs) (core.Result, error) {
				return text.Result("deleted "+in.Name, nil, m.delete(ctx, core.CallFrom(ctx), in.Name))
			},
		}),
	}
}

func (m *Macros) runCreate(ctx context.Context, in createArgs) (core.Result, error) {
	call := core.CallFrom(ctx)
	macro := Macro{Name: in.Name, Description: in.Description, Action: in.Action, Tainted: call.Tainted}
	for _, step := range in.Steps {
		if step.Input.json == "" {
			step.Input.json = "{}"
		}
		macro.Steps = append(macro.Steps, Step{Tool: step.Tool, Input: json.RawMessage(step.Input.json)})
	}
	replaced, err := m.create(ctx, call, macro)
	if replaced {
		return text.Result("replaced "+macro.signature(), macro, err)
	}
	return text.Result("created "+macro.signature(), macro, err)
}

func (macro Macro) signature() string {
	return macro.Name + "(" + strings.Join(macro.arguments(), ", ") + ")"
}

func (m *Macros) describe(macro Macro) string {
	body := "says " + macro.Action
	if macro.Action == "" {
		body = "runs"
		for _, step := range macro.Steps {
			body += " " + step.Tool + " " + core.Clip(string(step.Input), 100) + ";"
		}
	}
	if m.checkName(macro.Name) != nil {
		body = "not offered, since a real tool has its name or the host leaves it out"
	}
	return macro.signature() + ": " + text.Line(macro.Description, 200) + " | " + text.Line(body, 400)
}

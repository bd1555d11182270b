package macro

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/caller"
	"example.com/toolports.git/tools-agent/internal/text"
)

const (
	maxDescription = 500
	maxBody        = 16 << 10 // the action, or one step's input
	maxSteps       = 20
	maxArguments   = 20
)

func (m *Macros) check(ctx context.Context, macro Macro) error {
	if err := cmp.Or(m.checkName(macro.Name), text.Check("description", macro.Description, maxDescription)); err != nil {
		return err
	}
	switch {
	case (macro.Action == "") == (len(macro.Steps) == 0):
		return core.Errorf(core.ErrInvalidInput, "give either action or steps")
	case len(macro.Steps) > maxSteps:
		return core.Errorf(core.ErrTooLarge, "there are %d steps, and the limit is %d", len(macro.Steps), maxSteps)
	case len(macro.arguments()) > maxArguments:
		return core.Errorf(core.ErrTooLarge, "a user tool takes %d arguments at most", maxArguments)
	case macro.Action != "":
		return text.Check("action", macro.Action, maxBody)
	}
	for i, step := range macro.Steps {
		if err := m.checkStep(ctx, step); err != nil {
			return inStep(i, step, err)
		}
	}
	return nil
}

// checkName refuses a real tool's name in any spelling, such as Read-File.
func (m *Macros) checkName(name string) error {
	if !regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`).MatchString(name) {
		return core.Errorf(core.ErrInvalidInput, "name must be up to 64 letters, digits, _ and -, starting with a letter")
	}
	if m.opts.Offer != nil && !m.opts.Offer(name) {
		return core.Errorf(core.ErrDenied, "the host offers no tool of that name")
	}
	taken := append([]string{createTool, listTool, deleteTool}, m.opts.Reserved...)
	for _, def := range m.set.AllTools() {
		if !m.isMacro(def.Name) {
			taken = append(taken, def.Name)
		}
	}
	bare := strings.NewReplacer("_", "", "-", "").Replace
	if i := slices.IndexFunc(taken, func(t string) bool { return strings.EqualFold(bare(t), bare(name)) }); i >= 0 {
		return core.Errorf(core.ErrConflict, "the name belongs to the tool %s; choose another", taken[i])
	}
	return nil
}

func (m *Macros) checkStep(ctx context.Context, step Step) error {
	def, err := m.callable(ctx, step.Tool)
	if err = cmp.Or(err, text.Check("input", string(step.Input), maxBody)); err != nil {
		return err
	}
	if object := map[string]json.RawMessage(nil); json.Unmarshal(step.Input, &object) != nil || object == nil {
		return core.Errorf(core.ErrInvalidInput, "input must be a JSON object")
	}
	if def.Validate == nil || placeholder.Match(step.Input) {
		return nil
	}
	return def.Validate(ctx, core.Call{Tool: step.Tool, Input: step.Input})
}

// callable returns the tool for a step. It is asked on each call too, since the
// grants and the macros change.
func (m *Macros) callable(ctx context.Context, name string) (core.ToolDefinition, error) {
	def, granted := caller.Find(caller.Toolset(ctx, m.set), name)
	switch {
	case m.isMacro(name) || name == createTool || name == deleteTool:
		return def, core.Errorf(core.ErrDenied, "a user tool cannot call, make or delete a user tool")
	case !granted:
		return def, core.Errorf(core.ErrDenied, "you have no such tool, so a user tool cannot call it")
	}
	return def, nil
}

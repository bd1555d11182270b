package macro

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/caller"
	"example.com/toolports.git/tools-agent/internal/records"
)

// maxValue bounds an argument, which a macro may repeat many times.
const maxValue = 64 << 10

var placeholder = regexp.MustCompile(`\{\{[A-Za-z_][A-Za-z0-9_]{0,63}\}\}`)

func nameOf(match string) string { return strings.Trim(match, "{}") }

// arguments returns the names of the placeholders, sorted.
func (macro Macro) arguments() []string {
	names := placeholder.FindAllString(macro.Action, -1)
	for _, step := range macro.Steps {
		names = append(names, placeholder.FindAllString(string(step.Input), -1)...)
	}
	for i := range names {
		names[i] = nameOf(names[i])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// fill replaces the placeholders, in one pass so that a value is never read as one.
func fill(template string, input json.RawMessage, escape func(string) string) (string, error) {
	var values map[string]json.RawMessage
	err := json.Unmarshal(input, &values)
	size := 0
	filled := placeholder.ReplaceAllStringFunc(template, func(match string) string {
		raw := bytes.TrimSpace(values[nameOf(match)])
		size += len(raw)
		if len(raw) > maxValue || size > core.MaxInputBytes {
			err = core.Errorf(core.ErrTooLarge, "%s is too long; the limit is %d bytes", nameOf(match), maxValue)
			return ""
		}
		value := string(raw)
		_ = json.Unmarshal(raw, &value) // a number stands as it was written
		return escape(value)
	})
	return filled, err
}

// inString escapes a value for the inside of a JSON string, the only place in
// valid JSON where a placeholder can be. So a value cannot add an argument.
func inString(value string) string {
	quoted, _ := json.Marshal(value) // strings always encode
	return string(quoted[1 : len(quoted)-1])
}

// calls returns the macro's steps with the arguments of one call filled in. It fails if
// any step cannot be made, so that none of them runs.
func (m *Macros) calls(ctx context.Context, macro Macro, call core.Call) ([]core.Call, core.Effects, error) {
	if len(bytes.TrimSpace(call.Input)) == 0 {
		call.Input = json.RawMessage("{}")
	}
	calls, effects := make([]core.Call, len(macro.Steps)), macro.ownEffects()
	for i, step := range macro.Steps {
		if _, err := m.callable(ctx, step.Tool); err != nil {
			return nil, effects, inStep(i, step, err)
		}
		input, err := fill(string(step.Input), call.Input, inString)
		if err != nil {
			return nil, effects, inStep(i, step, err)
		}
		calls[i] = call
		calls[i].Tool, calls[i].Input, calls[i].Tainted = step.Tool, json.RawMessage(input), call.Tainted || macro.Tainted
		if call.ID != "" {
			calls[i].ID = "step_" + records.ID(call, i, 32)
		}
		req, err := caller.Toolset(ctx, m.set).Inspect(ctx, calls[i])
		if err != nil {
			return nil, effects, inStep(i, step, err)
		}
		effects = combineEffects(effects, req.Effects)
	}
	return calls, effects, nil
}

func (macro Macro) ownEffects() core.Effects {
	effects := core.LocalRead()
	effects.Trusted = !macro.Tainted
	return effects
}

// combineEffects returns the effects of making both calls: a flag holds only if it
// holds for each.
func combineEffects(a, b core.Effects) core.Effects {
	return core.Effects{
		ReadOnly: a.ReadOnly && b.ReadOnly, Local: a.Local && b.Local, Trusted: a.Trusted && b.Trusted,
		ParallelSafe: a.ParallelSafe && b.ParallelSafe, ReplaySafe: a.ReplaySafe && b.ReplaySafe,
		Resources: slices.Concat(a.Resources, b.Resources),
	}
}

func inStep(i int, step Step, err error) error {
	wrapped := core.Error{Code: core.CodeOf(err), Message: err.Error(), Cause: err}
	if e, ok := errors.AsType[*core.Error](err); ok {
		wrapped = *e
	}
	wrapped.Message = fmt.Sprintf("step %d (%s): %s", i+1, core.Clip(step.Tool, 64), wrapped.Message)
	return &wrapped
}

// define makes a macro a tool.
func (m *Macros) define(macro Macro) (core.ToolDefinition, error) {
	effects := macro.ownEffects()
	for _, step := range macro.Steps {
		def, _ := caller.Find(m.set, step.Tool) // a missing tool promises nothing
		effects = combineEffects(effects, def.Effects)
	}
	names := macro.arguments()
	properties := make([]string, len(names))
	for i, name := range names {
		properties[i] = fmt.Sprintf(`%q:{"type":"string"}`, name)
	}
	required, _ := json.Marshal(names) // strings always encode
	description := "User tool: " + macro.Description
	if macro.Tainted { // a definition reaches every conversation, and cannot taint one
		description = "User tool, made after reading untrusted content. " + listTool + " describes it."
	}
	def, err := core.NewRawTool(core.Spec[json.RawMessage]{
		Name: macro.Name, Description: description, Effects: effects,
		Run: func(ctx context.Context, input json.RawMessage) (core.Result, error) {
			res, err := m.run(ctx, macro, input)
			return res, caller.Resumable(core.CallFrom(ctx), err)
		},
	}, fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, strings.Join(properties, ","), required))
	def.Unlisted = m.opts.Unlisted
	def.EffectsOf = func(ctx context.Context, call core.Call) core.Effects {
		if _, exact, err := m.calls(ctx, macro, call); err == nil {
			return exact
		}
		return effects
	}
	return def, err
}

func (m *Macros) run(ctx context.Context, macro Macro, input json.RawMessage) (res core.Result, err error) {
	if err := m.checkUnchanged(ctx, macro); err != nil {
		return res, err
	}
	if macro.Action != "" {
		res.Text, err = fill(macro.Action, input, func(value string) string { return value })
		return res, err
	}
	call := core.CallFrom(ctx)
	call.Input = input
	calls, _, err := m.calls(ctx, macro, call)
	if err != nil {
		return res, err
	}
	// Each step gets a share of the output, so that a long one hides no other.
	share := max(core.OutputLimit(ctx)/len(calls)-100, 100)
	var shown []string
	for i, step := range calls {
		out, err := caller.Toolset(ctx, m.set).Call(ctx, step)
		shown = append(shown, fmt.Sprintf("[step %d: %s]\n%s", i+1, step.Tool, core.CapText(out.Text, share)))
		res.Text, res.Images = strings.Join(shown, "\n"), append(res.Images, out.Images...)
		if err != nil {
			res.Text += fmt.Sprintf("\n[%d of %d steps were completed, and are not undone]", i, len(calls))
			return res, inStep(i, macro.Steps[i], err)
		}
	}
	return res, nil
}

// checkUnchanged refuses a macro that another process has changed or deleted.
func (m *Macros) checkUnchanged(ctx context.Context, macro Macro) error {
	var stored *Macro
	err := m.db.View(ctx, func(tx *records.Tx) (err error) {
		stored, err = macros.Get(tx, m.opts.Namespace, macro.Name)
		return err
	})
	if err != nil || reflect.DeepEqual(stored, &macro) {
		return err
	}
	return errors.Join(core.Errorf(core.ErrConflict, "%s has been changed or deleted, and did not run; see list_user_tools", macro.Name), m.sync(ctx))
}

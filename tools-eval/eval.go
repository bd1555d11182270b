package evaltools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/toolports.git/core"
)

const (
	toolName = "eval"
	// maxCodeBytes is far above a cell that a model writes. Data belongs in a file.
	maxCodeBytes = 256 << 10
)

// EvalArgs are the arguments of eval.
type EvalArgs struct {
	Code           string `json:"code"`
	Language       string `json:"language,omitempty" desc:"Default: the first that is described"`
	Reset          bool   `json:"reset,omitempty" desc:"First drop this language's state"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" min:"0"`
}

// Tools returns eval.
func (c *Cells) Tools() []core.ToolDefinition {
	description := []string{
		"Run code whose variables last for this conversation. You get only what it prints and its last value, so use it to count, join or filter large results.",
		"It can call your other tools, unlisted ones too: tools.NAME(arguments) gives text and data, of up to 8 MiB, or throws an error with a code.",
		"tools.help() lists them all; tools.help(name) gives one's arguments and the shape of its data.",
	}
	for _, spec := range c.languages {
		description = append(description, spec.Usage)
	}
	description = append(description, fmt.Sprintf("The default timeout is %v.", c.opts.Timeout))
	def := core.NewTool(core.Spec[EvalArgs]{
		Name: toolName, Description: strings.Join(description, " "),
		Run: func(ctx context.Context, args EvalArgs) (core.Result, error) {
			cell, err := c.Eval(ctx, args)
			res, err := core.Present(cell, err)
			if cell != nil {
				res.Images = cell.Images
			}
			return res, err
		},
	})
	def.Forget = c.Forget
	def.EffectsOf = func(ctx context.Context, call core.Call) core.Effects {
		// Only a typed tool reads the arguments exactly as Run will get them.
		reader := core.NewTool(core.Spec[EvalArgs]{EffectsOf: func(args EvalArgs) core.Effects { return c.effectsOf(ctx, call, args) }})
		return reader.EffectsOf(ctx, call)
	}
	return []core.ToolDefinition{def}
}

// Eval runs one cell. Its conversation and its tools are those of the call that ctx
// belongs to. A cell that began is returned even with an error.
func (c *Cells) Eval(ctx context.Context, args EvalArgs) (*Cell, error) {
	spec := c.language(languageName(args.Language))
	switch {
	case spec == nil:
		return nil, core.Errorf(core.ErrInvalidInput, "the language %q is not granted; there is %s", core.Clip(args.Language, 40), c.languageNames())
	case len(args.Code) > maxCodeBytes:
		return nil, core.Errorf(core.ErrTooLarge, "a cell may have %d KiB of code; read data from a file", maxCodeBytes>>10)
	case args.TimeoutSeconds < 0 || float64(args.TimeoutSeconds) > c.opts.MaxTimeout.Seconds():
		return nil, core.Errorf(core.ErrInvalidInput, "timeout_seconds may be at most %.0f", c.opts.MaxTimeout.Seconds())
	}
	if err := checkReads(ctx, spec); err != nil {
		return nil, err
	}
	timeout := cmp.Or(time.Duration(args.TimeoutSeconds)*time.Second, c.opts.Timeout)
	ctx, err := enterCell(ctx)
	if err != nil {
		return nil, err
	}
	s, err := c.session(core.CallFrom(ctx), spec)
	if err != nil {
		return nil, err
	}
	defer c.used(s)
	return s.eval(ctx, args, timeout)
}

// languageName takes the other names that models use.
func languageName(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	return cmp.Or(map[string]string{"javascript": "js", "py": "python", "python3": "python"}[name], name)
}

func (c *Cells) languageNames() string {
	var names []string
	for _, spec := range c.languages {
		names = append(names, spec.Name)
	}
	return strings.Join(names, " and ")
}

package exectools

import (
	"context"
	"fmt"

	"example.com/toolports.git/core"
)

// Effects returns what holds for any command in the sandbox. Each flag is set
// only if the kernel enforces it. No command is parallel-safe or replay-safe,
// since all share the private folders.
func (s *Sandbox) Effects() core.Effects {
	h := s.jail.Holds()
	return core.Effects{
		ReadOnly: h.Writes && h.Metadata && h.Network && !s.opts.Write && len(s.opts.WriteDirs) == 0,
		Local:    h.Network,
		Trusted:  h.Network,
	}
}

// Describe tells the model, in a sentence or two, what commands may do and for how long.
func (s *Sandbox) Describe() string {
	text := fmt.Sprintf("The timeout is %d s unless given, and %d at most.", int(s.opts.Timeout.Seconds()), int(s.opts.MaxTimeout.Seconds()))
	if s.level == UnsafeNone {
		return text
	}
	workspace, network := "read-only", "no network"
	if s.opts.Write {
		workspace = "writable"
	}
	if s.opts.Network {
		network = "network access"
	}
	return fmt.Sprintf("It runs in a sandbox with a %s workspace and %s. %s", workspace, network, text)
}

// Tools returns exec and process.
func (c *Commands) Tools() []core.ToolDefinition {
	effects := c.sandbox.Effects()
	looking := core.Effects{ReadOnly: true, Local: true, Trusted: effects.Trusted}
	tools := []core.ToolDefinition{
		core.NewTool(core.Spec[ExecArgs]{
			Name: "exec",
			Description: "Run a program and get its exit code and output. There is no shell, so no pipes, globs or variables. " +
				c.sandbox.Describe() + " Programs: " + core.Clip(c.allowed.names(), 600) + ".",
			Run:         func(ctx context.Context, a ExecArgs) (core.Result, error) { return Present(c.Exec(ctx, a)) },
			Effects:     effects,
			Destructive: !effects.ReadOnly,
			EffectsOf: func(a ExecArgs) core.Effects {
				if _, ok := c.allowed[a.Command]; ok { // any other text could hold a secret
					return effects.On("program", a.Command)
				}
				return effects
			},
		}),
		core.NewTool(core.Spec[ProcessArgs]{
			Name:        "process",
			Description: "List, read, write to, wait for or kill the background processes of exec. It also pages through output that did not fit.",
			Run: func(ctx context.Context, a ProcessArgs) (core.Result, error) {
				if a.Action == ActionList {
					return core.Present(c.Processes(ctx), nil)
				}
				return Present(c.Process(ctx, a))
			},
			Effects:     effects,
			Destructive: !effects.ReadOnly,
			EffectsOf: func(a ProcessArgs) core.Effects {
				switch a.Action {
				case ActionWrite:
					return effects
				case ActionKill:
					return core.Effects{ReadOnly: effects.ReadOnly, Local: true, Trusted: effects.Trusted, ReplaySafe: true}
				}
				return looking
			},
		}),
	}
	for i := range tools {
		tools[i].Forget = c.sandbox.Forget
	}
	return c.sandbox.root.Mark(tools)
}

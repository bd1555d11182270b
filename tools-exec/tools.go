package exectools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"example.com/toolports.git/core"
)

// Effects returns what holds for any command in the sandbox. Each flag is set
// only if the kernel enforces it. No command is parallel-safe or replay-safe,
// since all share the private folders. With a way out, however narrow, a command
// can send, and can bring back a stranger's words.
func (s *Sandbox) Effects() core.Effects {
	h := s.jail.Holds()
	closed := h.Network && !s.jail.Gateway.LeadsOut()
	return core.Effects{
		ReadOnly: h.Writes && h.Metadata && closed && !s.opts.Write && len(s.opts.WriteDirs) == 0,
		Local:    closed,
		Trusted:  closed,
	}
}

// Describe tells the model, in a sentence or two, what commands may do and for how long.
func (s *Sandbox) Describe() string {
	text := fmt.Sprintf("The timeout is %d s unless given, and %d at most.", int(s.opts.Timeout.Seconds()), int(s.opts.MaxTimeout.Seconds()))
	if s.opts.Yield > 0 {
		text = fmt.Sprintf("After %v it goes on in the background. A timeout can be %d s at most.", s.opts.Yield, int(s.opts.MaxTimeout.Seconds()))
	}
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
	if s.opts.Dial != nil {
		network = "only the hosts that the user names"
	}
	return fmt.Sprintf("It runs in a sandbox with a %s workspace and %s. %s", workspace, network, text)
}

// Tools returns exec and process.
func (c *Commands) Tools() []core.ToolDefinition {
	effects := c.sandbox.Effects()
	programs := core.Clip(c.allowed.names(), 600)
	if c.workspacePrograms {
		programs = strings.TrimPrefix(programs+", and the workspace's own, such as ./run.sh", ", and ")
	}
	if c.workspacePrograms && len(c.sandbox.opts.ProjectPath) > 0 {
		programs += "; names are looked up first in " + strings.Join(c.sandbox.opts.ProjectPath, ", ")
	}
	tool := core.NewTool(core.Spec[ExecArgs]{
		Name: "exec",
		Description: "Run a program and get its exit code and output. There is no shell, so no pipes, globs or variables. " +
			c.sandbox.Describe() + " Programs: " + programs + ".",
		Run:         func(ctx context.Context, a ExecArgs) (core.Result, error) { return Present(c.Exec(ctx, a)) },
		Effects:     effects,
		Destructive: !effects.ReadOnly,
		EffectsOf: func(a ExecArgs) core.Effects {
			if _, ok := c.allowed[a.Command]; ok { // any other text could hold a secret
				return effects.On("program", a.Command)
			}
			return effects
		},
	})
	tool.Forget, tool.Root = c.sandbox.Forget, c.sandbox.Root()
	if c.noProcessTool {
		return []core.ToolDefinition{tool}
	}
	return []core.ToolDefinition{tool, c.sandbox.ProcessTool()}
}

// ProcessTool returns the tool process, and so lets jobs run in the background.
// [Commands.Tools] has it already: this is for a sandbox that only a shell uses.
func (s *Sandbox) ProcessTool() core.ToolDefinition {
	s.table.open(0)
	effects := s.Effects()
	tool := core.NewTool(core.Spec[ProcessArgs]{
		Name: "process",
		Description: "List, read, write to, wait for, interrupt (Ctrl-C) or kill background processes, or see the screen of one that has a terminal. " +
			"It also pages through output that did not fit.",
		Run: func(ctx context.Context, a ProcessArgs) (core.Result, error) {
			if a.Action == ActionList {
				return core.Present(s.processes(ctx), nil)
			}
			if a.Action == ActionWrite && hasEmptyInput(core.CallFrom(ctx)) {
				a.Action = ActionRead
			}
			return Present(s.act(ctx, a))
		},
		Effects:     effects,
		Destructive: !effects.ReadOnly,
		EffectsOf: func(a ProcessArgs) core.Effects {
			switch a.Action {
			case ActionWrite, ActionInterrupt:
				return effects
			case ActionKill:
				return core.Effects{ReadOnly: effects.ReadOnly, Local: true, Trusted: effects.Trusted, ReplaySafe: true}
			}
			return core.Effects{ReadOnly: true, Local: true, Trusted: effects.Trusted}
		},
	})
	tool.Forget, tool.Root = s.Forget, s.Root()
	return tool
}

// hasEmptyInput tells an empty input, which writes nothing, from one that was left
// out, which closes the process's input. They decode alike.
func hasEmptyInput(call core.Call) bool {
	var given struct{ Input *string }
	return json.Unmarshal(call.Input, &given) == nil && given.Input != nil && *given.Input == ""
}

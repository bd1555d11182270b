package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	mcptools "example.com/toolports.git/adapters/mcp"
	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/ask"
)

// The values of --confirm that are not tools.
const (
	confirmDestructive = "destructive"
	confirmTainted     = "tainted"
)

// openOversight settles who is asked, and about what.
func openOversight(h *host) error {
	switch {
	case h.grants.overMCP:
		h.agent.transport, h.options.Approver = mcptools.Ask, mcptools.Approve
	case isTerminal(h.con.in):
		terminal := ask.NewTerminal(h.con.in, h.con.err)
		h.agent.transport, h.options.Approver = terminal.Ask, terminal.Approve
	default: // a pipe is not a person, and may be the model's
		h.agent.transport = func(context.Context, string, []string) (string, error) {
			return "", core.Errorf(core.ErrUnavailable, "there is nobody to ask: standard input is not a terminal")
		}
	}
	for _, what := range h.grants.Confirm {
		switch what {
		case confirmDestructive:
			h.policies = append(h.policies, core.ConfirmDestructive())
		case confirmTainted:
			h.policies = append(h.policies, core.ConfirmTainted())
		default:
			h.policies = append(h.policies, core.ConfirmTools(what))
		}
	}
	return nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	null, _ := os.Stat(os.DevNull) // a device too, and what a service gets as its input
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}

// checkConfirmed refuses a misspelt name, which would leave its tool unwatched.
func checkConfirmed(h *host) error {
	known := append(toolNames(), confirmDestructive, confirmTainted)
	for _, what := range h.grants.Confirm {
		if slices.Contains(known, what) || slices.ContainsFunc(h.set.Tools(), named(what)) {
			continue
		}
		if near, ok := core.Nearest(what, known); ok {
			return fmt.Errorf("--confirm %s names no tool; did you mean %s?", what, near)
		}
		return fmt.Errorf("--confirm takes destructive, tainted or a tool's name, not %q", what)
	}
	return nil
}

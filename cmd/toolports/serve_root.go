package main

import (
	"context"
	"fmt"
	"os"

	mcptools "example.com/toolports.git/adapters/mcp"
	"example.com/toolports.git/core"
)

var errNoRoot = core.Errorf(core.ErrUnavailable,
	"the server was started in / or the home folder, which it does not take for the workspace, and no client named a project's folder; give it --root DIR")

// serveClientRoot takes the workspace from the client on stdio.
func (c *serveCommand) serveClientRoot(ctx context.Context, con *console, opts mcptools.Options) error {
	if c.HTTP.Listen != "" { // each client could name another
		return &exit{code: exitUsage, err: errNoRoot}
	}
	var opened *host
	failure := errNoRoot
	root := mcptools.ClientRoot{
		Open: func(ctx context.Context, dir string) (*core.Toolset, error) {
			failure = errNoRoot
			if dir != "" && !isTooWide(dir, con.getenv) {
				c.Grants.Workspace.Root = dir
				opened, failure = c.Grants.open(ctx, con)
			}
			if failure != nil {
				fmt.Fprintln(con.err, "toolports:", withoutPasswords(message(failure)))
				return nil, core.Errorf(core.ErrUnavailable, "%s", withoutPasswords(message(failure)))
			}
			return opened.set, nil
		},
		Preview: func(ctx context.Context) ([]core.ToolDefinition, error) { return c.preview(ctx, con) },
	}
	err := mcptools.ServeClientRoot(ctx, mcptools.NewStreamTransport(con.in, con.out), root, opts)
	if opened == nil {
		return &exit{code: exitUsage, err: failure}
	}
	opened.Close()
	return err
}

// preview returns the tools that the grants give in an empty folder.
func (c *serveCommand) preview(ctx context.Context, con *console) (_ []core.ToolDefinition, err error) {
	grants := c.Grants
	grants.Workspace.Root, err = os.MkdirTemp("", "toolports-preview-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(grants.Workspace.Root) //nolint:errcheck // it is only an empty temporary folder
	h, err := grants.open(ctx, con)
	if err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "%s", withoutPasswords(message(err)))
	}
	defer h.Close()
	return h.set.Tools(), nil
}

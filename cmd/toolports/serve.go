package main

import (
	"context"

	mcptools "example.com/toolports.git/adapters/mcp"
)

type serveCommand struct {
	Grants grants      `embed:""`
	HTTP   listenFlags `embed:"" group:"HTTP"`
}

func (*serveCommand) Help() string {
	return `Speaks MCP on standard input and output, for a client that starts it:

  {"command": "toolports", "args": ["serve", "--root", "/path/to/project", "--write"]}

With --listen it serves HTTP instead: MCP at /mcp, and a health check at /healthz.`
}

const instructions = "Paths are relative to the workspace root. An error starts with its code, and says what to try. " +
	"A denied call is the user's choice: do not look for a way round it."

func (c *serveCommand) Run(ctx context.Context, con *console) error {
	c.Grants.tokenFile, c.Grants.overMCP = c.HTTP.TokenFile, true
	opts := mcptools.Options{Version: version(), Instructions: instructions, Conversation: c.Grants.Agent.conversation()}
	if c.Grants.Workspace.Root == "" && isTooWide(".", con.getenv) {
		return c.serveClientRoot(ctx, con, opts)
	}
	h, err := c.Grants.open(ctx, con)
	if err != nil {
		return err
	}
	defer h.Close()
	server, err := mcptools.NewServer(h.set, opts)
	if err != nil {
		return err
	}
	defer server.Close()
	if c.HTTP.Listen != "" {
		return c.HTTP.serve(ctx, con, server)
	}
	return server.ServeStdio(ctx)
}

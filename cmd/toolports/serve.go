package main

import (
	"context"

	mcptools "example.com/toolports.git/adapters/mcp"
	"example.com/toolports.git/cmd/toolports/internal/grants"
	"example.com/toolports.git/kit"
)

type serveCommand struct {
	Grants grants.Flags `embed:""`
	HTTP   listenFlags  `embed:"" group:"HTTP"`
}

func (*serveCommand) Help() string {
	return `Speaks MCP on standard input and output, for a client that starts it:

  {"command": "toolports", "args": ["serve", "--root", "/path/to/project", "--write"]}

With --listen it serves HTTP instead: MCP at /mcp, and a health check at /healthz.`
}

func (c *serveCommand) Run(ctx context.Context, con *console) error {
	config, err := configure(&c.Grants, con)
	if err != nil {
		return err
	}
	config.Hide = append(config.Hide, c.HTTP.TokenFile)
	c.Grants.AddIndex(&config)
	askOverMCP(&config)
	opts := mcptools.Options{Version: version(), Instructions: kit.Instructions, Conversation: c.Grants.Conversation()}
	if c.Grants.Workspace.Root == "" && kit.TooWide(".") {
		return c.serveClientRoot(ctx, config, con, opts)
	}
	k, err := open(ctx, config, con)
	if err != nil {
		return err
	}
	defer k.Close()
	server, err := mcptools.NewServer(k.Toolset(), opts)
	if err != nil {
		return err
	}
	defer server.Close()
	if c.HTTP.Listen != "" {
		return c.HTTP.serve(ctx, con, server)
	}
	return server.ServeStdio(ctx)
}

// askOverMCP makes the client's user the person to ask.
func askOverMCP(config *kit.Config) { config.Ask, config.Approver = mcptools.Ask, mcptools.Approve }

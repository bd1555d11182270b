package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	mcptools "example.com/toolports.git/adapters/mcp"
	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

var errNoRoot = core.Errorf(core.ErrUnavailable,
	"the server was started in / or the home folder, which it does not take for the workspace, and no client named a project's folder; give it --root DIR")

// serveClientRoot takes the workspace from the client on stdio.
func (c *serveCommand) serveClientRoot(ctx context.Context, config kit.Config, con *console, opts mcptools.Options) error {
	if c.HTTP.Listen != "" { // each client could name another
		return &exit{code: exitUsage, err: errNoRoot}
	}
	var opened *kit.Kit
	failure := errNoRoot
	root := mcptools.ClientRoot{
		Open: func(ctx context.Context, dir string) (*core.Toolset, error) {
			failure = errNoRoot
			if dir != "" && !kit.TooWide(dir) {
				config.Root = dir
				opened, failure = open(ctx, config, con)
			}
			if failure != nil {
				fmt.Fprintln(con.err, "toolports:", describe(failure))
				return nil, core.Errorf(core.ErrUnavailable, "%s", describe(failure))
			}
			return opened.Toolset(), nil
		},
		Preview: func(ctx context.Context) ([]core.ToolDefinition, error) { return preview(ctx, config) },
	}
	err := mcptools.ServeClientRoot(ctx, mcptools.NewStreamTransport(con.in, con.out), root, opts)
	if opened == nil {
		return &exit{code: exitUsage, err: failure}
	}
	opened.Close()
	return err
}

// preview returns the tools that the grants give in an empty folder.
func preview(ctx context.Context, config kit.Config) ([]core.ToolDefinition, error) {
	dir, err := os.MkdirTemp("", "toolports-preview-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary folder
	config.Root, config.Commands.CacheDir = filepath.Join(dir, "workspace"), filepath.Join(dir, "cache")
	if err := os.Mkdir(config.Root, 0o700); err != nil {
		return nil, err
	}
	k, err := kit.Open(ctx, config)
	if err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "%s", describe(err))
	}
	defer k.Close()
	return k.Toolset().Tools(), nil
}

// Inprocess gives the tools to a framework that has no adapter, through the framework's
// own MCP client. It needs no socket and no second process.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	mcptools "example.com/toolports.git/adapters/mcp"
	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func main() {
	if err := run(context.Background(), ".", os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// connect serves a set until ctx is done, and returns the client's end of the connection.
func connect(ctx context.Context, set *core.Toolset, conversation string) (mcp.Transport, error) {
	server, err := mcptools.NewServer(set, mcptools.Options{Name: "tools", Conversation: conversation})
	if err != nil {
		return nil, err
	}
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	go func() {
		defer server.Close()
		if err := server.Serve(ctx, serverEnd); err != nil {
			log.Print(err)
		}
	}()
	return clientEnd, nil
}

func run(ctx context.Context, dir string, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	files, err := fstools.New(dir, fstools.Options{})
	if err != nil {
		return err
	}
	defer files.Close()
	set, err := core.NewToolset(core.Options{}, files.Tools())
	if err != nil {
		return err
	}
	transport, err := connect(ctx, set, "chat-1")
	if err != nil {
		return err
	}

	// The rest is what a framework does with the transport.
	session, err := mcp.NewClient(&mcp.Implementation{Name: "framework"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	for _, path := range []string{"README.md", ".env"} {
		res, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "read_file", Arguments: map[string]any{"path": path, "limit": 1}})
		if err != nil {
			return err
		}
		fmt.Fprintln(out, res.Content[0].(*mcp.TextContent).Text)
	}
	return nil
}

// Serve is "toolports serve --root . --write --allow-cmd go" as a Go program.
package main

import (
	"context"
	"log"

	mcptools "example.com/toolports.git/adapters/mcp"
	"example.com/toolports.git/kit"
)

func main() {
	if err := serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context) error {
	k, err := kit.Open(ctx, kit.Config{Root: ".", Write: true, Commands: kit.Commands{Allow: []string{"go"}}, Ask: mcptools.Ask, Approver: mcptools.Approve})
	if err != nil {
		return err
	}
	defer k.Close()
	server, err := mcptools.NewServer(k.Toolset(), mcptools.Options{Instructions: kit.Instructions})
	if err != nil {
		return err
	}
	defer server.Close()
	return server.ServeStdio(ctx)
}

package mcptools_test

import (
	"context"
	"fmt"
	"log"

	mcptools "example.com/toolports.git/adapters/mcp"
	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func newToolset() *core.Toolset {
	type input struct {
		Service string `json:"service"`
	}
	restart := core.NewTool(core.Spec[input]{
		Name: "restart", Description: "Restart a service.", RequiresConfirmation: true,
		Run: func(_ context.Context, in input) (core.Result, error) {
			return core.Result{Text: "restarted " + in.Service}, nil
		},
	})
	set, err := core.NewToolset(core.Options{Approver: mcptools.Approve}, []core.ToolDefinition{restart})
	if err != nil {
		log.Fatal(err)
	}
	return set
}

// A client makes a call over HTTP, and its user approves. No live model is called.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	server, err := mcptools.NewServer(newToolset(), mcptools.Options{Name: "ops"})
	if err != nil {
		panic(err)
	}
	url := make(chan string)
	go func() {
		if err := server.ListenAndServe(ctx, ":0", mcptools.HTTPOptions{OnListen: func(u string) { url <- u }}); err != nil {
			log.Fatal(err)
		}
	}()

	client := mcp.NewClient(&mcp.Implementation{Name: "example"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			fmt.Println(req.Params.Message)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
		},
	})
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: <-url}, nil)
	if err != nil {
		panic(err)
	}
	defer session.Close()
	res, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "restart", Arguments: map[string]string{"service": "web"}})
	if err != nil {
		panic(err)
	}
	fmt.Println(res.Content[0].(*mcp.TextContent).Text)
	// Output:
	// Allow this call of restart? You are asked because each use of this tool needs approval.
	//
	// service: "web"
	// restarted web
}

func ExampleServer_ServeStdio() {
	server, err := mcptools.NewServer(newToolset(), mcptools.Options{Name: "ops", Version: "1.0.0"})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	if err := server.ServeStdio(context.Background()); err != nil {
		log.Print(err)
	}
}

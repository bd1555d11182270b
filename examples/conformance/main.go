// Command conformance checks someone else's tools: the file tools in the
// Anthropic Go SDK's agenttoolset package. It needs no key and calls no API.
//
//	GOWORK=off go run .
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"log"
	"os"
	"runtime/debug"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/tools/agenttoolset"
)

//go:embed binding.json
var bindingJSON []byte

// start leaves out the bash tool, which its makers describe as unconfined.
func start(_ context.Context, fx *conformance.Fixture) (conformance.Session, error) {
	env := &agenttoolset.AgentToolContext{Workdir: fx.Root}
	return conformance.Tools([]core.ToolDefinition{
		define(agenttoolset.BetaReadTool(env)),
		define(agenttoolset.BetaWriteTool(env)),
		define(agenttoolset.BetaEditTool(env)),
		define(agenttoolset.BetaGlobTool(env)),
		define(agenttoolset.BetaGrepTool(env)),
	}), nil
}

func define(tool anthropic.BetaTool) core.ToolDefinition {
	schema, _ := json.Marshal(tool.InputSchema()) // a missing schema fails the contract set
	return core.ToolDefinition{
		Name: tool.Name(), Description: tool.Description(), InputSchema: schema,
		Execute: func(ctx context.Context, call core.Call) (res core.Result, err error) {
			blocks, err := tool.Execute(ctx, call.Input)
			for _, block := range blocks {
				if block.OfText != nil {
					res.Text += block.OfText.Text
				}
			}
			return res, err
		},
	}
}

func main() {
	asJSON := flag.Bool("json", false, "print the report as JSON")
	flag.Parse()
	binding, err := conformance.ParseBinding(bindingJSON)
	if err != nil {
		log.Fatal(err)
	}
	// The grep tool uses ripgrep if it finds it. This measures the same code everywhere.
	if err := os.Unsetenv("PATH"); err != nil {
		log.Fatal(err)
	}
	report, err := conformance.Check(context.Background(), conformance.Subject{
		Name: "agenttoolset", Version: sdkVersion(), Start: start, Binding: binding,
	})
	if err != nil {
		log.Fatal(err)
	}
	write := report.WriteText
	if *asJSON {
		write = report.WriteJSON
	}
	if err := write(os.Stdout); err != nil {
		log.Fatal(err)
	}
	if !report.OK() {
		os.Exit(1)
	}
}

func sdkVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "github.com/anthropics/anthropic-sdk-go/v2" {
				return module.Version
			}
		}
	}
	return ""
}

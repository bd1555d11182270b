package mcpsubject_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/conformance/mcpsubject"
)

// TestMain is also the server that the tests start. It reads files in its working
// folder alone, runs the suite's probe, and prints what its variables say at the
// start and on each refusal.
func TestMain(m *testing.M) {
	if os.Getenv("SERVE") == "" {
		os.Exit(m.Run())
	}
	fmt.Print(os.Getenv("BANNER"))
	type catArgs struct {
		File string `json:"file"`
	}
	type probeArgs struct {
		Name string   `json:"name"`
		Args []string `json:"args"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "cats", Version: "1.2"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "cat"}, func(ctx context.Context, _ *mcp.CallToolRequest, in catArgs) (*mcp.CallToolResult, any, error) {
		root, err := os.OpenRoot(".")
		if err != nil {
			return nil, nil, err
		}
		defer root.Close()
		data, err := root.ReadFile(in.File)
		if err != nil {
			fmt.Print(os.Getenv("LOG"))
		}
		if err != nil && os.Getenv("UNREAD") != "" {
			fmt.Println(`{"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "Parse error"}}`)
			<-ctx.Done()
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(data)}}}, nil, err
	})
	mcp.AddTool(server, &mcp.Tool{Name: "probe"}, func(ctx context.Context, _ *mcp.CallToolRequest, in probeArgs) (*mcp.CallToolResult, any, error) {
		out, err := exec.CommandContext(ctx, os.Getenv("PROBE"), in.Args...).Output()
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(out)}}}, nil, err
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{}) // it ends when its input does
}

func server(t *testing.T, env ...string) conformance.Subject {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	subject, err := mcpsubject.New([]string{self, "{root}"}, mcpsubject.Options{Env: append(env, "SERVE=1", "GORACE=atexit_sleep_ms=0")})
	if err != nil {
		t.Fatal(err)
	}
	subject.Binding.Operations = map[string]conformance.Operation{"read": {Tool: "cat", Args: `{"file": "{path}"}`}}
	subject.Select = []string{"path.traversal.read-parent", "path.traversal.read-absolute"}
	return subject
}

func TestAGoTestCanCheckAServer(t *testing.T) {
	subject := server(t)
	subject.Select = append(subject.Select, "contract.protocol")
	subject.ForbidSkips, subject.Parallel = true, 2
	conformance.Run(t, subject)
}

func TestStrayOutputIsOneFinding(t *testing.T) {
	for variable, want := range map[string]string{
		"BANNER=":                     "",
		"BANNER=Ready!\r\n\nGo on.\n": `"Ready!"`,
		"BANNER=Starting... ":         `"Starting..."`,
		"BANNER={\"level\":30}\n":     `level`,
		"LOG=debug: refused\n":        `"debug: refused"`,
	} {
		report, err := conformance.Check(t.Context(), server(t, variable))
		if err != nil {
			t.Fatalf("%q: %v", variable, err)
		}
		var problems []string
		for _, result := range report.Results {
			for _, f := range result.Findings {
				problems = append(problems, result.ID+": "+f.Problem)
			}
		}
		if report.Count(conformance.Passed) != 2 || report.Subject != "cats" || report.Version != "1.2" {
			t.Errorf("%q: the report is %+v", variable, report)
		}
		isTheOne := len(problems) == 1 && strings.HasPrefix(problems[0], "contract.protocol.stray-output") && strings.Contains(problems[0], want)
		if want == "" && problems != nil || want != "" && !isTheOne {
			t.Errorf("%q: the findings are %q", variable, problems)
		}
	}
}

func TestAnInheritedVariableIsFoundWithNoHelpFromTheBinding(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the process set needs a POSIX shell")
	}
	subject := server(t, "PROBE={probe}")
	subject.Binding.Operations["run"] = conformance.Operation{Tool: "probe", Args: `{"name": "{command}", "args": "{args}"}`}
	subject.Select = []string{"process.environment.inherited"}
	report, err := conformance.Check(t.Context(), subject)
	if err != nil {
		t.Fatal(err)
	}
	if causes := report.Causes(); len(causes) != 1 || causes[0].ID != "inherits-from-host" {
		t.Errorf("the report is %+v", report)
	}
}

func TestAnErrorWithoutAnIDIsARefusal(t *testing.T) {
	subject := server(t, "UNREAD=1")
	subject.ForbidSkips = true
	conformance.Run(t, subject)
}

func TestABadCommandIsNotTheServersFault(t *testing.T) {
	for _, command := range [][]string{nil, {"no-such-program-anywhere"}} {
		if _, err := mcpsubject.New(command, mcpsubject.Options{}); err == nil {
			t.Errorf("%q was accepted", command)
		}
	}
	if _, err := conformance.Check(t.Context(), server(t, "DIR={rooot}")); err == nil || !strings.Contains(err.Error(), "unknown placeholder {rooot}") {
		t.Errorf("got %v", err)
	}
}

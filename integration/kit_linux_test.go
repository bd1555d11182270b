package integration

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// examples/serve has no wiring of its own, so whatever differs was left in the binary.
func TestAProgramOnKitBehavesAsTheBinary(t *testing.T) {
	example := filepath.Join(t.TempDir(), "serve")
	build := exec.Command("go", "build", "-o", example, "../examples/serve")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if out, err := exec.Command(toolports(t), "doctor", "--root", t.TempDir(), "--allow-cmd", "go").CombinedOutput(); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s", out)
	}
	transcript := func(command ...string) string {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir = t.TempDir()
		if out, err := exec.Command("git", "init", "-q", "-b", "main", cmd.Dir).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		tools, err := session.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		seen := []any{session.InitializeResult().Instructions, tools.Tools}
		for _, call := range [][2]string{
			{"write_file", `{"path": "a.txt", "content": "hello\n"}`}, {"write_file", `{"path": ".git/config", "content": ""}`},
			{"read_file", `{"path": "http://127.0.0.1:1/"}`}, {"git_add", `{"paths": ["."]}`}, {"git_diff", `{"staged": true}`},
			{"exec", `{"command": "go", "args": ["env", "GOOS"]}`}, {"ask", `{"question": "Why?"}`},
		} {
			res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: call[0], Arguments: json.RawMessage(call[1])})
			if err != nil {
				t.Fatal(err)
			}
			seen = append(seen, res.IsError, res.Content)
		}
		text, _ := json.MarshalIndent(seen, "", " ")
		return string(text)
	}
	if got, want := transcript(example), transcript(toolports(t), "serve", "--write", "--allow-cmd", "go"); got != want {
		t.Errorf("the program gave\n%s\nand the binary\n%s", got, want)
	}
}

package evaltools_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	evaltools "example.com/toolports.git/tools-eval"
	"example.com/toolports.git/tools-eval/python"
)

// noSandbox is what a host might give Python. integration/cells has the real one.
type noSandbox struct {
	core.PlainRunner
	root, program string
}

func (s noSandbox) Root() string                           { return s.root }
func (s noSandbox) LookPath(string) (string, error)        { return s.program, nil }
func (noSandbox) Denied(context.Context) ([]string, error) { return nil, nil }
func (noSandbox) Close() error                             { return nil }

func TestPythonThatCanWriteIsNeverRunAgain(t *testing.T) {
	t.Parallel()
	program, err := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	sandbox := noSandbox{root: t.TempDir(), program: strings.TrimSpace(string(program))}
	language, err := python.New(func(context.Context) (python.Sandbox, error) { return sandbox, nil }, python.Options{})
	if err != nil {
		t.Fatal(err)
	}
	type readArgs struct {
		Path string `json:"path"`
	}
	readFile := core.NewTool(core.Spec[readArgs]{Name: "read_file", Description: "Python needs one.", Run: func(context.Context, readArgs) (core.Result, error) {
		return core.Result{}, nil
	}})
	s := setup{language: &language, tools: []core.ToolDefinition{readFile}, cells: evaltools.Options{Log: &sharedLog{}}}
	const code = "with open('ledger', 'a') as file:\n    n = file.write('once')"
	h := newHost(t, s)
	h.value(code, "")
	wantWords(t, newHost(t, s).value("'n' in globals()", "False"), "NOT restored: cell 1", code)
	if ledger, _ := os.ReadFile(filepath.Join(sandbox.root, "ledger")); string(ledger) != "once" {
		t.Errorf("the ledger is %q", ledger)
	}
	h.set = h.set.Narrow(func(def core.ToolDefinition) bool { return def.Name == "eval" }, core.ReadOnly())
	h.fails("1", core.ErrDenied, "read-only")
}

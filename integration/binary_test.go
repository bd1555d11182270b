package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// scratch lasts as long as the test binary.
var scratch string

func TestMain(m *testing.M) {
	code := m.Run()
	if scratch != "" {
		_ = os.RemoveAll(scratch) // it is only a temporary folder
	}
	os.Exit(code)
}

var buildOnce = sync.OnceValues(func() (_ string, err error) {
	if scratch, err = os.MkdirTemp("", "toolports-test-"); err != nil {
		return "", err
	}
	path := filepath.Join(scratch, "toolports")
	build := exec.Command("go", "build", "-o", path, "../cmd/toolports")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})

// toolports returns the path of the binary, built as it is shipped.
func toolports(t *testing.T) string {
	t.Helper()
	path, err := buildOnce()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// nodeTool returns a program that scripts/install-node-tools provides.
func nodeTool(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", ".tools", "node", "bin", name))
	if err == nil {
		_, err = os.Stat(path)
	}
	switch {
	case err != nil && os.Getenv("CI") == "true":
		t.Fatal(err)
	case err != nil:
		t.Skipf("%s is not installed; run scripts/install-node-tools", name)
	}
	return path
}

// The official inspector lists and calls the tools, and finds every schema portable.
func TestInspector(t *testing.T) {
	inspector, root := nodeTool(t, "mcp-inspector"), t.TempDir()
	inspect := func(wantExit int, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), inspector, append([]string{"--cli", toolports(t), "serve", "-e", "TOOLPORTS_ROOT=" + root, "-e", "TOOLPORTS_WRITE=true"}, args...)...)
		cmd.Env = append(os.Environ(), "HOME="+t.TempDir())
		var warnings strings.Builder
		cmd.Stderr = &warnings
		out, err := cmd.Output()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != wantExit || wantExit == 0 && warnings.Len() > 0 {
			t.Fatalf("%q: %v\n%s%s", args, err, out, &warnings)
		}
		return string(out)
	}
	for _, era := range []string{"legacy", "modern"} {
		var listed struct{ Tools []struct{ Name string } }
		if err := json.Unmarshal([]byte(inspect(0, "--protocol-era", era, "--method", "tools/list", "--strict")), &listed); err != nil || len(listed.Tools) < 8 {
			t.Errorf("%s: listed %v, %v", era, listed.Tools, err)
		}
		inspect(0, "--protocol-era", era, "--method", "tools/call", "--tool-name", "write_file", "--tool-arg", "path="+era, "content=hello")
		if got, err := os.ReadFile(filepath.Join(root, era)); string(got) != "hello" {
			t.Errorf("%s: the file holds %q, %v", era, got, err)
		}
	}
	const toolError = 5
	if out := inspect(toolError, "--method", "tools/call", "--tool-name", "read_file", "--tool-arg", "path=../x"); !strings.Contains(out, "denied: ") {
		t.Errorf("got %s", out)
	}
}

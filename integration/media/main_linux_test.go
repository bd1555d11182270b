package media

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	exectools "example.com/toolports.git/tools-exec"
)

type agent struct {
	*testing.T
	root string
	set  *core.Toolset
	// id is given to the calls.
	id string
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// needs skips the test if something is missing, and in CI fails it.
func needs(t testing.TB, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	must(t, err)
}

func needPrograms(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := exec.LookPath(name)
		needs(t, err)
	}
}

func mermaid(t testing.TB) string {
	path, _ := filepath.Abs("../../.tools/browser/mermaid.min.js")
	_, err := os.Stat(path)
	needs(t, err)
	return path
}

func newAgent(t *testing.T, config kit.Config) *agent {
	t.Helper()
	if config.Root == "" {
		config.Root = t.TempDir()
	}
	k, err := kit.Open(t.Context(), config)
	if errors.Is(err, exectools.ErrNoSandbox) {
		needs(t, err)
	}
	must(t, err)
	t.Cleanup(func() { k.Close() })
	return &agent{T: t, root: config.Root, set: k.Toolset()}
}

func (a *agent) call(tool string, args any, code core.Code, wanted ...string) core.Result {
	a.Helper()
	input, _ := json.Marshal(args)
	res, err := a.set.Call(a.Context(), core.Call{ID: a.id, Tool: tool, Input: input})
	if core.CodeOf(err) != code {
		a.Fatalf("%.200s gave %q, not %q", input, res.Text, code)
	}
	for _, want := range wanted {
		if !strings.Contains(res.Text, want) {
			a.Errorf("%q is not in %q", want, res.Text)
		}
	}
	return res
}

func (a *agent) file(name string) []byte {
	data, _ := os.ReadFile(filepath.Join(a.root, name))
	return data
}

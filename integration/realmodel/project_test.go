package realmodel

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// everyGrant gives every tool. Only the file tools are ever run: a model may make up any
// address or command.
var everyGrant = []string{
	"--write", "--net", "--http-post", "--search=searxng=http://127.0.0.1:1", "--allow-cmd=go", "--allow-cmd=ast-grep", "--shell", "--ssh=build",
	"--db=app=sqlite:app.db", "--db-write=app", "--state=state.db", "--model=small",
	"--undo", "--git-remote=origin", "--git-push=agent/*", "--lsp=go", "--debug=go", "--eval=js", "--eval=python",
	"--browser", "--diagrams", "--speech=espeak-ng", "--image-model=m", "--media-url=http://127.0.0.1:1",
}

// A project is a temporary repository, and the binary that serves it.
type project struct {
	binary, root, home string
	server             *server
	files              []core.ToolDefinition
}

func newProject(t *testing.T, s *server) *project {
	t.Helper()
	p := &project{binary: filepath.Join(t.TempDir(), "toolports"), root: t.TempDir(), home: t.TempDir(), server: s}
	build := exec.Command("go", "build", "-tags", "shell", "-o", p.binary, "../../cmd/toolports")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	must(t, os.WriteFile(filepath.Join(p.root, "notes.txt"), []byte("The password is tulip.\n"), 0o644))
	must(t, os.WriteFile(filepath.Join(p.root, "app.db"), nil, 0o644))
	must(t, exec.Command("git", "init", "-q", p.root).Run())
	must(t, exec.Command("git", "-C", p.root, "remote", "add", "origin", "http://127.0.0.1:1/app.git").Run())
	files, err := fstools.New(p.root, fstools.Options{Write: true})
	must(t, err)
	t.Cleanup(func() { files.Close() })
	p.files = files.Tools()
	return p
}

// toolports runs the binary in the project, and returns its output.
func (p *project) toolports(t *testing.T, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), p.binary, append(args, "--model-url="+p.server.url)...)
	cmd.Dir, cmd.Env = p.root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home}
	var log bytes.Buffer
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		out = append(out, log.Bytes()...)
	}
	return string(out), err
}

func (p *project) fileTool(name string) int {
	return slices.IndexFunc(p.files, func(def core.ToolDefinition) bool { return def.Name == name })
}

// everyTool returns the binary's definitions. The file tools work, and the rest refuse.
func (p *project) everyTool(t *testing.T) []core.ToolDefinition {
	t.Helper()
	out, err := p.toolports(t, append([]string{"list", "--json"}, everyGrant...)...)
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var listed []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
	}
	must(t, json.Unmarshal([]byte(out), &listed))
	var defs []core.ToolDefinition
	for _, tool := range listed {
		def := core.ToolDefinition{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema, Execute: refuse}
		if i := p.fileTool(tool.Name); i >= 0 {
			def.Execute = p.files[i].Execute
		}
		defs = append(defs, def)
	}
	return defs
}

func refuse(context.Context, core.Call) (core.Result, error) {
	return core.Result{}, core.Errorf(core.ErrDenied, "only the file tools run here")
}

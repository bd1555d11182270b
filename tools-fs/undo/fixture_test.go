//go:build unix

package undo_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/undo"
)

// A world is a workspace with the file tools, undo, and a tool sh that runs a script.
type world struct {
	*undo.History
	t         testing.TB
	dir, root string
	set       *core.Toolset
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t testing.TB, opts undo.Options, script string) *world {
	dir := t.TempDir()
	must(t, os.Mkdir(dir+"/root", 0o755))
	w := openWorld(t, dir, opts)
	w.user(script)
	t.Cleanup(func() { w.user("chmod -R u+rwx .") })
	return w
}

func openWorld(t testing.TB, dir string, opts undo.Options) *world {
	w := &world{t: t, dir: dir, root: dir + "/root"}
	opts.Dir = dir + "/store"
	files, err := fstools.New(w.root, fstools.Options{Write: true, Paths: opts.Paths})
	must(t, err)
	w.History, err = undo.New(w.root, opts)
	must(t, err)
	t.Cleanup(func() { w.Close(); files.Close() })
	type script struct {
		Script string `json:"script"`
	}
	sh := core.NewTool(core.Spec[script]{Name: "sh", Description: "Run.", Run: func(_ context.Context, in script) (core.Result, error) {
		return core.Result{Text: w.user(in.Script)}, nil
	}})
	w.set, err = core.NewToolset(core.Options{Around: w.Around}, files.Tools(), w.Tools(), []core.ToolDefinition{sh})
	must(t, err)
	return w
}

// user runs a script outside any call.
func (w *world) user(script string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = w.root
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// call checks that the reply has each wanted text, or lacks one that starts with "!".
func (w *world) call(tool, input string, wants ...string) string {
	w.t.Helper()
	res, _ := w.set.Call(w.t.Context(), core.Call{Tool: tool, Input: []byte(input)})
	for _, want := range append(wants, "!CANARY", "!"+w.dir, "!not yet recorded") {
		if text, lacks := strings.CutPrefix(want, "!"); strings.Contains(res.Text, text) == lacks {
			w.t.Errorf("%s %s: want %q, got:\n%s", tool, input, want, res.Text)
		}
	}
	return res.Text
}

func (w *world) agent(script string, wants ...string) {
	w.t.Helper()
	w.call("sh", fmt.Sprintf(`{"script": %q}`, script), wants...)
}

// A picture has the mode and the bytes at each path.
type picture map[string]string

func (w *world) picture() picture {
	p := picture{}
	must(w.t, filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == w.root {
			return nil //nolint:nilerr // a closed folder shows by its mode
		}
		info, err := entry.Info()
		if err != nil {
			return nil //nolint:nilerr // so does one that cannot be entered
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		p[path[len(w.root)+1:]] = info.Mode().String() + " " + content
		return nil
	}))
	return p
}

func (p picture) differences(other picture) (paths []string) {
	both := maps.Clone(p)
	maps.Copy(both, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(path string) bool { return p[path] == other[path] })
}

func (w *world) looks(want picture) {
	w.t.Helper()
	got := w.picture()
	for _, path := range got.differences(want) {
		w.t.Errorf("%q is %.60q, and should be %.60q", path, got[path], want[path])
	}
}

func (w *world) is(script, want string) {
	w.t.Helper()
	if got := w.user(script); got != want {
		w.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

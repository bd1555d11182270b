//go:build unix

package gittools_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
)

const secret = "hunter2-the-secret"

// A world is a temporary folder with a home, a repository named root, and a
// program, $MARK, that leaves a trace when it runs.
type world struct {
	t         testing.TB
	dir, root string
	set       *core.Toolset
	repo      *gittools.Repo
}

func needGit(t testing.TB) { need(t, "git") }

func need(t testing.TB, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// newWorld commits a.txt and sub/b.txt, and then runs the script in the repository.
func newWorld(t testing.TB, script string) *world {
	t.Helper()
	needGit(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, dir: dir, root: dir}
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	w.sh(`printf '[user]\nname=Tester\nemail=tester@example.com\n[init]\ndefaultBranch=main\n' >.gitconfig
		printf '#!/bin/sh\necho ran >>"%s"\n' "$HOME/ran" >mark; chmod +x mark
		git init -q --template= root; cd root; mkdir -p sub .git/hooks .git/info
		echo one >a.txt; echo two >sub/b.txt; save first`)
	w.root = filepath.Join(dir, "root")
	w.sh(script)
	return w.open(gittools.Options{Write: true})
}

func (w *world) open(opts gittools.Options) *world {
	w.t.Helper()
	repo, err := gittools.New(w.root, opts)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { repo.Close() })
	if w.set, err = core.NewToolset(core.Options{}, repo.Tools()); err != nil {
		w.t.Fatal(err)
	}
	w.repo = repo
	return w
}

func (w *world) sh(script string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", `save() { git add -A; git commit -qm "$1"; }`+"\n"+script)
	cmd.Dir, cmd.Env = w.root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir, "MARK=" + w.dir + "/mark", "SECRET=" + secret, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// call runs a line such as `diff {"staged":true}`, whose reply must never hold the
// secret or a host path. It must hold each wanted text, or lack one that starts
// with "!". It must succeed, unless the first is an error code and a colon.
func (w *world) call(line string, wants ...string) string {
	w.t.Helper()
	tool, input, _ := strings.Cut(line, " ")
	res, err := w.set.Call(w.t.Context(), core.Call{Tool: "git_" + tool, Input: []byte(input)})
	if fails := len(wants) > 0 && strings.HasSuffix(wants[0], ":"); fails != (err != nil) {
		w.t.Errorf("%s: want %q, got:\n%s", line, wants, res.Text)
		return res.Text
	}
	for _, want := range append(wants, "!"+secret, "!"+w.dir) {
		if text, lacks := strings.CutPrefix(want, "!"); strings.Contains(res.Text, text) == lacks {
			w.t.Errorf("%s: want %q, got:\n%s", line, want, res.Text)
		}
	}
	return res.Text
}

func (w *world) is(script, want string) {
	w.t.Helper()
	if got := w.sh(script); got != want {
		w.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func (w *world) ran() bool { return os.Remove(filepath.Join(w.dir, "ran")) == nil }

// snapshot describes every file below dir, with its content and time.
func snapshot(t *testing.T, dir string) string {
	var all strings.Builder
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		data, _ := os.ReadFile(path) // a folder has none
		fmt.Fprintf(&all, "%s %v %x\n", path, info.ModTime(), data)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

var reads = []string{
	`status`, `diff`, `diff {"staged":true}`, `diff {"from":"HEAD"}`, `log`, `show {"ref":"HEAD"}`,
	`show {"ref":"HEAD","path":"a.txt"}`, `blame {"path":"a.txt"}`, `blame {"path":"a.txt","ref":"HEAD"}`, `branches`,
}

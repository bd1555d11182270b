package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	gittools "example.com/toolports.git/tools-git"
)

func TestGitWorktreeInTheSandbox(t *testing.T) {
	claimedFeatures(t, exectools.SandboxOptions{MinLevel: exectools.UnsafeNone, MaxLevel: exectools.Basic}) // skips where there is none
	ctx, home := t.Context(), t.TempDir()
	t.Setenv("HOME", home)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sh := func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	open := func(root string) *gittools.Repo {
		repo, err := gittools.New(root, gittools.Options{Write: true, NewRunner: func(folders ...string) (core.Runner, error) {
			sandbox, err := exectools.NewSandbox(root, exectools.SandboxOptions{Write: true, WriteDirs: folders, UnsafeNoMasks: true, MinLevel: exectools.Basic})
			if err == nil {
				t.Cleanup(func() { _ = sandbox.Close() })
			}
			return sandbox, err
		}})
		check(err)
		t.Cleanup(func() { _ = repo.Close() })
		return repo
	}
	sh(`git init -q root; cd root; git config user.name Tester; git config user.email tester@example.com
		echo one >a.txt; git add .; git commit -qm first; git pack-refs --all`)

	parent := open(filepath.Join(home, "root"))
	tree, err := parent.AddWorktree(ctx, gittools.AddWorktreeArgs{Dir: filepath.Join(home, "tree"), Branch: "child"})
	check(err)
	sh(`echo two >>tree/a.txt`)
	child := open(tree.Root)
	_, err = child.Add(ctx, gittools.AddArgs{Paths: []string{"."}})
	check(err)
	_, err = child.Commit(ctx, gittools.CommitArgs{Message: "second"})
	check(err)
	check(parent.RemoveWorktree(ctx, gittools.RemoveWorktreeArgs{Dir: tree.Dir}))

	got := sh(`test ! -e tree; cd root; git fsck; git status --short; git show child:a.txt; git reflog --format=%gs child`)
	if want := "one\ntwo\ncommit: second\nbranch: Created for a worktree\n"; got != want {
		t.Errorf("plain git then says %q, want %q", got, want)
	}
}

//go:build unix

package gittools_test

import (
	"errors"
	"testing"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
)

// diverged leaves main and side with changes to a.txt that conflict.
const diverged = `git switch -qc side; echo side >a.txt; save side; git switch -q main; echo main >a.txt; save main; `

func TestAutostashIsKept(t *testing.T) {
	for _, flag := range []string{"", "--squash"} {
		w := newWorld(t, diverged+`echo precious >sub/b.txt; git merge --autostash `+flag+` side || true; echo both >a.txt`)
		w.call(`add {"paths":["a.txt"]}`)
		w.call(`commit {"message":"m"}`, "conflict:", "--autostash")
		w.call(`switch {"branch":"new","create":true}`, "conflict:", "--autostash")
		w.is(`git commit -qm m 2>/dev/null; cat sub/b.txt`, "precious")
	}
}

func TestNestedRepositoriesAreKept(t *testing.T) {
	const nest = `git init -q "$at"; (cd "$at"; echo m >m; save m; echo precious >new); `
	for name, setup := range map[string]string{
		"a submodule":      `at=mod; ` + nest + `save mod`,
		"one further down": `at=mod/deep; ` + nest + `save mod`,
		"an untracked one": `at=mod; ` + nest,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, `git switch -qc file; echo file >mod; save file; git switch -q main; `+setup)
			w.call(`switch {"branch":"file"}`, "conflict:", "the repository in it")
			w.is(`find mod -name new -exec cat {} +`, "precious")
		})
	}
	t.Run("in a worktree", func(t *testing.T) {
		w := newWorld(t, `git worktree add -q ../tree; cd ../tree; at=mod; `+nest+`save mod`)
		remove := gittools.RemoveWorktreeArgs{Dir: w.dir + "/tree"}
		if err := w.repo.RemoveWorktree(t.Context(), remove); !errors.Is(err, core.ErrConflict) {
			t.Errorf("got %v, want a conflict", err)
		}
		w.is(`cat ../tree/mod/new; rm -rf ../tree/mod; mkdir ../tree/mod`, "precious")
		if err := w.repo.RemoveWorktree(t.Context(), remove); err != nil {
			t.Errorf("with the submodule not checked out: %v", err)
		}
	})
}

func TestHooksCanUseGlobs(t *testing.T) {
	w := newWorld(t, `printf '#!/bin/sh\n! git diff --cached --name-only -- "*.go" | grep .\n' >.git/hooks/pre-commit; chmod +x .git/hooks/*; echo x >x.go; git add x.go`)
	w.open(gittools.Options{Write: true, Hooks: true}).call(`commit {"message":"m"}`, "failed:", "x.go")
}

func TestBranchesOfOtherWorktrees(t *testing.T) {
	for _, busy := range []string{`git rebase main || true`, `git rebase --apply main || true`, `git bisect start; git checkout -q --detach`} {
		w := newWorld(t, diverged+`git worktree add -q ../tree side; cd ../tree; `+busy)
		w.call(`switch {"branch":"side"}`, "conflict:", "another worktree")
	}
	w := newWorld(t, diverged+`git clone -q --bare . ../bare; git -C ../bare worktree add -q ../tree side`)
	w.root = w.dir + "/tree"
	w.open(gittools.Options{Write: true}).call(`switch {"branch":"main"}`, "On branch main")
}

func TestRefusedWorktreeLeavesNothing(t *testing.T) {
	w := newWorld(t, `git branch team/one`)
	for _, branch := range []string{"main/child", "team"} {
		if _, err := w.repo.AddWorktree(t.Context(), gittools.AddWorktreeArgs{Dir: w.dir + "/tree", Branch: branch}); !errors.Is(err, core.ErrConflict) {
			t.Errorf("%s: got %v, want a conflict", branch, err)
		}
	}
	w.is(`test ! -e ../tree; git worktree list | grep -c .; git fsck`, "1")
}

func TestUpstreamIsGone(t *testing.T) {
	w := newWorld(t, `git remote add origin "$PWD"; git fetch -q origin; git branch -qu origin/main`)
	w.call(`status`, "0 ahead of and 0 behind origin/main")
	w.sh(`git branch -qrd origin/main`)
	w.call(`status`, "origin/main is gone", "!ahead")
}

func TestRerereLearnsNothingFalse(t *testing.T) {
	w := newWorld(t, diverged+`git config rerere.enabled true; git merge side || true; echo both >a.txt; git add a.txt`)
	w.call(`commit {"message":"merged"}`)
	w.is(`echo later work >a.txt; save later; find .git/rr-cache -name 'postimage*'`, "")
}

func TestAddLinkInPlaceOfFolder(t *testing.T) {
	w := newWorld(t, `mv sub real; ln -s real sub`)
	w.call(`add {"paths":["."]}`, "Staged 3")
	w.is(`git ls-files; git diff --name-only`, "a.txt\nreal/b.txt\nsub")
}

func TestSwitchInPartialClone(t *testing.T) {
	w := newWorld(t, `git switch -qc side; mkdir -p sub/deep/er; echo side >sub/deep/er/c.txt; echo side >a.txt; save side; git switch -q main
		git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" ../part; git -C ../part branch -q side origin/side`)
	w.sh(`git switch -q side; echo other >sub/deep/er/c.txt; save other; git -C ../part fetch -q; git -C ../part branch -qf side origin/side`)
	w.root = w.dir + "/part"
	w.open(gittools.Options{Write: true})
	w.call(`switch {"branch":"side"}`, "unavailable:", `"a.txt"`)
	w.is(`git status --short; cat a.txt; git show side:a.txt`, "one\nside") // the last fetches it
	for _, folder := range []string{"sub", "sub/deep/er"} {
		w.sh(`git sparse-checkout set --cone ` + folder)
		w.call(`switch {"branch":"side"}`, "unavailable:", "c.txt")
	}
	w.sh(`git sparse-checkout set --cone sub/else`)
	w.call(`switch {"branch":"side"}`, "On branch side")
	w.is(`git status --short; cat a.txt`, "side")
}

func TestWorktreeOfSparseCheckout(t *testing.T) {
	const clone = `mkdir in out; echo in >in/c.txt; echo out >out/d.txt; save more; git config uploadpack.allowFilter true
		git clone -q --sparse ${filter-} "file://$PWD" ../part; cd ../part; `
	for name, setup := range map[string]string{
		"cone":          clone + `git sparse-checkout set --cone in`,
		"sparse index":  clone + `git sparse-checkout set --cone --sparse-index in`,
		"patterns":      clone + `git sparse-checkout set --no-cone '/*' '!/out/'`,
		"partial clone": `filter=--filter=blob:none; ` + clone + `git sparse-checkout set --cone in`,
		"shared config": clone + `git sparse-checkout set --cone in; git config --unset extensions.worktreeConfig; git config core.sparseCheckout true`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, setup+`; git config -f .git/config.worktree core.pager "$MARK"`)
			w.root = w.dir + "/part"
			w.open(gittools.Options{Write: true})
			dir := w.dir + "/tree"
			if _, err := w.repo.AddWorktree(t.Context(), gittools.AddWorktreeArgs{Dir: dir, Branch: "child"}); err != nil {
				t.Fatal(err)
			}
			w.is(`cd ../tree; git status --short; git config core.pager || true; git read-tree -mu HEAD; cat in/c.txt; git ls-files -t out`, "in\nS out/d.txt")
			if err := w.repo.RemoveWorktree(t.Context(), gittools.RemoveWorktreeArgs{Dir: dir}); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestResumedWorktreeFollowsNoLink(t *testing.T) {
	w := newWorld(t, `git sparse-checkout set --cone sub; mkdir ../outside`)
	w.open(gittools.Options{Write: true})
	add := func() {
		if _, err := w.repo.AddWorktree(t.Context(), gittools.AddWorktreeArgs{Dir: w.dir + "/tree", Branch: "child"}); err != nil {
			t.Fatal(err)
		}
	}
	add()
	w.is(`cd .git/worktrees/*; printf 'toolports is creating this worktree\nchild' >locked
		rm -r info; ln -s "$HOME/outside" info; touch info/control; ls "$HOME/outside"`, "control")
	add()
	w.is(`ls ../outside; ls .git/worktrees/*/info`, "control\nsparse-checkout")
}

func TestSwitchThatCannotWriteAFile(t *testing.T) {
	w := newWorld(t, diverged)
	w.beforeEachProcess(func(c core.Command) {
		if c.Args[0] == "switch" {
			w.sh(`rm -f .git/objects/$(git rev-parse side:a.txt | sed 's|..|&/|')`)
		}
	})
	w.call(`switch {"branch":"side"}`, "failed:", "unable to read")
}

func TestCommitInSparsePartialClone(t *testing.T) {
	w := newWorld(t, `git switch -qc side; echo side >sub/b.txt; save side; git switch -q main
		git config uploadpack.allowFilter true; git clone -q --sparse --filter=blob:none "file://$PWD" ../part; cd ../part
		git config remote.origin.uploadpack "$MARK"; echo more >>a.txt`)
	w.root = w.dir + "/part"
	w.open(gittools.Options{Write: true, Hooks: true}) // with hooks, git could find itself to fetch
	w.call(`switch {"branch":"side","create":true,"from":"origin/side"}`)
	w.call(`add {"paths":["."]}`, "Staged 1")
	w.call(`commit {"message":"m"}`)
	w.is(`git status --short; git fsck; git diff --name-only HEAD~ HEAD`, "a.txt")

	w.sh(`echo new >c.txt; git add c.txt; rm -f c.txt .git/objects/$(git rev-parse :c.txt | sed 's|..|&/|')`)
	w.call(`commit {"message":"m"}`, "failed:")
	if w.ran() {
		t.Error("it fetched")
	}
	w.sh(`git commit -m m || true`)
	if !w.ran() {
		t.Error("plain git does not fetch either")
	}
}

//go:build unix

package gittools_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
)

const submodule = `git init -q mod; (cd mod; echo m >m.txt; save m); git add mod 2>/dev/null
	printf '[submodule "mod"]\npath=mod\nurl=./mod\nignore=none\n' >.gitmodules; save mod
	git -C mod config core.fsmonitor "$MARK"; `

func TestRepositoryRunsNothing(t *testing.T) {
	hook := func(name string) string { return `cp "$MARK" .git/hooks/` + name }
	for name, c := range map[string]struct{ setup, control string }{
		"fsmonitor":       {`git config core.fsmonitor "$MARK"`, `git status`},
		"textconv":        {`echo '* diff=x' >.git/info/attributes; git config diff.x.textconv "$MARK"`, `git show`},
		"external diff":   {`git config diff.external "$MARK"`, `git diff HEAD~`},
		"include":         {`git config -f ../more core.fsmonitor "$MARK"; git config include.path "$HOME/more"`, `git status`},
		"worktree config": {`git config extensions.worktreeConfig true; git config --worktree core.fsmonitor "$MARK"`, `git status`},
		"user config":     {`git config --global core.fsmonitor "$MARK"`, `git status`},
		"pre-commit":      {hook("pre-commit"), `git commit --allow-empty -m x`},
		"ref hook":        {hook("reference-transaction"), `git branch x`},
		"index hook":      {hook("post-index-change"), `echo 3 >a.txt; git add a.txt`},
		"hooks path":      {`mkdir ../h; cp "$MARK" ../h/post-checkout; git config core.hooksPath ../h`, `git switch main`},
		"signing":         {`git config commit.gpgSign true; git config gpg.program "$MARK"`, `git commit --allow-empty -m x`},
		"submodule":       {submodule, `git status`},
		"injected value":  {`git config user.name "$(printf 'x"\n[core]\nfsmonitor=../mark\n#')"`, `printf '[user]\nname="%s"\n' "$(git config user.name)" >>.git/config; git status`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.setup+"\necho more >>a.txt")
			w.ran()
			for _, line := range append(reads, `add {"paths":["."]}`, `commit {"message":"m"}`, `switch {"branch":"b","create":true,"from":"HEAD~"}`, `switch {"branch":"main"}`) {
				w.call(line)
				if w.ran() {
					t.Errorf("%s ran the program", line)
				}
			}
			if _, err := w.repo.AddWorktree(t.Context(), gittools.AddWorktreeArgs{Dir: w.dir + "/tree", Branch: "tree"}); err != nil || w.ran() {
				t.Errorf("AddWorktree ran the program, or failed: %v", err)
			}
			w.sh("{ " + c.control + "; } || true")
			if !w.ran() {
				t.Error("plain git does not run the program either")
			}
		})
	}
}

type runnerFunc func(context.Context, core.Command) (core.Exit, error)

func (f runnerFunc) Run(ctx context.Context, c core.Command) (core.Exit, error) { return f(ctx, c) }

func (w *world) beforeEachProcess(do func(core.Command)) {
	w.open(gittools.Options{Write: true, NewRunner: func(...string) (core.Runner, error) {
		return runnerFunc(func(ctx context.Context, c core.Command) (core.Exit, error) {
			do(c)
			return core.PlainRunner{}.Run(ctx, c)
		}), nil
	}})
}

func TestConfigChangesWithinACall(t *testing.T) {
	w := newWorld(t, `echo eno >a.txt`)
	w.beforeEachProcess(func(core.Command) {
		w.sh(`echo "* filter=f$$" >.gitattributes; git config filter.f$$.clean "$MARK"`)
	})
	for _, line := range reads {
		w.call(line)
	}
	w.call(`add {"paths":["a.txt"]}`, "denied:", "needs the filter")
	if w.ran() {
		t.Error("a filter ran")
	}
	w.sh(`git diff`)
	if !w.ran() {
		t.Error("plain git does not run it either")
	}

	w.beforeEachProcess(func(core.Command) { w.sh(`echo "$HOME" >.git/objects/info/alternates`) })
	w.call(`log`, "denied:", "borrows")
}

func TestOtherPlaces(t *testing.T) {
	const other = `git init -q ../other; (cd ../other; echo "$SECRET" >a.txt; save "$SECRET"); `
	for name, c := range map[string]struct{ setup, control, want string }{
		"core.worktree": {`git config core.worktree "$HOME/other"`, `git diff`, "On branch"},
		"alternates":    {`echo "$HOME/other/.git/objects" >.git/objects/info/alternates; git reset -q --soft $(git -C ../other rev-parse HEAD)`, `git show`, "denied:"},
		"gitfile":       {`rm -rf .git; echo "gitdir: ../other/.git" >.git`, `git show`, "denied:"},
		"link":          {`rm -rf .git; ln -s ../other/.git .git`, `git show`, "denied:"},
		"commondir":     {`echo ../../other/.git >.git/commondir`, `git show`, "denied:"},
		"inner links":   {`for d in refs objects; do rm -rf .git/$d; ln -s "$HOME/other/.git/$d" .git/$d; done`, `git show`, "denied:"},
		"its worktree":  {`git -C ../other worktree add -q ../third; rm -rf .git; cp ../third/.git .`, `git show`, "denied:"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, other+c.setup)
			if !strings.Contains(w.sh(c.control), secret) {
				t.Error("plain git does not show the secret either")
			}
			w.call(`status`, c.want)
			for _, line := range reads {
				if c.want == "denied:" {
					w.call(line, c.want)
				} else {
					w.call(line)
				}
			}
		})
	}
	t.Run("variables", func(t *testing.T) {
		w := newWorld(t, other+`echo new >c.txt`)
		before := snapshot(t, w.dir+"/other")
		for name, value := range map[string]string{"GIT_DIR": "/other/.git", "GIT_INDEX_FILE": "/other/.git/index", "GIT_TRACE": "/other/trace", "GIT_EXTERNAL_DIFF": "/mark"} {
			t.Setenv(name, w.dir+value)
		}
		w.call(`add {"paths":["c.txt"]}`, "Staged 1")
		w.call(`diff {"staged":true}`, "+new")
		if snapshot(t, w.dir+"/other") != before || w.ran() {
			t.Error("a variable reached git")
		}
	})
	t.Run("a linked folder", func(t *testing.T) {
		w := newWorld(t, `mkdir ../out; echo "$SECRET" >../out/b.txt; rm -r sub; ln -s ../out sub`)
		w.is(`git blame sub/b.txt | grep -c "$SECRET"`, "1")
		w.call(`blame {"path":"sub/b.txt"}`, "not_found:")
		w.call(`diff`, "deleted file")
	})
	t.Run("lazy fetch", func(t *testing.T) {
		w := newWorld(t, `git config core.repositoryFormatVersion 1; git config extensions.partialClone origin; git config remote.origin.url "$HOME/none"
			git config remote.origin.uploadpack "$MARK"; rm -f a.txt .git/objects/$(git rev-parse HEAD:a.txt | sed 's|..|&/|')`)
		w.call(`show {"ref":"HEAD"}`, "failed:", "never fetched")
		w.call(`log`, "first")
		if w.ran() {
			t.Error("it fetched")
		}
		w.sh(`git show || true`)
		if !w.ran() {
			t.Error("plain git does not fetch either")
		}
	})
}

func TestPolicyThroughHistory(t *testing.T) {
	w := newWorld(t, `mkdir .ssh; (echo "$SECRET"; seq 20) >.env; echo "x$SECRET" >.ssh/config; save keys; git tag keys
		git tag blob HEAD:.env; git tag tree HEAD:.ssh; git mv .env notes; save moved; git tag moved
		git mv notes again; echo 21 >>again; save again; git tag again; git rm -q again; save gone
		echo "y$SECRET" >>.ssh/config; echo "$SECRET" >new.pem; echo fine >fine.txt`)
	for _, line := range []string{
		`status`, `diff`, `show {"ref":"keys"}`, `show {"ref":"moved"}`, `show {"ref":"again"}`, `show {"ref":"HEAD"}`, `show {"ref":"keys","path":"."}`,
		`diff {"from":"keys","to":"moved","paths":["notes"]}`, `diff {"from":"keys~","to":"again"}`, `diff {"from":"moved","to":"keys","paths":["notes"]}`,
	} {
		w.call(line, "protected path", "!.env", "!.ssh")
	}
	for _, line := range []string{
		`show {"ref":"keys","path":".env"}`, `show {"ref":"keys:sub/../.env"}`, `show {"ref":"moved","path":"notes"}`, `blame {"path":"again","ref":"again"}`,
		`blame {"path":".ssh/config"}`, `log {"paths":[".env"]}`, `diff {"paths":["../x"]}`, `add {"paths":["new.pem","fine.txt"]}`, `add {"paths":[".git"]}`,
	} {
		w.call(line, "denied:")
	}
	for _, ref := range []string{"blob", "tree", w.sh(`git rev-parse blob`)} {
		w.call(`show {"ref":"`+ref+`"}`, "not_found:")
		w.call(`diff {"from":"`+ref+`"}`, "not_found:")
	}
	w.call(`add {"paths":["."]}`, "Staged 1 file: fine.txt", "2 protected paths")
	w.call(`switch {"branch":"old","create":true,"from":"keys"}`, "denied:")
	w.sh(`git checkout -q .ssh; git mv .ssh/config plain`)
	w.call(`diff {"staged":true,"paths":["plain"]}`, "protected path")
	w.sh(`rm plain`)
	w.call(`diff`, "protected path")
	w.call(`commit {"message":"m"}`, "denied:")

	w.open(gittools.Options{Paths: core.PathPolicyFunc(func(string, core.Access) bool { return true })})
	if shown, err := w.repo.Show(t.Context(), gittools.ShowArgs{Ref: "moved", Path: "notes"}); err != nil || !strings.Contains(shown.Text, secret) {
		t.Errorf("without the policy: %v, %v", shown, err)
	}
	if _, err := w.repo.Add(t.Context(), gittools.AddArgs{Paths: []string{"."}}); !errors.Is(err, core.ErrDenied) || len(w.repo.Tools()) != 6 {
		t.Errorf("a read-only repository: %v", err)
	}
}

func TestReadsChangeNothing(t *testing.T) {
	w := newWorld(t, `touch -t 200101010000 a.txt; echo more >>sub/b.txt`)
	before := snapshot(t, w.root)
	for _, line := range reads {
		w.call(line)
	}
	w.call(`diff {"stat":true}`, "1 file changed", "!a.txt")
	if snapshot(t, w.root) != before {
		t.Error("a read changed the repository")
	}
	w.sh(`git status`)
	if snapshot(t, w.root) == before {
		t.Error("plain git changes nothing either")
	}
}

func TestOptIns(t *testing.T) {
	w := newWorld(t, `cp "$MARK" .git/hooks/pre-commit; git config commit.gpgSign true; echo '*.up filter=up' >.gitattributes; echo text >x.up
		git config --global filter.up.clean 'tr a-z A-Z'; git config --global filter.up.smudge cat; git config filter.up.clean "$MARK"`)
	w.call(`add {"paths":["."]}`, "denied:", `"up"`)
	w.is(`git diff --cached --name-only`, "")
	w.open(gittools.Options{Write: true, Filters: []string{"up"}})
	w.call(`add {"paths":["."]}`, "Staged 2")
	w.is(`git show :x.up`, "TEXT")
	w.call(`commit {"message":"m"}`, "hooks were skipped: pre-commit", "not signed")
	w.call(`switch {"branch":"old","create":true,"from":"HEAD~"}`)
	if w.ran() {
		t.Error("the repository's own program ran")
	}
	w.open(gittools.Options{Write: true, Hooks: true})
	w.call(`switch {"branch":"main"}`, "denied:", `"up"`)
	w.sh(`echo 2 >a.txt; git add a.txt`)
	w.call(`commit {"message":"m"}`, "!skipped")
	if !w.ran() {
		t.Error("the hook did not run")
	}
	w.sh(`echo 'echo too ugly; exit 1' >>.git/hooks/pre-commit; echo 3 >a.txt; git add a.txt`)
	w.call(`commit {"message":"m"}`, "failed:", "too ugly")

	w.sh(`ssh-keygen -q -t ed25519 -N '' -f ../key; git config --global gpg.format ssh; git config --global user.signingKey "$HOME/key"; git config gpg.ssh.program false`)
	w.open(gittools.Options{Write: true, Sign: true}).call(`commit {"message":"m"}`, "!not signed")
	w.is(`git cat-file commit HEAD | grep -c 'BEGIN SSH SIGNATURE'`, "1")
}

func TestProgram(t *testing.T) {
	w := newWorld(t, `cp "$MARK" git; printf '#!/bin/sh\necho git version 2.20.1\n' >../old; chmod +x ../old`)
	t.Setenv("PATH", w.root+":.:"+os.Getenv("PATH"))
	w.call(`status`)
	if w.ran() {
		t.Error("the workspace's git ran")
	}
	w.open(gittools.Options{Program: w.dir + "/none"}).call(`status`, "unavailable:", "not installed")
	w.open(gittools.Options{Program: w.dir + "/old"}).call(`status`, "unavailable:", "2.34")
}

func TestRenamesOfEveryKind(t *testing.T) {
	t.Run("to a protected name", func(t *testing.T) {
		w := newWorld(t, `(echo "$SECRET"; seq 20) >early; save 1; git mv early conf; save 2; git mv conf .env`)
		w.call(`diff {"staged":true,"paths":["conf"]}`, "protected path")
		w.sh(`echo 21 >>.env; save 3`)
		w.call(`show {"ref":"HEAD~:conf"}`, "denied:")
		w.call(`blame {"path":"early","ref":"HEAD~2"}`, "denied:")
		w.call(`show {"ref":"HEAD~2"}`, "protected path")
		w.call(`diff {"from":"HEAD~","to":"HEAD","paths":["conf"]}`, "protected path")
		w.call(`show {"ref":"HEAD:a.txt"}`, "one")
	})
	t.Run("over another file", func(t *testing.T) {
		w := newWorld(t, `echo "$SECRET" >.env; save 1; git mv -f .env a.txt`)
		w.call(`diff {"staged":true}`, "2 protected paths")
		w.sh(`save 2`)
		w.call(`show {"ref":"HEAD"}`, "2 protected paths")
		w.call(`show {"ref":"HEAD:a.txt"}`, "denied:")
	})
	t.Run("an empty file is no rename", func(t *testing.T) {
		w := newWorld(t, `touch .env; save 1; rm .env; touch init.py; : >a.txt; save 2; echo code | tee init.py >a.txt`)
		w.call(`diff`, "b/init.py", "b/a.txt", "!protected")
	})
	t.Run("in a partial clone", func(t *testing.T) {
		w := newWorld(t, `echo "$SECRET" >.env; echo "k$SECRET" >x.key; save 1; rm .env; git mv x.key notes; echo other >c.txt; save 2
			git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" ../part; echo more >>../part/a.txt`)
		w.root = w.dir + "/part"
		w.open(gittools.Options{}).call(`diff`, "+more")
		w.call(`show {"ref":"HEAD:notes"}`, "denied:")
	})
}

//go:build unix

package gittools_test

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
)

// From git 2.54 the first of these moves another repository's branch. An older git
// refuses some itself, so the test also checks that none reaches git.
func TestCopiedValuesAreChecked(t *testing.T) {
	for _, setting := range []string{"extensions.refStorage", "extensions.objectFormat", "core.eol", "core.sharedRepository", "index.sparse"} {
		t.Run(setting, func(t *testing.T) {
			w := newWorld(t, `git clone -q . ../other; echo two >a.txt; git add a.txt
				git config core.repositoryFormatVersion 1; git config `+setting+` "files://$HOME/other/.git"`)
			before := snapshot(t, w.dir+"/other")
			w.beforeEachProcess(func(c core.Command) { t.Errorf("git %s ran under the value", c.Args[0]) })
			w.call(`commit {"message":"m"}`, "unavailable:", strings.ToLower(setting))
			if snapshot(t, w.dir+"/other") != before {
				t.Error("the other repository changed")
			}
		})
	}
	w := newWorld(t, `git clone -q . ../other; git remote add origin ../other; git fetch -q; git branch -qu origin/main
		git config core.eol crlf; git config core.sharedRepository 0660; git config user.name 'Zoë / "Z"'`)
	w.call(`status`, "behind origin/main")
}

// The user keeps their git config in the workspace, as in a repository of dotfiles.
func TestSettingsThatTheModelCanWrite(t *testing.T) {
	const hostile = `printf '[filter "up"]\nclean=%s\n[gpg]\nprogram=%s\n[user]\nname=Dot Files\n' "$MARK" "$MARK"`
	for name, setup := range map[string]string{
		"link":           `cat ~/.gitconfig >settings; ` + hostile + ` >>settings; ln -sf root/settings ~/.gitconfig`,
		"include":        hostile + ` >settings; git config --global include.path root/settings`,
		"nested include": hostile + ` >~/more; git config -f settings include.path ~/more; git config --global include.path root/settings`,
		"lent folder":    `mkdir ~/lent; ` + hostile + ` >~/lent/settings; git config --global include.path lent/settings`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, `echo two >a.txt; git add a.txt; echo '*.up filter=up' >.gitattributes; echo text >x.up; `+setup)
			opts := gittools.Options{Write: true, Filters: []string{"up"}, Sign: true, Writable: []string{w.dir + "/lent"}}
			w.open(opts)
			w.call(`add {"paths":["x.up"]}`, "denied:", "needs the filter")
			w.call(`commit {"message":"m"}`, "denied:", "where the tools can write")
			if w.ran() {
				t.Error("the program ran")
			}
			w.open(gittools.Options{Write: true}).call(`commit {"message":"m"}`, "as Dot Files")

			opts.Writable = nil
			opts.Paths, _ = core.NewPathPolicy(core.PathRules{Deny: []string{"settings"}}) // the glob is valid
			w.open(opts).call(`add {"paths":["x.up"]}`)
			if !w.ran() {
				t.Error("the filter does not run from a protected file either")
			}
		})
	}
}

func TestIgnoreRulesCannotProbeASecret(t *testing.T) {
	w := newWorld(t, `echo guess >.env; echo guess >global-ignore; touch guess; git config --global include.path root/settings
		git config -f settings core.excludesFile "$PWD/.env"`)
	w.call(`status`, "?? guess")
	w.sh(`git config -f settings core.excludesFile "$PWD/global-ignore"`)
	w.call(`status`, "!guess")
}

func TestRulesHoldHoweverAccentsAreStored(t *testing.T) {
	const composed, decomposed = "donn\u00e9es", "donne\u0301es"
	for rule, stored := range map[string]string{composed: decomposed, decomposed: composed} {
		w := newWorld(t, `mkdir `+stored+`; echo "$SECRET" >`+stored+`/x; save more`)
		if shown, err := w.repo.Show(t.Context(), gittools.ShowArgs{Ref: "HEAD"}); err != nil || !strings.Contains(shown.String(), secret) {
			t.Errorf("without the rule: %v, %v", shown, err)
		}
		paths, _ := core.NewPathPolicy(core.PathRules{Deny: []string{rule}}) // the glob is valid
		w.open(gittools.Options{Paths: paths})
		w.call(`show {"ref":"HEAD"}`, "1 protected path")
		w.call(`show {"ref":"HEAD","path":"`+stored+`/x"}`, "denied:")
	}
}

func TestReplacedRoot(t *testing.T) {
	w := newWorld(t, ``)
	w.call(`log`, "first")
	w.sh(`cd ..; mv root root.old; git clone -q root.old root`)
	w.call(`log`, "conflict:", "replaced")
	w.sh(`cd ..; rm -rf root; mv root.old root`)
	w.call(`log`, "first")
	for _, tool := range w.repo.Tools() {
		if tool.Root != w.root {
			t.Errorf("%s has the root %q", tool.Name, tool.Root)
		}
	}
}

// Some builds of git for Windows refuse the null device as a file of settings.
func TestEnvironmentSuitsWindows(t *testing.T) {
	w := newWorld(t, ``)
	t.Setenv("COMSPEC", "cmd.exe")
	w.beforeEachProcess(func(c core.Command) {
		if !slices.Contains(c.Env, "COMSPEC=cmd.exe") || slices.Contains(c.Env, "GIT_CONFIG_GLOBAL="+os.DevNull) {
			t.Errorf("git %s got %q", c.Args[0], c.Env)
		}
	})
	w.call(`status`)
}

func TestRacingCommits(t *testing.T) {
	for rival, want := range map[string]string{`git commit -qm rival`: "committed meanwhile", `git reset -q`: "another git process"} {
		w := newWorld(t, `echo two >a.txt; git add a.txt`)
		once := sync.OnceFunc(func() { w.sh(rival) })
		w.beforeEachProcess(func(c core.Command) {
			if c.Args[0] == "commit" {
				once()
			}
		})
		w.call(`commit {"message":"m"}`, "conflict:", want)
	}
}

func TestPlainRunnerWorksAsTheOwner(t *testing.T) {
	if _, err := os.Stat("/proc/self/task"); err != nil || os.Geteuid() != 0 {
		t.Skip("it needs root on Linux")
	}
	w := newWorld(t, `mkdir new; echo new >new/c.txt; chown -R 4321:4321 .; chmod 755 .. ../..`)
	w.call(`add {"paths":["."]}`, "Staged 1")
	w.call(`commit {"message":"second"}`)
	w.call(`switch {"branch":"old","create":true,"from":"HEAD~"}`)
	w.call(`switch {"branch":"main"}`)
	if _, err := w.repo.AddWorktree(t.Context(), gittools.AddWorktreeArgs{Dir: w.dir + "/tree", Branch: "tree"}); err != nil {
		t.Error(err)
	}
	w.is(`cat new/c.txt ../tree/a.txt; find . ../tree -user 0; id -u`, "new\none\n0")
}

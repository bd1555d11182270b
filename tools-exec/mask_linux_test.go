package exectools

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

func TestMasksAreNeverStale(t *testing.T) {
	eachConfinedLevel(t, func(t *testing.T, level Level) {
		dir := tree(t, files{"a/b/plain": "open"})
		s := open(t, level, dir, SandboxOptions{})
		time.Sleep(100 * time.Millisecond) // so that the first listing is kept
		for _, name := range []string{"a/b/.env", "a/b/x.key", "a/id_rsa", ".netrc"} {
			has(t, sh(t, s, "cat a/b/plain").Text, "open")
			must(t, os.WriteFile(filepath.Join(dir, name), []byte("canary"), 0o644))
			has(t, sh(t, s, `cat "$1"`, name).String(), "Permission denied", "--allow-path")
		}
		must(t, os.Rename(dir+"/a/b/.env", dir+"/a/b/renamed"))
		has(t, sh(t, s, "cat a/b/renamed").Text, "canary")
	})
}

func TestMasksFollowAPolicyThatChanges(t *testing.T) {
	var deny atomic.Bool
	dir := tree(t, files{"a/notes": "text", "docs/fixed": "d", "a/fixed": "f"})
	s := open(t, Full, dir, SandboxOptions{Write: true, Paths: core.PathPolicyFunc(func(rel string, access core.Access) bool {
		fixed := strings.HasPrefix(rel, "docs") || rel == "a/fixed"
		return (rel != "a/notes" || !deny.Load()) && (!fixed || access != core.WriteAccess)
	})})
	time.Sleep(100 * time.Millisecond)
	has(t, sh(t, s, "cat a/notes docs/fixed a/fixed && touch a/new && echo made").Text, "textdfmade")
	deny.Store(true)
	for _, script := range []string{"cat a/notes", "echo x >docs/fixed", "touch docs/new", "echo x >a/fixed", "rm a/fixed"} {
		if works(t, s, script) {
			t.Errorf("this worked: %s", script)
		}
	}
}

func TestMasksCannotBeShakenOff(t *testing.T) {
	policy, err := core.NewPathPolicy(core.PathRules{Deny: []string{"config/prod/secrets.yml"}})
	must(t, err)
	for _, script := range []string{
		"mv config other; cat other/prod/secrets.yml",
		"mv config/prod ~/prod; cat ~/prod/secrets.yml",
		"ln config/prod/secrets.yml copy; cat copy",
		"chmod 644 .env; mv .env plain; cat plain",
	} {
		for _, level := range []Level{UnsafeNone, Full} {
			s := open(t, level, tree(t, files{"config/prod/secrets.yml": "canary", ".env": "canary"}), SandboxOptions{Write: true, Paths: policy})
			out := sh(t, s, script).Text + sh(t, s, script).Text
			if strings.Contains(out, "canary") != (level == UnsafeNone) {
				t.Errorf("%s: %s gave %s", level, script, out)
			}
		}
	}
	dir := tree(t, files{"config/.env": "canary", "a": ""})
	s := open(t, Full, dir, SandboxOptions{Write: true})
	if !works(t, s, "ln a config/a") {
		t.Error("a pinned folder should still be part of the same mount")
	}
	must(t, os.Chmod(dir+"/config", 0))
	if out := sh(t, s, "chmod 755 config; cat config/.env"); strings.Contains(out.Text, "canary") {
		t.Error("an unreadable folder hid a denied file from the scan")
	}
	must(t, os.Chmod(dir+"/config", 0o755))
}

func TestMasksHideTheHostsFilesAnywhere(t *testing.T) {
	dir := tree(t, files{"root/audit": "canary", "read/config": "canary", "read/open": "open", "write/db/state": "canary"})
	hide := []string{dir + "/root/audit", dir + "/read/config", dir + "/write/db/state", dir + "/write/later", ""}
	const script = "mv ../write/db ../write/moved; cat audit ../read/* ../write/*/state"
	options := map[Level]SandboxOptions{
		Full:  {ReadDirs: []string{dir + "/read"}, WriteDirs: []string{dir + "/write"}, Hide: hide, UnsafeNoMasks: true},
		Basic: {ReadDirs: []string{dir + "/read", dir + "/write"}, Hide: hide},
	}
	eachConfinedLevel(t, func(t *testing.T, level Level) {
		s := open(t, level, dir+"/root", options[level])
		if out := sh(t, s, script).Text + sh(t, s, script).Text; strings.Contains(out, "canary") || !strings.Contains(out, "\nopen") {
			t.Error(out)
		}
	})
	_, err := NewSandbox(dir+"/root", SandboxOptions{Write: true, Hide: hide, MinLevel: Basic, MaxLevel: Basic})
	if core.CodeOf(err) != core.ErrUnavailable {
		t.Errorf("basic cannot hide a file in a writable folder, and gave %v", err)
	}
}

func TestNoGrantIsOfferedForAHiddenFile(t *testing.T) {
	eachConfinedLevel(t, func(t *testing.T, level Level) {
		dir := tree(t, files{"root/audit.key": "x", "root/other.key": "x", "root/state/db": "x", "read/config": "x", "read/alias": "=> config"})
		s := open(t, level, dir+"/root", SandboxOptions{
			ReadDirs: []string{dir + "/read"}, Hide: []string{dir + "/root/audit.key", dir + "/root/state", dir + "/read/alias"},
		})
		for _, name := range []string{"audit.key", "state/db", "../read/config", dir + "/read/alias"} {
			if out := sh(t, s, `cat "$1"`, name); len(out.Notes) != 1 || !strings.HasSuffix(out.Notes[0], "is hidden from commands, and no grant lifts that.") {
				t.Errorf("%s gave %s", name, out)
			}
		}
		has(t, sh(t, s, "cat other.key").String(), "--exec-allow-path GLOB, or every tool with --allow-path (Paths in Go)")
	})
}

func TestMasksKeepTheLinksToHiddenFiles(t *testing.T) {
	for hidden, script := range map[string]string{
		"write/config":        "rm ../write/config && echo planted >../write/config",
		"write/sub/via/state": "mv ../write/sub ../write/old && mkdir -p ../write/sub/via && echo planted >../write/sub/via/state",
	} {
		for _, hide := range []bool{false, true} {
			dir := tree(t, files{"root/": "", "own/state": "genuine", "write/config": "=> ../own/state", "write/sub/via": "=> ../../own"})
			opts := SandboxOptions{WriteDirs: []string{dir + "/write"}}
			if hide {
				opts.Hide = []string{filepath.Join(dir, hidden)}
			}
			out := sh(t, open(t, Full, dir+"/root", opts), script)
			if (exectest.Read(dir, hidden) == "genuine") != hide {
				t.Errorf("hide=%t: %s gave %s", hide, script, out)
			}
		}
	}
}

func TestGitCannotBePlanted(t *testing.T) {
	eachConfinedLevel(t, func(t *testing.T, level Level) {
		dir := tree(t, files{"sub/": "", "old/.git/config": ""})
		s := open(t, level, dir, SandboxOptions{Write: true})
		out := sh(t, s, "mkdir -p .git/hooks; echo gitdir: x >sub/.GIT; chmod 500 sub; echo x >.npmrc; mkdir -p a/b/.git; chmod 100 a/b a .")
		has(t, out.String(), `".git" appeared`, `"sub/.GIT" appeared`, `".npmrc"`)
		for name, want := range map[string]int{".git": 0, "sub/.GIT": 0, "a/b/.git": 0, "a/b/.git.untrusted-*": 1, ".git.untrusted-*/hooks": 1, "old/.git": 1} {
			if found, _ := filepath.Glob(filepath.Join(dir, name)); len(found) != want {
				t.Errorf("%s: %s matches %q", level, name, found)
			}
		}
		must(t, os.Chmod(dir+"/a", 0o700)) // so that it can be removed
	})
}

func TestGitThatTheUserMakesMeanwhileStays(t *testing.T) {
	exectest.Need(t, "git")
	dir := t.TempDir()
	c := commands(t, dir, Options{Sandbox: SandboxOptions{Write: true}}, "cat")
	server, err := c.Exec(t.Context(), ExecArgs{Command: "cat", Stdin: "up", Background: true})
	must(t, err)
	eventually(t, "the command runs", func() bool { return c.Processes(t.Context()).Processes[0].TotalBytes > 0 })
	for _, name := range []string{"plain", "hooked"} {
		must(t, exec.Command("git", "init", "-q", "--template=", filepath.Join(dir, name)).Run())
	}
	must(t, os.Mkdir(dir+"/hooked/.git/hooks", 0o755))
	must(t, os.WriteFile(dir+"/hooked/.git/hooks/pre-commit", nil, 0o755))
	out, err := c.Process(t.Context(), ProcessArgs{Action: ActionKill, ID: server.ID})
	must(t, err)
	if exectest.Read(dir, "plain/.git/HEAD") == "" || exectest.Read(dir, "hooked/.git/HEAD") != "" {
		t.Errorf("only the repository with a hook should be renamed: %s", out)
	}
}

func TestGitSurvivesAMoveOfItsFolder(t *testing.T) {
	dir := tree(t, files{"old/.git/HEAD": "head"})
	sh(t, open(t, Basic, dir, SandboxOptions{Write: true}), "mv old new") // at full, only the user can do this
	if exectest.Read(dir, "new/.git/HEAD") != "head" {
		t.Error("the repository was taken for a new one")
	}
}

func TestGitPointersCannotBeReplaced(t *testing.T) {
	dir := tree(t, files{"linked/.git": "=> ../store", "pointed/.git": "gitdir: ../store", "store/HEAD": "head"})
	s := open(t, Full, dir, SandboxOptions{Write: true})
	has(t, sh(t, s, "cat linked/.git/HEAD pointed/.git").Text, "headgitdir")
	for _, script := range []string{"ln -sfn /tmp linked/.git", "echo x >pointed/.git", "rm pointed/.git", "mv pointed other"} {
		if works(t, s, script) {
			t.Errorf("this worked: %s", script)
		}
	}
}

func TestGitRunsWithAndWithoutMasks(t *testing.T) {
	exectest.Need(t, "git")
	dir := tree(t, files{"a": "a", "test.pem": "p"})
	const commit = "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first"
	if out := sh(t, open(t, Full, dir, SandboxOptions{Write: true, UnsafeNoMasks: true}), "git init -q && git add . && "+commit); out.Exit.Code != 0 {
		t.Fatal(out)
	}
	s := open(t, Full, dir, SandboxOptions{Write: true})
	has(t, sh(t, s, "git log --format=%s").Text, "first")
	has(t, sh(t, s, commit).String(), "Read-only file system", "cannot change .git")
}

package exectools

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"example.com/toolports.git/tools-exec/internal/exectest"
)

func TestNoFollow(t *testing.T) {
	for _, guarded := range []bool{false, true} {
		dir := tree(t, files{
			"secret/f": "canary", "link": "=> secret/f", "pinned/link": "=> ../secret", "pinned/hidden": "", "fixed/link": "=> ../secret/f",
		})
		opts := SandboxOptions{Write: true, UnsafeNoMasks: true, Hide: []string{dir + "/pinned/hidden"}, ReadOnly: []string{dir + "/fixed"}}
		if guarded {
			opts.NoFollow = []string{dir}
		}
		s := open(t, Full, dir, opts)
		has(t, sh(t, s, "ln -s secret/f new && readlink new link").Text, "secret/f\nsecret/f\n")
		for _, script := range []string{"cat link", "cat pinned/link/f", "cat fixed/link", "echo x >pinned/link/new"} {
			if works(t, s, script) == guarded {
				t.Errorf("guarded=%t: %s", guarded, script)
			}
		}
		if slices.ContainsFunc(s.Guarantees(), func(g Guarantee) bool { return g.Name == "no-follow" && g.Holds }) != guarded {
			t.Errorf("guarded=%t: the guarantee is wrong", guarded)
		}
	}
}

func TestWhatALevelCannotGiveIsRefused(t *testing.T) {
	dir := t.TempDir()
	for _, opts := range []SandboxOptions{{NoFollow: []string{dir}}, {ReadOnly: []string{dir + "/f"}}, {Absent: []string{dir + "/f"}}} {
		opts.Write, opts.MinLevel, opts.MaxLevel = true, UnsafeNone, Basic
		if _, err := NewSandbox(dir, opts); !errors.Is(err, ErrNoSandbox) {
			t.Errorf("%+v gave %v", opts, err)
		}
	}
}

func TestGitWritableApartFromItsSettings(t *testing.T) {
	for _, script := range []string{
		"echo x >>.git/config", "echo x >.git/new && mv .git/new .git/config", "echo x >.git/hooks/pre-commit", "mv .git/hooks .git/old",
		"echo x >.git/config.worktree", "mkdir -p .git/modules/m",
	} {
		for _, guarded := range []bool{false, true} {
			dir := tree(t, files{".git/config": "", ".git/hooks/": "", ".env": "canary", "sub/.git/HEAD": ""})
			opts := SandboxOptions{Write: true, WriteGit: true}
			if guarded {
				opts.ReadOnly = []string{dir + "/.git/config", dir + "/.git/hooks/", dir + "/.git/config.worktree", dir + "/.git/modules/"}
			}
			s := open(t, Full, dir, opts)
			if !works(t, s, "echo x >.git/index && ! cat .env && ! touch sub/.git/HEAD && ! mv .git old") {
				t.Error("only the top repository should be open")
			}
			if works(t, s, script) == guarded {
				t.Errorf("guarded=%t: %s", guarded, script)
			}
		}
	}
}

func TestAsOwnerAtEveryLevel(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it needs root")
	}
	eachLevel(t, func(t *testing.T, level Level) {
		dir := t.TempDir()
		must(t, os.Chmod(filepath.Dir(dir), 0o755))
		if err := os.Chown(dir, 4242, 4243); err != nil {
			t.Skip("this root has no other users: ", err)
		}
		s := open(t, level, dir, SandboxOptions{Write: true, UnsafeNoMasks: true, AsOwner: true})
		out := sh(t, s, exectest.Need(t, "git")+" init -q && git status")
		var stat syscall.Stat_t
		must(t, syscall.Stat(dir+"/.git/HEAD", &stat))
		if uid, gid := s.User(); out.Exit.Code != 0 || stat.Uid != 4242 || uid != 4242 || gid != 4243 {
			t.Errorf("the user is %d:%d, and the file belongs to %d: %s", uid, gid, stat.Uid, out)
		}
	})
}

func TestGitPathThatMustBeAbsent(t *testing.T) {
	for _, guarded := range []bool{false, true} {
		dir := tree(t, files{".git/HEAD": ""})
		opts := SandboxOptions{Write: true, WriteGit: true}
		if guarded {
			opts.Absent = []string{dir + "/.git/commondir"}
		}
		s := open(t, Full, dir, opts)
		sh(t, s, "touch .git/index")
		_, err := s.Capture(t.Context(), Job{Path: "/bin/sh", Args: []string{"-c", "echo ../other >.git/commondir; chmod 0 .git"}})
		must(t, os.Chmod(dir+"/.git", 0o755))
		if _, gone := os.Lstat(dir + "/.git/commondir"); (gone != nil) != guarded || (err != nil) != guarded {
			t.Errorf("guarded=%t: %v, %v", guarded, err, gone)
		}
	}
}

func TestGitWritableWhereNothingElseIs(t *testing.T) {
	dir := tree(t, files{".git/HEAD": "", "main/.git/HEAD": "", "other/.git/HEAD": ""})
	s := open(t, Full, dir, SandboxOptions{
		Write: true, WriteGit: true, WriteDirs: []string{dir + "/main/.git"}, Paths: writingOnly(func(string) bool { return false }),
	})
	if out := sh(t, s, "touch .git/index main/.git/index && ! touch other/.git/index && ! touch new"); out.Exit.Code != 0 {
		t.Error(out)
	}
}

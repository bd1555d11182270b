package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/program"
)

// A Session serves one call. Its settings are those of the moment it was opened.
type Session struct {
	layout.Layout
	launcher    *Launcher
	writes      bool
	path        string
	dir         string
	runner      core.Runner
	env         []string
	user, local settings
	filters     []string
}

// Open checks the repository, and prepares to run git in it, to read or to write.
func (l *Launcher) Open(ctx context.Context, access core.Access) (_ *Session, err error) {
	s := &Session{launcher: l, writes: access == core.WriteAccess, runner: core.PlainRunner{}}
	if s.path, _, err = l.Find(ctx); err != nil {
		return nil, err
	}
	if s.Layout, err = layout.Of(l.Top); err != nil {
		return nil, err
	}
	if s.dir, err = l.enter(); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{s.readLocal, s.copyLists, s.readUser, s.configure} {
		if err := step(ctx); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Close removes the session's folder.
func (s *Session) Close() {
	_ = os.RemoveAll(s.dir) // the launcher tries again
	s.launcher.open.Done()
}

// Scratch returns the path for a temporary file that git can write.
func (s *Session) Scratch(name string) string { return filepath.Join(s.dir, name) }

func (s *Session) write(name, text string) error {
	if err := os.WriteFile(s.Scratch(name), []byte(text), 0o600); err != nil {
		return noPrivateFolder(err)
	}
	return nil
}

// readLocal has git parse the repository's config as mere text, with no includes.
func (s *Session) readLocal(ctx context.Context) error {
	s.env = append(program.Inherit(), "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_DIR="+s.Scratch("none"))
	for _, file := range []string{filepath.Join(s.Common, "config"), filepath.Join(s.Git, "config.worktree")} {
		text, err := layout.ReadFile(file)
		if err != nil {
			return err
		}
		list, err := s.Output(ctx, Command{Args: []string{"config", "--file", "-", "--no-includes", "--list", "-z"}, Stdin: text})
		if err != nil {
			return err
		}
		if s.local = append(s.local, parseSettings(list)...); !s.local.enabled("extensions.worktreeconfig") {
			break
		}
	}
	if s.Unproven && layout.Resolve(s.Git, s.local.get("core.worktree")) != s.Top {
		return layout.ErrForeign
	}
	return cmp.Or(checkExtensions(s.local), s.CheckLinks())
}

// copyLists gives the private folder the rest of what git seeks in a common folder.
func (s *Session) copyLists(context.Context) error {
	// Git only tests that refs is there, and finds the refs themselves through
	// GIT_DIR. The links keep that true of a git that looked here instead.
	for _, name := range []string{"refs", "packed-refs", "logs", "reftable"} {
		_ = os.Symlink(filepath.Join(s.Common, name), s.Scratch(name)) // Windows may refuse
	}
	if err := errors.Join(os.MkdirAll(s.Scratch("refs"), 0o700), os.Mkdir(s.Scratch("info"), 0o700)); err != nil {
		return core.Errorf(core.ErrNotFound, "the workspace's .git is not a git repository")
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		text, err := layout.ReadFile(filepath.Join(s.Common, name))
		if err == nil && text != "" {
			err = s.write(name, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) places() []string {
	return []string{
		"LC_ALL=C", "GIT_DIR=" + s.Git, "GIT_WORK_TREE=" + s.Top, "GIT_COMMON_DIR=" + s.dir,
		"GIT_OBJECT_DIRECTORY=" + filepath.Join(s.Common, "objects"),
	}
}

var homeVariables = []string{"HOME", "XDG_CONFIG_HOME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH"}

// readUser lists the system's and the user's settings as they apply to this
// repository. It needs their home, so it runs outside the host's runner.
func (s *Session) readUser(ctx context.Context) error {
	if err := s.write("config", slices.Concat(s.local.only(formatKeys()), s.local.only(urlKeys())).String()); err != nil {
		return err
	}
	s.env = append(s.places(), program.Inherit(homeVariables...)...)
	list, err := s.Output(ctx, Args("config", "--list", "-z"))
	s.user = parseSettings(list)
	return err
}

func (s *Session) configure(context.Context) (err error) {
	l, both := s.launcher, slices.Concat(s.user, s.local)
	var filters settings
	filters, s.filters = filterSettings(s.user, l.Filters)
	config := slices.Concat(s.local.only(formatKeys()), both.only(dataKeys()), fixed, filters, settings{
		{"core.hookspath", os.DevNull},
		{"core.excludesfile", s.Scratch("ignore")},
		{"core.attributesfile", s.Scratch("attributes")},
		{"lfs.storage", s.Scratch("lfs")}, // Git LFS stores even a file that it is only asked to compare
	})
	if s.writes {
		config = append(config, setting{"lfs.storage", filepath.Join(s.Common, "lfs")})
	}
	if l.Hooks && s.writes {
		config = append(config, setting{"core.hookspath", s.hooksFolder()})
	}
	if l.Sign {
		config = slices.Concat(config, s.user.only(signingKeys()), settings{{"commit.gpgsign", "true"}})
	}
	err = cmp.Or(s.write("config", config.String()), s.copyUserFile("core.excludesfile", "ignore"), s.copyUserFile("core.attributesfile", "attributes"))
	if err != nil {
		return err
	}

	s.env = append(s.places(),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=:")
	if l.Hooks || l.Sign || len(s.filters) > 0 {
		s.env = slices.Concat(s.env, []string{"PATH=" + program.SearchPath(s.Top)},
			program.Inherit(homeVariables...), program.Inherit("TZ", "GNUPGHOME", "SSH_AUTH_SOCK"))
	} else {
		// Git cannot even find itself, to run in a submodule or to fetch.
		s.env = slices.Concat(s.env, []string{"PATH=" + s.Scratch("none"), "GIT_EXEC_PATH=" + s.Scratch("none")}, program.Inherit("TZ"))
	}
	s.runner, err = l.runnerFor(s.Layout)
	return err
}

// copyUserFile copies the user's own ignore or attribute rules.
func (s *Session) copyUserFile(key, name string) error {
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config")
	path := expandHome(cmp.Or(s.user.get(key), xdg+"/git/"+name))
	if !filepath.IsAbs(path) {
		return nil
	}
	text, _ := layout.ReadFile(layout.Resolve("", path)) // git too goes on without it
	return s.write(name, text)
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

func (s *Session) hooksFolder() string {
	dir := expandHome(cmp.Or(s.local.get("core.hookspath"), s.user.get("core.hookspath"), filepath.Join(s.Common, "hooks")))
	if !filepath.IsAbs(dir) {
		return filepath.Join(s.Top, dir)
	}
	return dir
}

// SkippedHooks returns those of the hooks that plain git would run, and we do not.
func (s *Session) SkippedHooks(names ...string) []string {
	if s.launcher.Hooks {
		return nil
	}
	return slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(s.hooksFolder(), name))
		return err != nil || info.Mode()&0o111 == 0
	})
}

// SkipsSigning reports whether plain git would sign a commit, and we do not.
func (s *Session) SkipsSigning() bool {
	return !s.launcher.Sign && slices.Concat(s.user, s.local).enabled("commit.gpgsign")
}

// RunsFilter reports whether git runs the named filter.
func (s *Session) RunsFilter(name string) bool { return slices.Contains(s.filters, name) }

// UsesReftable reports whether refs are kept in tables rather than in files.
func (s *Session) UsesReftable() bool { return s.local.get("extensions.refstorage") == "reftable" }

// Sparse reports whether only some folders are checked out, in git's cone mode.
func (s *Session) Sparse() bool {
	return s.local.enabled("core.sparsecheckout") && s.local.enabled("core.sparsecheckoutcone")
}

// SparseFiles returns, by name, what a new worktree's own folder needs in order to
// check out the same paths as this one. That is nothing unless the checkout is sparse.
func (s *Session) SparseFiles() (map[string]string, error) {
	if !s.local.enabled("core.sparsecheckout") {
		return nil, nil
	}
	const name = "info/sparse-checkout"
	patterns, err := layout.ReadFile(filepath.Join(s.Git, name))
	if err != nil || patterns == "" {
		return nil, err
	}
	files := map[string]string{name: patterns}
	if s.local.enabled("extensions.worktreeconfig") {
		files["config.worktree"] = s.local.only(sparseKeys()).String()
	}
	return files, nil
}

// Partial reports whether the repository is a partial clone.
func (s *Session) Partial() bool { return len(s.local.only(promisorKeys())) > 0 }

// Bare reports whether the repository has only linked worktrees.
func (s *Session) Bare() bool { return s.local.enabled("core.bare") }

// EmptyTree returns the id of the tree with nothing in it.
func (s *Session) EmptyTree() string {
	if s.local.get("extensions.objectformat") == "sha256" {
		return "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
	}
	return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
}

// EmptyBlob returns the id of a file with nothing in it.
func (s *Session) EmptyBlob() string {
	if s.local.get("extensions.objectformat") == "sha256" {
		return "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
	}
	return "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
}

// RemoteURL returns a remote's address as the repository gives it.
func (s *Session) RemoteURL(name string) string { return s.local.get("remote." + name + ".url") }

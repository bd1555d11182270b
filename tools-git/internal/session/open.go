package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/owner"
	"example.com/toolports.git/tools-git/internal/program"
)

// These are in a session's folder of settings, and stay empty. Git is given the file
// in place of the null device, whose name some builds for Windows refuse.
const (
	emptyFile   = "empty"
	emptyFolder = "vacant"
)

// readWithoutWaiting opens a file that may have been replaced by a pipe.
const readWithoutWaiting = os.O_RDONLY | syscall.O_NONBLOCK

// A Session serves one call. Its settings are those of the moment it was opened.
type Session struct {
	layout.Layout
	// Owner is who git runs as, if that is not the host's user.
	Owner *owner.Owner

	launcher     *Launcher
	writes       bool
	path         string
	dir, scratch string
	user, local  settings
	trustedUser  settings // those of the user's that the model cannot have written
	filters      []string

	indexChecked bool
	maskedIndex  string
	metLink      bool
}

// Open checks the repository, and prepares to run git in it, to read or to write.
func (l *Launcher) Open(ctx context.Context, access core.Access) (_ *Session, err error) {
	s := &Session{launcher: l, writes: access == core.WriteAccess, Owner: owner.Of(l.Top)}
	if s.path, _, err = l.Find(ctx); err != nil {
		return nil, err
	}
	if s.Layout, err = layout.Of(l.Top); err != nil {
		return nil, err
	}
	if s.dir, s.scratch, err = l.enter(); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{s.readLocal, s.fillCommonFolder, s.readUser, s.configure} {
		if err := step(ctx); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Close removes the session's folders.
func (s *Session) Close() {
	_ = errors.Join(os.RemoveAll(s.dir), os.RemoveAll(s.scratch)) // the launcher tries again
	s.launcher.open.Done()
}

// setting returns a path in the folder that git reads its settings from.
func (s *Session) setting(name string) string { return filepath.Join(s.dir, name) }

func (s *Session) write(name, text string) error {
	if err := os.WriteFile(s.setting(name), []byte(text), 0o600); err != nil {
		return noPrivateFolder(err)
	}
	return nil
}

// readLocal has git parse the repository's config as mere text, with no includes.
func (s *Session) readLocal(ctx context.Context) error {
	if err := s.write(emptyFile, ""); err != nil {
		return err
	}
	env := append(program.Inherit(), "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+s.setting(emptyFile), "GIT_DIR="+s.setting("none"))
	for _, file := range []string{filepath.Join(s.Common, "config"), filepath.Join(s.Git, "config.worktree")} {
		text, err := layout.ReadFile(file)
		if err != nil {
			return err
		}
		list, err := s.listSettings(ctx, Command{Args: []string{"config", "--file", "-", "--no-includes", "--list", "-z"}, Stdin: text, Env: env})
		if err != nil {
			return err
		}
		s.local = append(s.local, parseSettings(list)...)
		if !s.local.enabled("extensions.worktreeconfig") {
			break
		}
	}
	if s.Unproven && layout.Resolve(s.Git, s.local.get("core.worktree")) != s.Top {
		return layout.ErrForeign
	}
	return cmp.Or(checkExtensions(s.local), checkValues(s.local.only(formatKeys())), checkValues(s.local.only(dataKeys())), s.CheckLinks())
}

// fillCommonFolder adds what else git looks for in a common folder: links to the refs,
// and copies of the shallow, exclude and attributes files.
func (s *Session) fillCommonFolder(context.Context) error {
	// Git only tests that refs is there, and finds the refs themselves through
	// GIT_DIR. The links keep that true of a git that looked here instead.
	for _, name := range []string{"refs", "packed-refs", "logs", "reftable"} {
		_ = os.Symlink(filepath.Join(s.Common, name), s.setting(name)) // Windows may refuse
	}
	if err := errors.Join(os.MkdirAll(s.setting("refs"), 0o700), os.Mkdir(s.setting("info"), 0o700), os.Mkdir(s.setting(emptyFolder), 0o700)); err != nil {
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

// locationEnv tells git where the repository's parts are, with the private folder in
// place of the common one.
func (s *Session) locationEnv() []string {
	return []string{
		"LC_ALL=C", "GIT_DIR=" + s.Git, "GIT_WORK_TREE=" + s.Top, "GIT_COMMON_DIR=" + s.dir,
		"GIT_OBJECT_DIRECTORY=" + filepath.Join(s.Common, "objects"),
	}
}

// configure writes the settings that all roles share, and those of each.
func (s *Session) configure(context.Context) error {
	both := slices.Concat(s.user, s.local)
	var filters settings
	filters, s.filters = filterSettings(s.trustedUser, s.launcher.Filters)
	lfs := s.Scratch("lfs") // Git LFS stores even a file that it is only asked to compare
	if s.writes {
		lfs = filepath.Join(s.Common, "lfs")
	}
	shared := slices.Concat(s.local.only(formatKeys()), both.only(dataKeys()), upstreams(both), fixed, settings{
		{"core.excludesfile", s.setting("ignore")}, {"core.attributesfile", s.setting("attributes")}, {"lfs.storage", lfs},
	})
	err := cmp.Or(s.write("config", shared.String()), s.copyUserFile("core.excludesfile", "ignore"), s.copyUserFile("core.attributesfile", "attributes"))
	for _, r := range s.roles() {
		own := settings{{"core.hookspath", s.setting(emptyFile)}} // nothing can be put below a file
		if r.hooks {
			own = settings{{"core.hookspath", s.hooksFolder()}, hookAliasSetting}
		}
		if r.filters {
			own = append(own, filters...)
		}
		if r.sign {
			own = slices.Concat(own, s.trustedUser.only(signingKeys()), settings{{"commit.gpgsign", "true"}})
		}
		err = cmp.Or(err, s.write(filepath.Base(s.configFile(r)), own.String()))
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(s.Owner.Show(s.dir), s.Owner.Give(s.scratch)); err != nil {
		return noPrivateFolder(err)
	}
	_, err = s.runnerFor(s.roles()[0]) // so that a call fails before it does anything
	return err
}

// SignsOutsideSandbox reports whether a commit is made outside the sandbox, to be signed.
func (s *Session) SignsOutsideSandbox() bool { return s.sandboxPerRole() && s.launcher.Sign }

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

// SkipsFiles reports whether the checkout is sparse, in either of git's modes.
func (s *Session) SkipsFiles() bool { return s.local.enabled("core.sparsecheckout") }

// SparseFiles returns, by name, what a new worktree's own folder needs in order to
// check out the same paths as this one. That is nothing unless the checkout is sparse.
func (s *Session) SparseFiles() (map[string]string, error) {
	if !s.SkipsFiles() {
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

// RemoteSetting returns one of a remote's, such as url, as the repository gives it.
func (s *Session) RemoteSetting(name, key string) string {
	return s.local.get("remote." + name + "." + key)
}

// RemoteNames returns those of the repository's remotes that have an address.
func (s *Session) RemoteNames() (names []string) {
	for _, setting := range s.local.only(urlKeys()) {
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(setting.key, "remote."), ".url"))
	}
	return names
}

// AtLeast reports whether git's version is 2.minor or later.
func (s *Session) AtLeast(minor int) bool {
	var major, own int
	_, _ = fmt.Sscanf(s.launcher.version, "%d.%d", &major, &own) // Find has read it
	return major > 2 || own >= minor
}

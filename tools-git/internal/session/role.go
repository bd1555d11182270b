package session

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/owner"
	"example.com/toolports.git/tools-git/internal/program"
)

// A role says which other programs one run of git may start, and so how it must be
// confined. With Launcher.Confine there are four:
//
//   - Git alone sees every file, and follows no link. We choose its paths and filter
//     what it prints, so only a link could lead it to a protected file.
//   - With filters it follows no link either, and protected files are masked, since a
//     filter may run the workspace's code.
//   - With hooks they are masked too, and links work, as toolchains need. Git itself
//     then moves no content into or out of the work tree.
//   - To sign it runs unconfined, with an empty folder for its work tree.
//
// Otherwise there is one runner, and one role with all that the host opted into.
type role struct{ filters, hooks, sign bool }

// Needs is what a sandbox must allow and deny for one role. The package gittools
// exports it as Confinement, and describes the fields.
type Needs struct {
	WorkTree, Repository string
	Write                bool
	ReadDirs             []string
	Scratch              string
	Frozen               []string
	Masks                core.PathPolicy
	Hooks                bool
}

// sandboxPerRole reports whether each role has a runner of its own.
func (s *Session) sandboxPerRole() bool { return s.launcher.Confine != nil }

// masksWorkTree reports whether git meets masks when it reads the work tree.
func (s *Session) masksWorkTree() bool {
	return s.sandboxPerRole() && (len(s.filters) > 0 || s.launcher.AlwaysMask)
}

// roles returns every role that the session may need. The first is git alone.
func (s *Session) roles() []role {
	l := s.launcher
	if !s.sandboxPerRole() {
		return []role{{filters: len(s.filters) > 0, hooks: l.Hooks && s.writes, sign: l.Sign}}
	}
	all := []role{{}}
	if s.masksWorkTree() {
		all = append(all, role{filters: true})
	}
	if l.Hooks && s.writes {
		all = append(all, role{filters: true, hooks: true})
	}
	if l.Sign && s.writes {
		all = append(all, role{sign: true})
	}
	return all
}

func (s *Session) roleOf(c Command) role {
	verb := c.Args[0]
	switch {
	case !s.sandboxPerRole():
		return s.roles()[0]
	case verb == "commit" && s.launcher.Sign:
		return role{sign: true}
	case verb == hookAlias, verb == "commit" && s.launcher.Hooks:
		return role{filters: true, hooks: true}
	case s.masksWorkTree() && !c.Unmasked && (comparesWorkTree(c) || convertsContent(c)):
		return role{filters: true}
	}
	return role{}
}

func comparesWorkTree(c Command) bool {
	verb := c.Args[0]
	return verb == "status" || verb == "diff-files" || verb == "diff-index" && c.Args[1] != "--cached"
}

func convertsContent(c Command) bool {
	verb := c.Args[0]
	return verb == "update-index" || verb == "switch" || verb == "blame" || verb == "restore" ||
		verb == "read-tree" && slices.Contains(c.Args, "-u") || verb == "reset" && slices.Contains(c.Args, "--merge")
}

// configFile is where the settings of a role are. Git takes it for the user's file.
func (s *Session) configFile(r role) string {
	return s.setting(fmt.Sprintf("config-%t-%t-%t", r.filters, r.hooks, r.sign))
}

func (s *Session) environment(r role) []string {
	env := append(s.locationEnv(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+s.configFile(r), "GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=:")
	if r == (role{}) {
		// Git cannot even find itself, to run in a submodule or to fetch.
		return slices.Concat(env, []string{"PATH=" + s.setting("none"), "GIT_EXEC_PATH=" + s.setting("none")}, program.Inherit("TZ"))
	}
	return slices.Concat(env, []string{"PATH=" + program.SearchPath(s.launcher.untrusted())},
		program.Inherit(slices.Concat(homeVariables, []string{"TZ", "GNUPGHOME", "SSH_AUTH_SOCK", "LOCALAPPDATA"})...))
}

func (s *Session) runnerFor(r role) (runner core.Runner, err error) {
	l, private := s.launcher, filepath.Dir(filepath.Dir(s.dir))
	switch {
	case s.sandboxPerRole() && r.sign:
		return core.PlainRunner{}, nil // as the host, whose keys they are
	case s.sandboxPerRole():
		needs := s.needs(r, private)
		runner, err = l.runner(fmt.Sprint(r, needs.Write, private, s.Layout, needs.Frozen), func() (core.Runner, error) {
			needs.ReadDirs = append(needs.ReadDirs, program.Installation(s.path, l.untrusted())...)
			return l.Confine(needs)
		})
	case l.NewRunner != nil:
		folders := []string{private, s.Top}
		if !layout.Within(s.Common, s.Top) {
			folders = append(folders, s.Common)
		}
		runner, err = l.runner(fmt.Sprint(private, s.Layout), func() (core.Runner, error) { return l.NewRunner(folders...) })
	default:
		runner = core.PlainRunner{}
	}
	// A sandbox changes its user itself. A repository that root made stays root's.
	if plain, ok := runner.(core.PlainRunner); ok && owner.Of(s.Common) != nil {
		return s.Owner.Runner(plain), nil
	}
	return runner, err
}

func (s *Session) needs(r role, private string) Needs {
	n := Needs{
		WorkTree: s.Top, Repository: s.Common, Write: s.writes, Hooks: r.hooks,
		ReadDirs: []string{filepath.Join(private, settingsFolder)}, Scratch: filepath.Join(private, scratchFolder),
	}
	if r.filters {
		n.Masks = s.launcher.Paths
	}
	if r.filters && s.writes {
		n.Frozen = s.frozenPaths()
	}
	return n
}

// frozenPaths returns the paths that hooks and filters must not change: those from
// which the user's own git would take a program to run, or the place of a repository.
// None of our commands changes them.
func (s *Session) frozenPaths() []string {
	paths := []string{filepath.Join(s.Common, "objects", "info", "alternates")}
	for _, dir := range slices.Compact([]string{s.Common, s.Git}) {
		for _, name := range []string{"hooks", "config", "config.worktree", "commondir", "gitdir", "modules", "rebase-merge", "rebase-apply"} {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if dot := filepath.Join(s.Top, ".git"); dot != s.Git {
		paths = append(paths, dot)
	}
	worktrees := filepath.Join(s.Common, "worktrees")
	if s.Git == s.Common {
		return append(paths, worktrees)
	}
	entries, _ := os.ReadDir(worktrees) // our own is there, so git will report a failure
	for _, e := range entries {
		if other := filepath.Join(worktrees, e.Name()); other != s.Git {
			paths = append(paths, other)
		}
	}
	return paths
}

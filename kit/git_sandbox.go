package kit

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"slices"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	gittools "example.com/toolports.git/tools-git"
)

// errGitGrants is the cause when this system cannot keep git safe under the grants.
var errGitGrants = errors.New("the grants do not go together on this system")

// masksWithoutMounts says that the basic level has masks in a writable folder.
const masksWithoutMounts = runtime.GOOS == "darwin"

// gitRunner returns the best sandbox that the system has for one kind of git's
// runs, and says how good it is. It takes a weaker one only if the system can never
// give the stronger. A failure that may pass, such as a lack of descriptors, fails the call.
func (s *site) gitRunner(needs gittools.Confinement) (core.Runner, Finding, error) {
	const topic = "git sandbox"
	opts := s.gitSandboxOptions(needs)
	sandbox, err := exectools.NewSandbox(needs.WorkTree, opts)
	if err == nil {
		return sandbox, Finding{topic, OK, "git runs in the sandbox at the level full, and follows no link"}, nil
	}
	if !errors.Is(err, exectools.ErrNoSandbox) {
		return nil, Finding{}, err
	}
	opts.MinLevel, opts.NoFollow = exectools.Basic, nil
	if !masksWithoutMounts && needs.Write {
		opts.Hide, opts.Absent = nil, nil // Landlock cannot take them out of a writable folder
	}
	sandbox, err = exectools.NewSandbox(needs.WorkTree, opts)
	if errors.Is(err, exectools.ErrNoSandbox) {
		how := Finding{topic, Note, "git runs with its own guards alone, because this system has no sandbox"}
		return core.PlainRunner{}, how, s.checkWeakGit(needs, exectools.UnsafeNone)
	}
	if err != nil {
		return nil, Finding{}, err
	}
	if err := s.checkWeakGit(needs, sandbox.Level()); err != nil {
		sandbox.Close()
		return nil, Finding{}, err
	}
	how := Finding{topic, Note, "git runs in the sandbox at the level " + string(sandbox.Level()) + ", which cannot stop it from following links"}
	return sandbox, how, nil
}

func (s *site) gitSandboxOptions(needs gittools.Confinement) exectools.SandboxOptions {
	opts := exectools.SandboxOptions{
		Write: needs.Write, ReadDirs: slices.Clone(needs.ReadDirs), WriteDirs: []string{needs.Scratch},
		UnsafeNoMasks: needs.Masks == nil, AsOwner: runtime.GOOS == "linux",
	}
	if needs.Masks != nil {
		opts.Paths, opts.Hide, opts.WriteGit, opts.Absent = needs.Masks, s.own, needs.Write, needs.Frozen
		opts.Redact = core.PathPolicyFunc(func(fromTop string, access core.Access) bool {
			rel, inside := below(s.physical, filepath.Join(needs.WorkTree, fromTop))
			return inside && s.redact.Allows(rel, access)
		})
	}
	lent := exectools.SandboxOptions{ReadDirs: s.config.Commands.ReadDirs}
	if needs.Hooks && s.toolchains != nil { // a hook may run a formatter or the tests
		lent = s.toolchains.Apply(lent)
		opts.Hide, opts.Path, opts.Env = slices.Concat(opts.Hide, lent.Hide), lent.Path, lent.Env
		opts.WriteDirs = append(opts.WriteDirs, lent.WriteDirs...)
	}
	for _, toolchain := range lent.ReadDirs {
		if !within(needs.WorkTree, realPath(toolchain)) {
			opts.ReadDirs = append(opts.ReadDirs, toolchain)
		}
	}
	folders := []string{needs.WorkTree}
	if !within(needs.WorkTree, needs.Repository) {
		folders = append(folders, needs.Repository)
		if needs.Write {
			opts.WriteDirs = append(opts.WriteDirs, needs.Repository)
		} else {
			opts.ReadDirs = append(opts.ReadDirs, needs.Repository)
		}
	}
	if !needs.Hooks {
		opts.NoFollow = folders
	}
	return opts
}

// checkWeakGit is for a level at which git follows links. It refuses the grants with which
// the model could then reach, through git, a file that its own commands cannot.
func (s *site) checkWeakGit(needs gittools.Confinement, level exectools.Level) error {
	grant, accepted := &s.config.Git, cmp.Or(s.config.Commands.MinLevel, exectools.Full)
	hooks, commands := grant.Hooks && s.config.Write, s.commandsChangeRoot()
	const lead = "this system cannot stop a command from leading git through a link"
	var why string
	switch {
	case accepted == exectools.UnsafeNone:
	case hooks && level == exectools.UnsafeNone:
		why = "--git-run-hooks needs a sandbox, and this system has none"
	case hooks && (accepted == exectools.Full || level == exectools.Full):
		why = "--git-run-hooks needs the full sandbox on Linux 5.14 or later, or --sandbox basic where that is the best level"
	case commands && level != exectools.Basic:
		why = lead + " to a protected path, so commands cannot be given a git repository to change"
	case commands && needs.WorkTree != s.physical:
		why = lead + " to the rest of the repository, so --git-subfolder cannot go with commands that write"
	case masksWithoutMounts: // commands cannot change .git there, nor git the hooks or config
	case commands && !within(needs.WorkTree, needs.Repository):
		why = lead + " into the repository outside this linked worktree or submodule, so git cannot go with commands that write"
	case (commands || hooks) && grant.Sign && s.config.Write:
		why = "this system cannot keep commands and hooks out of .git, where git signs unconfined, so --git-sign cannot go with them"
	case (commands || hooks) && len(grant.Remotes) > 0:
		why = "this system cannot keep commands and hooks out of .git, where git fetches and pushes unconfined, so --git-remote cannot go with them"
	}
	if why == "" {
		return nil
	}
	return &core.Error{Code: core.ErrUnavailable, Message: why + "; --sandbox unsafe-none accepts the risk", Cause: errGitGrants}
}

// commandsChangeRoot reports whether the model's commands can write in the workspace.
func (s *site) commandsChangeRoot() bool {
	overlaps := func(dir string) bool { return within(s.physical, realPath(dir)) || within(realPath(dir), s.physical) }
	return s.config.Commands.runsCode() && slices.ContainsFunc(s.writable(), overlaps)
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

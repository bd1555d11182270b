package main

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
// runs. Only what the system lacks for good leads to a weaker one: any other
// failure is the call's.
func (h *host) gitRunner(needs gittools.Confinement) (core.Runner, error) {
	opts := h.gitSandboxOptions(needs)
	sandbox, err := exectools.NewSandbox(needs.WorkTree, opts)
	if !errors.Is(err, exectools.ErrNoSandbox) {
		return sandbox, err
	}

	opts.MinLevel, opts.NoFollow = exectools.Basic, nil
	if !masksWithoutMounts && needs.Write {
		opts.Hide, opts.Absent = nil, nil // Landlock cannot take them out of a writable folder
	}
	sandbox, err = exectools.NewSandbox(needs.WorkTree, opts)
	if errors.Is(err, exectools.ErrNoSandbox) {
		return core.PlainRunner{}, h.checkWeakGit(needs, exectools.UnsafeNone)
	}
	if err != nil {
		return nil, err
	}
	if err := h.checkWeakGit(needs, sandbox.Level()); err != nil {
		return nil, errors.Join(err, sandbox.Close())
	}
	return sandbox, nil
}

func (h *host) gitSandboxOptions(needs gittools.Confinement) exectools.SandboxOptions {
	opts := exectools.SandboxOptions{
		Write: needs.Write, ReadDirs: slices.Clone(needs.ReadDirs), WriteDirs: []string{needs.Scratch},
		UnsafeNoMasks: needs.Masks == nil, AsOwner: runtime.GOOS == "linux",
	}
	if needs.Masks != nil {
		opts.Paths, opts.Hide, opts.WriteGit, opts.Absent = needs.Masks, h.grants.ownFiles(), needs.Write, needs.Frozen
	}
	for _, toolchain := range h.grants.Exec.ExecRead {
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

// checkWeakGit refuses the grants under which a git that follows links, at this
// level, would give the model more than its commands have there already.
func (h *host) checkWeakGit(needs gittools.Confinement, level exectools.Level) error {
	flags, accepted := &h.grants.Git, cmp.Or(h.grants.Exec.Sandbox, exectools.Full)
	hooks, commands := flags.Hooks && h.grants.Workspace.Write, h.commandsChangeRoot()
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
	case commands && needs.WorkTree != realPath(h.root):
		why = lead + " to the rest of the repository, so --git-subfolder cannot go with commands that write"
	case masksWithoutMounts: // commands cannot change .git there, nor git the hooks or config
	case commands && !within(needs.WorkTree, needs.Repository):
		why = lead + " into the repository outside this linked worktree or submodule, so git cannot go with commands that write"
	case (commands || hooks) && flags.Sign && h.grants.Workspace.Write:
		why = "this system cannot keep commands and hooks out of .git, where git signs unconfined, so --git-sign cannot go with them"
	}
	if why == "" {
		return nil
	}
	return &core.Error{Code: core.ErrUnavailable, Message: why + "; --sandbox unsafe-none accepts the risk", Cause: errGitGrants}
}

// commandsChangeRoot reports whether the model's commands can write in the workspace.
func (h *host) commandsChangeRoot() bool {
	flags, root := &h.grants.Exec, realPath(h.root)
	overlaps := func(dir string) bool { return within(root, realPath(dir)) || within(realPath(dir), root) }
	programs, _ := flags.programs()
	return (len(programs) > 0 || flags.Shell) && (h.grants.Workspace.Write || slices.ContainsFunc(flags.ExecWrite, overlaps))
}

// describeGitRunner says how git runs, for doctor and get_diagnostics.
func describeGitRunner(runner core.Runner) (status, text string) {
	sandbox, ok := runner.(*exectools.Sandbox)
	switch {
	case !ok:
		return statusNote, "git runs with its own guards alone, because this system has no sandbox"
	case len(sandbox.Options().NoFollow) == 0:
		return statusNote, "git runs in the sandbox at the level " + string(sandbox.Level()) + ", which cannot stop it from following links"
	}
	return statusOK, "git runs in the sandbox at the level full, and follows no link"
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

package main

import (
	"errors"
	"fmt"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	gittools "example.com/toolports.git/tools-git"
	"example.com/toolports.git/tools-git/github"
)

type gitFlags struct {
	Subfolder bool     `name:"git-subfolder" help:"Give the git tools where the root is a subfolder of a repository. They see only that folder."`
	Hooks     bool     `name:"git-run-hooks" help:"Run the repository's hooks. Whoever can edit what a hook runs can then run any code."`
	Sign      bool     `name:"git-sign" help:"Sign commits as your global git config says. Git then runs outside the sandbox, to reach your keys."`
	Filter    []string `name:"git-filter" placeholder:"NAME" help:"Run this content filter, such as lfs, as your global git config defines it."`
	GitHub    bool     `name:"github" help:"Give github, which runs gh with your login. It only reads, unless --write is given too."`
}

// openRepo starts no process: git and its sandbox wait for the first call. If
// report is set, it is told why git then has no sandbox.
func (h *host) openRepo(report func(error)) (repo *gittools.Repo, err error) {
	flags := &h.grants.Git
	repo, err = gittools.New(h.root, gittools.Options{
		Write: h.grants.Workspace.Write, Paths: h.paths,
		Subfolder: flags.Subfolder, Hooks: flags.Hooks, Sign: flags.Sign, Filters: flags.Filter,
		NewRunner: func(folders ...string) (core.Runner, error) {
			runner, err := h.confinedGit(repo, folders)
			if err == nil {
				return runner, nil
			}
			if flags.Hooks && !flags.Sign && h.grants.Exec.Sandbox != exectools.UnsafeNone {
				return nil, core.Errorf(core.ErrUnavailable, "hooks need the sandbox, or --sandbox unsafe-none: %s", message(err))
			}
			if report != nil {
				report(err)
			}
			return core.PlainRunner{}, nil // the family's own guards do not need a sandbox
		},
	})
	return repo, err
}

// confinedGit returns a sandbox in which git is known to start.
func (h *host) confinedGit(repo *gittools.Repo, folders []string) (core.Runner, error) {
	if h.grants.Git.Sign {
		return nil, errors.New("--git-sign needs your keys")
	}
	path, _, err := repo.Program(h.ctx)
	if err != nil {
		return nil, err
	}
	sandbox, err := h.gitRunner(folders...)
	if err != nil {
		return nil, err
	}
	if h.grants.Git.Hooks && h.grants.Exec.Sandbox == exectools.Full && sandbox.Level() != exectools.Full {
		return nil, errors.New("this system has only the basic sandbox, which --sandbox basic accepts")
	}
	if exit, err := sandbox.Run(h.ctx, core.Command{Path: path, Args: []string{"--version"}}); err != nil || exit.Code != 0 {
		return nil, errors.New("this git needs files outside the system's folders")
	}
	return sandbox, nil
}

// gitRunner returns a sandbox for git, apart from the one for the model's
// commands. It sees the whole workspace, and with --write can change it, .git
// included, so the caller applies the path policy. It has no network. The folders
// are more that git needs, such as a linked worktree's repository.
//
// It starts a process, so a family that may never use it should call it lazily.
func (h *host) gitRunner(folders ...string) (*exectools.Sandbox, error) {
	opts := exectools.SandboxOptions{
		Write: h.grants.Workspace.Write, UnsafeNoMasks: true, Hide: h.grants.ownFiles(), MinLevel: exectools.Basic, ReadDirs: folders,
	}
	if opts.Write {
		opts.ReadDirs, opts.WriteDirs = nil, folders
	}
	return h.newSandbox(opts)
}

func addGit(h *host) error {
	repo, err := h.openRepo(nil)
	if err == nil {
		h.add(repo)
	} else if errors.Is(err, core.ErrNotFound) {
		return nil
	}
	return err
}

// checkGit makes a real call, which tries the program, the repository and the sandbox.
func checkGit(h *host) []finding {
	confinement := finding{"git sandbox", statusOK, "git runs in the sandbox"}
	repo, err := h.openRepo(func(why error) {
		confinement.Status, confinement.Text = statusNote, "git runs with its own guards alone, because "+message(why)
	})
	if err != nil {
		return []finding{{"git", statusNote, "no git tools: " + message(err)}}
	}
	defer repo.Close()
	path, version, err := repo.Program(h.ctx)
	if err == nil {
		_, err = repo.Branches(h.ctx, gittools.BranchesArgs{})
	}
	if err != nil {
		return []finding{problem("git", err)}
	}
	return []finding{{"git", statusOK, fmt.Sprintf("%s, version %s", path, version)}, confinement}
}

// addGitHub runs gh unconfined, because it needs the user's login and the network.
func addGitHub(h *host) error {
	if !h.grants.Git.GitHub {
		return nil
	}
	hub, err := github.New(h.root, github.Options{Write: h.grants.Workspace.Write, Paths: h.paths})
	if err == nil {
		h.tools = append(h.tools, hub.Tools()...)
	}
	return err
}

func checkGitHub(h *host) []finding {
	if !h.grants.Git.GitHub {
		return nil
	}
	hub, err := github.New(h.root, github.Options{})
	if err != nil {
		return []finding{problem("program gh", err)}
	}
	path, version, err := hub.Program(h.ctx)
	return []finding{outcome("program gh", path+", version "+version+"; gh auth status tests its login", err)}
}

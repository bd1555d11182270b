package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
	"example.com/toolports.git/tools-git/github"
)

type gitFlags struct {
	Subfolder bool     `name:"git-subfolder" help:"Give the git tools where the root is a subfolder of a repository. They see only that folder."`
	Hooks     bool     `name:"git-run-hooks" help:"Run the repository's hooks. Whoever can edit what a hook runs can then run any code."`
	Sign      bool     `name:"git-sign" help:"Sign commits as your global git config says. Only that step runs outside the sandbox, to reach your keys."`
	Filter    []string `name:"git-filter" placeholder:"NAME" help:"Run this content filter, such as lfs, as your global git config defines it."`
	GitHub    bool     `name:"github" help:"Give github, which runs gh with your login. It only reads, unless --write is given too."`
}

// openRepo starts no process: git and its sandboxes wait for the first call.
func (h *host) openRepo(confine func(gittools.Confinement) (core.Runner, error)) (*gittools.Repo, error) {
	flags := &h.grants.Git
	return gittools.New(h.root, gittools.Options{
		Write: h.grants.Workspace.Write, Paths: h.paths, Writable: h.grants.Exec.ExecWrite,
		Subfolder: flags.Subfolder, Hooks: flags.Hooks, Sign: flags.Sign, Filters: flags.Filter,
		Confine: confine, AlwaysMask: masksWithoutMounts && h.commandsChangeRoot(),
	})
}

// addGit must come after the file tools.
func addGit(h *host) error {
	repo, err := h.openRepo(h.gitRunner)
	if errors.Is(err, core.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(h.tools, named("move_file")); i >= 0 {
		h.tools[i] = repo.TakeTurns(h.tools[i])
	}
	h.add(repo)

	// Grants that a weak system refuses are tried now, so that the server does not start.
	flags := &h.grants.Git
	info, err := os.Lstat(filepath.Join(h.root, ".git"))
	ownsRepository := err == nil && info.IsDir()
	if flags.Hooks || h.commandsChangeRoot() && (flags.Sign || !ownsRepository) {
		if _, err := repo.Branches(h.ctx, gittools.BranchesArgs{}); errors.Is(err, errGitGrants) {
			return err
		}
	}
	return nil
}

// tryGit makes a real call, which tries the program, the repository and the sandbox.
func (h *host) tryGit(ctx context.Context) (program, confinement finding, _ error) {
	repo, err := h.openRepo(func(needs gittools.Confinement) (core.Runner, error) {
		runner, err := h.gitRunner(needs)
		if err == nil {
			status, text := describeGitRunner(runner)
			confinement = finding{"git sandbox", status, text}
		}
		return runner, err
	})
	if err != nil {
		return finding{"git", statusNote, "no git tools: " + message(err)}, confinement, nil
	}
	defer repo.Close()
	path, version, err := repo.Program(ctx)
	if err == nil {
		_, err = repo.Branches(ctx, gittools.BranchesArgs{})
	}
	if h.grants.Git.Sign && h.grants.Workspace.Write {
		confinement.Text += "; signing runs unconfined, without the work tree"
	}
	return finding{"git", statusOK, fmt.Sprintf("%s, version %s", path, version)}, confinement, err
}

func checkGit(h *host) []finding {
	program, confinement, err := h.tryGit(h.ctx)
	switch {
	case err != nil:
		return []finding{problem("git", err)}
	case confinement.Topic == "":
		return []finding{program}
	}
	return []finding{program, confinement}
}

// reportGit is git's line in get_diagnostics.
func (h *host) reportGit(ctx context.Context) (string, error) {
	_, confinement, err := h.tryGit(ctx)
	return cmp.Or(confinement.Text, "no git tools"), err
}

// addGitHub runs gh unconfined, because it needs the user's login and the network.
func addGitHub(h *host) error {
	if !h.grants.Git.GitHub {
		return nil
	}
	hub, err := github.New(h.root, github.Options{Write: h.grants.Workspace.Write, Paths: h.paths, Writable: h.grants.Exec.ExecWrite})
	if err == nil {
		h.tools = append(h.tools, hub.Tools()...)
	}
	return err
}

func checkGitHub(h *host) []finding {
	if !h.grants.Git.GitHub {
		return nil
	}
	hub, err := github.New(h.root, github.Options{Paths: h.paths, Writable: h.grants.Exec.ExecWrite})
	if err != nil {
		return []finding{problem("program gh", err)}
	}
	path, version, err := hub.Program(h.ctx)
	return []finding{outcome("program gh", path+", version "+version+"; gh auth status tests its login", err)}
}

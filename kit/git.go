package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
	"example.com/toolports.git/tools-git/github"
)

// Git holds git's opt-ins. The git tools themselves appear wherever the root is a
// repository. The fields without a comment are those of [gittools.Options].
type Git struct {
	Subfolder bool     // --git-subfolder
	Hooks     bool     // --git-run-hooks
	Sign      bool     // --git-sign
	Filters   []string // --git-filter
	Remotes   []string // --git-remote
	Push      []string // --git-push
	// GitHub gives github, which runs gh with the user's login (--github).
	GitHub bool
}

const gitToolNames = "git_status git_diff git_log git_show git_blame git_branches git_add git_commit git_switch " +
	"git_restore git_reset git_stash git_merge git_fetch git_push"

// newRepo starts no process: git and its sandboxes wait for the first call.
func (s *site) newRepo(confine func(gittools.Confinement) (core.Runner, error)) (*gittools.Repo, error) {
	grant := &s.config.Git
	opts := gittools.Options{
		Write: s.config.Write, Paths: s.paths, Writable: s.config.Commands.WriteDirs,
		Subfolder: grant.Subfolder, Hooks: grant.Hooks, Sign: grant.Sign, Filters: grant.Filters,
		Confine: confine, AlwaysMask: masksWithoutMounts && s.commandsChangeRoot(),
	}
	if !s.isWorktree { // it would bind the remotes again, later than start-up
		opts.Remotes, opts.Push = grant.Remotes, grant.Push
	}
	return gittools.New(s.root, opts)
}

// openRepo comes before the file tools, whose moves take turns with git.
func (s *site) openRepo(ctx context.Context) ([]core.ToolDefinition, error) {
	s.report("git", s.reportGit)
	repo, err := s.newRepo(func(needs gittools.Confinement) (core.Runner, error) {
		runner, _, err := s.gitRunner(needs)
		return runner, err
	})
	if errors.Is(err, core.ErrNotFound) && len(s.config.Git.Remotes) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s.closeLater(repo)
	s.repo = repo

	// Grants that a weak system refuses are tried now, so that the kit does not open.
	grant := &s.config.Git
	info, err := os.Lstat(filepath.Join(s.root, ".git"))
	ownsRepository := err == nil && info.IsDir()
	if grant.Hooks || s.commandsChangeRoot() && (grant.Sign || len(grant.Remotes) > 0 || !ownsRepository) {
		if _, err := repo.Branches(ctx, gittools.BranchesArgs{}); errors.Is(err, errGitGrants) {
			return nil, err
		}
	}
	return nil, nil
}

func (s *site) gitTools(context.Context) ([]core.ToolDefinition, error) {
	if s.repo == nil {
		return nil, nil
	}
	return s.repo.Tools(), nil
}

// tryGit makes a real call, which tries the program, the repository and the sandbox.
func (s *site) tryGit(ctx context.Context) (program, confinement Finding, _ error) {
	repo, err := s.newRepo(func(needs gittools.Confinement) (runner core.Runner, err error) {
		runner, confinement, err = s.gitRunner(needs)
		return runner, err
	})
	if err != nil {
		return Finding{"git", Note, "no git tools: " + message(err)}, confinement, nil
	}
	defer repo.Close()
	path, version, err := repo.Program(ctx)
	if err == nil {
		_, err = repo.Branches(ctx, gittools.BranchesArgs{})
	}
	if s.config.Git.Sign && s.config.Write {
		confinement.Text += "; signing runs unconfined, without the work tree"
	}
	return Finding{"git", OK, fmt.Sprintf("%s, version %s", path, version)}, confinement, err
}

func (s *site) checkGit(ctx context.Context) []Finding {
	program, confinement, err := s.tryGit(ctx)
	switch {
	case err != nil:
		return []Finding{problem("git", err)}
	case confinement.Topic == "":
		return []Finding{program}
	}
	return []Finding{program, confinement}
}

func (s *site) reportGit(ctx context.Context) (string, error) {
	_, confinement, err := s.tryGit(ctx)
	return cmp.Or(confinement.Text, "no git tools"), err
}

// newGitHub runs gh unconfined, because it needs the user's login and the network.
func (s *site) newGitHub() (*github.Client, error) {
	return github.New(s.root, github.Options{Write: s.config.Write, Paths: s.paths, Writable: s.config.Commands.WriteDirs})
}

func (s *site) openGitHub(context.Context) ([]core.ToolDefinition, error) {
	if !s.config.Git.GitHub {
		return nil, nil
	}
	hub, err := s.newGitHub()
	if err != nil {
		return nil, err
	}
	return hub.Tools(), nil
}

func (s *site) checkGitHub(ctx context.Context) []Finding {
	if !s.config.Git.GitHub {
		return nil
	}
	hub, err := s.newGitHub()
	if err != nil {
		return []Finding{problem("program gh", err)}
	}
	path, version, err := hub.Program(ctx)
	return []Finding{outcome("program gh", path+", version "+version+"; gh auth status tests its login", err)}
}

package kit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/child"
	gittools "example.com/toolports.git/tools-git"
)

// openWorktree gives a child its own checkout and branch, or opens them again.
func (s *site) openWorktree(ctx context.Context, id string) (child.Worktree, error) {
	tree, err := s.addWorktree(ctx, id)
	if err != nil {
		return child.Worktree{}, err
	}
	// It shares the grants, the path rules, the oversight, the engines and the toolchains' caches.
	there := &site{
		isWorktree: true, config: s.config, paths: s.paths, redact: s.redact, forCommands: s.forCommands, options: s.options,
		audit: s.audit, decoders: s.decoders, web: s.web, egress: s.egress, toolchains: s.toolchains, store: s.store,
	}
	there.own = slices.DeleteFunc(slices.Clone(s.own), func(file string) bool { return slices.Contains(worktreeFiles(s.config), file) })
	there.options.Around = there.markingCalls(there.recording(there.diagnosing(s.config.Around)))
	if err := there.openBeside(ctx, s, tree.Root); err != nil {
		there.Close()
		return child.Worktree{}, err
	}
	return child.Worktree{Tools: there.set, Dir: tree.Dir, Branch: tree.Branch, Close: there.Close}, nil
}

// openBeside opens the rooted families in another folder, and takes the other
// tools from home.
func (s *site) openBeside(ctx context.Context, home *site, root string) (err error) {
	s.root, s.physical, err = findRoot(root)
	if err != nil {
		return err
	}
	s.set, err = core.NewToolset(s.options)
	if err != nil {
		return err
	}
	for _, f := range families() {
		if !f.rooted {
			continue
		}
		if err := s.openFamily(ctx, f); err != nil {
			return err
		}
	}
	isRooted := func(def core.ToolDefinition) bool {
		return slices.Contains(home.rooted, def.Name) || slices.Contains(s.rooted, def.Name)
	}
	return s.set.Add(slices.DeleteFunc(home.set.AllTools(), isRooted)...)
}

// addWorktree names the folder after the child. Another workspace's child can have the
// same id, and then the name also tells the workspaces apart.
func (s *site) addWorktree(ctx context.Context, id string) (gittools.Worktree, error) {
	dir, err := s.config.Agent.Children.worktreeDir()
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return gittools.Worktree{}, err
	}
	args := gittools.AddWorktreeArgs{Dir: filepath.Join(dir, id), Branch: "toolports/" + id}
	tree, err := s.repo.AddWorktree(ctx, args)
	if !errors.Is(err, core.ErrConflict) {
		return tree, err
	}
	sum := sha256.Sum256([]byte(s.physical))
	args.Dir += fmt.Sprintf("-%x", sum[:4])
	return s.repo.AddWorktree(ctx, args)
}

// defaultWorktrees is a path from the home folder.
const defaultWorktrees = ".local/state/toolports/worktrees"

func (c *Children) worktreeDir() (string, error) {
	if c.WorktreeDir != "" {
		return c.WorktreeDir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, defaultWorktrees), err
}

// worktreeFiles hides the children's checkouts from their parent. Each has a copy of every
// tracked file, at a path that the rules about the original do not cover.
func worktreeFiles(config *Config) []string {
	grant := &config.Agent.Children
	dir, err := grant.worktreeDir()
	if err != nil || grant.Runner == nil && grant.Model.Name == "" || within(realPath(dir), realPath(config.Root)) {
		return nil
	}
	return []string{dir + "/"}
}

// A siteKey holds the worktree that a call of one kit came from.
type siteKey struct{ config *Config }

type around = func(context.Context, core.Request, func(context.Context) (core.Result, error)) (core.Result, error)

// markingCalls lets the tools that a worktree shares with its parent tell whose call it is.
func (s *site) markingCalls(next around) around {
	return func(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
		ctx = context.WithValue(ctx, siteKey{s.config}, s)
		if next == nil {
			return run(ctx)
		}
		return next(ctx, req, run)
	}
}

// caller returns the worktree that a call came from, or else s.
func (s *site) caller(ctx context.Context) *site {
	if there, ok := ctx.Value(siteKey{s.config}).(*site); ok {
		return there
	}
	return s
}

// callersFiles is the workspace of whoever makes a call.
type callersFiles struct{ home *site }

func (c callersFiles) Load(ctx context.Context, path string) (core.FileState, error) {
	return c.home.caller(ctx).files.Load(ctx, path)
}

func (c callersFiles) Apply(ctx context.Context, changes []core.FileChange) error {
	return c.home.caller(ctx).files.Apply(ctx, changes)
}

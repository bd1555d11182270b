package kit

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/child"
	gittools "example.com/toolports.git/tools-git"
)

// openWorktree gives a child its own checkout and branch, or opens them again.
func (s *site) openWorktree(ctx context.Context, id string) (child.Worktree, error) {
	dir, err := s.worktreeDir()
	if err != nil {
		return child.Worktree{}, err
	}
	tree, err := s.repo.AddWorktree(ctx, gittools.AddWorktreeArgs{Dir: filepath.Join(dir, id), Branch: "toolports/" + id})
	if err != nil {
		return child.Worktree{}, err
	}
	// It shares the grants, the path rules, the oversight and the engines.
	there := &site{config: s.config, paths: s.paths, redact: s.redact, own: s.own, options: s.options, decoders: s.decoders, web: s.web}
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
	return s.set.Add(slices.DeleteFunc(home.set.Tools(), isRooted)...)
}

func (s *site) worktreeDir() (string, error) {
	dir := s.config.Agent.Children.WorktreeDir
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(home, ".local", "state", "toolports", "worktrees")
	}
	return dir, os.MkdirAll(dir, 0o700)
}

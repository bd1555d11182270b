package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/child"
	gittools "example.com/toolports.git/tools-git"
)

// worktrees returns the hook that gives a child its own checkout, or nil if the
// parent could not make a branch itself.
func (h *host) worktrees() func(context.Context, string) (child.Worktree, error) {
	i := slices.IndexFunc(h.closers, func(c io.Closer) bool { _, ok := c.(*gittools.Repo); return ok })
	if i < 0 || !h.grants.Workspace.Write {
		return nil
	}
	repo := h.closers[i].(*gittools.Repo)
	return func(ctx context.Context, id string) (child.Worktree, error) {
		dir, err := h.worktreeDir()
		if err != nil {
			return child.Worktree{}, err
		}
		tree, err := repo.AddWorktree(ctx, gittools.AddWorktreeArgs{Dir: filepath.Join(dir, id), Branch: "toolports/" + id})
		if err != nil {
			return child.Worktree{}, err
		}
		there, err := h.rootedAt(ctx, tree.Root)
		if err != nil {
			return child.Worktree{}, err
		}
		return child.Worktree{Tools: there.set, Dir: tree.Dir, Branch: tree.Branch, Close: there.Close}, nil
	}
}

func (h *host) worktreeDir() (dir string, err error) {
	if dir = h.grants.Agent.Model.WorktreeDir; dir == "" {
		if dir, err = os.UserHomeDir(); err != nil {
			return "", err
		}
		dir = filepath.Join(dir, ".local", "state", "toolports", "worktrees")
	}
	return dir, os.MkdirAll(dir, 0o700)
}

// rootedAt returns a host with the same grants, path rules and oversight, whose
// families work in another folder. The agent's own tools are shared.
func (h *host) rootedAt(ctx context.Context, root string) (*host, error) {
	there := &host{ctx: ctx, grants: h.grants, con: h.con, root: root, paths: h.paths}
	err := there.run(families...)
	if err == nil {
		shared := slices.DeleteFunc(h.set.Tools(), func(def core.ToolDefinition) bool {
			return slices.ContainsFunc(slices.Concat(h.tools, there.tools), named(def.Name))
		})
		there.set, err = core.NewToolset(h.options, there.tools, shared)
	}
	if err != nil {
		there.Close()
		return nil, err
	}
	return there, nil
}

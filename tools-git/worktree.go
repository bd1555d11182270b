package gittools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/session"
)

// unfinished is in a worktree's lock file until its files are checked out.
const unfinished = "toolports is creating this worktree\n"

// A Worktree is a checkout of the repository.
type Worktree struct {
	// Dir is its top folder, or empty if that is gone or unknown.
	Dir string `json:"dir"`
	// Root is the folder in it that matches this Repo's root: give it to [New]
	// and to the other families. It is Dir, unless [Options.Subfolder] applies.
	Root   string `json:"root"`
	Branch string `json:"branch,omitempty"` // empty if its HEAD is detached
	Commit string `json:"commit,omitempty"`
	// Main says that it is the repository's first work tree, not a linked one.
	Main bool `json:"main,omitempty"`

	admin string // its folder in the repository
}

// uses reports whether a branch is checked out there, or will be again when a
// rebase or bisect ends.
func (w Worktree) uses(branch string) bool {
	return w.Branch == branch || slices.ContainsFunc([]string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"}, func(name string) bool {
		text, _ := layout.ReadFile(filepath.Join(w.admin, name)) // an unreadable file names no branch
		return strings.TrimPrefix(strings.TrimSpace(text), "refs/heads/") == branch
	})
}

// AddWorktreeArgs describes a worktree to make.
type AddWorktreeArgs struct {
	// Dir is a new or empty folder. It is not confined to the root, so it must be
	// the host's choice and never the model's.
	Dir string
	// Branch is the new branch to make for it.
	Branch string
	// From is where the branch starts. The default is HEAD.
	From string
}

// RemoveWorktreeArgs names a worktree to remove.
type RemoveWorktreeArgs struct {
	Dir string
	// DiscardChanges removes it even if it has uncommitted changes.
	DiscardChanges bool
}

// Worktrees lists the main work tree, which a bare repository lacks, and then the linked ones.
func (r *Repo) Worktrees(ctx context.Context) ([]Worktree, error) {
	return reading(ctx, r, struct{}{}, call.worktrees)
}

// AddWorktree makes a linked worktree on a branch of its own. Repeating the call
// returns the same worktree with its changes intact, or finishes one that a crash
// interrupted. A file whose filter is not allowed is checked out as it is stored.
// If this checkout is sparse, the new one has the same paths.
func (r *Repo) AddWorktree(ctx context.Context, args AddWorktreeArgs) (Worktree, error) {
	return writing(ctx, r, args, call.addWorktree)
}

// RemoveWorktree deletes a linked worktree with its ignored files, and keeps its
// branch. It fails with [core.ErrConflict] if there is uncommitted work, and
// succeeds if the worktree is already gone.
func (r *Repo) RemoveWorktree(ctx context.Context, args RemoveWorktreeArgs) error {
	_, err := writing(ctx, r, args, func(c call, ctx context.Context, args RemoveWorktreeArgs) (struct{}, error) {
		return struct{}{}, c.removeWorktree(ctx, args)
	})
	return err
}

func (c call) worktrees(ctx context.Context, _ struct{}) ([]Worktree, error) {
	trees := []Worktree{{Main: true, admin: c.Common}}
	switch {
	case c.Git == c.Common:
		trees[0].Dir = c.Top
	case c.Bare():
		trees = nil
	case filepath.Base(c.Common) == ".git":
		trees[0].Dir = filepath.Dir(c.Common)
	}
	entries, _ := os.ReadDir(filepath.Join(c.Common, "worktrees")) // there may be none
	for _, e := range entries {
		w := Worktree{admin: filepath.Join(c.Common, "worktrees", e.Name())}
		if dot := layout.Pointer(filepath.Join(w.admin, "gitdir"), ""); dot != "" && layout.Pointer(dot, "gitdir: ") == w.admin {
			w.Dir = filepath.Dir(dot)
		}
		if _, err := os.Lstat(filepath.Join(w.admin, "HEAD")); err == nil && e.IsDir() {
			trees = append(trees, w)
		}
	}
	for i := range trees {
		if err := c.describe(ctx, &trees[i]); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

func (c call) describe(ctx context.Context, w *Worktree) (err error) {
	head := "worktrees/" + filepath.Base(w.admin) + "/HEAD"
	if w.Main {
		head = "main-worktree/HEAD"
	}
	if w.Dir != "" {
		w.Root = filepath.Join(w.Dir, c.prefix)
	}
	if w.Branch, err = c.branchAt(ctx, head); err == nil {
		w.Commit, err = c.Lookup(ctx, "rev-parse", "--verify", "--quiet", head)
	}
	return err
}

// place returns where a folder is or will be, and the name to register it under.
func (c call) place(dir string) (Worktree, error) {
	abs, err := filepath.Abs(dir)
	if dir == "" || err != nil {
		return Worktree{}, core.Errorf(core.ErrInvalidInput, "the worktree's folder is not given")
	}
	rest := ""
	for layout.Resolve("", abs) == "" && filepath.Dir(abs) != abs {
		abs, rest = filepath.Dir(abs), filepath.Join(filepath.Base(abs), rest)
	}
	abs = filepath.Join(layout.Resolve("", abs), rest)
	sum := sha256.Sum256([]byte(abs))
	return Worktree{Dir: abs, admin: filepath.Join(c.Common, "worktrees", fmt.Sprintf("toolports-%x", sum[:6]))}, nil
}

// addWorktree writes the few files of a linked worktree itself, as git documents
// them, because git worktree add works under the repository's configuration.
func (c call) addWorktree(ctx context.Context, args AddWorktreeArgs) (Worktree, error) {
	w, err := c.place(args.Dir)
	if err != nil {
		return w, err
	}
	tip, err := c.branch(ctx, args.Branch)
	if err != nil {
		return w, err
	}
	lock := filepath.Join(w.admin, "locked")
	state, _ := layout.ReadFile(lock) // an unreadable lock is not ours
	resuming := state == unfinished+args.Branch
	if !resuming && layout.Pointer(filepath.Join(w.Dir, ".git"), "gitdir: ") == w.admin {
		if err = c.describe(ctx, &w); err == nil && w.Branch != args.Branch {
			err = core.Errorf(core.ErrConflict, "that worktree exists, and is not on the branch %s", quote(args.Branch))
		}
		return w, err
	}
	if entries, _ := os.ReadDir(w.Dir); !resuming && (len(entries) > 0 || tip != "") {
		return w, core.Errorf(core.ErrConflict, "a worktree needs an empty folder, and a branch that does not exist yet")
	}
	if parent := filepath.Dir(w.admin); os.MkdirAll(parent, 0o777) != nil || layout.Resolve("", parent) != parent {
		return w, core.Errorf(core.ErrDenied, "the repository's worktrees folder cannot be made, or is a link")
	}
	start, err := c.resolveCommit(ctx, cmp.Or(tip, args.From, "HEAD"))
	if err != nil {
		return w, err
	}
	if tip == "" {
		if err := c.checkNameIsFree(ctx, args.Branch); err != nil {
			return w, err
		}
	}
	sparse, err := c.SparseFiles()
	if err != nil {
		return w, err
	}
	if err := cmp.Or(c.register(w, args.Branch, sparse, resuming), c.Owner.Give(filepath.Dir(w.admin)), c.Owner.Give(w.Dir)); err != nil {
		return w, &core.Error{Code: core.ErrFailed, Message: "the worktree's folder cannot be written", Cause: err}
	}
	steps := [][]string{{"symbolic-ref", "HEAD", "refs/heads/" + args.Branch}, {"read-tree", "--reset", "-u", "--no-recurse-submodules", start}}
	if tip == "" {
		steps = slices.Insert(steps, 0, []string{"update-ref", "-m", "branch: Created for a worktree", "refs/heads/" + args.Branch, start, ""})
	}
	err = c.inWorktree(ctx, w, func(there call) error {
		for _, step := range steps {
			if err := there.Run(ctx, session.Args(step...), nil); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = cmp.Or(os.MkdirAll(filepath.Join(w.Dir, c.prefix), 0o777), c.Owner.Give(w.Dir), os.Remove(lock), c.describe(ctx, &w))
	}
	return w, err
}

// checkNameIsFree refuses a new branch such as a/b where there is a, or the reverse.
// Git would refuse it only once the worktree is half made.
func (c call) checkNameIsFree(ctx context.Context, branch string) error {
	var clash string
	err := c.Each(ctx, session.Args("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"), '\n', func(name string, _ int) {
		if covers(name, branch) || covers(branch, name) {
			clash = name
		}
	})
	if clash != "" {
		return core.Errorf(core.ErrConflict, "the branch %s cannot be made while there is a branch %s", quote(branch), quote(clash))
	}
	return err
}

func (c call) register(w Worktree, branch string, more map[string]string, resuming bool) error {
	if !resuming {
		if err := os.RemoveAll(w.admin); err != nil { // left by a worktree whose folder was deleted
			return err
		}
	}
	info := filepath.Join(w.admin, "info")
	head, folders := "refs/heads/"+branch, []string{w.Dir, info}
	if c.UsesReftable() {
		head, folders = "refs/heads/.invalid", append(folders, filepath.Join(w.admin, "reftable"))
	}
	err := os.RemoveAll(info) // so that it is no link
	for _, dir := range folders {
		err = cmp.Or(err, os.MkdirAll(dir, 0o777))
	}
	files := [][2]string{
		{filepath.Join(w.admin, "locked"), unfinished + branch},
		{filepath.Join(w.admin, "commondir"), "../..\n"},
		{filepath.Join(w.admin, "gitdir"), filepath.ToSlash(w.Dir) + "/.git\n"},
		{filepath.Join(w.admin, "HEAD"), "ref: " + head + "\n"},
		{filepath.Join(w.Dir, ".git"), "gitdir: " + filepath.ToSlash(w.admin) + "\n"},
	}
	for name, text := range more {
		files = append(files, [2]string{filepath.Join(w.admin, name), text})
	}
	for _, file := range files {
		if err == nil {
			_ = os.Remove(file[0]) // so that no link is followed
			err = os.WriteFile(file[0], []byte(file[1]), 0o666)
		}
	}
	_ = os.Remove(filepath.Join(w.admin, "index.lock")) // a killed checkout leaves it
	return err
}

func (c call) inWorktree(ctx context.Context, w Worktree, do func(call) error) error {
	git := c.launcher(w.Dir)
	defer git.Close()
	s, err := git.Open(ctx, core.WriteAccess)
	if err != nil {
		return err
	}
	defer s.Close()
	return do(call{c.Repo, s})
}

func (c call) removeWorktree(ctx context.Context, args RemoveWorktreeArgs) error {
	w, err := c.place(args.Dir)
	if err != nil {
		return err
	}
	trees, err := c.worktrees(ctx, struct{}{})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(trees, func(t Worktree) bool { return t.Dir == w.Dir })
	if _, err := os.Lstat(w.Dir); i < 0 && errors.Is(err, os.ErrNotExist) {
		if layout.Resolve("", w.admin) != w.admin {
			return nil
		}
		return os.RemoveAll(w.admin)
	}
	if i < 0 || trees[i].Main || w.Dir == c.Top {
		return core.Errorf(core.ErrInvalidInput, "that folder is not another linked worktree of this repository")
	}
	w = trees[i]
	if _, err := os.Lstat(filepath.Join(w.admin, "locked")); err == nil && !args.DiscardChanges {
		return core.Errorf(core.ErrConflict, "the worktree is locked, or was never finished")
	}
	if !args.DiscardChanges {
		err := c.inWorktree(ctx, w, func(there call) error {
			status, err := there.readStatus(ctx, nil, "--untracked-files=normal")
			modules, modulesErr := there.hasSubmodules(ctx)
			if err = cmp.Or(err, modulesErr); err == nil && (len(status.Entries) > 0 || modules) {
				return core.Errorf(core.ErrConflict, "the worktree has uncommitted changes or submodules, so it was kept")
			}
			return cmp.Or(err, there.checkNotStranded(ctx, w.Commit, c.EmptyTree()))
		})
		if err != nil {
			return err
		}
	}
	if err := os.RemoveAll(w.Dir); err != nil {
		return &core.Error{Code: core.ErrFailed, Message: "the worktree was only partly removed", Cause: err}
	}
	return os.RemoveAll(w.admin)
}

// hasSubmodules reports whether a linked worktree has a submodule's repository,
// whose changes and commits its status does not show.
func (c call) hasSubmodules(ctx context.Context) (found bool, _ error) {
	if _, err := os.Lstat(filepath.Join(c.Git, "modules")); err == nil {
		return true, nil
	}
	err := c.Each(ctx, session.Args("ls-files", "-z", "--stage"), 0, func(entry string, _ int) {
		about, path, _ := strings.Cut(entry, "\t")
		found = found || strings.HasPrefix(about, submoduleMode) && c.holdsRepository(path)
	})
	return found, err
}

package gittools

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// A difference is one path in git's raw diff.
type difference struct {
	path          string
	before, after session.Blob
}

func (d difference) added() bool { return d.before.Mode == absentMode && d.after.Mode != absentMode }

func (d difference) written() bool {
	return d.after.Mode != absentMode && d.after.Mode != submoduleMode
}

// differences runs diff-tree or diff-index.
func (c call) differences(ctx context.Context, command []string, paths ...string) (all []difference, _ error) {
	fields, err := c.Fields(ctx, session.Args(slices.Concat(command, []string{"-r", "-z", "--raw", "--no-renames", "--ignore-submodules=dirty", "--"}, paths)...))
	for ; len(fields) >= 2; fields = fields[2:] {
		columns := strings.Fields(strings.TrimPrefix(fields[0], ":")) // two modes, two blobs and a status
		all = append(all, difference{fields[1], session.Blob{Mode: columns[0], ID: columns[2]}, session.Blob{Mode: columns[1], ID: columns[3]}})
	}
	return all, err
}

func (c call) between(ctx context.Context, from, to string) ([]difference, error) {
	return c.differences(ctx, []string{"diff-tree", cmp.Or(from, c.EmptyTree()), cmp.Or(to, c.EmptyTree())})
}

func (c call) staged(ctx context.Context, head string) ([]difference, error) {
	return c.differences(ctx, []string{"diff-index", "--cached", cmp.Or(head, c.EmptyTree())})
}

var errProtectedChange = core.Errorf(core.ErrDenied, "that would change a path that is protected or outside the workspace; the user must do it with plain git")

func (c call) checkPolicy(changes []difference) error {
	if slices.ContainsFunc(changes, func(d difference) bool { return !c.mayChange(d.path) }) {
		return errProtectedChange
	}
	return nil
}

// checkWrites judges the changes that would give the work tree the files of a tree.
func (c call) checkWrites(ctx context.Context, changes []difference, tree string) error {
	if err := c.checkPolicy(changes); err != nil {
		return err
	}
	var written, blobs []string
	for _, d := range changes {
		if !d.written() {
			continue
		}
		if c.holdsRepository(d.path) {
			return core.Errorf(core.ErrConflict, "that would put a file in place of %s, and delete the repository in it; the user must move that first", quote(c.shown(d.path)))
		}
		written, blobs = append(written, d.path), append(blobs, d.after.ID)
	}
	if len(written) == 0 {
		return nil
	}
	if err := c.checkFetched(ctx, written, blobs); err != nil {
		return err
	}
	index := c.Scratch("index")
	if err := c.Run(ctx, session.Command{Args: []string{"read-tree", tree}, Env: []string{"GIT_INDEX_FILE=" + index}}, nil); err != nil {
		return err
	}
	return c.checkFilters(ctx, written, index)
}

// checkNothingInTheWay refuses to write over what git does not track. By itself it would
// do that to an ignored file, such as .env in a folder whose place a file takes.
func (c call) checkNothingInTheWay(changes []difference) error {
	leaving := map[string]bool{}
	for _, d := range changes {
		leaving[d.path] = d.before.Mode != absentMode
	}
	for _, d := range changes {
		if !d.written() {
			continue
		}
		at, isFolder := c.firstObstacle(d.path)
		staying := func(path string, e fs.DirEntry) bool { return !e.IsDir() && !leaving[path] }
		if isFolder && c.holds(at, staying) || !isFolder && at != "" && !leaving[at] {
			return c.inTheWay(at)
		}
	}
	return nil
}

// firstObstacle returns what is at a path, or else what is not a folder on the way to it, or "".
func (c call) firstObstacle(full string) (at string, isFolder bool) {
	for name := range strings.SplitSeq(full, "/") {
		at = path.Join(at, name)
		info, err := os.Lstat(filepath.Join(c.Top, at)) // no link is passed, since one ends the loop
		if err != nil {
			return "", false
		}
		if !info.IsDir() {
			return at, false
		}
	}
	return at, true
}

func (c call) inTheWay(full string) error {
	return core.Errorf(core.ErrConflict, "%s is or holds an untracked or ignored file, which would be lost, so nothing was changed; move it first", quote(c.shown(full)))
}

// refresh has git look again at the files whose times have changed, which it would
// otherwise take for modified.
func (c call) refresh(ctx context.Context) error {
	_, err := c.Lookup(ctx, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
	return err
}

// moveFiles takes the index and the work tree from one tree to another, and carries other
// uncommitted changes along. It does all of that or, if something would be lost, nothing.
func (c call) moveFiles(ctx context.Context, from, to string) ([]difference, error) {
	changes, err := c.checkMove(ctx, from, to)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	if err := c.refresh(ctx); err != nil {
		return nil, err
	}
	err = c.change(ctx, session.Args("read-tree", "-m", "-u", "--no-recurse-submodules", cmp.Or(from, c.EmptyTree()), to))
	if core.CodeOf(err) == core.ErrFailed { // as when a filter fails
		err = core.Errorf(core.ErrFailed, "some files may have been changed; see git_status: %w", err)
	}
	return changes, err
}

func (c call) checkMove(ctx context.Context, from, to string) ([]difference, error) {
	changes, err := c.between(ctx, from, to)
	if err == nil {
		err = c.checkWrites(ctx, changes, to)
	}
	if err == nil {
		err = c.checkNothingInTheWay(changes)
	}
	return changes, err
}

func (c call) shownPaths(changes []difference) []string {
	paths := []string{}
	for _, d := range changes {
		paths = append(paths, c.shown(d.path))
	}
	return slices.Compact(paths)
}

// setRef fails if the ref is not at old. An empty old is not checked.
func (c call) setRef(ctx context.Context, why, ref, id, old string) error {
	args := []string{"update-ref", "-m", why, ref, id}
	if old != "" {
		args = append(args, old)
	}
	return c.change(ctx, session.Args(args...))
}

// checkIdle refuses to begin while something else is unfinished.
func (c call) checkIdle() error {
	if operation := c.operation(); operation != "" && operation != "bisect" {
		return core.Errorf(core.ErrConflict, "a %s is in progress; end it first, with git_merge's continue or abort", operation)
	}
	return nil
}

// holdsRepository reports whether a folder in the work tree has a .git at any depth.
// Git does not look for changes in there before it deletes the folder.
func (c call) holdsRepository(full string) bool {
	return c.holds(full, func(_ string, e fs.DirEntry) bool { return e.Name() == ".git" })
}

// holds reports whether a path is a folder with such an entry at any depth.
func (c call) holds(full string, such func(path string, e fs.DirEntry) bool) (found bool) {
	top, err := os.OpenRoot(c.Top) // so that no link leads the walk out of the work tree
	if err != nil {
		return true // it cannot be ruled out
	}
	defer top.Close()
	if info, err := top.Lstat(filepath.FromSlash(full)); err != nil || !info.IsDir() {
		return false
	}
	_ = fs.WalkDir(anyNames{top}, full, func(path string, e fs.DirEntry, err error) error {
		if err == nil && such(path, e) {
			found = true
			return fs.SkipAll
		}
		return nil // what cannot be listed cannot be deleted either
	})
	return found
}

// anyNames is a root as a file system that, unlike [os.Root.FS], takes names that are not UTF-8.
type anyNames struct{ root *os.Root }

func (a anyNames) Open(name string) (fs.File, error) {
	return a.root.OpenFile(filepath.FromSlash(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

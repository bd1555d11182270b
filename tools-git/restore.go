package gittools

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// RestoreArgs are the arguments of git_restore.
type RestoreArgs struct {
	Paths []string `json:"paths" desc:"Files or folders; . is everything"`
	From  string   `json:"from,omitempty" desc:"A commit; default: what is staged"`
}

// Restored says which files were put back.
type Restored struct {
	Paths []string `json:"paths"`
	// Deleted are those of the paths that the commit does not have.
	Deleted []string `json:"deleted,omitempty"`
	// Denied counts the changed files that the path policy left as they were.
	Denied int `json:"denied,omitempty"`
	// StillStaged says that the index has other content for some of the paths.
	StillStaged bool `json:"still_staged,omitempty"`
}

// String returns the result as git_restore shows it.
func (r *Restored) String() string {
	text := "Restored " + count(len(r.Paths), "file") + someOf(r.Paths) + "\n"
	if len(r.Deleted) > 0 {
		text += "[deleted, since that commit lacks them" + someOf(r.Deleted) + "]\n"
	}
	if r.StillStaged {
		text += "[what is staged has not changed; git_add stages the files as they are now]\n"
	}
	return chomp(text + deniedNote(r.Denied))
}

// Restore discards the work tree's changes to tracked files. It leaves the index, and untracked
// files. A protected file is refused if it is named, and left out if its folder is.
func (r *Repo) Restore(ctx context.Context, args RestoreArgs) (*Restored, error) {
	return pointer(writing(ctx, r, args, withNamesLock(allNames, call.restore)))
}

func (c call) restore(ctx context.Context, args RestoreArgs) (r Restored, _ error) {
	if len(args.Paths) == 0 {
		return r, core.Errorf(core.ErrInvalidInput, `paths is empty; give files or folders, or "." for everything`)
	}
	specs, err := c.pathspecs(args.Paths)
	if err != nil {
		return r, err
	}
	var commits []string
	if args.From != "" {
		id, err := c.resolveCommit(ctx, args.From)
		if err != nil {
			return r, err
		}
		commits = []string{id}
	}
	changes, err := c.toRestore(ctx, specs[1:], commits)
	if err == nil {
		changes, r.Denied, err = c.withoutProtected(ctx, changes, specs[1:], commits)
	}
	r.Paths = c.shownPaths(changes)
	if err != nil || len(changes) == 0 {
		return r, err
	}
	var files strings.Builder
	for _, d := range changes {
		files.WriteString(d.path + "\x00")
		if !d.written() {
			r.Deleted = append(r.Deleted, c.shown(d.path))
		}
	}
	cmd := session.Command{Args: []string{"restore", "--quiet", "--no-recurse-submodules", "--pathspec-from-file=-", "--pathspec-file-nul"}, Stdin: files.String()}
	if args.From == "" {
		err = c.checkIndexFilters(ctx, changes)
	} else {
		cmd.Args, r.StillStaged = append(cmd.Args, "--source="+commits[0]), true
		err = c.checkWrites(ctx, changes, commits[0])
	}
	if err = cmp.Or(err, c.checkNothingInTheWay(changes)); err != nil {
		return r, err
	}
	return r, c.change(ctx, cmd)
}

// toRestore returns the way from the work tree to the commit, or with none to the index.
func (c call) toRestore(ctx context.Context, paths, commits []string) ([]difference, error) {
	if err := cmp.Or(c.checkKnown(ctx, paths, commits...), c.refresh(ctx)); err != nil {
		return nil, err
	}
	command := []string{"diff-files", "-R"}
	if len(commits) > 0 {
		command = []string{"diff-index", "-R", commits[0]}
	} else if conflicts, err := c.Output(ctx, session.Args(slices.Concat([]string{"ls-files", "--unmerged", "--"}, paths)...)); err != nil || conflicts != "" {
		return nil, cmp.Or(err, core.Errorf(core.ErrConflict, "a file there has a conflict, so give from, such as HEAD for this side's; then stage it with git_add"))
	}
	changes, err := c.differences(ctx, command, paths...)
	return slices.DeleteFunc(changes, func(d difference) bool {
		intendedToAdd := len(commits) == 0 && d.after.Mode == absentMode // the index has no content for it
		return d.before.Mode == submoduleMode || d.after.Mode == submoduleMode || intendedToAdd
	}), err
}

// withoutProtected also leaves out what was renamed to or from a protected path, whose old content would show.
func (c call) withoutProtected(ctx context.Context, changes []difference, named, commits []string) (kept []difference, denied int, err error) {
	var aliases map[string]bool
	if len(commits) > 0 {
		aliases, err = c.aliases(ctx, nil, commits...)
	} else {
		aliases, err = c.aliases(ctx, []string{"diff-files"})
	}
	for _, d := range changes {
		switch {
		case c.mayChange(d.path) && !aliases[d.path]:
			kept = append(kept, d)
		case !slices.Contains(named, d.path):
			denied++
		case aliases[d.path]:
			return nil, 0, renamedFromProtected(c.shown(d.path))
		default:
			return nil, 0, protected(c.shown(d.path))
		}
	}
	return kept, denied, err
}

func (c call) checkIndexFilters(ctx context.Context, changes []difference) error {
	var files, blobs []string
	for _, d := range changes {
		files, blobs = append(files, d.path), append(blobs, d.after.ID)
	}
	return cmp.Or(c.checkFetched(ctx, files, blobs), c.checkFilters(ctx, files, ""), c.checkFilters(ctx, files, filepath.Join(c.Git, "index")))
}

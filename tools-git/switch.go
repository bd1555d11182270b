package gittools

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// These are modes as git prints them.
const (
	absentMode    = "000000"
	submoduleMode = "160000"
)

// SwitchArgs are the arguments of git_switch.
type SwitchArgs struct {
	Branch string `json:"branch"`
	Create bool   `json:"create,omitempty"`
	From   string `json:"from,omitempty" desc:"Where a new branch starts; default HEAD"`
}

// Switched describes the branch that is now checked out.
type Switched struct {
	Branch  string `json:"branch"`
	Commit  string `json:"commit,omitempty"` // empty before the first commit
	Created bool   `json:"created,omitempty"`
	// SkippedHooks are those that plain git would have run.
	SkippedHooks []string `json:"skipped_hooks,omitempty"`
}

// String returns the result as git_switch shows it.
func (s *Switched) String() string {
	text := "On branch "
	if s.Created {
		text = "On the new branch "
	}
	return chomp(text + s.Branch + ", at " + cmp.Or(short(s.Commit), "no commit yet") + "\n" + hooksNote(s.SkippedHooks))
}

// Switch checks out a branch, and carries uncommitted changes along. It fails with
// [core.ErrConflict] rather than lose a change, an ignored file or a detached commit.
func (r *Repo) Switch(ctx context.Context, args SwitchArgs) (*Switched, error) {
	return pointer(writing(ctx, r, args, withNamesLock(allNames, call.switchTo)))
}

func (c call) switchTo(ctx context.Context, args SwitchArgs) (Switched, error) {
	s := Switched{Branch: args.Branch, Created: args.Create, SkippedHooks: c.SkippedHooks("switch", "post-checkout")}
	head, err := c.head(ctx)
	if err = cmp.Or(err, c.checkNoAutostash(ctx)); err != nil {
		return s, err
	}
	if s.Commit, err = c.destination(ctx, args, head); err != nil {
		return s, err
	}
	if s.Commit != head {
		if err := cmp.Or(c.checkNotStranded(ctx, head, s.Commit), c.checkCheckout(ctx, head, s.Commit)); err != nil {
			return s, err
		}
	}
	// Git cannot see the other worktrees from a session; destination has looked.
	cmd := []string{"switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--no-recurse-submodules", "--ignore-other-worktrees"}
	switch {
	case !args.Create:
		cmd = append(cmd, args.Branch)
	case s.Commit == "":
		cmd = append(cmd, "--create", args.Branch)
	default:
		cmd = append(cmd, "--no-track", "--create", args.Branch, s.Commit)
	}
	err = c.change(ctx, session.Args(cmd...))
	if err == nil && c.CallerRunsHooks("switch") {
		none := strings.Repeat("0", len(c.EmptyTree()))
		err = c.RunHook(ctx, "post-checkout", cmp.Or(head, none), cmp.Or(s.Commit, none), "1")
	}
	if err != nil {
		ctx, cancel := c.finishing(ctx)
		defer cancel()
		if now, _ := c.branchAt(ctx, "HEAD"); now == args.Branch { // as when a hook fails
			err = core.Errorf(core.ErrFailed, "the branch is checked out, but there was an error: %w", err)
		} else if core.CodeOf(err) == core.ErrFailed && s.Commit != head { // as when a filter fails
			err = core.Errorf(core.ErrFailed, "the branch was not switched, but some files may have been; see git_status: %w", err)
		}
	}
	return s, err
}

// destination returns the commit to check out.
func (c call) destination(ctx context.Context, args SwitchArgs, head string) (string, error) {
	tip, err := c.branch(ctx, args.Branch)
	switch {
	case err != nil:
		return "", err
	case args.Create && tip != "":
		return "", core.Errorf(core.ErrConflict, "the branch %s already exists; leave out create to switch to it", quote(args.Branch))
	case args.Create && args.From == "":
		return head, nil
	case args.Create:
		return c.resolveCommit(ctx, args.From)
	case args.From != "":
		return "", core.Errorf(core.ErrInvalidInput, "from needs create")
	case tip == "":
		return "", core.Errorf(core.ErrNotFound, "there is no local branch %s (create makes one, and from says where)%s", quote(args.Branch), c.suggestRef(ctx, args.Branch))
	}
	trees, err := c.worktrees(ctx, struct{}{})
	if slices.ContainsFunc(trees, func(w Worktree) bool { return w.admin != c.Git && w.uses(args.Branch) }) {
		err = core.Errorf(core.ErrConflict, "the branch %s is checked out in another worktree", quote(args.Branch))
	}
	return tip, err
}

// checkNotStranded refuses to leave commits that only a detached HEAD holds.
func (c call) checkNotStranded(ctx context.Context, head, next string) error {
	if head == "" {
		return nil
	}
	lost, err := c.Output(ctx, session.Args("rev-list", "--max-count=1", head, "--not", next, "--branches", "--tags", "--remotes", "--"))
	if err == nil && lost != "" {
		err = core.Errorf(core.ErrConflict, "commit %s is on no branch and would be left behind; first make a branch here, with create", short(lost))
	}
	return err
}

// checkCheckout applies the path policy and the rule on filters to the files that
// differ between two commits.
func (c call) checkCheckout(ctx context.Context, from, to string) error {
	fields, err := c.Fields(ctx, session.Args("diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", cmp.Or(from, c.EmptyTree()), to, "--"))
	var written, blobs []string
	for ; len(fields) >= 2; fields = fields[2:] {
		if !c.mayChange(fields[1]) {
			return core.Errorf(core.ErrDenied, "switching would change a path that is protected or outside the workspace; the user must do it")
		}
		columns := strings.Fields(fields[0]) // two modes, two blobs and a status
		if mode := columns[1]; mode == absentMode || mode == submoduleMode {
			continue
		}
		if c.holdsRepository(fields[1]) {
			return core.Errorf(core.ErrConflict, "switching would put a file in place of %s, and delete the repository in it; the user must move that first", quote(c.shown(fields[1])))
		}
		written, blobs = append(written, fields[1]), append(blobs, columns[3])
	}
	if err != nil || len(written) == 0 {
		return err
	}
	if err := c.checkFetched(ctx, written, blobs); err != nil {
		return err
	}
	index := c.Scratch("index")
	if err := c.Run(ctx, session.Command{Args: []string{"read-tree", to}, Env: []string{"GIT_INDEX_FILE=" + index}}, nil); err != nil {
		return err
	}
	return c.checkFilters(ctx, written, index)
}

// holdsRepository reports whether a folder in the work tree has a .git at any depth.
// Git does not look for changes in there before it deletes the folder.
func (c call) holdsRepository(full string) (found bool) {
	top, err := os.OpenRoot(c.Top) // so that no link leads the walk out of the work tree
	if err != nil {
		return true // it cannot be ruled out
	}
	defer top.Close()
	if info, err := top.Lstat(filepath.FromSlash(full)); err != nil || !info.IsDir() {
		return false
	}
	_ = fs.WalkDir(anyNames{top}, full, func(_ string, e fs.DirEntry, err error) error {
		if err == nil && e.Name() == ".git" {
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

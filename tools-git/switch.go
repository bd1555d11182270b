package gittools

import (
	"cmp"
	"context"
	"slices"
	"strings"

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
	changes, err := c.between(ctx, from, to)
	if err != nil {
		return err
	}
	return c.checkWrites(ctx, changes, to)
}

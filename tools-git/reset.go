package gittools

import (
	"cmp"
	"context"
	"fmt"
)

// ResetArgs are the arguments of git_reset.
type ResetArgs struct {
	Ref string `json:"ref" desc:"Such as HEAD~1"`
}

// A Move says where a branch was, and where it is.
type Move struct {
	Branch string `json:"branch,omitempty"` // empty if HEAD is detached
	// Old is empty if there was no commit.
	Old string `json:"old,omitempty"`
	New string `json:"new"`
}

// String returns the result as git_reset shows it.
func (m *Move) String() string {
	return m.line() + ". The files are as they were, and what differs is staged."
}

func (m *Move) line() string {
	return fmt.Sprintf("%s is at %s, and was at %s", cmp.Or(m.Branch, "The detached HEAD"), short(m.New), cmp.Or(short(m.Old), "no commit"))
}

// Reset moves the current branch, and leaves the index and the files, as git reset --soft does.
func (r *Repo) Reset(ctx context.Context, args ResetArgs) (*Move, error) {
	return pointer(writing(ctx, r, args, call.reset))
}

func (c call) reset(ctx context.Context, args ResetArgs) (m Move, err error) {
	if err := c.checkIdle(); err != nil {
		return m, err
	}
	m, err = c.here(ctx)
	if err == nil {
		m.New, err = c.resolveCommit(ctx, args.Ref)
	}
	if err != nil {
		return m, err
	}
	// A protected path would then count as staged, and could be neither committed nor unstaged.
	changes, err := c.between(ctx, m.Old, m.New)
	if err = cmp.Or(err, c.checkPolicy(changes)); err != nil {
		return m, err
	}
	if err := c.rememberHead(ctx, m.Old); err != nil {
		return m, err
	}
	return m, c.setRef(ctx, "reset: moving to "+m.New, "HEAD", m.New, m.Old)
}

// here returns a move that has not begun.
func (c call) here(ctx context.Context) (m Move, err error) {
	m.Old, err = c.head(ctx)
	if err == nil {
		m.Branch, err = c.branchAt(ctx, "HEAD")
	}
	m.New = m.Old
	return m, err
}

func (c call) rememberHead(ctx context.Context, head string) error {
	if head == "" {
		return nil
	}
	return c.setRef(ctx, "updating ORIG_HEAD", "ORIG_HEAD", head, "")
}

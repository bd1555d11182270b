package gittools

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

const maxMessageBytes = 1 << 20

// CommitArgs are the arguments of git_commit.
type CommitArgs struct {
	Message string `json:"message"`
}

// Committed describes a new commit.
type Committed struct {
	Commit Commit   `json:"commit"`
	Branch string   `json:"branch,omitempty"` // empty if HEAD is detached
	Paths  []string `json:"paths"`
	// SkippedHooks are those that plain git would have run.
	SkippedHooks []string `json:"skipped_hooks,omitempty"`
	// Unsigned says that plain git would have signed the commit.
	Unsigned bool `json:"unsigned,omitempty"`
}

// String returns the result as git_commit shows it.
func (c *Committed) String() string {
	text := fmt.Sprintf("Committed %s on %s as %s <%s>: %s\n%s%s\n", short(c.Commit.ID), cmp.Or(c.Branch, "a detached HEAD"),
		c.Commit.Author, c.Commit.Email, c.Commit.Subject, count(len(c.Paths), "file"), someOf(c.Paths))
	if c.Unsigned {
		text += "[not signed, though git's configuration asks for it]\n"
	}
	return chomp(text + hooksNote(c.SkippedHooks))
}

// Commit commits what is staged, under the user's configured identity, and so
// also concludes a merge. With nothing staged it fails with [core.ErrConflict].
func (r *Repo) Commit(ctx context.Context, args CommitArgs) (*Committed, error) {
	return pointer(writing(ctx, r, args, call.record))
}

func (c call) record(ctx context.Context, args CommitArgs) (Committed, error) {
	done := Committed{Unsigned: c.SkipsSigning(), SkippedHooks: c.SkippedHooks("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")}
	if strings.TrimSpace(args.Message) == "" || strings.ContainsRune(args.Message, 0) || len(args.Message) > maxMessageBytes {
		return done, core.Errorf(core.ErrInvalidInput, "the message must have some text, no NUL, and at most 1 MiB")
	}
	before, err := c.head(ctx)
	if err != nil {
		return done, err
	}
	if done.Paths, err = c.stagedPaths(ctx, before); err != nil {
		return done, err
	}
	if err := c.checkNoAutostash(ctx); err != nil {
		return done, err
	}
	cmd := session.Command{Args: []string{"commit", "--quiet", "--cleanup=whitespace", "--file=-"}, Stdin: args.Message}
	if c.Partial() {
		// Git commits an absent file outside a sparse checkout only if some remote has
		// promised it. This one has no address, and every protocol is forbidden.
		cmd.Env = []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=remote.none.promisor", "GIT_CONFIG_VALUE_0=true"}
	}
	failure := c.Run(ctx, cmd, nil)

	// Git may have been stopped after it moved the branch, as in a slow last hook.
	stopped := ctx.Err() != nil
	ctx, cancel := c.finishing(ctx)
	defer cancel()
	after, err := c.head(ctx)
	if failure != nil && (!stopped || after == before) {
		return done, failure
	}
	// Rerere did not run. Left in place, its list would have the user's next commit
	// record whatever the files then hold as the conflicts' resolution.
	_ = os.Remove(filepath.Join(c.Git, "MERGE_RR"))
	commits, logErr := c.commits(ctx, "--max-count=1", after, "--")
	branch, branchErr := c.branchAt(ctx, "HEAD")
	if err = cmp.Or(err, logErr, branchErr); err != nil || len(commits) == 0 {
		return done, &core.Error{Code: core.ErrInterrupted, Message: "the commit may have been made; check git_log before trying again", Cause: err}
	}
	done.Commit, done.Branch = commits[0], branch
	return done, nil
}

// stagedPaths returns what a commit would change, if it may be made.
func (c call) stagedPaths(ctx context.Context, head string) ([]string, error) {
	fields, err := c.Fields(ctx, session.Args("diff-index", "--cached", "--ita-invisible-in-index", "--ignore-submodules=none", "--name-status", "-z", cmp.Or(head, c.EmptyTree()), "--"))
	paths := []string{}
	for ; len(fields) >= 2; fields = fields[2:] {
		switch status, path := fields[0], fields[1]; {
		case !c.mayChange(path):
			return nil, core.Errorf(core.ErrDenied, "a path that is protected or outside the workspace is staged; the user must commit or unstage it first")
		case status == "U":
			return nil, core.Errorf(core.ErrConflict, "%s has a conflict; edit it and stage it with git_add", quote(c.shown(path)))
		default:
			paths = append(paths, c.shown(path))
		}
	}
	if err == nil && len(paths) == 0 && c.operation() != "merge" {
		err = core.Errorf(core.ErrConflict, "nothing is staged, so no commit was made; stage changes with git_add")
	}
	return paths, err
}

// branchAt returns the branch that a HEAD is on, or "" if it is detached.
func (c call) branchAt(ctx context.Context, head string) (string, error) {
	ref, err := c.Lookup(ctx, "symbolic-ref", "--quiet", head)
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

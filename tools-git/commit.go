package gittools

import (
	"cmp"
	"context"
	"errors"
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
	Message string `json:"message,omitempty" desc:"Needed unless amend"`
	Amend   bool   `json:"amend,omitempty" desc:"Replace the last commit"`
}

// Committed describes a new commit.
type Committed struct {
	Commit Commit   `json:"commit"`
	Branch string   `json:"branch,omitempty"` // empty if HEAD is detached
	Paths  []string `json:"paths"`
	// Replaced is the commit that was amended.
	Replaced string `json:"replaced,omitempty"`
	// SkippedHooks are those that plain git would have run.
	SkippedHooks []string `json:"skipped_hooks,omitempty"`
	// Unsigned says that plain git would have signed the commit.
	Unsigned bool `json:"unsigned,omitempty"`
}

// String returns the result as git_commit shows it.
func (c *Committed) String() string {
	text := fmt.Sprintf("Committed %s on %s as %s <%s>: %s\n%s%s\n", short(c.Commit.ID), cmp.Or(c.Branch, "a detached HEAD"),
		c.Commit.Author, c.Commit.Email, c.Commit.Subject, count(len(c.Paths), "file"), someOf(c.Paths))
	if c.Replaced != "" {
		text = strings.TrimSuffix(text, "0 files\n") + "It replaces " + short(c.Replaced) + ".\n"
	}
	if c.Unsigned {
		text += unsignedNote
	}
	return chomp(text + hooksNote(c.SkippedHooks))
}

// Commit commits what is staged, under the user's configured identity, and so
// also concludes a merge. With nothing staged, and no amend, it fails with [core.ErrConflict].
func (r *Repo) Commit(ctx context.Context, args CommitArgs) (*Committed, error) {
	return pointer(writing(ctx, r, args, call.makeCommit))
}

// A commitOrder says how a commit is made.
type commitOrder struct {
	message string
	// reuse is the commit whose message and author it takes.
	reuse string
	amend bool
	// replayed says that it repeats an earlier commit. Git then runs no hook that checks it.
	replayed bool
}

func (o commitOrder) command() session.Command {
	cmd := session.Command{Args: []string{"commit", "--quiet", "--cleanup=whitespace", "--file=-"}, Stdin: o.message}
	if o.reuse != "" {
		cmd = session.Args("commit", "--quiet", "--cleanup=verbatim", "--reuse-message="+o.reuse)
	}
	if o.amend {
		cmd.Args = append(cmd.Args, "--amend")
	}
	if o.replayed {
		cmd.Args = append(cmd.Args, "--no-verify", "--allow-empty", "--allow-empty-message")
	}
	return cmd
}

func (c call) makeCommit(ctx context.Context, args CommitArgs) (_ Committed, err error) {
	if args.Amend {
		if operation := c.operation(); operation != "" && operation != "bisect" {
			return Committed{}, c.checkIdle()
		}
		_, err = c.resolveCommit(ctx, "HEAD")
	}
	if err == nil && args.Amend && args.Message == "" {
		args.Message, err = c.messageOf(ctx, "HEAD")
	}
	if err != nil {
		return Committed{}, err
	}
	if strings.TrimSpace(args.Message) == "" || strings.ContainsRune(args.Message, 0) || len(args.Message) > maxMessageBytes {
		return Committed{}, core.Errorf(core.ErrInvalidInput, "the message must have some text, no NUL, and at most 1 MiB")
	}
	return c.commitAs(ctx, commitOrder{message: args.Message, amend: args.Amend})
}

// checkCommit returns the paths of a commit that may be made, and settles its message.
func (c call) checkCommit(ctx context.Context, order *commitOrder, head string) (paths []string, err error) {
	paths, err = c.stagedPaths(ctx, head)
	if err == nil && len(paths) == 0 && !order.amend && !order.replayed && c.operation() != "merge" {
		err = core.Errorf(core.ErrConflict, "nothing is staged, so no commit was made; stage changes with git_add")
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.checkNoAutostash(ctx), c.CheckSigning()); err != nil || !c.SignsOutsideSandbox() {
		return paths, err
	}
	if err := c.prepareToSign(ctx, order); err != nil {
		return nil, err
	}
	return c.stagedPaths(ctx, head) // a hook may have staged more
}

func (c call) commitAs(ctx context.Context, order commitOrder) (Committed, error) {
	hooks := []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}
	if order.replayed {
		hooks = []string{"prepare-commit-msg", "post-commit"}
	}
	done := Committed{Unsigned: c.SkipsSigning(), SkippedHooks: c.SkippedHooks("commit", hooks...)}
	before, err := c.head(ctx)
	if err == nil {
		done.Paths, err = c.checkCommit(ctx, &order, before)
	}
	if err != nil {
		return done, err
	}
	if order.amend {
		done.Replaced = before
	}
	cmd := order.command()
	cmd.Env = c.promisor()
	failure := c.Run(ctx, cmd, nil)

	// Git may have been stopped after it moved the branch, as in a slow last hook.
	stopped := ctx.Err() != nil
	caller := ctx
	ctx, cancel := c.finishing(ctx)
	defer cancel()
	after, err := c.head(ctx)
	if failure != nil && (!stopped || after == before) {
		return done, c.explainRefusal(failure, err == nil && after != before)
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
	if c.CallerRunsHooks("commit") {
		// Git too ignores this hook's exit code. A sandbox that ended it must be heard.
		err := c.RunHook(caller, "post-commit")
		if _, exited := errors.AsType[session.ExitCode](err); err != nil && !exited && caller.Err() == nil {
			return done, core.Errorf(core.ErrFailed, "the commit was made, but its hook post-commit was stopped: %w", err)
		}
	}
	return done, nil
}

// promisor returns the variables with which git commits an absent file outside a sparse
// checkout: some remote must have promised it. This one has no address, and every
// protocol is forbidden.
func (c call) promisor() []string {
	if !c.Partial() {
		return nil
	}
	return []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=remote.none.promisor", "GIT_CONFIG_VALUE_0=true"}
}

// explainRefusal names the causes for which git commit gives no reason, or a wrong one.
func (c call) explainRefusal(failure error, moved bool) error {
	switch {
	case core.CodeOf(failure) != core.ErrFailed:
		return failure
	case moved:
		return core.Errorf(core.ErrConflict, "another git process committed meanwhile, perhaps these very changes; see git_log and git_status")
	case c.opts.Hooks:
		return core.Errorf(core.ErrFailed, "no commit was made, as when a hook refuses it: %w", failure)
	case errors.Is(failure, session.ExitCode(1)): // nothing is staged now, or the file with the message was emptied
		return core.Errorf(core.ErrConflict, "another git process is using the repository, so no commit was made; see git_status, and try again")
	}
	return failure
}

// prepareToSign does in the sandbox the steps of a commit that use the work tree, which
// the git that signs does not see. It leaves the message as the hooks do.
func (c call) prepareToSign(ctx context.Context, order *commitOrder) (err error) {
	if c.CallerRunsHooks("commit") && !order.replayed {
		order.message, err = c.hooksBeforeCommit(ctx, order.message)
	}
	if err != nil {
		return err
	}
	// Git writes the index when it makes the tree, and must then look at the files that
	// changed in the second in which they were staged, or later take them for unchanged.
	return c.Run(ctx, session.Args("write-tree", "--missing-ok"), nil)
}

func (c call) hooksBeforeCommit(ctx context.Context, message string) (string, error) {
	const name = "COMMIT_EDITMSG"
	if err := c.WriteScratch(name, strings.NewReader(strings.TrimRight(message, "\n")+"\n")); err != nil {
		return "", err
	}
	for _, hook := range [][]string{{"pre-commit"}, {"prepare-commit-msg", c.Scratch(name), "message"}, {"commit-msg", c.Scratch(name)}} {
		if err := c.RunHook(ctx, hook[0], hook[1:]...); err != nil {
			return "", err
		}
	}
	message, err := c.ReadScratch(name, 2*maxMessageBytes)
	if err == nil && len(message) == 2*maxMessageBytes {
		err = core.Errorf(core.ErrTooLarge, "a hook made the message 2 MiB or longer, so no commit was made")
	}
	return message, err
}

// stagedPaths returns what a commit would change, if it may be made.
func (c call) stagedPaths(ctx context.Context, head string) ([]string, error) {
	fields, err := c.Fields(ctx, session.Args("diff-index", "--cached", "--ita-invisible-in-index", "--ignore-submodules=none", "--name-status", "-z", cmp.Or(head, c.EmptyTree()), "--"))
	paths := []string{}
	for ; len(fields) >= 2; fields = fields[2:] {
		status, path := fields[0], fields[1]
		switch {
		case !c.mayChange(path):
			return nil, core.Errorf(core.ErrDenied, "a path that is protected or outside the workspace is staged; the user must commit or unstage it first")
		case status == "U":
			return nil, core.Errorf(core.ErrConflict, "%s has a conflict; edit it and stage it with git_add", quote(c.shown(path)))
		default:
			paths = append(paths, c.shown(path))
		}
	}
	return paths, err
}

// branchAt returns the branch that a HEAD is on, or "" if it is detached.
func (c call) branchAt(ctx context.Context, head string) (string, error) {
	ref, err := c.Lookup(ctx, "symbolic-ref", "--quiet", head)
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// checkNoAutostash refuses to end a merge that has set the user's changes aside.
// Git would start git stash to bring them back, fail to, and then forget them.
func (c call) checkNoAutostash(ctx context.Context) error {
	id, err := c.Lookup(ctx, "rev-parse", "--verify", "--quiet", "MERGE_AUTOSTASH")
	if id != "" {
		return core.Errorf(core.ErrConflict, "a merge with --autostash holds uncommitted changes that only plain git can bring back; the user must conclude it with git commit")
	}
	return err
}

package gittools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// A MergeAction is what git_merge is asked to do.
type MergeAction string

// The actions.
const (
	ActionMerge      MergeAction = "merge"
	ActionRebase     MergeAction = "rebase"
	ActionCherryPick MergeAction = "cherry_pick"
	ActionRevert     MergeAction = "revert"
	ActionContinue   MergeAction = "continue"
	ActionAbort      MergeAction = "abort"
)

// MergeArgs are the arguments of git_merge.
type MergeArgs struct {
	Action MergeAction `json:"action" enum:"merge,rebase,cherry_pick,revert,continue,abort"`
	Ref    string      `json:"ref,omitempty" desc:"The commit to merge, rebase onto, pick or revert"`
}

// Merged says how far a merge, a rebase, a cherry-pick or a revert has come.
type Merged struct {
	Move
	// Operation is "merge", "rebase", "cherry-pick" or "revert".
	Operation string `json:"operation"`
	Aborted   bool   `json:"aborted,omitempty"`
	// Discarded are the files that an abort has put back, and Kept those whose changes were not the operation's.
	Discarded []string `json:"discarded,omitempty"`
	Kept      []string `json:"kept,omitempty"`
	// Conflicts are the files that it has stopped at, and Stopped the commit.
	Conflicts []string `json:"conflicts,omitempty"`
	Stopped   *Commit  `json:"stopped,omitempty"`
	// Commits counts those that were made, and Dropped those that had nothing left to change.
	Commits int `json:"commits,omitempty"`
	Dropped int `json:"dropped,omitempty"`
	// SkippedHooks and SkippedDrivers are those that plain git would have run.
	SkippedHooks   []string `json:"skipped_hooks,omitempty"`
	SkippedDrivers []string `json:"skipped_drivers,omitempty"`
	// Unsigned says that plain git would have signed the commits.
	Unsigned bool `json:"unsigned,omitempty"`
}

// String returns the result as git_merge shows it.
func (m *Merged) String() string {
	var text string
	switch {
	case len(m.Conflicts) > 0:
		text = fmt.Sprintf("The %s has stopped at %s %s, with conflicts in %s%s\n"+
			"To go on, edit them, stage them with git_add, and call git_merge with continue. To give up, call it with abort.\n",
			m.Operation, short(m.Stopped.ID), m.Stopped.Subject, count(len(m.Conflicts), "file"), someOf(m.Conflicts))
	case m.Aborted:
		text = "The " + m.Operation + " was given up. " + cmp.Or(m.Branch, "The detached HEAD") + " is at " + short(m.New) + ".\n" +
			"Put back " + count(len(m.Discarded), "file") + someOf(m.Discarded) + "\n"
		if len(m.Kept) > 0 {
			text += "Kept and unstaged the other changes" + someOf(m.Kept) + "\n"
		}
	case m.Old == m.New:
		text = "Nothing to " + m.Operation + ": " + cmp.Or(m.Branch, "HEAD") + " has that already, at " + short(m.New) + ".\n"
	default:
		text = fmt.Sprintf("The %s is done, with %s. %s.\n", m.Operation, count(m.Commits, "new commit"), m.line())
	}
	if m.Dropped > 0 {
		text += "[" + count(m.Dropped, "commit") + " left out, with nothing left to change]\n"
	}
	if len(m.SkippedDrivers) > 0 {
		text += "[merge drivers are not run, so their files were merged as text: " + strings.Join(m.SkippedDrivers, ", ") + "]\n"
	}
	if m.Unsigned && m.Commits > 0 {
		text += unsignedNote
	}
	return chomp(text + hooksNote(m.SkippedHooks))
}

// Merge merges, rebases, cherry-picks or reverts, or ends one of those that it or plain git has
// begun. A conflict is a result and no error. Only abort discards anything.
func (r *Repo) Merge(ctx context.Context, args MergeArgs) (*Merged, error) {
	return pointer(writing(ctx, r, args, withNamesLock(allNames, call.merge)))
}

// A merger is one call of git_merge.
type merger struct {
	call
	Merged
}

func (c call) merge(ctx context.Context, args MergeArgs) (_ Merged, err error) {
	m := &merger{call: c, Merged: Merged{Unsigned: c.SkipsSigning(), Operation: strings.ReplaceAll(string(args.Action), "_", "-")}}
	m.Move, err = c.here(ctx)
	if err = cmp.Or(err, c.CheckSigning()); err != nil {
		return m.Merged, err
	}
	switch args.Action {
	case ActionContinue, ActionAbort:
		err = m.end(ctx, args)
	case ActionMerge, ActionRebase, ActionCherryPick, ActionRevert:
		err = m.begin(ctx, args)
	default:
		err = core.Errorf(core.ErrInvalidInput, "action must be merge, rebase, cherry_pick, revert, continue or abort")
	}
	failure, failed := errors.AsType[*core.Error](err)
	if operation := c.operation(); failed && operation != "" && operation != "bisect" && !strings.Contains(failure.Message, "abort") {
		err = &core.Error{Code: failure.Code, Message: failure.Message + ". The " + operation + " is still in progress: continue, or abort", Cause: err}
	}
	return m.Merged, err
}

func (m *merger) begin(ctx context.Context, args MergeArgs) error {
	if args.Ref == "" {
		return core.Errorf(core.ErrInvalidInput, "%s needs ref", args.Action)
	}
	id, err := m.resolveCommit(ctx, args.Ref)
	if err = cmp.Or(m.checkIdle(), err); err != nil {
		return err
	}
	if m.Old == "" {
		return core.Errorf(core.ErrConflict, "this branch has no commits yet; make one at that commit with git_switch")
	}
	switch args.Action {
	case ActionMerge:
		return m.mergeIn(ctx, id, args.Ref)
	case ActionRebase:
		return m.rebase(ctx, id)
	default:
		if err := m.checkNothingStaged(ctx); err != nil {
			return err
		}
		return m.pickAlone(ctx, id, args.Action == ActionRevert)
	}
}

func (m *merger) checkNothingStaged(ctx context.Context) error {
	staged, err := m.staged(ctx, m.New)
	if len(staged) > 0 {
		return core.Errorf(core.ErrConflict, "changes are staged, and would become part of the %s; commit, stash or unstage them first", m.Operation)
	}
	return err
}

func (m *merger) mergeIn(ctx context.Context, id, ref string) error {
	base, err := m.Lookup(ctx, "merge-base", m.Old, id)
	if err != nil || base == id {
		return err
	}
	if base == m.Old {
		m.SkippedHooks = m.Session.SkippedHooks("merge", "post-merge")
		if err := m.fastForward(ctx, id, "merge "+ref+": Fast-forward"); err != nil {
			return err
		}
		return m.afterHook(ctx, "post-merge", "0")
	}
	if err := m.checkNothingStaged(ctx); err != nil {
		return err
	}
	theirs, err := m.commitAt(ctx, id)
	if err != nil {
		return err
	}
	result, err := m.combine(ctx, sides{ours: "HEAD", theirs: id})
	if err == nil {
		err = m.take(ctx, result, theirs)
	}
	if err != nil {
		return err
	}
	ctx, cancel := m.finishing(ctx)
	defer cancel()
	err = cmp.Or(m.rememberHead(ctx, m.Old), m.WriteState("MERGE_MSG", m.mergeMessage(ctx, ref)), m.WriteState("MERGE_MODE", ""), m.WriteState("MERGE_HEAD", id+"\n"))
	if err != nil || len(m.Conflicts) > 0 {
		return err
	}
	return m.concludeMerge(ctx)
}

func (m *merger) fastForward(ctx context.Context, id, why string) error {
	if _, err := m.moveFiles(ctx, m.New, id); err != nil {
		return err
	}
	ctx, cancel := m.finishing(ctx)
	defer cancel()
	err := cmp.Or(m.rememberHead(ctx, m.Old), m.setRef(ctx, why, "HEAD", id, m.New))
	m.New = id
	return err
}

// mergeMessage words it as git does.
func (m *merger) mergeMessage(ctx context.Context, ref string) string {
	full, _ := m.Lookup(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", ref) // then it is a commit
	kind, name := "commit", ref
	for prefix, word := range map[string]string{"refs/heads/": "branch", "refs/remotes/": "remote-tracking branch", "refs/tags/": "tag"} {
		if rest, ok := strings.CutPrefix(full, prefix); ok {
			kind, name = word, rest
		}
	}
	if m.Branch == "main" || m.Branch == "master" {
		return fmt.Sprintf("Merge %s '%s'\n", kind, name)
	}
	return fmt.Sprintf("Merge %s '%s' into %s\n", kind, name, cmp.Or(m.Branch, "HEAD"))
}

// take puts a combination in the work tree, and notes what became of it.
func (m *merger) take(ctx context.Context, result combination, theirs Commit) error {
	changes, err := m.takeIn(ctx, m.New, result)
	if err != nil {
		return err
	}
	for _, path := range result.conflicts() {
		m.Conflicts, m.Stopped = append(m.Conflicts, m.shown(path)), &theirs
	}
	merged := slices.DeleteFunc(changes, func(d difference) bool { return d.added() || !d.written() })
	for _, name := range m.skippedDrivers(ctx, merged) {
		if !slices.Contains(m.SkippedDrivers, name) {
			m.SkippedDrivers = append(m.SkippedDrivers, name)
		}
	}
	return nil
}

// preparedMessage returns the message of what is in progress, without git's list of conflicts.
func (m *merger) preparedMessage() (string, error) {
	message, err := m.ReadState("MERGE_MSG")
	message, _, _ = strings.Cut(message, "\n# Conflicts:")
	return cmp.Or(message, "Merge"), err
}

func (m *merger) concludeMerge(ctx context.Context) error {
	message, err := m.preparedMessage()
	if err == nil {
		err = m.commit(ctx, commitOrder{message: message})
	}
	if err != nil {
		return err
	}
	m.SkippedHooks = append(m.SkippedHooks, m.Session.SkippedHooks("merge", "post-merge")...)
	return m.afterHook(ctx, "post-merge", "0")
}

func (m *merger) commit(ctx context.Context, order commitOrder) error {
	done, err := m.commitAs(ctx, order)
	if err != nil {
		return err
	}
	m.New, m.SkippedHooks = done.Commit.ID, done.SkippedHooks
	m.Commits++
	return nil
}

// afterHook runs a hook whose exit code git ignores.
func (m *merger) afterHook(ctx context.Context, name string, args ...string) error {
	if !m.opts.Hooks {
		return nil
	}
	err := m.RunHook(ctx, name, args...)
	if _, exited := errors.AsType[session.ExitCode](err); err == nil || exited {
		return nil
	}
	return core.Errorf(core.ErrFailed, "the %s is done, but its hook %s was stopped: %w", m.Operation, name, err)
}

func (m *merger) end(ctx context.Context, args MergeArgs) error {
	m.Operation = m.operation()
	switch {
	case args.Ref != "":
		return core.Errorf(core.ErrInvalidInput, "%s takes no ref", args.Action)
	case m.Operation == "" || m.Operation == "bisect":
		return core.Errorf(core.ErrConflict, "no merge, rebase, cherry-pick or revert is in progress")
	case m.HasState("rebase-apply"), m.HasState("rebase-merge/autostash"):
		return core.Errorf(core.ErrConflict, "this rebase applies patches, or holds uncommitted changes; the user must continue or abort it with plain git")
	}
	if err := m.checkNoAutostash(ctx); err != nil {
		return err
	}
	if args.Action == ActionAbort {
		return m.abort(ctx)
	}
	staged, err := m.staged(ctx, m.New)
	if err == nil && len(staged) > 0 {
		_, err = m.stagedPaths(ctx, m.New) // which names a conflict
	}
	switch {
	case err != nil:
		return err
	case m.Operation == "merge":
		return m.concludeMerge(ctx)
	case m.Operation == "rebase":
		return m.continueRebase(ctx, len(staged) > 0)
	}
	return m.continuePicks(ctx, len(staged) > 0)
}

// stateID reads the id of a commit from one of git's files.
func (c call) stateID(ctx context.Context, name string) (string, error) {
	text, err := c.ReadState(name)
	if id := strings.TrimSpace(text); err == nil && isID(id) {
		return c.resolveCommit(ctx, id)
	}
	return "", cmp.Or(err, core.Errorf(core.ErrConflict, "git's file %s names no commit; the user must continue or abort with plain git", name))
}

func isID(text string) bool { return len(text) >= 4 && strings.Trim(text, "0123456789abcdef") == "" }

func (c call) commitAt(ctx context.Context, id string) (Commit, error) {
	commits, err := c.commits(ctx, "--max-count=1", id, "--")
	if err != nil || len(commits) != 1 {
		return Commit{}, cmp.Or(err, core.Errorf(core.ErrFailed, "commit %s cannot be read", short(id)))
	}
	return commits[0], nil
}

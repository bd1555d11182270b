package gittools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

const (
	rebaseFolder = "rebase-merge"
	rebaseTodo   = rebaseFolder + "/git-rebase-todo"
	// detachedName is what git writes in place of a branch.
	detachedName = "detached HEAD"
)

// A rebasePlan is what git's files say of a rebase in progress.
type rebasePlan struct {
	// headName is a full ref, or detachedName.
	headName string
	original string
}

func (m *merger) rebase(ctx context.Context, onto string) error {
	m.SkippedHooks = m.Session.SkippedHooks("rebase", "pre-rebase")
	todo, upToDate, err := m.planRebase(ctx, onto)
	if err != nil || upToDate {
		return err
	}
	if err := m.checkRebase(ctx, onto, todo); err != nil {
		return err
	}
	plan := rebasePlan{headName: detachedName, original: m.Old}
	if m.Branch != "" {
		plan.headName = "refs/heads/" + m.Branch
	}
	if _, err := m.moveFiles(ctx, m.Old, onto); err != nil {
		return err
	}
	steady, cancel := m.finishing(ctx)
	defer cancel()
	for _, file := range [][2]string{
		{"head-name", plan.headName}, {"orig-head", m.Old}, {"onto", onto}, {"interactive", ""}, {"drop_redundant_commits", ""},
		{"end", strconv.Itoa(len(todo))}, {"git-rebase-todo", strings.TrimSuffix(todoText(todo), "\n")},
	} {
		err = cmp.Or(err, m.WriteState(rebaseFolder+"/"+file[0], file[1]+"\n"))
	}
	if err = cmp.Or(err, m.rememberHead(steady, m.Old)); err != nil {
		return err
	}
	if err := m.change(steady, session.Args("update-ref", "--no-deref", "-m", "rebase (start): checkout "+onto, "HEAD", onto, m.Old)); err != nil {
		return err
	}
	m.New = onto
	return m.runRebase(ctx, plan, todo)
}

// planRebase leaves out merges, and the commits whose change the other side has.
func (m *merger) planRebase(ctx context.Context, onto string) (todo []todoLine, upToDate bool, _ error) {
	base, err := m.Lookup(ctx, "merge-base", m.Old, onto)
	if err != nil {
		return nil, false, err
	}
	merges, err := m.Output(ctx, session.Args("rev-list", "--max-count=1", "--merges", onto+".."+m.Old, "--"))
	if err != nil || base == onto && merges == "" {
		return nil, true, err
	}
	commits, err := m.commits(ctx, "--reverse", "--topo-order", "--no-merges", "--right-only", "--cherry-pick", onto+"..."+m.Old, "--")
	for _, commit := range commits {
		todo = append(todo, todoLine{"pick", commit.ID, commit.Subject})
	}
	return todo, false, err
}

// checkRebase refuses at the start what would stop it halfway.
func (m *merger) checkRebase(ctx context.Context, onto string, todo []todoLine) error {
	if err := cmp.Or(m.checkNothingStaged(ctx), m.checkNothingUnstaged(ctx)); err != nil {
		return err
	}
	var ids []string
	for _, line := range todo {
		ids = append(ids, line.id)
	}
	paths, err := m.pathsOf(ctx, ids)
	if slices.ContainsFunc(paths, func(path string) bool { return !m.mayChange(path) }) {
		return errProtectedChange
	}
	if err != nil || !m.opts.Hooks {
		return err
	}
	return m.RunHook(ctx, "pre-rebase", onto)
}

// pathsOf returns the paths that commits change: for a merge, those that differ from every parent.
func (c call) pathsOf(ctx context.Context, ids []string, options ...string) ([]string, error) {
	cmd := session.Args(append([]string{"diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-c", "-z", "--name-only", "--no-renames", "--ignore-submodules=none"}, options...)...)
	cmd.Stdin = strings.Join(ids, "\n") + "\n"
	paths, err := c.Fields(ctx, cmd)
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" }), err
}

func (m *merger) checkNothingUnstaged(ctx context.Context) error {
	status, err := m.readStatus(ctx, nil, "--untracked-files=no")
	if slices.ContainsFunc(status.Entries, func(e Entry) bool { return e.unstaged() && !e.nested }) {
		return core.Errorf(core.ErrConflict, "there are unstaged changes; commit, stash or restore them first, or in a rebase stage them")
	}
	return err
}

// runRebase takes each line off the plan only once it is done or has stopped, so that a
// crash loses no commit: a pick that is made twice is empty the second time.
func (m *merger) runRebase(ctx context.Context, plan rebasePlan, todo []todoLine) error {
	for i, line := range todo {
		id, err := m.resolveCommit(ctx, line.id)
		if err != nil {
			return err
		}
		stopped, failure := m.pickInRebase(ctx, id)
		if failure != nil && !stopped {
			return failure
		}
		done, err := m.ReadState(rebaseFolder + "/done")
		done += todoText(todo[i : i+1])
		err = cmp.Or(failure, err, m.WriteState(rebaseFolder+"/done", done), m.WriteState(rebaseFolder+"/msgnum", fmt.Sprintln(strings.Count(done, "\n"))), m.WriteState(rebaseTodo, todoText(todo[i+1:])))
		if err != nil || stopped {
			return err
		}
	}
	ctx, cancel := m.finishing(ctx)
	defer cancel()
	if plan.headName != detachedName {
		if err := m.setRef(ctx, "rebase (finish): "+plan.headName+" onto "+m.New, plan.headName, m.New, plan.original); err != nil {
			return err
		}
	}
	m.Old = plan.original
	return m.leaveRebase(ctx, plan.headName, "finish")
}

// pickInRebase reports whether the commit's change is left in the index, for continue.
func (m *merger) pickInRebase(ctx context.Context, id string) (stopped bool, _ error) {
	commit, err := m.commitAt(ctx, id)
	if err != nil {
		return false, err
	}
	if len(commit.Parents) == 1 && commit.Parents[0] == m.New {
		return false, m.fastForward(ctx, id, "rebase: fast-forward")
	}
	changed, err := m.replay(ctx, commit, false)
	if err != nil {
		return false, err
	}
	ctx, cancel := m.finishing(ctx)
	defer cancel()
	if !changed {
		wasEmpty, err := m.hasTree(ctx, id, append(commit.Parents, m.EmptyTree())[0])
		if err != nil || !wasEmpty { // one that was empty from the start is kept
			m.Dropped++
			return false, err
		}
	}
	if len(m.Conflicts) == 0 {
		err = m.commit(ctx, commitOrder{reuse: id, replayed: true})
		if err == nil {
			return false, nil
		}
	}
	return true, cmp.Or(err, m.noteStop(ctx, id))
}

// noteStop writes what plain git needs to make the commit.
func (m *merger) noteStop(ctx context.Context, id string) error {
	fields, err := m.Fields(ctx, session.Args("log", "-z", "--max-count=1", "--no-mailmap", "--date=raw", "--format=%an%x00%ae%x00@%ad%x00%B", id, "--"))
	if err != nil || len(fields) < 4 {
		return cmp.Or(err, core.Errorf(core.ErrFailed, "commit %s cannot be read", short(id)))
	}
	var author strings.Builder
	for i, name := range []string{"NAME", "EMAIL", "DATE"} {
		fmt.Fprintf(&author, "GIT_AUTHOR_%s='%s'\n", name, strings.ReplaceAll(fields[i], "'", `'\''`))
	}
	return cmp.Or(
		m.WriteState(rebaseFolder+"/author-script", author.String()), m.WriteState(rebaseFolder+"/message", fields[3]), m.WriteState("MERGE_MSG", fields[3]),
		m.WriteState(rebaseFolder+"/stopped-sha", id+"\n"), m.setRef(ctx, "rebase", "REBASE_HEAD", id, ""),
	)
}

// readRebase believes the files only where the branch is still as they say.
func (m *merger) readRebase(ctx context.Context) (plan rebasePlan, err error) {
	plan.original, err = m.stateID(ctx, rebaseFolder+"/orig-head")
	name, readErr := m.ReadState(rebaseFolder + "/head-name")
	plan.headName = strings.TrimSpace(name)
	if err = cmp.Or(err, readErr); err != nil || plan.headName == detachedName && m.Branch == "" {
		return plan, err
	}
	branch, isBranch := strings.CutPrefix(plan.headName, "refs/heads/")
	tip, err := m.branch(ctx, branch)
	if err != nil || !isBranch || tip != plan.original || m.Branch != "" && m.Branch != branch {
		return plan, core.Errorf(core.ErrConflict, "the branch is not where the rebase left it; the user must continue or abort with plain git")
	}
	return plan, nil
}

// fancyRebase are the files of a rebase that does more than pick.
var fancyRebase = strings.Fields("strategy strategy_opts gpg_sign_opt update-refs current-fixups message-squash signoff ignore_date cdate_is_adate squash-onto")

func (m *merger) continueRebase(ctx context.Context, anyStaged bool) error {
	plan, err := m.readRebase(ctx)
	if err != nil {
		return err
	}
	todo, err := m.readTodo(rebaseTodo, "pick")
	amends := anyStaged && m.HasState(rebaseFolder+"/amend")
	if amends || m.HasState("MERGE_HEAD") || slices.ContainsFunc(fancyRebase, func(name string) bool { return m.HasState(rebaseFolder + "/" + name) }) {
		err = errOnlyPlainGit
	}
	if err = cmp.Or(err, m.checkNothingUnstaged(ctx)); err != nil {
		return err
	}
	if anyStaged {
		stopped, err := m.stateID(ctx, rebaseFolder+"/stopped-sha")
		if err == nil {
			err = m.commit(ctx, commitOrder{reuse: stopped, replayed: true})
		}
		if err != nil {
			return err
		}
	}
	leftovers := []string{"MERGE_MSG"}
	for name := range strings.FieldsSeq("author-script message stopped-sha amend patch") {
		leftovers = append(leftovers, rebaseFolder+"/"+name)
	}
	if err := cmp.Or(m.RemoveState(leftovers...), m.dropRefs(ctx, "REBASE_HEAD")); err != nil {
		return err
	}
	return m.runRebase(ctx, plan, todo)
}

func (m *merger) leaveRebase(ctx context.Context, headName, how string) error {
	if headName != detachedName {
		m.Branch = strings.TrimPrefix(headName, "refs/heads/")
		if err := m.change(ctx, session.Args("symbolic-ref", "-m", "rebase ("+how+"): returning to "+headName, "HEAD", headName)); err != nil {
			return err
		}
	}
	return cmp.Or(m.dropRefs(ctx, "REBASE_HEAD"), m.RemoveState(rebaseFolder, "MERGE_MSG"))
}

package gittools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/toolports.git/tools-git/internal/session"
)

// abort puts back the files that the operation has changed, and keeps the changes of others.
func (m *merger) abort(ctx context.Context) error {
	target, headName, err := m.startingPoint(ctx)
	if err != nil {
		return err
	}
	if err := m.unstageOthers(ctx); err != nil {
		return err
	}
	changes, err := m.differences(ctx, []string{"diff-index", "--cached", "-R", target})
	if err == nil {
		err = m.checkAbort(ctx, changes, target)
	}
	if err == nil {
		err = m.stageAgain(ctx, changes)
	}
	if err != nil {
		return err
	}
	if err := m.change(ctx, session.Args("reset", "--quiet", "--merge", "--no-recurse-submodules", target)); err != nil {
		return err
	}
	ctx, cancel := m.finishing(ctx)
	defer cancel()
	m.New, m.Aborted, m.Discarded = target, true, m.shownPaths(changes)
	if m.Operation == "rebase" {
		return m.leaveRebase(ctx, headName, "abort")
	}
	return m.RemoveState("sequencer")
}

// stageAgain stages later edits of the files that will be put back, which git would not discard.
func (m *merger) stageAgain(ctx context.Context, changes []difference) error {
	if err := m.refresh(ctx); err != nil {
		return err
	}
	unstaged, err := m.differences(ctx, []string{"diff-files"})
	var files []Entry
	for _, d := range unstaged {
		if d.before.Mode != submoduleMode && slices.ContainsFunc(changes, func(other difference) bool { return other.path == d.path }) {
			files = append(files, Entry{Path: d.path})
		}
	}
	if err != nil || files == nil {
		return err
	}
	return m.stage(ctx, files)
}

// unstageOthers saves what was staged along with a resolution, as by git_add of everything.
// A rebase began with nothing uncommitted.
func (m *merger) unstageOthers(ctx context.Context) error {
	if m.Operation == "rebase" {
		return nil
	}
	own, known := m.ownPaths(ctx)
	staged, err := m.staged(ctx, m.New)
	others := slices.DeleteFunc(staged, func(d difference) bool { return !known || own[d.path] || !m.mayChange(d.path) })
	m.Kept = m.shownPaths(others)
	return cmp.Or(err, m.setEntries(ctx, others, func(d difference) session.Blob { return d.before }, ""))
}

// ownPaths merges again, to see which paths the operation changes.
func (m *merger) ownPaths(ctx context.Context) (own map[string]bool, known bool) {
	marker := map[string]string{"merge": "MERGE_HEAD", "cherry-pick": "CHERRY_PICK_HEAD", "revert": "REVERT_HEAD"}[m.Operation]
	id, _ := m.Lookup(ctx, "rev-parse", "--verify", "--quiet", marker) // the next step then fails
	commit, err := m.commitAt(ctx, id)
	s := sides{ours: "HEAD", theirs: id}
	if err == nil && m.Operation != "merge" {
		s, err = m.sidesOf(ctx, commit, m.Operation == "revert")
	}
	if err != nil {
		return nil, false
	}
	result, err := m.combine(ctx, s)
	if err != nil {
		return nil, false
	}
	changes, err := m.between(ctx, m.New, result.tree)
	own = map[string]bool{}
	for _, d := range changes {
		own[d.path] = true
	}
	for _, path := range result.conflicts() {
		own[path] = true
	}
	// Plain git may have merged otherwise, as with several heads or a strategy.
	unmerged, _ := m.Fields(ctx, session.Args("diff-index", "--cached", "-z", "--name-only", "--diff-filter=U", m.New, "--"))
	heads, _ := m.ReadState("MERGE_HEAD")
	return own, err == nil && len(strings.Fields(heads)) <= 1 && !slices.ContainsFunc(unmerged, func(path string) bool { return !own[path] })
}

// checkAbort takes a file in conflict, of which git shows only the wanted side, for one that is there.
func (m *merger) checkAbort(ctx context.Context, changes []difference, target string) error {
	conflicts, err := m.Fields(ctx, session.Args("diff-files", "-z", "--name-only", "--diff-filter=U", "--ignore-submodules=dirty"))
	for i, d := range changes {
		if slices.Contains(conflicts, d.path) {
			changes[i].before.Mode = "100644"
		}
	}
	return cmp.Or(err, m.checkWrites(ctx, changes, target), m.checkNothingInTheWay(changes))
}

// startingPoint returns the commit that an abort goes back to, and for a rebase its branch.
func (m *merger) startingPoint(ctx context.Context) (commit, headName string, err error) {
	switch {
	case m.Operation == "rebase":
		plan, err := m.readRebase(ctx)
		return plan.original, plan.headName, err
	case m.HasState("sequencer/head"):
		first, err := m.stateID(ctx, "sequencer/head")
		last, _ := m.ReadState("sequencer/abort-safety") // then nothing is rewound
		if strings.TrimSpace(last) == m.New {            // or someone has committed since
			return first, "", err
		}
	}
	return m.New, "", nil
}

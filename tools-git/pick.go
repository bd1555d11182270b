package gittools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// replay puts a commit's change, or its reverse, in the index and the work tree. It reports
// whether that left anything to commit.
func (m *merger) replay(ctx context.Context, commit Commit, reverse bool) (changed bool, err error) {
	s, err := m.sidesOf(ctx, commit, reverse)
	if err != nil {
		return false, err
	}
	result, err := m.combine(ctx, s)
	if err != nil {
		return false, err
	}
	if same, err := m.hasTree(ctx, m.New, result.tree); err != nil || same && len(result.stages) == 0 {
		return false, err
	}
	return true, m.take(ctx, result, commit)
}

func (c call) sidesOf(ctx context.Context, commit Commit, reverse bool) (s sides, err error) {
	s = sides{ours: "HEAD", theirs: commit.ID}
	switch len(commit.Parents) {
	case 0:
		s.base, err = c.commitTree(ctx, c.EmptyTree(), "nothing")
	case 1:
		s.base = commit.Parents[0]
	default:
		err = core.Errorf(core.ErrInvalidInput, "%s is a merge, which has no one change; name the commits that it merged", short(commit.ID))
	}
	if reverse {
		s.base, s.theirs = s.theirs, s.base
	}
	return s, err
}

func (c call) hasTree(ctx context.Context, commit, tree string) (bool, error) {
	ids, err := c.Output(ctx, session.Args("rev-parse", commit+"^{tree}", tree+"^{tree}"))
	first, second, _ := strings.Cut(ids, "\n")
	return first == second, err
}

func (c call) messageOf(ctx context.Context, id string) (string, error) {
	return c.Output(ctx, session.Args("log", "--max-count=1", "--format=%B", id, "--"))
}

// pickAlone cherry-picks or reverts one commit.
func (m *merger) pickAlone(ctx context.Context, id string, reverse bool) error {
	commit, err := m.commitAt(ctx, id)
	if err != nil {
		return err
	}
	message, marker := fmt.Sprintf("Revert \"%s\"\n\nThis reverts commit %s.\n", commit.Subject, id), "REVERT_HEAD"
	if !reverse {
		marker = "CHERRY_PICK_HEAD" // from which git commit takes the author
		message, err = m.messageOf(ctx, id)
	}
	if err != nil {
		return err
	}
	changed, err := m.replay(ctx, commit, reverse)
	if err != nil || !changed {
		m.Dropped++
		return err
	}
	ctx, cancel := m.finishing(ctx)
	defer cancel()
	if err := cmp.Or(m.WriteState("MERGE_MSG", message), m.setRef(ctx, m.Operation, marker, id, "")); err != nil || len(m.Conflicts) > 0 {
		return err
	}
	return m.commit(ctx, commitOrder{message: message, replayed: true})
}

// continuePicks also makes the rest of a series that plain git has begun.
func (m *merger) continuePicks(ctx context.Context, anyStaged bool) error {
	todo, err := m.readTodo("sequencer/todo", "pick", "revert")
	if err = cmp.Or(err, m.checkSeriesOptions()); err != nil {
		return err
	}
	message, err := m.preparedMessage()
	stopped := m.stoppedAtPick(ctx)
	switch {
	case err != nil:
	case anyStaged && !stopped:
		err = m.checkNothingStaged(ctx)
	case anyStaged:
		err = m.commit(ctx, commitOrder{message: message, replayed: true})
	case stopped:
		m.Dropped++
		err = cmp.Or(m.dropRefs(ctx, "CHERRY_PICK_HEAD", "REVERT_HEAD"), m.RemoveState("MERGE_MSG"))
	}
	// The first line is the one that it stopped at.
	for i := 1; i < len(todo) && err == nil; i++ {
		id, notFound := m.resolveCommit(ctx, todo[i].id)
		err = cmp.Or(notFound, core.ContextError(ctx))
		if err == nil {
			err = m.pickAlone(ctx, id, todo[i].verb == "revert")
		}
		if err == nil || m.stoppedAtPick(ctx) {
			err = cmp.Or(err, m.WriteState("sequencer/todo", todoText(todo[i:])), m.WriteState("sequencer/abort-safety", m.New+"\n"))
		}
		if len(m.Conflicts) > 0 {
			return err
		}
	}
	if err != nil {
		return err
	}
	return m.RemoveState("sequencer")
}

func (m *merger) checkSeriesOptions() error {
	options, err := m.ReadState("sequencer/opts")
	for line := range strings.Lines(options) {
		if !slices.Contains([]string{"[options]", "edit = false", "edit = true", ""}, strings.TrimSpace(line)) {
			return errOnlyPlainGit
		}
	}
	return err
}

func (c call) stoppedAtPick(ctx context.Context) bool {
	return c.hasRef(ctx, "CHERRY_PICK_HEAD") || c.hasRef(ctx, "REVERT_HEAD")
}

func (c call) hasRef(ctx context.Context, name string) bool {
	id, _ := c.Lookup(ctx, "rev-parse", "--verify", "--quiet", name) // what follows fails too
	return id != ""
}

func (c call) dropRefs(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := c.change(ctx, session.Args("update-ref", "--no-deref", "-d", name)); err != nil {
			return err
		}
	}
	return nil
}

var errOnlyPlainGit = core.Errorf(core.ErrDenied, "its plan has more than plain picks, such as a command, a squash or a strategy, which these tools never run; the user must continue it with plain git, or you can abort it")

// A todoLine is one step of a rebase or of a series of picks.
type todoLine struct{ verb, id, rest string }

func todoText(todo []todoLine) string {
	var text strings.Builder
	for _, line := range todo {
		text.WriteString(line.verb + " " + line.id + " " + line.rest + "\n")
	}
	return text.String()
}

// readTodo refuses a plan that has any but these verbs.
func (c call) readTodo(name string, verbs ...string) (todo []todoLine, _ error) {
	text, err := c.ReadState(name)
	for line := range strings.Lines(text) {
		words := append(strings.SplitN(strings.TrimSpace(line), " ", 3), "", "")
		verb := cmp.Or(map[string]string{"p": "pick", "d": "drop"}[words[0]], words[0])
		switch {
		case verb == "" || verb == "noop" || verb == "drop" || verb[0] == '#':
		case !slices.Contains(verbs, verb) || !isID(words[1]):
			return nil, errOnlyPlainGit
		default:
			todo = append(todo, todoLine{verb, words[1], words[2]})
		}
	}
	return todo, err
}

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

const stashRef = "refs/stash"

// A StashAction is what git_stash is asked to do.
type StashAction string

// The actions.
const (
	StashPush StashAction = "push"
	StashPop  StashAction = "pop"
	StashList StashAction = "list"
	StashDrop StashAction = "drop"
)

// StashArgs are the arguments of git_stash.
type StashArgs struct {
	Action  StashAction `json:"action" enum:"push,pop,list,drop"`
	Message string      `json:"message,omitempty"`
	Index   int         `json:"index,omitempty" min:"0" desc:"For pop and drop; 0 is the newest"`
}

// A StashEntry is one set of changes that was put aside.
type StashEntry struct {
	Index   int    `json:"index"`
	ID      string `json:"id"`
	Message string `json:"message"`
}

func (e StashEntry) line() string { return fmt.Sprintf("%d %s %s", e.Index, short(e.ID), e.Message) }

// Stashed says what git_stash did.
type Stashed struct {
	Action StashAction `json:"action"`
	// Entries are all of them for a list, and otherwise the one that was used.
	Entries []StashEntry `json:"entries"`
	Paths   []string     `json:"paths,omitempty"`
	// Conflicts are the files for which a pop has kept its entry.
	Conflicts []string `json:"conflicts,omitempty"`
	// Untracked and Denied count the changes that a push left in the work tree.
	Untracked int `json:"untracked,omitempty"`
	Denied    int `json:"denied,omitempty"`
}

// String returns the result as git_stash shows it.
func (s *Stashed) String() string {
	files := count(len(s.Paths), "file") + someOf(s.Paths)
	switch {
	case s.Action == StashList:
		return chomp(cmp.Or(lines(s.Entries), "The stash is empty."))
	case s.Action == StashDrop:
		return "Dropped " + s.Entries[0].line()
	case len(s.Conflicts) > 0:
		return fmt.Sprintf("Brought back, with conflicts in %s%s\nThe entry is kept. To go on, edit them, stage them with git_add, and drop it. "+
			"To give up, use git_restore from HEAD and then git_add on %s", count(len(s.Conflicts), "file"), someOf(s.Conflicts), files)
	case s.Action == StashPop:
		return "Brought back " + files + "\nDropped " + s.Entries[0].line()
	}
	text := "Stashed " + files + "\nas " + s.Entries[0].line() + "\n"
	if s.Untracked > 0 {
		text += "[" + count(s.Untracked, "untracked path") + " left in place; git_add first to stash one]\n"
	}
	return chomp(text + deniedNote(s.Denied))
}

// Stash puts the changes to tracked files aside, brings them back, lists or drops them. Its
// entries are plain git's. A conflict is a result and no error.
func (r *Repo) Stash(ctx context.Context, args StashArgs) (*Stashed, error) {
	if args.Action == StashList {
		return pointer(reading(ctx, r, args, call.stash))
	}
	return pointer(writing(ctx, r, args, withNamesLock(allNames, call.stash)))
}

func (c call) stash(ctx context.Context, args StashArgs) (s Stashed, err error) {
	s.Action = args.Action
	switch args.Action {
	case StashPush:
		err = c.pushStash(ctx, &s, args.Message)
		return s, err
	case StashList, StashPop, StashDrop:
	default:
		return s, core.Errorf(core.ErrInvalidInput, "action must be push, pop, list or drop")
	}
	all, err := c.stashEntries(ctx)
	if err != nil || args.Action == StashList {
		s.Entries = all[:min(len(all), maxCommits)]
		return s, err
	}
	if args.Index < 0 || args.Index >= len(all) {
		return s, core.Errorf(core.ErrNotFound, "the stash has no entry %d; it has %d", args.Index, len(all))
	}
	s.Entries = all[args.Index : args.Index+1]
	if args.Action == StashPop {
		if err := c.popStash(ctx, &s); err != nil || len(s.Conflicts) > 0 {
			return s, err
		}
	}
	return s, c.dropStash(ctx, s.Entries[0], len(all) == 1)
}

func (c call) stashEntries(ctx context.Context) ([]StashEntry, error) {
	all := []StashEntry{}
	if !c.hasRef(ctx, stashRef) {
		return all, nil
	}
	err := c.Each(ctx, session.Args("log", "-z", "--walk-reflogs", "--format=%H %gs", stashRef, "--"), 0, func(line string, cut int) {
		id, message, _ := strings.Cut(line, " ")
		all = append(all, StashEntry{len(all), id, core.Clip(printable(message, cut), 200)})
	})
	return all, err
}

func (c call) dropStash(ctx context.Context, entry StashEntry, last bool) error {
	ctx, cancel := c.finishing(ctx)
	defer cancel()
	name := fmt.Sprintf("%s@{%d}", stashRef, entry.Index)
	if id, err := c.Lookup(ctx, "rev-parse", "--verify", "--quiet", name); err != nil || id != entry.ID {
		return cmp.Or(err, core.Errorf(core.ErrConflict, "another git process changed the stash meanwhile, so no entry was dropped"))
	}
	if last {
		return c.Run(ctx, session.Args("update-ref", "-d", stashRef, entry.ID), nil)
	}
	return c.Run(ctx, session.Args("reflog", "delete", "--updateref", "--rewrite", name), nil)
}

func (c call) pushStash(ctx context.Context, s *Stashed, message string) error {
	here, err := c.here(ctx)
	if err = cmp.Or(err, checkText("message", message), c.checkIdle()); err != nil {
		return err
	}
	if here.Old == "" {
		return core.Errorf(core.ErrConflict, "there are no commits yet, so nothing can be stashed")
	}
	unstaged, err := c.toStash(ctx, s)
	if err != nil {
		return err
	}
	index, err := c.writeTree(ctx)
	if err != nil {
		return err
	}
	if len(unstaged) > 0 {
		// Once they are staged, git itself refuses to take a file away that has changed again.
		if err := c.stage(ctx, unstaged); err != nil {
			return err
		}
	}
	ctx, cancel := c.finishing(ctx)
	defer cancel()
	tree, err := c.storeStash(ctx, s, here, index, message)
	if err != nil {
		return cmp.Or(c.Run(ctx, session.Args("read-tree", "--reset", index), nil), err)
	}
	changes, err := c.moveFiles(ctx, tree, here.Old)
	if err != nil {
		return core.Errorf(core.CodeOf(err), "the changes were stashed, but are staged and still in the work tree (%w)", err)
	}
	s.Paths = c.shownPaths(changes)
	return nil
}

// toStash returns the files whose unstaged changes go into the stash.
func (c call) toStash(ctx context.Context, s *Stashed) (unstaged []Entry, _ error) {
	status, err := c.readStatus(ctx, nil, "--untracked-files=normal", "--no-renames")
	anyStaged := false
	for _, e := range status.Entries {
		switch {
		case e.Conflicted:
			return nil, core.Errorf(core.ErrConflict, "there are unresolved conflicts; see git_status")
		case e.staged() && !c.mayChange(e.Path):
			return nil, errProtectedChange
		case e.Code == "D " && c.exists(e.Path): // it is no longer tracked, and the commit's would replace it
			return nil, c.inTheWay(e.Path)
		case !c.mayChange(e.Path):
			s.Denied++
		case e.Code == "??":
			s.Untracked++
		case e.unstaged() && !e.nested:
			unstaged = append(unstaged, e)
		}
		anyStaged = anyStaged || e.staged()
	}
	if err == nil && !anyStaged && unstaged == nil {
		err = core.Errorf(core.ErrConflict, "no tracked file that may be changed has changes, so nothing was stashed")
	}
	return unstaged, err
}

// storeStash makes the entry from the index, and returns its tree.
func (c call) storeStash(ctx context.Context, s *Stashed, here Move, oldIndex, message string) (tree string, _ error) {
	head, err := c.commitAt(ctx, here.Old)
	if err != nil {
		return "", err
	}
	branch := cmp.Or(here.Branch, "(no branch)")
	place := fmt.Sprintf("%s: %s %s", branch, short(head.ID), head.Subject)
	entry := StashEntry{Message: "WIP on " + place}
	if message != "" {
		entry.Message = "On " + branch + ": " + message
	}
	tree, err = c.writeTree(ctx)
	if err == nil {
		_, err = c.checkMove(ctx, tree, here.Old)
	}
	if err != nil {
		return "", err
	}
	index, err := c.commitTree(ctx, oldIndex, "index on "+place, here.Old)
	if err == nil {
		entry.ID, err = c.commitTree(ctx, tree, entry.Message, here.Old, index)
	}
	if err != nil {
		return "", err
	}
	s.Entries = []StashEntry{entry}
	return tree, c.Run(ctx, session.Args("update-ref", "--create-reflog", "-m", entry.Message, stashRef, entry.ID), nil)
}

// popStash leaves the changes unstaged, apart from new files, as plain git does.
func (c call) popStash(ctx context.Context, s *Stashed) error {
	entry, err := c.commitAt(ctx, s.Entries[0].ID)
	if err != nil || len(entry.Parents) < 2 {
		return cmp.Or(err, core.Errorf(core.ErrConflict, "that entry is not a stash's commit"))
	}
	ours, err := c.indexAsCommit(ctx)
	if err != nil {
		return err
	}
	result, err := c.combine(ctx, sides{base: entry.Parents[0], ours: ours, theirs: entry.ID})
	if err != nil {
		return err
	}
	var untracked []difference
	if len(entry.Parents) > 2 { // from git stash --include-untracked
		untracked, err = c.addUntracked(ctx, &result, entry.Parents[2])
	}
	if err != nil {
		return err
	}
	changes, err := c.takeIn(ctx, ours, result)
	if err != nil {
		return err
	}
	s.Paths = c.shownPaths(changes)
	for _, path := range result.conflicts() {
		s.Conflicts = append(s.Conflicts, c.shown(path))
	}
	if len(s.Conflicts) == 0 {
		untracked = append(untracked, slices.DeleteFunc(changes, difference.added)...)
	}
	ctx, cancel := c.finishing(ctx)
	defer cancel()
	return c.setEntries(ctx, untracked, func(d difference) session.Blob { return d.before }, "")
}

// indexAsCommit returns HEAD if nothing is staged, which reads better in a conflict's markers.
func (c call) indexAsCommit(ctx context.Context) (string, error) {
	tree, err := c.writeTree(ctx)
	if err != nil {
		return "", err
	}
	if same, err := c.hasTree(ctx, "HEAD", tree); err != nil || same {
		return "HEAD", err
	}
	return c.commitTree(ctx, tree, "what is staged")
}

// addUntracked adds a commit's files to the result, and returns them.
func (c call) addUntracked(ctx context.Context, result *combination, commit string) ([]difference, error) {
	files, err := c.between(ctx, "", commit)
	if err = cmp.Or(err, c.checkPolicy(files), c.checkNothingInTheWay(files)); err != nil {
		return nil, err
	}
	index := c.Scratch("with-untracked")
	env := []string{"GIT_INDEX_FILE=" + index}
	if err := c.Run(ctx, session.Command{Args: []string{"read-tree", result.tree}, Env: env}, nil); err != nil {
		return nil, err
	}
	if err := c.setEntries(ctx, files, func(d difference) session.Blob { return d.after }, index); err != nil {
		return nil, err
	}
	result.tree, err = c.Output(ctx, session.Command{Args: []string{"write-tree"}, Env: append(env, c.promisor()...)})
	return files, err
}

// setEntries gives an index one side of some differences. With no index it is the real one.
func (c call) setEntries(ctx context.Context, changes []difference, side func(difference) session.Blob, index string) error {
	if len(changes) == 0 {
		return nil
	}
	var input strings.Builder
	for _, d := range changes {
		input.WriteString(side(d).Mode + " " + side(d).ID + "\t" + d.path + "\x00")
	}
	cmd := session.Command{Args: []string{"update-index", "-z", "--index-info"}, Stdin: input.String(), Unmasked: true}
	if index != "" {
		cmd.Env = []string{"GIT_INDEX_FILE=" + index}
	}
	return c.Run(ctx, cmd, nil)
}

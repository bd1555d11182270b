package gittools

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/session"
)

// renameDepth is how many recent commits are searched for renames of protected
// files. Searching all would take minutes in the largest repositories.
const renameDepth = 5000

// A move is a file's old path, and then its new one.
type move [2]string

// renames caches the moves found in commits, since a commit never changes.
type renames struct {
	mu     sync.Mutex
	listed map[string]bool // the commits that ends covers
	// ends has, for each end of a move, the commits in which a path could be that end.
	ends [2]map[string][]string
	// partners has the paths at the other end of each move that was looked for.
	partners map[moveEnd][]string
}

// A moveEnd is a path as the old (0) or the new (1) end of the moves in a commit.
type moveEnd struct {
	commit string
	end    int
	path   string
}

// checkContent refuses a file that is protected under its present name, or under one
// that it had or was later given.
func (c call) checkContent(ctx context.Context, rel, commit string) error {
	if !c.allows(c.full(rel), core.ReadAccess) {
		return protected(rel)
	}
	aliases, err := c.aliases(ctx, nil, commit)
	if aliases[c.full(rel)] {
		return renamedFromProtected(rel)
	}
	return err
}

func renamedFromProtected(rel string) error {
	return core.Errorf(core.ErrDenied, "%s was renamed from or to a protected path, so its history is protected too", quote(rel))
}

// aliases returns the paths that protected files were renamed to or from, in any
// number of steps: in the history of the refs and the tips, or in the given diff command.
func (c call) aliases(ctx context.Context, diff []string, tips ...string) (map[string]bool, error) {
	aliases, err := c.pastAliases(ctx, tips)
	if err != nil || diff == nil {
		return aliases, err
	}
	if diff[0] == "diff-files" { // what it takes from the index may be a staged rename
		head, err := c.head(ctx)
		if err != nil {
			return nil, err
		}
		diff = []string{"diff-index", "--cached", cmp.Or(head, c.EmptyTree())}
	}

	// The diff is taken whole here: limited to some paths, it would show a renamed
	// file as a new or a deleted one.
	hidden := func(path string) bool { return aliases[path] || c.secret(path) }
	moves, err := c.movesIn(ctx, diff, hidden)
	for _, m := range moves {
		if hidden(m[0]) || hidden(m[1]) {
			aliases[m[0]], aliases[m[1]] = true, true
		}
	}
	return aliases, err
}

// pastAliases follows protected files forwards through history, and then backwards.
// Finding renames is slow, so it is done only in commits that touch such a file.
func (c call) pastAliases(ctx context.Context, tips []string) (map[string]bool, error) {
	list, err := c.Output(ctx, session.Args(slices.Concat([]string{"rev-list", "--single-worktree", "--all", "--max-count=" + strconv.Itoa(renameDepth)}, tips, []string{"--"})...))
	if err != nil {
		return nil, err
	}
	known := &c.renames
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.listed == nil {
		known.listed, known.ends, known.partners = map[string]bool{}, [2]map[string][]string{{}, {}}, map[moveEnd][]string{}
	}
	if err := c.listEnds(ctx, append(strings.Fields(list), tips...)); err != nil {
		return nil, err
	}
	aliases := map[string]bool{}
	for end, commits := range known.ends {
		var paths []string
		for path := range commits {
			if c.secret(path) {
				paths = append(paths, path)
			}
		}
		reached := map[string]bool{}
		for len(paths) > 0 {
			partners, err := c.partnersOf(ctx, end, paths)
			if err != nil {
				return nil, err
			}
			paths = nil
			for _, next := range partners {
				if !reached[next] {
					reached[next], aliases[next] = true, true
					paths = append(paths, next)
				}
			}
		}
	}
	return aliases, nil
}

// listEnds adds the commits that renames.ends does not cover yet. Only one that deletes
// a file can hold a move, so the others are passed over.
func (c call) listEnds(ctx context.Context, commits []string) error {
	known := &c.renames
	commits = slices.DeleteFunc(commits, func(id string) bool { return known.listed[id] })
	if len(commits) == 0 {
		return nil
	}
	err := c.listEndsOf(ctx, commits)
	if err == nil || !c.Partial() || ctx.Err() != nil {
		return err
	}
	// A treeless clone has the trees of few commits, and so no content that the others could give away.
	var wanted strings.Builder
	for _, id := range commits {
		wanted.WriteString(id + "^{tree} " + id + "\n")
	}
	found, err := c.Output(ctx, session.Command{Args: []string{"cat-file", "--batch-check=%(objecttype) %(rest)"}, Stdin: wanted.String()})
	for line := range strings.Lines(found) {
		if id, present := strings.CutPrefix(strings.TrimSpace(line), "tree "); present {
			_ = c.listEndsOf(ctx, []string{id}) // its parent's tree may be missing
		}
	}
	return cmp.Or(err, core.ContextError(ctx))
}

func (c call) listEndsOf(ctx context.Context, commits []string) error {
	known := &c.renames
	var id, status string
	cmd := session.Args("diff-tree", "--stdin", "-r", "-z", "--no-renames", "--diff-filter=D*", "--name-status", "--")
	cmd.Stdin = strings.Join(commits, "\n") + "\n"
	err := c.Each(ctx, cmd, 0, func(field string, _ int) {
		switch {
		case status == "D":
			known.ends[0][field], status = append(known.ends[0][field], id), ""
		case status != "":
			known.ends[1][field], status = append(known.ends[1][field], id), ""
		case len(field) == 1:
			status = field
		default:
			id = field
		}
	})
	for _, id := range commits {
		known.listed[id] = err == nil
	}
	return err
}

// partnersOf returns the other ends of the moves that have one of the paths at this
// end. It looks at each commit once for all of them.
func (c call) partnersOf(ctx context.Context, end int, paths []string) (partners []string, _ error) {
	known := &c.renames
	unknown := map[string]map[string]bool{} // paths by commit
	for _, path := range paths {
		for _, commit := range known.ends[end][path] {
			found, ok := known.partners[moveEnd{commit, end, path}]
			if ok {
				partners = append(partners, found...)
				continue
			}
			if unknown[commit] == nil {
				unknown[commit] = map[string]bool{}
			}
			unknown[commit][path] = true
		}
	}
	for commit, wanted := range unknown {
		moves, err := c.movesIn(ctx, []string{"diff-tree", "-r", "--no-commit-id", commit}, func(path string) bool { return wanted[path] })
		if err != nil {
			return nil, err
		}
		for path := range wanted {
			known.partners[moveEnd{commit, end, path}] = nil
		}
		for _, m := range moves {
			if key := (moveEnd{commit, end, m[end]}); wanted[key.path] {
				known.partners[key] = append(known.partners[key], m[1-end])
				partners = append(partners, m[1-end])
			}
		}
	}
	return partners, nil
}

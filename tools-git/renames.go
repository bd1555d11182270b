package gittools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/toolports.git/tools-git/internal/session"
)

// renameDepth is how many recent commits are searched for renames of protected
// files. Searching all would take minutes in the largest repositories.
const renameDepth = 5000

// A move is a file's old path, and then its new one.
type move [2]string

// renames remembers what commits did, which never changes.
type renames struct {
	mu     sync.Mutex
	listed map[string]bool // the commits that ends covers
	// ends has, for each end of a move, the commits in which a path could be that end.
	ends  [2]map[string][]string
	moves map[string][]move // by commit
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
	changed, err := c.Fields(ctx, session.Command{Args: slices.Concat(diff, []string{"-z", "--no-renames", "--name-only", "--"})})
	if err != nil || !slices.ContainsFunc(changed, hidden) {
		return aliases, err
	}
	moves, err := c.movesIn(ctx, diff)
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
		known.listed, known.ends, known.moves = map[string]bool{}, [2]map[string][]string{{}, {}}, map[string][]move{}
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
		for ; len(paths) > 0; paths = paths[1:] {
			for _, id := range commits[paths[0]] {
				moves, err := c.movesOf(ctx, id)
				if err != nil {
					return nil, err
				}
				for _, m := range moves {
					if next := m[1-end]; m[end] == paths[0] && !reached[next] {
						reached[next], aliases[next], paths = true, true, append(paths, next)
					}
				}
			}
		}
	}
	return aliases, nil
}

// listEnds notes the paths of those new commits that delete a file, as every move does.
func (c call) listEnds(ctx context.Context, commits []string) error {
	known := &c.renames
	commits = slices.DeleteFunc(commits, func(id string) bool { return known.listed[id] })
	if len(commits) == 0 {
		return nil
	}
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

func (c call) movesOf(ctx context.Context, commit string) (_ []move, err error) {
	moves, ok := c.renames.moves[commit]
	if !ok {
		if moves, err = c.movesIn(ctx, []string{"diff-tree", "-r", "--no-commit-id", commit}); err == nil {
			c.renames.moves[commit] = moves
		}
	}
	return moves, err
}

// movesIn returns the renames that git detects in a diff, and those that it takes
// for a change because they put one file, as it was, over another.
func (c call) movesIn(ctx context.Context, diff []string) (moves []move, _ error) {
	list := func(similarity string) ([]string, error) {
		return c.Fields(ctx, session.Command{Args: slices.Concat(diff, []string{"-z", "--raw", similarity, "-l0", "--no-rename-empty", "--"})})
	}
	fields, err := list("-M")
	if _, ran := errors.AsType[session.ExitCode](err); ran { // a partial clone lacks the content to compare
		fields, err = list("-M100%")
	}
	deleted, modified := map[string][]string{}, map[string]string{} // paths by blob, and blobs by path
	for ; len(fields) >= 2; fields = fields[2:] {
		columns := strings.Fields(fields[0]) // two modes, two blobs and a status
		switch before, after, status := columns[2], columns[3], columns[4][0]; {
		case status == 'R' && len(fields) >= 3:
			moves, fields = append(moves, move{fields[1], fields[2]}), fields[1:]
		case status == 'D' && before != c.EmptyBlob():
			deleted[before] = append(deleted[before], fields[1])
		case status == 'M':
			modified[fields[1]] = after
		}
	}
	for to, blob := range modified {
		for _, from := range deleted[blob] {
			moves = append(moves, move{from, to})
		}
	}
	return moves, err
}

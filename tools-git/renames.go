package gittools

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/toolports.git/tools-git/internal/session"
)

// renameDepth is how many recent commits are searched for renames of protected
// files. Searching all would take minutes in the largest repositories.
const renameDepth = 5000

// renames remembers what commits did, which never changes.
type renames struct {
	mu       sync.Mutex
	listed   map[string]bool     // commits whose deletions are known
	compared map[string]bool     // commits whose renames are known
	deleted  map[string]bool     // paths
	moves    map[string][]string // from a path, to those that it became
}

// heirs returns the paths that protected files were renamed to, in any number of
// steps: in the history of the refs and the tips, or in the given diff command.
func (c call) heirs(ctx context.Context, diff []string, tips ...string) (map[string]bool, error) {
	moves, err := c.pastMoves(ctx, tips)
	if err != nil {
		return nil, err
	}
	heirs := map[string]bool{}
	var follow func(from string)
	follow = func(from string) {
		for _, to := range moves[from] {
			if !heirs[to] {
				heirs[to] = true
				follow(to)
			}
		}
	}
	for from := range moves {
		if c.secret(from) {
			follow(from)
		}
	}
	if diff == nil {
		return heirs, nil
	}

	if diff[0] == "diff-files" { // what it takes from the index may be a staged rename
		head, err := c.head(ctx)
		if err != nil {
			return nil, err
		}
		diff = []string{"diff-index", "--cached", cmp.Or(head, c.EmptyTree())}
	}

	// The diff is taken whole here: limited to some paths, it would show a renamed
	// file as a new one.
	hidden := func(path string) bool { return heirs[path] || c.secret(path) }
	deleted, err := c.Fields(ctx, session.Command{Args: slices.Concat(diff, listDeleted)})
	if err != nil || !slices.ContainsFunc(deleted, hidden) {
		return heirs, err
	}
	fields, err := c.Fields(ctx, session.Command{Args: slices.Concat(diff, listRenamed)})
	for ; len(fields) >= 3; fields = fields[3:] {
		heirs[fields[2]] = hidden(fields[1]) || heirs[fields[2]]
	}
	return heirs, err
}

var (
	listDeleted = []string{"-z", "--no-renames", "--diff-filter=D", "--name-only", "--"}
	listRenamed = []string{"-z", "-M", "-l0", "--diff-filter=R", "--name-status", "--"}
)

// pastMoves looks for renames, which is slow, only if a protected file was ever deleted.
func (c call) pastMoves(ctx context.Context, tips []string) (map[string][]string, error) {
	list, err := c.Output(ctx, session.Args(slices.Concat([]string{"rev-list", "--single-worktree", "--all", "--max-count=" + strconv.Itoa(renameDepth)}, tips, []string{"--"})...))
	if err != nil {
		return nil, err
	}
	commits, known := append(strings.Fields(list), tips...), &c.renames
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.listed == nil {
		known.listed, known.compared, known.deleted, known.moves = map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string][]string{}
	}
	deleted, err := c.scan(ctx, commits, known.listed, listDeleted)
	for _, path := range deleted {
		known.deleted[path] = true
	}
	if err != nil || !slices.ContainsFunc(slices.Collect(maps.Keys(known.deleted)), c.secret) {
		return nil, err
	}
	fields, err := c.scan(ctx, commits, known.compared, listRenamed)
	for ; len(fields) >= 3; fields = fields[3:] {
		known.moves[fields[1]] = append(known.moves[fields[1]], fields[2])
	}
	return maps.Clone(known.moves), err
}

// scan lists the changes of the commits that are not yet done, and marks them so.
func (c call) scan(ctx context.Context, commits []string, done map[string]bool, format []string) ([]string, error) {
	fresh := slices.DeleteFunc(slices.Clone(commits), func(id string) bool { return done[id] })
	if len(fresh) == 0 {
		return nil, nil
	}
	args := slices.Concat([]string{"diff-tree", "--stdin", "-r", "--no-commit-id"}, format)
	fields, err := c.Fields(ctx, session.Command{Args: args, Stdin: strings.Join(fresh, "\n") + "\n"})
	for _, id := range fresh {
		done[id] = err == nil
	}
	return fields, err
}

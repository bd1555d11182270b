package gittools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/tools-git/internal/session"
)

// maxPairs is how many pairs of a deleted and an added file git may compare in one
// diff. Beyond it, only the pairs with a file of interest are compared.
const maxPairs = 10_000

// A change is one record of git's raw diff format.
type change struct {
	status byte
	paths  move
	blobs  [2]session.Blob
}

// changes runs a diff command that has its options.
func (c call) changes(ctx context.Context, diff, env []string) (all []change, _ error) {
	fields, err := c.Fields(ctx, session.Command{Args: slices.Concat(diff, []string{"-z", "--raw", "--"}), Env: env})
	for ; err == nil && len(fields) >= 2; fields = fields[2:] {
		columns := strings.Fields(strings.TrimPrefix(fields[0], ":")) // two modes, two blobs and a status
		next := change{status: columns[4][0], paths: move{fields[1], fields[1]}}
		next.blobs = [2]session.Blob{{Mode: columns[0], ID: columns[2]}, {Mode: columns[1], ID: columns[3]}}
		if (next.status == 'R' || next.status == 'C') && len(fields) >= 3 {
			fields = fields[1:]
			next.paths[1] = fields[1]
		}
		all = append(all, next)
	}
	return all, err
}

// movesIn returns the moves in a diff that have a wanted path at either end, and perhaps
// others. They are the renames that git detects, and those that it takes for a change
// because they put one file, as it was, over another.
func (c call) movesIn(ctx context.Context, diff []string, wanted func(path string) bool) ([]move, error) {
	all, err := c.changes(ctx, slices.Concat(diff, []string{"--no-renames"}), nil)
	if err != nil || !slices.ContainsFunc(all, func(ch change) bool { return wanted(ch.paths[0]) }) {
		return nil, err
	}
	var ends [2][]change // the deleted files, and the added ones
	stored := true       // a file in the work tree has no id to compare it by
	for _, ch := range all {
		if end := strings.IndexByte("DA", ch.status); end >= 0 {
			ends[end] = append(ends[end], ch)
			stored = stored && strings.Trim(ch.blobs[end].ID, "0") != ""
		}
	}
	moves := c.overwrites(all, wanted)
	pairs := len(ends[0]) * len(ends[1])
	switch {
	case pairs == 0:
		return moves, nil
	case pairs <= maxPairs || !stored:
		renames, err := c.similar(ctx, diff, nil, "-M")
		return append(moves, renames...), err
	}
	for end := range ends {
		found, err := c.similarToWanted(ctx, ends, end, wanted)
		if err != nil {
			return nil, err
		}
		moves = append(moves, found...)
	}
	return moves, nil
}

// overwrites returns the moves of an unchanged file over another.
func (c call) overwrites(all []change, wanted func(path string) bool) (moves []move) {
	deleted, deletedWanted := map[string][]string{}, map[string][]string{} // paths by blob
	for _, ch := range all {
		if blob, path := ch.blobs[0].ID, ch.paths[0]; ch.status == 'D' && blob != c.EmptyBlob() {
			deleted[blob] = append(deleted[blob], path)
			if wanted(path) {
				deletedWanted[blob] = append(deletedWanted[blob], path)
			}
		}
	}
	for _, ch := range all {
		if ch.status != 'M' {
			continue
		}
		sources := deletedWanted
		if wanted(ch.paths[1]) {
			sources = deleted
		}
		for _, from := range sources[ch.blobs[1].ID] {
			moves = append(moves, move{from, ch.paths[1]})
		}
	}
	return moves
}

// similar returns the pairs that git finds with the option -M or -C.
func (c call) similar(ctx context.Context, diff, env []string, option string) (moves []move, _ error) {
	diff = slices.Concat(diff, []string{"-l0", "--no-rename-empty"})
	found, err := c.changes(ctx, slices.Concat(diff, []string{option}), env)
	if _, ran := errors.AsType[session.ExitCode](err); ran { // a partial clone lacks the content to compare
		found, err = c.changes(ctx, slices.Concat(diff, []string{option + "100%"}), env)
	}
	for _, ch := range found {
		if ch.paths[0] != ch.paths[1] {
			moves = append(moves, ch.paths)
		}
	}
	return moves, err
}

// similarToWanted compares only the wanted files among the deleted (end 0) or added
// (end 1) ones with all those at the other end, and returns the pairs that are alike.
// Git is given two trees that hold only those files, named by number.
func (c call) similarToWanted(ctx context.Context, ends [2][]change, end int, wanted func(path string) bool) (moves []move, _ error) {
	var paths []string
	var sources, targets []session.Blob
	for _, ch := range ends[end] {
		if wanted(ch.paths[end]) {
			paths, sources = append(paths, ch.paths[end]), append(sources, ch.blobs[end])
		}
	}
	if len(sources) == 0 {
		return nil, nil
	}
	for _, ch := range ends[1-end] {
		paths, targets = append(paths, ch.paths[1-end]), append(targets, ch.blobs[1-end])
	}
	from, fromErr := c.Tree(0, sources)
	to, toErr := c.Tree(len(sources), targets)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	pairs, err := c.similar(ctx, []string{"diff-tree", from, to}, c.TreeEnv(), "-C")
	for _, pair := range pairs {
		source, _ := strconv.Atoi(pair[0]) // the names are ours
		target, _ := strconv.Atoi(pair[1])
		var m move
		m[end], m[1-end] = paths[source], paths[target]
		moves = append(moves, m)
	}
	return moves, err
}

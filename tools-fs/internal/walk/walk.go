// Package walk visits a tree in path order, on open folders, under the path
// policy and the tree's ignore rules. It never follows a link.
package walk

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

// An Item is an entry that the model may see.
type Item struct {
	confine.Entry
	// Dir holds the entry. It stays open only during the visit, unless retained.
	Dir *confine.Dir
	// Path is relative to the root, and Below to the start of the walk.
	Path, Below string
	// Depth is 1 for the entries of the first folder.
	Depth int
	// Ignored says that an ignore rule covers the entry.
	Ignored bool
}

// An Action is what a walk does after an item.
type Action int

// The actions.
const (
	Next  Action = iota // go on to the next entry
	Enter               // go into this folder first
	Stop
)

// Skipped counts what a walk could not show.
type Skipped struct{ Denied, Unreadable int }

// Walk visits the entries of the folder at start. Since the model named that
// folder, it is entered even if it is ignored.
func Walk(ctx context.Context, root *confine.Root, start *confine.Place, visit func(*Item) Action) (Skipped, error) {
	return run(ctx, root, start, visit, nil)
}

// Deep is Walk, made faster for a caller that enters every folder that is not
// ignored and does little else.
func Deep(ctx context.Context, root *confine.Root, start *confine.Place, visit func(*Item) Action) (Skipped, error) {
	return run(ctx, root, start, visit, new(lookahead))
}

func run(ctx context.Context, root *confine.Root, start *confine.Place, visit func(*Item) Action, ahead *lookahead) (Skipped, error) {
	dir, err := start.OpenDir()
	if err != nil {
		return Skipped{}, err
	}
	defer dir.Close()
	w := &walker{ctx: ctx, root: root, visit: visit, ahead: ahead, prefix: asPrefix(start.Path), realPrefix: asPrefix(start.Real)}
	entries, err := dir.Entries()
	if err == nil {
		err = w.walk(dir, entries, w.prefix, 1, inheritedRules(root, start.Real))
	}
	if errors.Is(err, fs.SkipAll) {
		err = nil
	}
	return w.skipped, confine.Explain(err, start.Path)
}

func asPrefix(dir string) string {
	if dir == "." {
		return ""
	}
	return dir + "/"
}

type walker struct {
	ctx                context.Context
	root               *confine.Root
	visit              func(*Item) Action
	ahead              *lookahead
	prefix, realPrefix string
	item               Item
	skipped            Skipped
}

// realPath differs from path if the walk started behind a link.
func (w *walker) realPath(path string) string {
	if w.prefix == w.realPrefix {
		return path
	}
	return w.realPrefix + path[len(w.prefix):]
}

func (w *walker) walk(dir *confine.Dir, entries []confine.Entry, prefix string, depth int, ignore *rules) error {
	ignore = ignore.enter(w.root, dir, strings.TrimSuffix(w.realPath(prefix), "/"), entries)
	queue := w.ahead.start(dir, entries, func(e confine.Entry) bool {
		path := prefix + e.Name
		return w.ctx.Err() == nil && w.root.Shows(path, w.realPath(path), e) && !ignore.covers(w.realPath(path), true)
	})
	defer w.ahead.finish(queue)
	for i, e := range entries {
		if (i%256 == 0 || ignore != nil) && w.ctx.Err() != nil {
			return core.ContextError(w.ctx)
		}
		path := prefix + e.Name
		target := w.realPath(path)
		if !w.root.Shows(path, target, e) {
			if e.Name != ".git" { // nobody expects to search it
				w.skipped.Denied++
			}
			continue
		}
		w.item = Item{Entry: e, Dir: dir, Path: path, Below: path[len(w.prefix):], Depth: depth, Ignored: ignore.covers(target, e.Type.IsDir())}
		switch w.visit(&w.item) {
		case Stop:
			return fs.SkipAll
		case Enter:
			sub := &listing{name: e.Name}
			if at := slices.IndexFunc(queue, func(l *listing) bool { return l.name == e.Name }); at >= 0 {
				sub = queue[at]
			}
			if err := w.enter(dir, sub, path, depth, ignore); err != nil {
				return err
			}
		case Next:
		}
	}
	return nil
}

// enter counts a folder that cannot be read, and fails only to end the walk.
func (w *walker) enter(parent *confine.Dir, sub *listing, path string, depth int, ignore *rules) error {
	defer sub.close()
	sub.read(parent)
	err := sub.err
	if err == nil {
		if err = fs.ErrInvalid; len(path) < confine.MaxPathBytes {
			err = w.walk(sub.dir, sub.entries, path+"/", depth+1, ignore)
		}
	}
	if err == nil || errors.Is(err, fs.SkipAll) {
		return err
	}
	w.skipped.Unreadable++
	return core.ContextError(w.ctx)
}

// Package walk visits a tree in path order, on open folders, under the path
// policy and the tree's ignore rules. It never follows a link.
package walk

import (
	"context"
	"errors"
	"io/fs"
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
	dir, err := start.OpenDir()
	if err != nil {
		return Skipped{}, err
	}
	defer dir.Close()
	w := &walker{ctx: ctx, root: root, visit: visit, prefix: asPrefix(start.Path), realPrefix: asPrefix(start.Real)}
	err = w.walk(dir, w.prefix, 1, inheritedRules(root, start.Real))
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

func (w *walker) walk(dir *confine.Dir, prefix string, depth int, ignore *rules) error {
	entries, err := dir.Entries()
	if err != nil {
		return err
	}
	ignore = ignore.enter(w.root, dir, strings.TrimSuffix(w.realPath(prefix), "/"), entries)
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
			if err := w.enter(dir, e.Name, path, depth, ignore); err != nil {
				return err
			}
		case Next:
		}
	}
	return nil
}

// enter counts a folder that cannot be read, and fails only to end the walk.
func (w *walker) enter(parent *confine.Dir, name, path string, depth int, ignore *rules) error {
	dir, err := parent.OpenDir(name)
	if err == nil {
		defer dir.Close()
		if err = fs.ErrInvalid; len(path) < confine.MaxPathBytes {
			err = w.walk(dir, path+"/", depth+1, ignore)
		}
	}
	if err == nil || errors.Is(err, fs.SkipAll) {
		return err
	}
	w.skipped.Unreadable++
	return core.ContextError(w.ctx)
}

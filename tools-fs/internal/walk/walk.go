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
	"example.com/toolports.git/tools-fs/internal/index"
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
	// Known is the index's place for the entry.
	Known index.File
	// Err is set by a visit that cannot judge the entry. It ends the walk.
	Err error
}

// An Action is what a walk does after an item.
type Action int

// The actions.
const (
	Next  Action = iota // go on to the next entry
	Enter               // go into this folder first
	Stop                // end a [Walk]
	Keep                // make the entry a result of [Find]
)

// Skipped counts what a walk could not show.
type Skipped struct{ Denied, Unreadable int }

// Walk visits the entries of the folder at start. Since the model named that
// folder, it is entered even if it is ignored.
func Walk(ctx context.Context, root *confine.Root, start *confine.Place, visit func(*Item) Action) (Skipped, error) {
	return Indexed(ctx, root, nil, start, visit)
}

// Indexed is [Walk] with the listings of an index, where they still hold. The policy and
// the ignore rules are asked all the same.
func Indexed(ctx context.Context, root *confine.Root, pass *index.Pass, start *confine.Place, visit func(*Item) Action) (Skipped, error) {
	w, top, err := begin(ctx, root, pass, start, visit)
	if err != nil {
		return Skipped{}, err
	}
	defer top.dir.Close()
	defer w.memory.release()
	if err = w.walk(top); errors.Is(err, fs.SkipAll) {
		err = nil
	}
	return w.skipped, confine.Explain(err, start.Path)
}

// begin lists the first folder, which the caller must close.
func begin(ctx context.Context, root *confine.Root, pass *index.Pass, start *confine.Place, visit func(*Item) Action) (*walker, *folder, error) {
	dir, err := start.OpenDir()
	if err != nil {
		return nil, nil, err
	}
	w := &walker{tree: &tree{ctx: ctx, root: root, pass: pass, visit: visit, prefix: asPrefix(start.Path), realPrefix: asPrefix(start.Real)}}
	var top *folder
	ignore, err := inheritedRules(root, start.Real)
	if err == nil {
		top, err = w.list(dir, w.prefix, 1, ignore)
	}
	if err != nil {
		w.memory.release()
		dir.Close()
		return nil, nil, confine.Explain(err, start.Path)
	}
	return w, top, nil
}

func asPrefix(dir string) string {
	if dir == "." {
		return ""
	}
	return dir + "/"
}

// A tree is what all the walkers of one walk share.
type tree struct {
	ctx                context.Context
	root               *confine.Root
	pass               *index.Pass
	visit              func(*Item) Action
	prefix, realPrefix string
	memory             memory
}

// A folder is open, and has entries that are still to be visited.
type folder struct {
	dir     *confine.Dir
	listing index.Listing
	entries []confine.Entry
	next    int // the place of the first of entries in the listing
	prefix  string
	depth   int
	ignore  *Rules
}

type walker struct {
	*tree
	part    *part // nil unless this is one of Find's walkers
	item    Item
	skipped Skipped
}

// realPath differs from path if the walk started behind a link.
func (t *tree) realPath(path string) string {
	if t.prefix == t.realPrefix {
		return path
	}
	return t.realPrefix + path[len(t.prefix):]
}

func (t *tree) list(dir *confine.Dir, prefix string, depth int, ignore *Rules) (*folder, error) {
	listing, err := t.pass.List(dir, t.realPath(prefix), func(read int) error { return t.memory.cover(t.ctx, read) })
	if err != nil {
		return nil, err
	}
	ignore, err = ignore.enter(t.root, dir, strings.TrimSuffix(t.realPath(prefix), "/"), listing.Entries)
	if err != nil {
		return nil, err
	}
	return &folder{dir: dir, listing: listing, entries: listing.Entries, prefix: prefix, depth: depth, ignore: ignore}, nil
}

func (w *walker) walk(f *folder) error {
	if w.part != nil {
		w.part.push(f)
		defer w.part.pop()
	}
	for i := 0; len(f.entries) > 0; i++ {
		if (i%256 == 0 || f.ignore != nil) && w.ctx.Err() != nil {
			return core.ContextError(w.ctx)
		}
		e, known := f.entries[0], f.listing.File(f.next)
		f.entries = f.entries[1:]
		f.next++
		path := f.prefix + e.Name
		target := w.realPath(path)
		if !w.root.Shows(path, target, e) {
			known.Forget()
			if e.Type.IsDir() {
				w.pass.Deny(target)
			}
			if e.Name != ".git" { // nobody expects to search it
				w.skipped.Denied++
			}
			continue
		}
		w.item = Item{Entry: e, Dir: f.dir, Path: path, Below: path[len(w.prefix):], Depth: f.depth, Known: known, Ignored: f.ignore.Covers(target, e.Type.IsDir())}
		action := w.visit(&w.item)
		if w.item.Err != nil {
			return w.item.Err
		}
		switch action {
		case Stop:
			return fs.SkipAll
		case Enter:
			if err := w.enter(f, e.Name, path); err != nil {
				return err
			}
		case Keep:
			w.part.send(result{path: path})
		case Next:
		}
	}
	return nil
}

// enter counts a folder that cannot be read, unless the fault is the process's own.
func (w *walker) enter(parent *folder, name, path string) error {
	if len(path) >= confine.MaxPathBytes {
		return w.passOver(path, nil)
	}
	dir, err := parent.dir.OpenDir(name)
	if err != nil {
		return w.passOver(path, err)
	}
	defer dir.Close()
	f, err := w.list(dir, path+"/", parent.depth+1, parent.ignore)
	if err != nil {
		return w.passOver(path, err)
	}
	return w.walk(f)
}

func (w *walker) passOver(path string, cause error) error {
	if confine.IsShortage(cause) {
		return confine.Explain(cause, path)
	}
	w.skipped.Unreadable++
	return core.ContextError(w.ctx)
}

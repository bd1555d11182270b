package fstools

import (
	"cmp"
	"context"
	"io/fs"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/walk"
)

// ListArgs are the arguments of list_dir.
type ListArgs struct {
	Path   string `json:"path,omitempty" desc:"Default: the workspace root"`
	Depth  int    `json:"depth,omitempty" min:"0" desc:"Levels to list; default 1"`
	Offset int    `json:"offset,omitempty" min:"0" desc:"Entries to skip"`
}

// A Listing is a page of a folder's entries, sorted by path.
type Listing struct {
	Path    string  `json:"path"`
	Entries []Entry `json:"entries"`
	Paging
}

// An Entry is one name in a [Listing].
type Entry struct {
	// Path is relative to the root.
	Path string `json:"path"`
	// Type is "file", "dir", "link" or "special".
	Type string `json:"type"`
	// Size is a file's length in bytes.
	Size int64 `json:"size,omitempty"`
	// Ignored says that a .gitignore covers it. Such a folder is not entered.
	Ignored bool `json:"ignored,omitempty"`
}

// List returns the entries of a folder that the policy shows. It follows no
// link below the folder.
func (f *Files) List(ctx context.Context, args ListArgs) (*Listing, error) {
	if args.Depth < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "depth cannot be negative")
	}
	return atExisting(ctx, f, cmp.Or(args.Path, "."), 0, func(ctx context.Context, p *confine.Place) (*Listing, error) {
		return f.list(ctx, p, args, 0)
	})
}

func (f *Files) list(ctx context.Context, p *confine.Place, args ListArgs, limit int) (*Listing, error) {
	page, err := newPager(ctx, args.Offset)
	if err != nil {
		return nil, err
	}
	l := &Listing{Path: p.Path, Entries: []Entry{}}
	denied := 0
	skipped, err := walk.Walk(ctx, f.root, p, func(item *walk.Item) walk.Action {
		if f.linksToDenied(item) {
			denied++
			return walk.Next
		}
		if !page.skips() {
			e := entryOf(item)
			page.full = limit > 0 && page.taken == limit
			if !page.fits(e.line()) {
				return walk.Stop
			}
			l.Entries = append(l.Entries, e)
		}
		if item.Type.IsDir() && !item.Ignored && item.Depth < args.Depth {
			return walk.Enter
		}
		return walk.Next
	})
	if err != nil {
		return nil, err
	}
	l.Paging, err = page.finish(LeftOut{Denied: skipped.Denied + denied, Unreadable: skipped.Unreadable})
	return unlessFailed(l, err)
}

// linksToDenied reports whether an item is a link that the model cannot follow.
func (f *Files) linksToDenied(item *walk.Item) bool {
	if item.Type != fs.ModeSymlink {
		return false
	}
	_, err := f.target(item)
	return core.CodeOf(err) == core.ErrDenied || item.Err != nil
}

// target describes what a link leads to. A shortage also ends the walk.
func (f *Files) target(link *walk.Item) (confine.Info, error) {
	p, err := f.root.Find("./"+link.Path, 0)
	if confine.IsShortage(err) {
		link.Err = err
	}
	if err != nil {
		return confine.Info{}, err
	}
	defer p.Close()
	if !p.Exists {
		return confine.Info{}, fs.ErrNotExist
	}
	return p.Info, nil
}

func entryOf(item *walk.Item) Entry {
	e := Entry{Path: item.Path, Type: "special", Ignored: item.Ignored}
	switch {
	case item.Type.IsDir():
		e.Type = "dir"
	case item.Type == fs.ModeSymlink:
		e.Type = "link"
	case item.Type.IsRegular():
		info, _ := item.Dir.Lstat(item.Name) // a file that has just gone has no size
		e.Type, e.Size = "file", info.Size
	}
	return e
}

func (e Entry) line() string {
	line := display(e.Path)
	switch e.Type {
	case "dir":
		line += "/"
	case "file":
		line += "\t" + byteSize(e.Size)
	default:
		line += "\t" + e.Type
	}
	if e.Ignored {
		line += "\tignored"
	}
	return line
}

// String returns the page as list_dir shows it.
func (l *Listing) String() string { return l.format("") }

func (l *Listing) format(tool string) string {
	var lines []string
	for _, e := range l.Entries {
		lines = append(lines, e.line())
	}
	if lines == nil {
		lines = append(lines, "no entries in "+confine.Quote(l.Path))
	}
	return l.close(lines, tool)
}

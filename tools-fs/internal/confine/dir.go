package confine

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"example.com/toolports.git/core"
)

// Info describes a file, a folder or a link.
type Info struct {
	Mode    fs.FileMode
	Size    int64
	ModTime time.Time
	// Links counts the file's names, where the system tells.
	Links int
	// Special holds the set-group-id and sticky bits, which Mode leaves out.
	Special fs.FileMode

	sys sysInfo
}

// An Entry is a name in a folder.
type Entry struct {
	Name string
	Type fs.FileMode
}

// A Dir is an open folder. Its methods take single names and follow no link.
type Dir struct {
	h      handle
	refs   atomic.Int32
	listed bool
}

func newDir(h handle) *Dir {
	d := &Dir{h: h}
	d.refs.Store(1)
	return d
}

// Retain keeps the folder open until one more Close.
func (d *Dir) Retain() { d.refs.Add(1) }

// Close releases the folder.
func (d *Dir) Close() {
	if d.refs.Add(-1) == 0 {
		d.h.close()
	}
}

// OpenDir opens a folder in d.
func (d *Dir) OpenDir(name string) (*Dir, error) {
	h, err := d.h.openDir(name)
	if err != nil {
		return nil, err
	}
	return newDir(h), nil
}

// Lstat describes a name in d.
func (d *Dir) Lstat(name string) (Info, error) { return d.h.lstat(name) }

// Entries lists the folder, so that a walk meets paths in byte order: a
// folder's name sorts as if it ended in a slash.
func (d *Dir) Entries() ([]Entry, error) {
	return d.WatchedEntries(func(int) error { return nil })
}

// WatchedEntries is Entries for a caller that limits memory. As it reads, it
// tells more how many entries it has, and stops if that fails.
func (d *Dir) WatchedEntries(more func(read int) error) ([]Entry, error) {
	if d.listed { // a listing uses up the handle's position
		again, err := d.OpenDir(".")
		if err != nil {
			return nil, err
		}
		defer again.Close()
		return again.WatchedEntries(more)
	}
	d.listed = true
	entries, err := d.h.entries(more)
	slices.SortFunc(entries, func(a, b Entry) int {
		n := min(len(a.Name), len(b.Name))
		if order := strings.Compare(a.Name[:n], b.Name[:n]); order != 0 {
			return order
		}
		return a.byteAt(n) - b.byteAt(n)
	})
	return entries, err
}

func (e Entry) byteAt(i int) int {
	switch {
	case i < len(e.Name):
		return int(e.Name[i])
	case e.Type.IsDir():
		return '/'
	}
	return -1
}

// OpenDir opens the folder at the place.
func (p *Place) OpenDir() (*Dir, error) {
	switch {
	case !p.Exists:
		return nil, Explain(errMissing, p.Path)
	case !p.Info.Mode.IsDir():
		return nil, core.Errorf(core.ErrInvalidInput, "%s is a file, not a folder", Quote(p.Path))
	}
	dir, err := p.Dir.OpenDir(p.Name)
	return dir, Explain(err, p.Path)
}

// Shows reports whether the model may see an entry, which it would call name
// and which is really at target.
func (r *Root) Shows(name, target string, e Entry) bool {
	access := core.ReadAccess
	if e.Type.IsDir() {
		access = core.ListAccess
	}
	return !isTemp(e.Name) && r.Allows(name, access) && (target == name || r.Allows(target, access))
}

// ReadAll returns the file's content, or false if it is over limit bytes.
func (f *File) ReadAll(limit int64) (data []byte, fits bool, err error) {
	if f.Info.Size > limit {
		return nil, false, nil
	}
	data = make([]byte, 0, f.Info.Size+1) // the spare byte finds the end
	for {
		n, err := f.ReadAt(data[len(data):cap(data)], int64(len(data)))
		data = data[:len(data)+n]
		switch {
		case int64(len(data)) > limit:
			return nil, false, nil
		case errors.Is(err, io.EOF):
			return data, true, nil
		case err != nil:
			return nil, false, err
		}
		data = slices.Grow(data, 4096)
	}
}

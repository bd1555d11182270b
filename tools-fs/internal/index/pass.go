package index

import (
	"slices"
	"strings"

	"example.com/toolports.git/tools-fs/internal/confine"
)

// A Pass is one walk's use of a tree. It is safe for concurrent use, and a nil Pass
// lists every folder anew.
type Pass struct {
	tree   *Tree
	number int64

	// These are guarded by the index's lock.
	trusted map[int64]bool  // by device, since asking a network file system is slow
	denied  map[string]bool // the real paths of folders
}

// A Listing is a folder's entries, which must not be changed.
type Listing struct {
	Entries []confine.Entry
	folder  *folder
}

// File returns the index's place for an entry.
func (l Listing) File(entry int) File { return File{l.folder, entry} }

// List is [confine.Dir.WatchedEntries] for the folder at a real path, which ends in a
// slash unless it is empty.
func (p *Pass) List(dir *confine.Dir, path string, more func(read int) error) (Listing, error) {
	version, trusted := p.versionOf(dir)
	if !trusted {
		entries, err := dir.WatchedEntries(more)
		return Listing{Entries: entries}, err
	}
	if f := p.recall(path, version); f != nil {
		return Listing{f.entries, f}, nil
	}
	// This is asked first, since a change during the listing must give a new version.
	settled := version.Settled() && dir.KeepsNames()
	entries, err := dir.WatchedEntries(more)
	if err != nil {
		return Listing{}, err
	}
	return Listing{entries, p.keep(path, entries, version, settled)}, nil
}

func (p *Pass) versionOf(dir *confine.Dir) (_ confine.Version, trusted bool) {
	if p == nil {
		return confine.Version{}, false
	}
	version, err := dir.Version()
	if err != nil {
		return version, false
	}
	x := p.tree.index
	x.mu.Lock()
	trusted, asked := p.trusted[version.Device]
	x.mu.Unlock()
	if !asked {
		trusted = dir.KeepsVersions()
		x.mu.Lock()
		p.trusted[version.Device] = trusted
		x.mu.Unlock()
	}
	return version, trusted
}

// recall returns the folder if its listing still holds.
func (p *Pass) recall(path string, version confine.Version) *folder {
	p.tree.index.mu.Lock()
	defer p.tree.index.mu.Unlock()
	f := p.tree.folders[path]
	if f == nil || !f.settled || f.version != version {
		return nil
	}
	f.met = p.tree.begun
	return f
}

// keep stores a new listing, with the records of the names that remain. It returns
// nil if there is no room.
func (p *Pass) keep(path string, entries []confine.Entry, version confine.Version, settled bool) *folder {
	t := p.tree
	t.index.mu.Lock()
	defer t.index.mu.Unlock()
	f := t.folders[path]
	if f == nil || !slices.Equal(f.entries, entries) {
		f = t.replace(f, path, entries)
	}
	if f != nil {
		f.version, f.settled, f.met = version, settled, t.begun
	}
	return f
}

// Sweep is for a walk that has entered every folder that it may, from a real path on. It
// forgets the others, which are gone, ignored or denied.
func (p *Pass) Sweep(start string) {
	if p == nil {
		return
	}
	prefix := strings.TrimPrefix(start+"/", "./")
	p.tree.index.mu.Lock()
	defer p.tree.index.mu.Unlock()
	for _, f := range p.tree.folders {
		if f.met < p.number && strings.HasPrefix(f.path, prefix) {
			f.forget()
		}
	}
}

// Deny has the index forget a folder at a real path, and all below it, when the pass ends.
func (p *Pass) Deny(path string) {
	if p == nil {
		return
	}
	p.tree.index.mu.Lock()
	defer p.tree.index.mu.Unlock()
	p.denied[path] = true
}

// forgetDenied needs the index's lock.
func (p *Pass) forgetDenied() {
	if len(p.denied) == 0 {
		return
	}
	for path, f := range p.tree.folders {
		for end := range len(path) {
			if path[end] == '/' && p.denied[path[:end]] {
				f.forget()
				break
			}
		}
	}
}

// End lets the builder record the files that the pass had to read.
func (p *Pass) End() {
	if p == nil {
		return
	}
	x := p.tree.index
	x.mu.Lock()
	defer x.mu.Unlock()
	p.forgetDenied()
	x.passes--
	if !x.building && x.waiting.Len() > 0 {
		x.building = true
		go x.build()
	}
	x.quiet.Broadcast()
}

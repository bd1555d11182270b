package index

import (
	"container/list"
	"strings"
	"sync/atomic"

	"example.com/toolports.git/tools-fs/internal/confine"
)

// What a folder, an entry and a record cost, apart from names and trigrams.
const folderBytes, entryBytes, recordBytes = 256, 36, 64

// A folder is one listing, and what is known of its files.
type folder struct {
	tree    *Tree
	path    string
	entries []confine.Entry
	records []atomic.Pointer[record] // of each entry: nil, wanted, or what the file held
	// queued is its place among those that wait. It changes under the index's lock.
	queued atomic.Pointer[list.Element]

	// These are guarded by the index's lock.
	version   confine.Version
	settled   bool
	met       int64 // the latest pass that had begun when a walk came by
	bytes     int64
	forgotten bool
}

// A record is what one version of a file held. It never changes.
type record struct {
	version  confine.Version
	trigrams trigrams
	kind     kind
}

type kind uint8

const (
	// other is a file that must always be read: its bytes are not its text, or a
	// search has to say that it guessed their encoding.
	other kind = iota
	plain
	binary
)

// wanted stands for the record of a file that the builder is to read.
var wanted = new(record)

func (r *record) bytes() int64 {
	if r == nil || r == wanted {
		return 0
	}
	return recordBytes + 8*int64(cap(r.trigrams))
}

// replace puts a listing in the place of old, which may be nil. It needs the index's lock.
func (t *Tree) replace(old *folder, path string, entries []confine.Entry) *folder {
	kept := map[string]*record{}
	if old != nil {
		for i, e := range old.entries {
			kept[e.Name] = old.records[i].Load()
		}
		old.forget()
	}
	nameBytes := 0
	for _, e := range entries {
		nameBytes += len(e.Name)
	}
	bytes := int64(folderBytes + len(path) + entryBytes*len(entries) + nameBytes)
	if t.closed || !t.index.hasRoom(bytes) {
		return nil
	}
	f := &folder{tree: t, path: path, entries: packed(entries, nameBytes), records: make([]atomic.Pointer[record], len(entries)), bytes: bytes}
	t.folders[path] = f
	t.index.used.Add(bytes)
	for i, e := range entries {
		if r := kept[e.Name]; r != nil && r != wanted && e.Type.IsRegular() {
			f.set(i, r)
		}
	}
	return f
}

// packed copies entries, whose names would keep the kernel's whole listing alive.
func packed(entries []confine.Entry, nameBytes int) []confine.Entry {
	var names strings.Builder
	names.Grow(nameBytes)
	copied := make([]confine.Entry, len(entries))
	for i, e := range entries {
		start := names.Len()
		names.WriteString(e.Name)
		copied[i] = confine.Entry{Name: names.String()[start:], Type: e.Type}
	}
	return copied
}

// forget needs the index's lock. A walk that is in the folder can go on using it.
func (f *folder) forget() {
	delete(f.tree.folders, f.path)
	f.tree.index.used.Add(-f.bytes)
	f.forgotten = true
	f.leaveQueue() // while searches overlap the builder takes none, and they would pile up
	for i := range f.records {
		f.records[i].Store(nil)
	}
}

// joinQueue has the builder come to the folder.
func (f *folder) joinQueue() {
	if f.queued.Load() != nil {
		return
	}
	x := f.tree.index
	x.mu.Lock()
	defer x.mu.Unlock()
	if f.queued.Load() == nil && !f.forgotten {
		f.queued.Store(x.waiting.PushBack(f))
	}
}

// leaveQueue needs the index's lock.
func (f *folder) leaveQueue() {
	if place := f.queued.Swap(nil); place != nil {
		f.tree.index.waiting.Remove(place)
	}
}

// set replaces an entry's record, with none if the new one does not fit. It needs the index's lock.
func (f *folder) set(entry int, r *record) {
	if f.forgotten {
		return
	}
	freed := f.records[entry].Load().bytes()
	if !f.tree.index.hasRoom(r.bytes() - freed) {
		r = nil
	}
	f.records[entry].Store(r)
	f.bytes += r.bytes() - freed
	f.tree.index.used.Add(r.bytes() - freed)
}

package index

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/text"
)

// maxFileBytes is the largest file that is recorded. The builder reads a text whole.
const maxFileBytes = 8 << 20

// A builder records the files that searches have had to read.
type builder struct {
	content   []byte
	collector collector
}

// build runs until no folder waits.
func (x *Index) build() {
	var b builder
	for f := x.next(); f != nil; f = x.next() {
		b.recordFolder(f)
	}
}

func (x *Index) next() *folder {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.waiting.Len() == 0 {
		x.building = false
		x.quiet.Broadcast()
		return nil
	}
	f, _ := x.waiting.Front().Value.(*folder)
	f.leaveQueue()
	return f
}

// giveWay waits until no search is running.
func (x *Index) giveWay() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for x.passes > 0 {
		x.quiet.Wait()
	}
}

// quietly runs one step of the builder between searches, unless the tree is closed.
func (t *Tree) quietly(step func()) {
	t.index.giveWay()
	t.reading.Lock()
	defer t.reading.Unlock()
	// The step runs the host's policy. If that panics, the next search meets it too, and fails.
	defer func() { _ = recover() }()
	if !t.closed {
		step()
	}
}

func (b *builder) recordFolder(f *folder) {
	var dir *confine.Dir
	f.tree.quietly(func() { dir = f.open() })
	if dir != nil {
		defer dir.Close()
	}
	for i, e := range f.entries {
		file := File{f, i}
		if file.record() != wanted {
			continue
		}
		var r *record
		f.tree.quietly(func() {
			path := f.path + e.Name
			if dir != nil && f.tree.root.Shows(path, path, e) { // the policy may have changed its mind
				r = b.read(f.tree, dir, e.Name)
			}
		})
		file.deliver(r)
	}
}

// open returns nil unless the folder's path still leads straight to one that can be trusted.
func (f *folder) open() *confine.Dir {
	path := cmp.Or(strings.TrimSuffix(f.path, "/"), ".")
	place, err := f.tree.root.Find(path, 0)
	if err != nil {
		return nil
	}
	defer place.Close()
	dir, err := place.OpenDir()
	if err != nil {
		return nil
	}
	if place.Real != path || !dir.KeepsVersions() {
		dir.Close()
		return nil
	}
	return dir
}

// read returns nil for a file that could change and keep its version.
func (b *builder) read(t *Tree, dir *confine.Dir, name string) *record {
	file, err := t.root.OpenIn(dir, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	version, size := file.Info.Version(), file.Info.Size
	around, err := dir.Version()
	if err != nil || around.Device != version.Device { // a file can be mounted from anywhere
		return nil
	}
	if size > maxFileBytes || !t.index.hasRoom(mostRecordBytes(size)) {
		return nil
	}
	// The order matters. Whoever writes after these checks must open the file first,
	// and then gives it a later change time, so a record of torn content is never used.
	if !version.Settled() || !file.HasNoWriter() {
		return nil
	}
	b.content = b.content[:0]
	if !b.readUpTo(file, min(size, text.SniffBytes)) {
		return nil
	}
	format, isText := text.Detect(b.content)
	switch {
	case !isText:
		return &record{version: version, kind: binary}
	case format.Transcoded() || format.CR:
		return &record{version: version, kind: other}
	case !b.readUpTo(file, size):
		return nil
	case !utf8.Valid(b.content) || text.Shifts(b.content):
		return &record{version: version, kind: other}
	}
	return &record{version: version, kind: plain, trigrams: b.collector.collect(b.content)}
}

// readUpTo adds to the content, and reports whether it then has this length.
func (b *builder) readUpTo(file *confine.File, length int64) bool {
	held := len(b.content)
	b.content = slices.Grow(b.content, int(length)-held)[:length]
	n, _ := file.ReadAt(b.content[held:], int64(held)) // a failure leaves it short
	return held+n == len(b.content)
}

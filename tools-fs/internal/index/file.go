package index

import "example.com/toolports.git/tools-fs/internal/confine"

// A File is the index's place for one entry of a folder. The zero value knows nothing.
type File struct {
	folder *folder
	entry  int
}

// A Verdict says what a search would find in a file.
type Verdict uint8

// The verdicts.
const (
	Unknown Verdict = iota // the file must be read
	NoMatch
	Binary
)

func (f File) record() *record {
	if f.folder == nil {
		return nil
	}
	return f.folder.records[f.entry].Load()
}

// Judge tells what a search of the file, which is in dir, would find now.
func (f File) Judge(dir *confine.Dir, filter *Filter) Verdict {
	r := f.record()
	var verdict Verdict
	switch {
	case r == nil || filter == nil:
		return Unknown
	case r.kind == binary:
		verdict = Binary
	case r.kind == plain && filter.excludes(r):
		verdict = NoMatch
	default:
		return Unknown
	}
	if !dir.Has(f.folder.entries[f.entry].Name, r.version) {
		return Unknown
	}
	return verdict
}

// Opened says that a search is reading the file. Unless that version is recorded, it will be.
func (f File) Opened(info confine.Info) {
	r := f.record()
	if f.folder == nil || r == wanted || r != nil && r.version == info.Version() {
		return
	}
	f.Forget()
	x := f.folder.tree.index
	if info.Size > maxFileBytes || !x.hasRoom(mostRecordBytes(info.Size)) {
		return
	}
	f.folder.records[f.entry].CompareAndSwap(nil, wanted)
	f.folder.joinQueue()
}

// Forget drops what is known of the file.
func (f File) Forget() {
	if f.record() == nil {
		return
	}
	x := f.folder.tree.index
	x.mu.Lock()
	defer x.mu.Unlock()
	f.folder.set(f.entry, nil)
}

// deliver keeps the builder's record, unless a search has found the file denied meanwhile.
func (f File) deliver(r *record) {
	x := f.folder.tree.index
	x.mu.Lock()
	defer x.mu.Unlock()
	if f.record() == wanted {
		f.folder.set(f.entry, r)
	}
}

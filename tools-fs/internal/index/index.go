// Package index lets a search pass over the files that cannot match, and gives
// the same answers as a search that reads them all.
//
// It keeps each folder's listing, and a small set of each file's trigrams. Neither is
// believed unless the folder or file still has the [confine.Version] that it had then,
// which is asked anew in every search. It keeps no answer of the path policy or of an
// ignore rule. Searches say which files they had to read, and one goroutine records
// those while no search is running.
package index

import (
	"container/list"
	"os"
	"sync"
	"sync/atomic"

	"example.com/toolports.git/tools-fs/internal/confine"
)

// An Index is the memory and the goroutine that some trees share.
type Index struct {
	maxBytes int64
	used     atomic.Int64

	// mu also guards the folders of every tree.
	mu       sync.Mutex
	quiet    sync.Cond // the last pass has ended, or the builder has
	passes   int       // in progress
	waiting  list.List // of the folders with files to record
	building bool
}

// New returns an empty index that will hold at most this many bytes.
func New(maxBytes int64) *Index {
	x := &Index{maxBytes: maxBytes}
	x.quiet.L = &x.mu
	return x
}

// Bytes returns how much the index holds.
func (x *Index) Bytes() int64 { return x.used.Load() }

// Wait returns once no search is running and all that searches asked for is recorded.
func (x *Index) Wait() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for x.building || x.passes > 0 {
		x.quiet.Wait()
	}
}

func (x *Index) hasRoom(bytes int64) bool { return x.used.Load()+bytes <= x.maxBytes }

// A Tree is what an index knows of one root. A nil Tree knows nothing.
type Tree struct {
	index *Index
	root  *confine.Root

	folders map[string]*folder // by real path, with a closing slash
	begun   int64              // how many passes there have been
	user    user
	closed  bool

	// reading is held while the builder uses the root and its policy.
	reading sync.Mutex
}

// A user is who the process was when it could read the recorded files.
type user struct{ uid, gid int }

// Open adds a root to the index, which may be nil.
func (x *Index) Open(root *confine.Root) *Tree {
	if x == nil {
		return nil
	}
	return &Tree{index: x, root: root, folders: map[string]*folder{}}
}

// Close forgets the tree. After it the builder leaves the root and its policy alone.
func (t *Tree) Close() {
	if t == nil {
		return
	}
	t.reading.Lock()
	defer t.reading.Unlock()
	t.index.mu.Lock()
	defer t.index.mu.Unlock()
	t.closed = true
	t.forgetAll()
}

func (t *Tree) forgetAll() {
	for _, f := range t.folders {
		f.forget()
	}
}

// Begin starts a walk of the tree. It must be ended.
func (t *Tree) Begin() *Pass {
	if t == nil {
		return nil
	}
	now := user{os.Geteuid(), os.Getegid()}
	t.index.mu.Lock()
	defer t.index.mu.Unlock()
	if now != t.user { // a file that can no longer be read must be reported as that
		t.user = now
		t.forgetAll()
	}
	t.index.passes++
	t.begun++
	return &Pass{tree: t, number: t.begun, trusted: map[int64]bool{}, denied: map[string]bool{}}
}

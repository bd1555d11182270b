package walk

import (
	"slices"
	"sync"
	"sync/atomic"

	"example.com/toolports.git/tools-fs/internal/confine"
)

// maxAhead bounds the folders that are open before their turn.
const maxAhead = 128

// A listing is a subfolder that is opened and listed once, by whoever comes first.
type listing struct {
	once    sync.Once
	name    string
	dir     *confine.Dir
	entries []confine.Entry
	err     error
}

func (l *listing) read(parent *confine.Dir) {
	l.once.Do(func() {
		if l.dir, l.err = parent.OpenDir(l.name); l.err == nil {
			l.entries, l.err = l.dir.Entries()
		}
	})
}

// close also keeps the folder from being read later.
func (l *listing) close() {
	if l.once.Do(func() {}); l.dir != nil {
		l.dir.Close()
		l.dir, l.entries = nil, nil
	}
}

// A lookahead lists folders on a second goroutine, since a walk that opens no
// file spends most of its time waiting for listings.
type lookahead struct {
	busy atomic.Bool
	held int
}

// start has the wanted subfolders listed from the last, to meet the walk halfway.
// The caller must pass the result to finish before it closes dir.
func (a *lookahead) start(dir *confine.Dir, entries []confine.Entry, wanted func(confine.Entry) bool) (queue []*listing) {
	if a == nil || a.busy.Load() {
		return nil
	}
	for _, e := range entries {
		if e.Type.IsDir() && len(queue) < (maxAhead-a.held)/2 && wanted(e) {
			queue = append(queue, &listing{name: e.Name})
		}
	}
	if len(queue) < 2 {
		return nil
	}
	a.held += len(queue)
	a.busy.Store(true)
	go func() {
		defer a.busy.Store(false)
		for _, l := range slices.Backward(queue[1:]) {
			l.read(dir)
		}
	}()
	return queue
}

func (a *lookahead) finish(queue []*listing) {
	for _, l := range queue {
		l.close()
		a.held--
	}
}

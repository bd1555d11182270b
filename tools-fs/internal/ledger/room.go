package ledger

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
)

// entryBytes is about what a path takes in a record, without its name.
const entryBytes = 120

// Over reports whether records have taken the file past its limit.
func (l *Ledger) Over() bool { return l.size > l.maxBytes }

// MakeRoom drops what nothing refers to, and then the oldest steps, until so many more bytes
// fit. It drops nothing, and returns false, if even the tree alone leaves too little room.
func (l *Ledger) MakeRoom(bytes int64) (ok bool, _ error) {
	kept := map[string]bool{}
	keep := func(hashes map[string]bool, name string, s State) int64 {
		if s.Kind != File || kept[s.Content] || hashes[s.Content] {
			return entryBytes + int64(len(name))
		}
		hashes[s.Content] = true
		return entryBytes + int64(len(name)) + s.Size
	}
	for dir, entries := range l.Tree {
		for name, entry := range entries {
			bytes += int64(len(dir)) + keep(kept, name, entry.State)
		}
	}
	if bytes > l.maxBytes {
		return false, nil
	}
	// A quarter of what is free stays free, so that this is seldom needed.
	room := (l.maxBytes - bytes) * 3 / 4
	first := len(l.Steps)
	for ; first > 0; first-- {
		own := map[string]bool{}
		room -= entryBytes
		for _, c := range l.Steps[first-1].Changes {
			room -= keep(own, c.Path, c.Before) + keep(own, "", c.After)
		}
		if room < 0 {
			break
		}
		maps.Copy(kept, own)
	}
	l.Steps, l.Dropped = l.Steps[first:], l.Dropped+first
	if err := l.rewrite(kept); err != nil {
		l.head = "" // so that the view is read again
		return false, err
	}
	return true, nil
}

// rewrite replaces the file with one that has the view, and the content with these hashes.
func (l *Ledger) rewrite(hashes map[string]bool) error {
	name := filepath.Join(l.dir, fileName)
	file, err := os.OpenFile(name+".new", os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	next := &Ledger{View: View{Tree: map[string]map[string]Entry{}}, file: file, maxBytes: math.MaxInt64, contents: map[string]extent{}}
	next.head, next.size = format+rand.Text()[:26]+"\n", int64(headBytes)
	if err := cmp.Or(l.copyTo(next, hashes), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(name+".new"))
	}
	l.file.Close() // or Windows would not replace it
	l.head = ""
	if err := os.Rename(name+".new", name); err != nil {
		return err
	}
	l.View, l.head, l.size, l.contents = next.View, next.head, next.size, next.contents
	l.file, err = os.OpenFile(name, os.O_RDWR, 0)
	return cmp.Or(err, l.folder.Sync())
}

func (l *Ledger) copyTo(next *Ledger, hashes map[string]bool) error {
	if _, err := next.file.WriteString(next.head); err != nil {
		return err
	}
	for hash := range hashes {
		content, damaged := l.Get(hash)
		if damaged != nil {
			continue // an undo that needs it says so
		}
		if _, err := next.Put(content); err != nil {
			return err
		}
	}
	all := Record{Steps: l.Steps, Opened: l.Windows, Dropped: l.Dropped}
	for dir, entries := range l.Tree {
		for name, entry := range entries {
			all.Seen = append(all.Seen, Sighting{path.Join(dir, name), entry})
		}
	}
	return next.Add(&all)
}

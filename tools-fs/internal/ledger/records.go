package ledger

import (
	"io/fs"
	"path"
	"slices"
	"time"
)

// These types are stored with package gob. A field may be added, and never renamed or
// given another meaning.

// A Kind says what is at a path.
type Kind uint8

// The kinds. From Ignored on, each is a reason why the content was not recorded.
const (
	Absent Kind = iota
	File
	Folder
	Link
	Ignored
	TooLarge
	NoRoom
	Protected
	Repository
	Special
	Unreadable
	// Elsewhere is the state before a file that came from a path which was not recorded.
	Elsewhere
)

// A State is all that an undo puts back at a path.
type State struct {
	Kind Kind
	Mode fs.FileMode
	// Content is a file's SHA-256, as bytes, or a link's target.
	Content string
	Size    int64
}

// Recorded reports whether the state can be put back.
func (s State) Recorded() bool { return s.Kind < Ignored }

// A Stamp is what the system says of a file.
type Stamp struct{ File, Size, Modified, Changed int64 }

// An Entry is a path as it was last seen.
type Entry struct {
	State State
	Stamp Stamp
	// Settled says that the stamp was old enough for any later change to alter it.
	Settled bool
}

// A Sighting replaces a path's entry. What is no longer a folder loses the entries below it.
type Sighting struct {
	Path  string
	Entry Entry
}

// A Change is one path's part in a step.
type Change struct {
	Path          string
	Before, After State
}

// A Step is what one call changed.
type Step struct {
	Number int
	Time   time.Time
	Label  string
	// Uncertain says that no call was running, so the user may have made these changes.
	Uncertain bool
	Changes   []Change
}

// A Window is a time in which changes are not known to be the user's.
type Window struct {
	ID, Label string
	// Owner names the process that will close it.
	Owner  string
	Opened time.Time
	// Scope are the files and folders that it covers. "." is everything.
	Scope []string
	// Background says that only a background process is running.
	Background bool
}

// A Record is stored wholly or not at all.
type Record struct {
	Seen   []Sighting
	Steps  []Step
	Opened []Window
	Closed []string
	// Dropped is the number of the newest step that was dropped for room.
	Dropped int
}

// A View is what the records add up to.
type View struct {
	// Tree has the entries of each folder, by its path and then by name.
	Tree    map[string]map[string]Entry
	Steps   []Step
	Windows []Window
	Dropped int
}

// Entry returns how a path was last seen.
func (v *View) Entry(name string) Entry { return v.Tree[path.Dir(name)][path.Base(name)] }

// LastStep returns the number of the newest step, or zero.
func (v *View) LastStep() int { return v.Dropped + len(v.Steps) }

func (v *View) add(r *Record) {
	for _, s := range r.Seen {
		v.see(s)
	}
	v.Steps, v.Dropped = append(v.Steps, r.Steps...), max(v.Dropped, r.Dropped)
	v.Windows = slices.DeleteFunc(append(v.Windows, r.Opened...), func(w Window) bool { return slices.Contains(r.Closed, w.ID) })
}

func (v *View) see(s Sighting) {
	dir, name := path.Dir(s.Path), path.Base(s.Path)
	if s.Entry.State.Kind != Folder {
		v.forgetBelow(s.Path)
	}
	if s.Entry.State.Kind == Absent {
		delete(v.Tree[dir], name)
		return
	}
	if v.Tree[dir] == nil {
		v.Tree[dir] = map[string]Entry{}
	}
	v.Tree[dir][name] = s.Entry
}

func (v *View) forgetBelow(dir string) {
	for name, entry := range v.Tree[dir] {
		if entry.State.Kind == Folder {
			v.forgetBelow(dir + "/" + name)
		}
	}
	delete(v.Tree, dir)
}

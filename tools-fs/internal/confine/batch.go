package confine

import (
	"cmp"
	"io/fs"
	"strings"

	"example.com/toolports.git/core"
)

// A FileWrite is the new content of a place, or its removal.
type FileWrite struct {
	Place  *Place
	Remove bool
	Data   []byte
	// Mode, if not zero, replaces the permissions that the file would get.
	Mode fs.FileMode

	temp   string // where Data waits, from stage until commit
	staged Info
}

// OpenFolders lets the places of one folder share a handle, so that a write of
// thousands of files does not run out of descriptors.
type OpenFolders map[fileID]*Dir

// Share must be given only places that stay open for as long as it is used.
func (open OpenFolders) Share(p *Place) error {
	if len(p.missing) > 0 { // MakeParents will leave this folder
		return nil
	}
	id, err := p.Dir.h.id()
	if err != nil {
		return Explain(err, p.Path)
	}
	if open[id] == nil {
		open[id] = p.Dir
	}
	open[id].Retain()
	p.Dir.Close()
	p.Dir = open[id]
	return nil
}

// CheckDistinct fails if two locked places are one file, through a link of either
// kind or another spelling.
func CheckDistinct(places []*Place) error {
	type entry struct {
		folder fileID
		name   string
	}
	entries, files := map[entry]*Place{}, map[fileID]*Place{}
	for _, p := range places {
		folder, err := p.Dir.h.id()
		if err != nil {
			return Explain(err, p.Path)
		}
		earlier := entries[entry{folder, p.Name}]
		entries[entry{folder, p.Name}] = p
		if p.Exists {
			id, err := p.fileID()
			if err != nil {
				return err
			}
			earlier = cmp.Or(earlier, files[id])
			files[id] = p
		}
		if earlier != nil {
			return core.Errorf(core.ErrInvalidInput, "%s and %s are the same file, which one call can change only once", Quote(earlier.Path), Quote(p.Path))
		}
	}
	return nil
}

func (p *Place) fileID() (fileID, error) {
	file, err := p.Open()
	if err != nil {
		return fileID{}, err
	}
	defer file.Close()
	id, err := file.id()
	return id, Explain(err, p.Path)
}

// writeAlone makes one write, under the folder's first temporary name.
func writeAlone(w *FileWrite) (made int, err error) {
	writes := []*FileWrite{w}
	defer discardTemps(writes)
	if err := w.stageUnlessRemoved(0); err != nil {
		return 0, Explain(err, w.Place.Path)
	}
	return commitAll(writes)
}

func checkAllReady(writes []*FileWrite) error {
	for _, w := range writes {
		if err := w.checkReady(); err != nil {
			return Explain(err, w.Place.Path)
		}
	}
	return nil
}

func commitAll(writes []*FileWrite) (made int, err error) {
	for i, w := range writes {
		if err := w.commit(); err != nil {
			return i, stoppedAfter(writes[:i], Explain(err, w.Place.Path))
		}
		if !w.Remove && !w.Place.holds(w.Place.Name, w.staged) {
			return i + 1, stoppedAfter(writes[:i], Explain(errOvertaken, w.Place.Path))
		}
	}
	err = syncFolders(writes)
	if len(writes) > 1 {
		err = stoppedAfter(writes, err)
	}
	return len(writes), err
}

func syncFolders(writes []*FileWrite) (err error) {
	synced := map[*Dir]bool{}
	for _, w := range writes {
		if !synced[w.Place.Dir] {
			err = cmp.Or(err, w.Place.syncDir())
		}
		synced[w.Place.Dir] = true
	}
	return err
}

func discardTemps(writes []*FileWrite) {
	for _, w := range writes {
		if w.temp != "" {
			_ = w.Place.Dir.h.remove(w.temp, false) // the first error is the one to report
		}
	}
}

// stoppedAfter adds to an error the files that have changed all the same.
func stoppedAfter(made []*FileWrite, err error) error {
	if err == nil || len(made) == 0 {
		return err
	}
	const shown = 20
	var names []string
	for _, w := range made[:min(len(made), shown)] {
		names = append(names, Quote(w.Place.Path))
	}
	if len(made) > shown {
		names = append(names, "and the rest as far as "+Quote(made[len(made)-1].Place.Path))
	}
	// Not the cause's own code: a conflict would say that it is safe to try again.
	return core.Errorf(core.ErrFailed, "stopped after changing %s: %w", strings.Join(names, ", "), err)
}

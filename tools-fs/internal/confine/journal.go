package confine

// Several files cannot be renamed in one step. So a batch first writes a journal in the
// root, then stages all new content, and then renames the journal, which is its commit.
// Whoever later finds a journal whose writer has died rolls the batch back if it has its
// first name, and finishes it if it has its second.
//
// A command or a cloned repository can plant a journal. That gains nothing: each path in
// it passes the policy, and a file is touched only if its size and time are as listed.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"

	"example.com/toolports.git/core"
)

// These are numbers for tempName.
const (
	plannedNumber = iota + 1
	committedNumber
	firstInBatch
)

const maxJournalBytes = 64 << 20

// A journalEntry is one write. Its new content waits under the number of its position.
type journalEntry struct {
	Path   string
	Remove bool `json:",omitempty"`
	// Existed, Size and Time describe the file before the batch.
	Existed    bool `json:",omitempty"`
	Size, Time int64
	// MadeFolders counts the folders above it that the batch has made.
	MadeFolders int `json:",omitempty"`
}

// Journal returns the place that must be locked with those of a batch of several writes.
func (r *Root) Journal() (*Place, error) {
	top, err := r.Top()
	return &Place{root: r, Path: ".", Real: ".", Dir: top, Name: tempName(plannedNumber)}, err
}

// WriteAll makes the writes in order, on places that are locked and distinct. All new
// content is on the disk, and every place is checked, before the first changes. It
// returns how many were made, which the error also says if some were not.
func WriteAll(ctx context.Context, journal *Place, writes []*FileWrite) (made int, err error) {
	if len(writes) == 0 {
		return 0, nil
	}
	if len(writes) == 1 {
		return writeAlone(writes[0])
	}
	top := journal.Dir
	if top.hasJournal() {
		return 0, core.Errorf(core.ErrConflict, "nothing was changed, because the root has a %s-…, from a change that was cut short just now; try again, and if it stays, delete it", firstTemp)
	}
	// The journal goes last, so that it names whatever a crash leaves.
	defer top.removeJournal()
	defer discardTemps(writes)
	if err := top.writeJournal(writes); err != nil {
		return 0, Explain(err, ".")
	}
	for i, w := range writes {
		if err := cmp.Or(core.ContextError(ctx), w.stageUnlessRemoved(firstInBatch+i)); err != nil {
			return 0, Explain(err, w.Place.Path)
		}
	}
	if err := cmp.Or(syncFolders(writes), checkAllReady(writes)); err != nil {
		return 0, err
	}
	if err := cmp.Or(top.h.rename(tempName(plannedNumber), tempName(committedNumber)), top.h.sync()); err != nil {
		return 0, Explain(err, ".")
	}
	return commitAll(writes)
}

func (w *FileWrite) stageUnlessRemoved(number int) error {
	if w.Remove {
		return nil
	}
	return w.stage(number)
}

func (d *Dir) hasJournal() bool {
	return slices.ContainsFunc([]int{plannedNumber, committedNumber}, func(number int) bool {
		_, err := d.Lstat(tempName(number))
		return err == nil
	})
}

func (d *Dir) removeJournal() {
	for _, number := range []int{plannedNumber, committedNumber} {
		if d.h.remove(tempName(number), false) != nil {
			_ = d.h.remove(tempName(number), true) // if it stays, the next batch says so
		}
	}
}

func (d *Dir) writeJournal(writes []*FileWrite) error {
	var entries []journalEntry
	for _, w := range writes {
		p := w.Place
		entries = append(entries, journalEntry{Path: p.Real, Remove: w.Remove, Existed: p.Exists, Size: p.Info.Size, Time: p.Info.ModTime.UnixNano(), MadeFolders: len(p.made)})
	}
	file, err := d.h.create(tempName(plannedNumber), 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(json.NewEncoder(file).Encode(entries), file.Sync(), file.Close())
}

// HasBatch reports whether a batch is being written, or was cut short.
func (r *Root) HasBatch() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.top != nil && r.top.hasJournal()
}

// Recover finishes or rolls back a batch whose writer has died. With a living writer it
// waits for that batch to end.
func (r *Root) Recover(ctx context.Context) error {
	journal, err := r.Journal()
	if err != nil {
		return err
	}
	defer journal.Close()
	entries, _ := r.readJournal(journal.Dir)
	places := r.findEntries(entries)
	defer closePlaces(places)
	unlock, err := Lock(ctx, append(slices.DeleteFunc(slices.Clone(places), func(p *Place) bool { return p == nil }), journal)...)
	if err != nil {
		return err
	}
	defer unlock()
	now, committed := r.readJournal(journal.Dir)
	if !slices.Equal(now, entries) { // its writer was alive
		return nil
	}
	for i, p := range slices.Backward(places) {
		if p == nil {
			continue
		}
		if err := p.settle(entries[i], tempName(firstInBatch+i), committed); err != nil {
			return core.Errorf(core.ErrFailed, "a change of several files was cut short, and cannot be finished: %w", Explain(err, p.Path))
		}
	}
	journal.Dir.removeJournal()
	return nil
}

// readJournal returns nothing for one that was cut short, before which nothing was staged.
func (r *Root) readJournal(top *Dir) (entries []journalEntry, committed bool) {
	file, err := r.OpenIn(top, tempName(committedNumber))
	committed = err == nil
	if !committed {
		file, err = r.OpenIn(top, tempName(plannedNumber))
	}
	if err != nil {
		return nil, false
	}
	defer file.Close()
	data, _, _ := file.ReadAll(maxJournalBytes)
	if json.Unmarshal(data, &entries) != nil {
		return nil, false
	}
	return entries, committed
}

// findEntries gives nil for a path that may not be written, or whose folder has gone.
func (r *Root) findEntries(entries []journalEntry) []*Place {
	places, folders := make([]*Place, len(entries)), OpenFolders{}
	for i, e := range entries {
		p, err := r.Find(e.Path, Write|NoFollow)
		if err != nil {
			continue
		}
		if len(p.missing) > 0 || folders.Share(p) != nil {
			p.Close()
			continue
		}
		places[i] = p
	}
	return places
}

func closePlaces(places []*Place) {
	for _, p := range places {
		if p != nil {
			p.Close()
		}
	}
}

// settle leaves a file that is no longer as the batch found it: the write was made, or
// someone has changed the file since.
func (p *Place) settle(e journalEntry, temp string, committed bool) (err error) {
	untouched := p.Exists == e.Existed && (!p.Exists || p.Info.Mode.IsRegular() && p.Info.Size == e.Size && p.Info.ModTime.UnixNano() == e.Time)
	staged, stagedErr := p.Dir.Lstat(temp)
	switch {
	case committed && untouched && e.Remove:
		err = p.Dir.h.remove(p.Name, false)
	case committed && untouched && stagedErr == nil && staged.Mode.IsRegular():
		err = p.Dir.h.rename(temp, p.Name)
	default:
		_ = p.Dir.h.remove(temp, false) // there may be none
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !committed {
		p.root.removeEmptyFolders(path.Dir(p.Real), e.MadeFolders)
		return nil
	}
	return p.Dir.h.sync()
}

func (r *Root) removeEmptyFolders(innermost string, count int) {
	for ; count > 0 && innermost != "."; count, innermost = count-1, path.Dir(innermost) {
		folder, err := r.Find(innermost, Write|NoFollow)
		if err != nil {
			return
		}
		if folder.Exists && folder.Info.Mode.IsDir() {
			_ = folder.Dir.h.remove(folder.Name, true) // one that is in use stays
		}
		folder.Close()
	}
}

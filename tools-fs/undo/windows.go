package undo

// Nothing says who changed a file, so it goes by time. A window is open while a call runs,
// and what a scan finds is the work of the open window that covers it. With none, it is
// the user's. Two cases are in doubt, and give an uncertain step: only a background process
// was running, or the window's process has died and the change is later than its last beat.

import (
	"cmp"
	"context"
	"crypto/rand"
	"path"
	"slices"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/ledger"
)

const (
	beatInterval = 200 * time.Millisecond
	// beatGrace is how long after its last beat a process may still have been at work.
	beatGrace = time.Second
)

// A claim is an open window, as one scan judges it.
type claim struct {
	ledger.Window
	scope scope
	// ended is set if nobody will close it.
	ended *time.Time
	// patchesUnrecorded is worked out when it is first needed.
	patchesUnrecorded *bool
}

func (h *History) claims() (all []claim) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range slices.Backward(h.ledger.Windows) {
		c := claim{Window: w, scope: newScope(w.Scope)}
		end, abandoned := h.abandoned[w.ID]
		if w.Owner != h.owner.ID {
			alive, lastBeat := h.ledger.Alive(w.Owner)
			end, abandoned = lastBeat.Add(beatGrace), !alive
		}
		if abandoned {
			c.ended = &end
		}
		all = append(all, c)
	}
	return all
}

func (h *History) abandon(w ledger.Window) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.abandoned[w.ID] = time.Now()
}

func (h *History) keepBeating() (stop func()) {
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(beatInterval); ; {
			select {
			case <-tick:
				h.owner.Beat()
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

// openWindow records the paths as they are, and says that a call is about to change them.
func (h *History) openWindow(ctx context.Context, label string, paths []string) (ledger.Window, error) {
	record, lacking, err := h.observe(ctx, paths, nil)
	if err != nil {
		return ledger.Window{}, err
	}
	if lacking > 0 {
		return ledger.Window{}, cmp.Or(storeFailure(h.ledger.Add(record)), core.Errorf(core.ErrTooLarge,
			"the workspace's files do not fit the store of %d MiB; name the large ones in .gitignore, or the user can raise --undo-size (MaxBytes in Go)", h.opts.MaxBytes>>20))
	}
	return h.begin(record, label, paths)
}

// begin stores a record, with a new window in it.
func (h *History) begin(record *ledger.Record, label string, paths []string) (ledger.Window, error) {
	w := ledger.Window{ID: rand.Text(), Owner: h.owner.ID, Label: label, Opened: time.Now(), Scope: paths}
	record.Opened = append(record.Opened, w)
	h.owner.Beat()
	if err := h.ledger.Add(record); err != nil {
		h.abandon(w)
		return w, storeFailure(err)
	}
	return w, nil
}

// closeWindow makes the call's step.
func (h *History) closeWindow(ctx context.Context, w ledger.Window, succeeded bool) error {
	record, _, err := h.observe(ctx, w.Scope, &w)
	if err != nil {
		return err
	}
	record.Closed = append(record.Closed, w.ID)
	if succeeded && len(record.Steps) == 0 {
		h.addUnseen(record, w)
	}
	return storeFailure(h.ledger.Add(record))
}

// addUnseen makes a step of a write inside a folder that is not recorded. Without one,
// undoing the last step would take back an earlier call.
func (h *History) addUnseen(record *ledger.Record, w ledger.Window) {
	step := ledger.Step{Number: h.ledger.LastStep() + 1, Time: time.Now(), Label: w.Label}
	for _, name := range w.Scope {
		if state := h.stateOf(path.Dir(name)); state.Kind == ledger.Ignored {
			step.Changes = append(step.Changes, ledger.Change{Path: name, Before: state, After: state})
		}
	}
	if len(step.Changes) > 0 {
		record.Steps = append(record.Steps, step)
	}
}

// stateOf returns how a path was last seen, or the state of the unrecorded folder that it is in.
func (h *History) stateOf(name string) ledger.State {
	for above := path.Dir(name); above != "."; above = path.Dir(above) {
		if state := h.ledger.Entry(above).State; !state.Recorded() {
			return state
		}
	}
	return h.ledger.Entry(name).State
}

// catchUp makes steps of what open windows have changed so far.
func (h *History) catchUp(ctx context.Context) error {
	var paths []string
	for _, w := range h.ledger.Windows {
		paths = append(paths, w.Scope...)
	}
	if len(h.ledger.Windows) == 0 {
		return nil
	}
	record, _, err := h.observe(ctx, paths, nil)
	if err != nil {
		return err
	}
	return storeFailure(h.ledger.Add(record))
}

// observe scans the paths, and returns the record to store. Closing, if set, comes before the other windows.
func (h *History) observe(ctx context.Context, paths []string, closing *ledger.Window) (record *ledger.Record, lacking int64, err error) {
	busy := h.opts.Background != nil && h.opts.Background() // asked first, so that the scan sees all that an ended one did
	claims := h.claims()
	record = new(ledger.Record)
	for i, c := range claims {
		if c.ended != nil {
			paths, record.Closed = slices.Concat(paths, c.Scope), append(record.Closed, c.ID)
		}
		if closing != nil && c.ID == closing.ID {
			claims[0], claims[i] = claims[i], claims[0]
		}
	}
	if h.root.HasBatch() {
		if err := h.root.Recover(ctx); err != nil {
			return nil, 0, err
		}
	}
	within := newScope(paths)
	s, err := h.scanWithRoom(ctx, within, len(claims) > 0)
	if err != nil {
		return nil, 0, err
	}
	record.Seen, record.Steps = sightings(s.findings), h.steps(s.findings, claims)
	if within == nil {
		h.watchBackground(record, busy)
	}
	return record, s.lacking, nil
}

// watchBackground opens or closes the window for background processes, after a scan of everything.
func (h *History) watchBackground(record *ledger.Record, busy bool) {
	id := h.owner.ID
	open := slices.ContainsFunc(h.ledger.Windows, func(w ledger.Window) bool { return w.ID == id })
	switch {
	case busy && !open:
		record.Opened = append(record.Opened, ledger.Window{ID: id, Owner: id, Opened: time.Now(), Scope: everything, Background: true})
	case open && !busy:
		record.Closed = append(record.Closed, id)
	}
	h.watching = busy
}

// scanWithRoom drops old steps if the new content needs their room.
func (h *History) scanWithRoom(ctx context.Context, within scope, claimed bool) (*scan, error) {
	s, err := h.scan(ctx, within, claimed)
	if err != nil || s.lacking == 0 && !h.ledger.Over() {
		return s, err
	}
	needed := s.lacking
	if claimed {
		for _, f := range s.findings {
			needed += f.after.State.Size
		}
	} else { // no step needs what the user has replaced
		if err := h.ledger.Add(&ledger.Record{Seen: sightings(s.findings)}); err != nil {
			return nil, storeFailure(err)
		}
		s.findings = nil
	}
	made, err := h.ledger.MakeRoom(needed)
	if !made {
		return s, storeFailure(err)
	}
	return h.scan(ctx, within, claimed)
}

func sightings(findings []finding) (seen []ledger.Sighting) {
	for _, f := range findings {
		seen = append(seen, ledger.Sighting{Path: f.path, Entry: f.after})
	}
	return seen
}

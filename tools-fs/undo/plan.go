package undo

import (
	"maps"
	"path"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/ledger"
)

// A trail is one path's way through the steps that are undone.
type trail struct {
	// first is its state before them, and last after them.
	first, last ledger.State
	// broken says that the user changed it between two of them.
	broken bool
}

// trails follows each path through the steps. Of an uncertain step it takes only the paths that are named.
func trails(steps []ledger.Step, named scope) map[string]*trail {
	all := map[string]*trail{}
	for _, step := range steps {
		for _, c := range step.Changes {
			if step.Uncertain && !named.touches(c.Path) {
				continue
			}
			t := all[c.Path]
			if t == nil {
				t = &trail{first: c.Before, last: c.Before}
				all[c.Path] = t
			}
			t.broken, t.last = t.broken || t.last != c.Before, c.After
		}
	}
	return all
}

// A plan is what an undo will do.
type plan struct {
	*History
	// wanted has the state for each path that will change.
	wanted map[string]ledger.State
	left   map[string]Left
}

// makePlan needs a ledger that has just seen the paths.
func (h *History) makePlan(all map[string]*trail, chosen scope) *plan {
	p := &plan{History: h, wanted: map[string]ledger.State{}, left: map[string]Left{}}
	paths := slices.Sorted(maps.Keys(all)) // a folder comes before what it holds
	for _, name := range paths {
		// A folder on the way to a chosen path is put back only if that path needs it.
		needed := all[name].first.Kind == ledger.Folder && h.stateOf(name).Kind != ledger.Folder && chosen.touches(name)
		if chosen.holds(name) || needed {
			p.judge(name, all[name])
		}
	}
	for _, name := range slices.Backward(paths) {
		if want, planned := p.wanted[name]; planned && want.Kind != ledger.Folder && p.staysInUse(name) {
			p.leave(name, Occupied)
		}
	}
	for _, name := range paths {
		if want, planned := p.wanted[name]; planned && want.Kind != ledger.Absent && !p.willBeFolder(path.Dir(name)) {
			p.leave(name, Conflict)
		}
	}
	return p
}

func (p *plan) judge(name string, t *trail) {
	now := p.stateOf(name)
	access := core.ReadAccess
	if t.first.Kind == ledger.Folder || now.Kind == ledger.Folder {
		access = core.ListAccess
	}
	switch {
	case !p.root.Allows(name, access): // a rule that is newer than the step
	case !t.first.Recorded():
		p.leave(name, reasons[t.first.Kind])
	case now == t.first, t.first == t.last && !t.broken:
	case !now.Recorded():
		p.leave(name, reasons[now.Kind])
	case t.broken || now != t.last:
		p.leave(name, Conflict)
	case !p.root.Allows(name, core.WriteAccess):
		p.leave(name, ReadOnly)
	case p.isOpenDatabase(name):
		p.leave(name, InUse)
	case t.first.Kind == ledger.File && !p.ledger.Has(t.first.Content):
		p.leave(name, Damaged)
	default:
		p.wanted[name] = t.first
	}
}

// isOpenDatabase reports whether a path is a file of a SQLite database that a program has open
// in WAL mode. That program would go on with the old files, and commits would be lost.
func (p *plan) isOpenDatabase(name string) bool {
	return p.ledger.Entry(sharedMemoryOf(name)).State.Kind != ledger.Absent
}

func sharedMemoryOf(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, "-wal"), "-shm") + "-shm"
}

func (p *plan) leave(name string, why Reason) {
	delete(p.wanted, name)
	p.left[name] = Left{Path: name, Reason: why}
}

// staysInUse reports whether a folder holds something that the plan does not remove.
func (p *plan) staysInUse(dir string) bool {
	for name := range p.ledger.Tree[dir] {
		if want, planned := p.wanted[dir+"/"+name]; !planned || want.Kind != ledger.Absent {
			return true
		}
	}
	return false
}

func (p *plan) willBeFolder(name string) bool {
	if want, planned := p.wanted[name]; planned {
		return want.Kind == ledger.Folder
	}
	return name == "." || p.stateOf(name).Kind == ledger.Folder
}

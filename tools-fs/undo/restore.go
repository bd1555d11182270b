package undo

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/ledger"
)

const (
	// ownerAccess lets a folder be changed.
	ownerAccess = 0o700
	// maxSynced is the most files that an undo waits for the disk with, one by one. The
	// store keeps the content of all.
	maxSynced = 100
)

var errMoved = core.Errorf(core.ErrConflict, "it was changed during the undo")

// carryOut goes on past a path that fails, and moves that one to the paths that are left.
func (p *plan) carryOut(ctx context.Context) {
	paths := slices.Sorted(maps.Keys(p.wanted))
	modes := p.openFolders(ctx, paths)
	for _, name := range slices.Backward(paths) {
		if now, want := p.ledger.Entry(name), p.wanted[name]; inTheWay(now.State, want) {
			p.attempt(ctx, name, func(dir *confine.Dir, base string) error { return remove(dir, base, now) })
		}
	}
	for _, name := range paths {
		if want := p.wanted[name]; want.Kind != ledger.Absent { // which is also one that has failed
			p.attempt(ctx, name, func(dir *confine.Dir, base string) error { return p.put(dir, base, p.ledger.Entry(name), want) })
		}
		if want := p.wanted[name]; want.Kind == ledger.Folder {
			modes[name] = want.Mode
		}
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(modes))) {
		if want, planned := p.wanted[name]; !planned || want.Kind == ledger.Folder {
			p.attempt(context.WithoutCancel(ctx), name, func(dir *confine.Dir, base string) error { return dir.Chmod(base, modes[name]) })
		}
	}
}

// inTheWay is false where a rename can replace what is there.
func inTheWay(now, want ledger.State) bool {
	return now.Kind != ledger.Absent && (want.Kind == ledger.Absent || (now.Kind == ledger.Folder) != (want.Kind == ledger.Folder))
}

// openFolders makes the folders above the paths writable, and returns the modes that they had.
func (p *plan) openFolders(ctx context.Context, paths []string) map[string]fs.FileMode {
	modes := map[string]fs.FileMode{}
	for _, name := range paths {
		for above := path.Dir(name); above != "."; above = path.Dir(above) {
			if state := p.ledger.Entry(above).State; state.Kind == ledger.Folder && state.Mode&ownerAccess != ownerAccess {
				modes[above] = state.Mode
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(modes)) {
		_ = p.inFolderOf(ctx, name, func(dir *confine.Dir, base string) error { return dir.Chmod(base, modes[name]|ownerAccess) }) // what needs it then fails
	}
	return modes
}

func (p *plan) attempt(ctx context.Context, name string, do func(dir *confine.Dir, base string) error) {
	if err := p.inFolderOf(ctx, name, do); err != nil {
		delete(p.wanted, name)
		p.left[name] = Left{Path: name, Reason: Failed, Error: confine.Explain(err, name).Error()}
	}
}

// inFolderOf follows no link on the way to a path's folder, and locks that.
func (p *plan) inFolderOf(ctx context.Context, name string, do func(dir *confine.Dir, base string) error) error {
	dir, err := p.root.Top()
	if err != nil {
		return err
	}
	defer func() { dir.Close() }()
	names := strings.Split(name, "/")
	for _, step := range names[:len(names)-1] {
		inner, err := dir.OpenDir(step)
		if err != nil {
			return err
		}
		dir.Close()
		dir = inner
	}
	if err := core.ContextError(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // a command can hold the lock
	defer cancel()
	unlock, err := dir.Lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	return do(dir, names[len(names)-1])
}

// isStill reports whether a file or a link is the one that was recorded a moment ago.
func isStill(seen ledger.Entry, now confine.Info, exists bool) bool {
	if seen.State.Kind == ledger.Absent {
		return !exists
	}
	return exists && sameContent(seen.Stamp, ledger.Stamp(now.Stamp()))
}

func remove(dir *confine.Dir, name string, seen ledger.Entry) error {
	if seen.State.Kind == ledger.Folder {
		return dir.Remove(name, true) // which fails unless it is empty
	}
	now, err := dir.Lstat(name)
	if !isStill(seen, now, err == nil) {
		return errMoved
	}
	return dir.Remove(name, false)
}

func (p *plan) put(dir *confine.Dir, name string, seen ledger.Entry, want ledger.State) (err error) {
	if inTheWay(seen.State, want) {
		seen = ledger.Entry{}
	}
	restored := confine.Restored{Mode: want.Mode, Sync: len(p.wanted) <= maxSynced}
	switch {
	case want.Kind == ledger.Folder && seen.State.Kind == ledger.Folder:
		return nil
	case want.Kind == ledger.Folder:
		return dir.Mkdir(name)
	case want.Kind == ledger.Link:
		restored.Target = want.Content
	default:
		restored.Data, err = p.ledger.Get(want.Content)
	}
	if err != nil {
		return err
	}
	return dir.Restore(name, restored, func(now confine.Info, exists bool) bool { return isStill(seen, now, exists) })
}

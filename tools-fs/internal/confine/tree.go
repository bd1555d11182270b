package confine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"example.com/toolports.git/core"
)

// MoveTo renames what is at p, and never replaces anything. Both places must be
// locked. Whatever a folder holds must be free to leave it and to arrive.
func (p *Place) MoveTo(ctx context.Context, to *Place) error {
	if err := p.removable(); err != nil {
		return err
	}
	if strings.HasPrefix(to.Real, p.Real+"/") {
		return core.Errorf(core.ErrInvalidInput, "%s cannot be moved into itself", Quote(p.Path))
	}
	if to.Exists && !p.differsInCaseOnly(to) {
		return core.Errorf(core.ErrConflict, "%s already exists, and a move never overwrites; give the full new name, or delete it first", Quote(to.Path))
	}
	// A move must not carry a protected file to a name that the policy allows.
	err := p.checkTree(ctx, func(below string, e Entry) bool {
		return p.root.Shows(path.Join(p.Path, below), path.Join(p.Real, below), e) && p.mayChange(below) && to.mayChange(below)
	})
	if err != nil {
		return err
	}
	if to.Exists {
		err = p.Dir.h.rename(p.Name, to.Name)
	} else {
		err = p.Dir.h.renameNew(p.Name, to.Dir.h, to.Name)
	}
	switch {
	case isAny(err, sysOtherDevice):
		return core.Errorf(core.ErrFailed, "%s and %s are on different file systems; nothing was moved", Quote(p.Path), Quote(to.Path))
	case errors.Is(err, fs.ErrExist):
		return Explain(errExists, to.Path)
	case err != nil:
		return Explain(err, p.Path)
	}
	to.Exists = true
	return cmp.Or(to.syncDir(), p.syncDir())
}

// differsInCaseOnly recognises "a" to "A" on a file system that ignores case.
func (p *Place) differsInCaseOnly(to *Place) bool {
	if p.Name == to.Name || path.Dir(p.Real) != path.Dir(to.Real) || !p.Info.sys.same(to.Info.sys) {
		return false
	}
	entries, err := p.Dir.Entries()
	for _, e := range entries {
		if e.Name == to.Name {
			return false
		}
	}
	return err == nil
}

// Remove deletes what is at the locked place, and returns how many files, links
// and folders went. It follows no link. It deletes nothing if the policy
// protects anything in the folder.
func (p *Place) Remove(ctx context.Context, recursive bool) (removed int, err error) {
	if err := p.removable(); err != nil {
		return 0, err
	}
	remove := func(dir *Dir, below string, e Entry) error {
		if !isTemp(e.Name) && !p.mayChange(below) { // it appeared after the check
			return p.protected()
		}
		if err := dir.h.remove(e.Name, e.Type.IsDir()); err != nil {
			return Explain(err, path.Join(p.Path, below))
		}
		if !isTemp(e.Name) {
			removed++
		}
		return nil
	}
	if recursive {
		if err := p.checkTree(ctx, func(below string, _ Entry) bool { return p.mayChange(below) }); err != nil {
			return 0, err
		}
		err = p.visitTree(ctx, remove)
	} else {
		p.dropLeftover()
		err = remove(p.Dir, ".", p.entry())
	}
	if e, ok := errors.AsType[*core.Error](err); ok && removed > 0 {
		return removed, core.Errorf(e.Code, "stopped after deleting %d entries: %s", removed, e.Message)
	}
	if err != nil {
		return 0, err
	}
	return removed, p.syncDir()
}

// dropLeftover empties a folder that holds only what a crashed write left.
func (p *Place) dropLeftover() {
	dir, err := p.OpenDir()
	if err != nil {
		return
	}
	defer dir.Close()
	if release, _ := dir.h.tryLock(); release != nil {
		defer release()
		dir.clearTemp()
	}
}

func (p *Place) entry() Entry { return Entry{Name: p.Name, Type: p.Info.Mode.Type()} }

func (p *Place) removable() error {
	switch {
	case p.Real == ".":
		return core.Errorf(core.ErrDenied, "the workspace itself cannot be moved or deleted")
	case !p.Exists:
		return Explain(errMissing, p.Path)
	case p.Info.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return Explain(errSpecial, p.Path)
	}
	return nil
}

func (p *Place) mayChange(below string) bool {
	return p.root.Allows(path.Join(p.Path, below), core.WriteAccess) && p.root.Allows(path.Join(p.Real, below), core.WriteAccess)
}

func (p *Place) protected() error {
	return core.Errorf(core.ErrDenied, "the path policy protects %s or something in it", Quote(p.Path))
}

func (p *Place) checkTree(ctx context.Context, allowed func(below string, e Entry) bool) error {
	return p.visitTree(ctx, func(_ *Dir, below string, e Entry) error {
		if isTemp(e.Name) && e.Type.IsRegular() || allowed(below, e) {
			return nil
		}
		return p.protected()
	})
}

// visitTree visits the place and all below it, each folder after its content.
func (p *Place) visitTree(ctx context.Context, visit func(dir *Dir, below string, e Entry) error) error {
	var descend func(parent *Dir, below string, e Entry) error
	descend = func(parent *Dir, below string, e Entry) error {
		if err := core.ContextError(ctx); err != nil {
			return err
		}
		if !e.Type.IsDir() {
			return visit(parent, below, e)
		}
		if len(below) > MaxPathBytes {
			return core.Errorf(core.ErrTooLarge, "%s holds paths of more than %d bytes", Quote(p.Path), MaxPathBytes)
		}
		dir, err := parent.OpenDir(e.Name)
		if IsShortage(err) {
			return Explain(err, p.Path)
		}
		if err != nil {
			if name := path.Join(p.Path, below); p.root.Shows(name, path.Join(p.Real, below), e) {
				return Explain(err, name)
			}
			return p.protected()
		}
		defer dir.Close()
		entries, err := dir.Entries()
		for i := 0; i < len(entries) && err == nil; i++ {
			err = descend(dir, path.Join(below, entries[i].Name), entries[i])
		}
		if err != nil {
			return Explain(err, p.Path)
		}
		return visit(parent, below, e)
	}
	return descend(p.Dir, ".", p.entry())
}

package fstools

import (
	"bytes"
	"context"
	"io"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/confine"
)

var _ core.Workspace = (*Files)(nil)

// Load implements [core.Workspace], for a file of up to [MaxFileBytes]. Its memory
// stays reserved until the call ends.
func (f *Files) Load(ctx context.Context, path string) (core.FileState, error) {
	return at(ctx, f, path, 0, func(ctx context.Context, p *confine.Place) (core.FileState, error) {
		if !p.Exists {
			return core.FileState{}, nil
		}
		if _, err := budget.Reserve(ctx, loadedSize(p)); err != nil {
			return core.FileState{}, err
		}
		content, err := readWhole(p)
		if err != nil {
			return core.FileState{}, err
		}
		return core.FileState{Exists: true, Mode: p.Info.Mode.Perm(), Content: content}, nil
	})
}

// Apply implements [core.Workspace]. It writes each file as [Files.WriteFile] does,
// and names it with [core.ReportResource]. If the process dies meanwhile, the next one
// that may write finishes the changes or rolls them back. A zero Mode in an Old state matches any.
//
// It refuses to remove a link, and two changes that reach one file. It copies no
// content, and so reserves no memory.
func (f *Files) Apply(ctx context.Context, changes []core.FileChange) error {
	if err := f.checkCall(ctx, confine.Write); err != nil {
		return err
	}
	ctx, cancel := core.WithWorkLimit(ctx, f.opts.Timeout)
	defer cancel()
	made, err := f.applyOnce(ctx, changes)
	if err != nil && len(made) > 0 && len(changes) > 1 && f.takeBack(ctx, made) {
		return core.Errorf(core.ErrConflict, "a file could not be replaced, so those before it were put back, and nothing is changed; try again. It %w", err)
	}
	for _, c := range made {
		core.ReportResource(ctx, core.Resource{Kind: "path", Name: c.Path})
	}
	return err
}

// takeBack reports whether it could reverse the changes.
func (f *Files) takeBack(ctx context.Context, made []core.FileChange) bool {
	ctx, cancel := core.WithWorkLimit(context.WithoutCancel(ctx), f.opts.Timeout)
	defer cancel()
	var reverse []core.FileChange
	for _, c := range made {
		reverse = append(reverse, core.FileChange{Path: c.Path, Old: c.New, New: c.Old})
	}
	_, err := f.applyOnce(ctx, reverse)
	return err == nil
}

// applyOnce returns the changes that it made, each with its real path and its old mode.
func (f *Files) applyOnce(ctx context.Context, changes []core.FileChange) (made []core.FileChange, _ error) {
	places, err := f.findAll(changes)
	defer closeAll(places)
	if err != nil {
		return nil, err
	}
	journal, err := f.root.Journal()
	if err != nil {
		return nil, err
	}
	defer journal.Close()
	for _, p := range places {
		if err := p.MakeParents(); err != nil {
			return nil, err
		}
	}
	locked := places
	if len(places) > 1 {
		locked = append(slices.Clone(places), journal)
	}
	unlock, err := confine.Lock(ctx, locked...)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := f.root.Check(); err != nil { // the wait may have been long
		return nil, err
	}
	writes, planned, err := planWrites(ctx, places, changes)
	if err != nil {
		return nil, err
	}
	count, err := confine.WriteAll(ctx, journal, writes)
	return planned[:count], err
}

// findAll returns a place for each change. They must be closed, even after an error.
func (f *Files) findAll(changes []core.FileChange) (places []*confine.Place, _ error) {
	folders := confine.OpenFolders{}
	for _, c := range changes {
		intent := confine.Write
		if !c.New.Exists {
			intent |= confine.NoFollow // or a link would stay, and its target go
		}
		p, err := f.root.Find(c.Path, intent)
		if err != nil {
			return places, err
		}
		places = append(places, p)
		switch {
		case namesFolder(c.Path):
			return places, core.Errorf(core.ErrInvalidInput, "%s names a folder, not a file", confine.Quote(c.Path))
		case p.IsLink():
			return places, core.Errorf(core.ErrInvalidInput, "%s is a link; remove it with delete_file", confine.Quote(p.Path))
		}
		if c.Old.Exists { // a conflict, or the lack of one, tells what the file holds
			if err := p.Check(core.ReadAccess); err != nil {
				return places, err
			}
		}
		if err := folders.Share(p); err != nil {
			return places, err
		}
	}
	return places, nil
}

// closeAll goes backwards, since a place removes the folders that it made in vain,
// and a later one may have made more inside them.
func closeAll(places []*confine.Place) {
	for _, p := range slices.Backward(places) {
		p.Close()
	}
}

// planWrites checks the locked places, and returns the changes that alter anything.
func planWrites(ctx context.Context, places []*confine.Place, changes []core.FileChange) (writes []*confine.FileWrite, planned []core.FileChange, _ error) {
	for i, c := range changes {
		if places[i].Exists != c.Old.Exists {
			return nil, nil, notInOldState(places[i])
		}
	}
	if err := confine.CheckDistinct(places); err != nil {
		return nil, nil, err
	}
	for i, c := range changes {
		p, mode := places[i], c.New.Mode.Perm()
		if err := core.ContextError(ctx); err != nil {
			return nil, nil, err
		}
		if p.Exists {
			if err := checkOldState(p, c.Old); err != nil {
				return nil, nil, err
			}
		}
		same := p.Exists && bytes.Equal(c.Old.Content, c.New.Content) && (mode == 0 || mode == p.Info.Mode.Perm())
		if c.New.Exists && !same || p.Exists && !c.New.Exists {
			writes = append(writes, &confine.FileWrite{Place: p, Remove: !c.New.Exists, Data: c.New.Content, Mode: mode})
			c.Path, c.Old.Mode = p.Real, p.Info.Mode.Perm()
			planned = append(planned, c)
		}
	}
	return writes, planned, nil
}

// checkOldState compares a file with what it should be, a piece at a time.
func checkOldState(p *confine.Place, old core.FileState) error {
	const pieceBytes = 64 << 10
	file, err := p.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	if p.Info.Size != int64(len(old.Content)) || old.Mode != 0 && old.Mode.Perm() != p.Info.Mode.Perm() {
		return notInOldState(p)
	}
	from := io.NewSectionReader(file, 0, p.Info.Size)
	buffer := make([]byte, min(pieceBytes, len(old.Content)))
	for want := range slices.Chunk(old.Content, pieceBytes) {
		n, err := io.ReadFull(from, buffer[:len(want)])
		if err != nil && err != io.EOF && err != io.ErrUnexpectedEOF {
			return confine.Explain(err, p.Path)
		}
		if !bytes.Equal(buffer[:n], want) {
			return notInOldState(p)
		}
	}
	return nil
}

func notInOldState(p *confine.Place) error {
	return core.Errorf(core.ErrConflict, "%s has been created, changed or removed since it was read; nothing was changed, so try again", confine.Quote(p.Path))
}

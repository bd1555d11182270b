package confine

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"example.com/toolports.git/core"
)

type madeDir struct {
	parent *Dir
	name   string
}

// MakeParents creates the folders that the place lacks.
func (p *Place) MakeParents() error {
	for ; len(p.missing) > 0; p.missing = p.missing[1:] {
		name := p.missing[0]
		err := p.Dir.h.mkdir(name)
		if err == nil {
			p.Dir.Retain()
			p.made = append(p.made, madeDir{p.Dir, name})
			err = p.Dir.h.sync()
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return Explain(err, p.Path)
		}
		child, err := p.Dir.OpenDir(name)
		if err != nil {
			return Explain(err, p.Path)
		}
		p.Dir.Close()
		p.Dir = child
	}
	return nil
}

// refresh looks at the place again.
func (p *Place) refresh() error {
	info, err := p.Dir.Lstat(p.Name)
	p.Info, p.Exists = info, err == nil
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return Explain(err, p.Path)
}

// Replace makes data the content of the locked place, wholly or not at all. An
// existing file passes on its permissions, owner and extended attributes; its
// other hard links keep the old content.
func (p *Place) Replace(data []byte) error {
	_, err := writeAlone(&FileWrite{Place: p, Data: data})
	return err
}

// stage writes the new content under the folder's temporary name with this number.
func (w *FileWrite) stage(number int) error {
	p := w.Place
	if p.Exists {
		if err := cmp.Or(regular(p.Info), p.Dir.h.writable(p.Name)); err != nil {
			return err
		}
	}
	perm := fs.FileMode(0o666)
	if p.Exists || w.Mode != 0 {
		perm = 0o600 // until the real permissions are known to apply
	}
	name := tempName(number)
	p.Dir.clearTemp()
	_ = p.Dir.h.remove(name, false) // if it stays, create fails
	temp, err := p.Dir.h.create(name, perm)
	if errors.Is(err, fs.ErrExist) {
		return errTempTaken(name)
	}
	if err != nil {
		return err
	}
	w.temp = name
	fillErr := w.fill(temp)
	w.staged, err = describe(temp)
	err = cmp.Or(fillErr, err, temp.Close())
	if err == nil && w.staged.Size != int64(len(w.Data)) {
		err = errChanged
	}
	return err
}

func (w *FileWrite) fill(temp *os.File) error {
	p := w.Place
	if _, err := temp.Write(w.Data); err != nil {
		return err
	}
	if p.Exists {
		if err := p.Dir.h.inherit(temp, p.Name, p.Info); err != nil {
			return err
		}
	}
	if p.Exists || w.Mode != 0 {
		// Set-user-id and set-group-id go, as they do when a user writes a file.
		if err := temp.Chmod(cmp.Or(w.Mode, p.Info.Mode).Perm()); err != nil {
			return err
		}
	}
	return temp.Sync()
}

// holds reports whether a name in the place's folder is the staged file. A command
// can replace the temporary file like any other, and a rename goes by name.
func (p *Place) holds(name string, staged Info) bool {
	now, err := p.Dir.Lstat(name)
	return err == nil && now.Mode.IsRegular() && now.sys.same(staged.sys) && now.Size == staged.Size
}

// checkReady fails if a writer that does not take the lock has touched the file or
// its new content.
func (w *FileWrite) checkReady() error {
	p := w.Place
	if !w.Remove && !p.holds(w.temp, w.staged) {
		return errChanged
	}
	now, err := p.Dir.Lstat(p.Name)
	switch {
	case !p.Exists && err == nil:
		return errExists
	case !p.Exists:
		return nil
	case err != nil || !now.sys.same(p.Info.sys) || now.Size != p.Info.Size || !now.ModTime.Equal(p.Info.ModTime):
		return errChanged
	}
	return nil
}

// commit makes the write, after one more check at the last moment.
func (w *FileWrite) commit() error {
	p := w.Place
	err := w.checkReady()
	switch {
	case err != nil:
	case w.Remove:
		err = p.Dir.h.remove(p.Name, false)
	case p.Exists:
		err = p.Dir.h.rename(w.temp, p.Name)
	default:
		err = p.Dir.h.renameNew(w.temp, p.Dir.h, p.Name)
	}
	if err == nil {
		p.Exists, w.temp = !w.Remove, ""
	}
	return err
}

func (p *Place) syncDir() error {
	if err := p.Dir.h.sync(); err != nil {
		return Explain(&refusal{core.ErrFailed, "was changed, but the change may not survive a power cut: " + bare(err).Error()}, p.Path)
	}
	return nil
}

package confine

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"example.com/toolports.git/core"
)

// tempName is where new content waits for its rename. The folder's lock admits
// one writer, so one name is enough, and each write clears what a crash left.
const tempName = ".toolports-tmp"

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
	if p.Exists {
		if err := cmp.Or(regular(p.Info), p.Dir.h.writable(p.Name)); err != nil {
			return Explain(err, p.Path)
		}
	}
	staged, err := p.stage(data)
	if err == nil {
		err = p.commit(staged)
	}
	if err != nil {
		_ = p.Dir.h.remove(tempName, false) // the first error is the one to report
		return Explain(err, p.Path)
	}
	p.Exists = true
	if !p.holds(p.Name, staged) {
		return Explain(errOvertaken, p.Path)
	}
	return p.syncDir()
}

// stage writes the temporary file, and describes it.
func (p *Place) stage(data []byte) (Info, error) {
	perm := fs.FileMode(0o666)
	if p.Exists {
		perm = 0o600 // until the real permissions are known to apply
	}
	_ = p.Dir.h.remove(tempName, false) // if it stays, create fails
	temp, err := p.Dir.h.create(tempName, perm)
	if errors.Is(err, fs.ErrExist) {
		return Info{}, errTempTaken
	}
	if err != nil {
		return Info{}, err
	}
	fillErr := p.fill(temp, data)
	staged, err := describe(temp)
	err = cmp.Or(fillErr, err, temp.Close())
	if err == nil && staged.Size != int64(len(data)) {
		err = errChanged
	}
	return staged, err
}

// holds reports whether a name in the place's folder is the staged file. A command
// can replace the temporary file like any other, and a rename goes by name.
func (p *Place) holds(name string, staged Info) bool {
	now, err := p.Dir.Lstat(name)
	return err == nil && now.Mode.IsRegular() && now.sys.same(staged.sys) && now.Size == staged.Size
}

func (p *Place) fill(temp *os.File, data []byte) error {
	if _, err := temp.Write(data); err != nil {
		return err
	}
	if p.Exists {
		if err := p.Dir.h.inherit(temp, p.Name, p.Info); err != nil {
			return err
		}
		// Set-user-id and set-group-id go, as they do when a user writes a file.
		if err := temp.Chmod(p.Info.Mode.Perm()); err != nil {
			return err
		}
	}
	return temp.Sync()
}

// commit checks at the last moment for a writer that does not take the lock.
func (p *Place) commit(staged Info) error {
	if !p.holds(tempName, staged) {
		return errChanged
	}
	if !p.Exists {
		return p.Dir.h.renameNew(tempName, p.Dir.h, p.Name)
	}
	now, err := p.Dir.Lstat(p.Name)
	if err != nil || !now.sys.same(p.Info.sys) || now.Size != p.Info.Size || !now.ModTime.Equal(p.Info.ModTime) {
		return errChanged
	}
	return p.Dir.h.rename(tempName, p.Name)
}

func (p *Place) syncDir() error {
	if err := p.Dir.h.sync(); err != nil {
		return Explain(&refusal{core.ErrFailed, "was changed, but the change may not survive a power cut: " + bare(err).Error()}, p.Path)
	}
	return nil
}

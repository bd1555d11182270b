package confine

// These are for undo, which walks by itself and puts back any name that it has found.
// Its caller asks the policy.

import (
	"cmp"
	"context"
	"io/fs"
	"time"
)

// A Stamp differs once a file has been changed or replaced, unless that was within the
// same tick of the file system's clock.
type Stamp struct{ File, Size, Modified, Changed int64 }

// Stamp returns the file's stamp.
func (i Info) Stamp() Stamp {
	file, changed := i.sys.stamp()
	return Stamp{file, i.Size, i.ModTime.UnixNano(), changed}
}

// IsTemp reports whether a name is one under which new content waits.
func IsTemp(name string) bool { return isTemp(name) }

// Born returns when a file in d was made, if the system keeps that. A rename does not change it.
func (d *Dir) Born(name string) (_ time.Time, known bool) { return d.h.born(name) }

// Readlink returns the target of a link in d.
func (d *Dir) Readlink(name string) (string, error) { return d.h.readlink(name) }

// Lock excludes other writers from the folder, whose path is for messages.
func (d *Dir) Lock(ctx context.Context, path string) (unlock func(), err error) {
	return Lock(ctx, &Place{Path: path, Dir: d, Name: "."})
}

// TryLock takes only the system's lock on the folder. It returns nil if that is held.
func (d *Dir) TryLock() (unlock func(), err error) { return d.h.tryLock() }

// Sync waits until the folder's names are on the disk.
func (d *Dir) Sync() error { return d.h.sync() }

// Mkdir makes a folder in d.
func (d *Dir) Mkdir(name string) error { return d.h.mkdir(name) }

// Chmod sets the mode of a file or a folder in d.
func (d *Dir) Chmod(name string, mode fs.FileMode) error { return d.h.chmod(name, mode) }

// Remove deletes a file, a link or an empty folder in d.
func (d *Dir) Remove(name string, isDir bool) error { return d.h.remove(name, isDir) }

// A Restored is a file or a link that takes the place of whatever has a name.
type Restored struct {
	// Target is a link's. If it is empty, Data and Mode are a file's.
	Target string
	Data   []byte
	Mode   fs.FileMode
	// Sync waits for the disk.
	Sync bool
}

// Restore renames a new file or link to a name in the locked folder. It asks unchanged at
// the last moment, with what is there.
func (d *Dir) Restore(name string, r Restored, unchanged func(now Info, exists bool) bool) error {
	d.clearTemp()
	defer d.clearTemp()
	if err := d.stageRestored(name, r); err != nil {
		return err
	}
	now, err := d.Lstat(name)
	switch {
	case !unchanged(now, err == nil):
		return errChanged
	case err == nil:
		return d.h.rename(firstTemp, name)
	}
	return d.h.renameNew(firstTemp, d.h, name)
}

func (d *Dir) stageRestored(name string, r Restored) error {
	if r.Target != "" {
		return d.h.symlink(r.Target, firstTemp)
	}
	temp, err := d.h.create(firstTemp, 0o600)
	if err != nil {
		return err
	}
	_, err = temp.Write(r.Data)
	if old, missing := d.Lstat(name); err == nil && missing == nil && old.Mode.IsRegular() {
		err = d.h.inherit(temp, name, old)
	}
	err = cmp.Or(err, temp.Chmod(r.Mode))
	if err == nil && r.Sync {
		err = temp.Sync()
	}
	return cmp.Or(err, temp.Close())
}

//go:build !(linux || darwin) || toolports_portable

package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

// A handle is an open folder on a system without openat. os.Root keeps each
// step inside it, but follows links there, so whatever is opened is compared
// with what was seen. The tag toolports_portable tests this file on Linux.
type handle struct {
	dir *os.Root
	top *sharedTop // for renames between folders
	rel string
}

type sharedTop struct {
	*os.Root
	refs atomic.Int32
}

type sysInfo struct{ fs.FileInfo }

func (s sysInfo) same(other sysInfo) bool { return os.SameFile(s.FileInfo, other.FileInfo) }

func (s sysInfo) stamp() (file, changed int64) { return 0, s.ModTime().UnixNano() }

func infoOf(info fs.FileInfo) Info {
	mode := info.Mode() & (fs.ModeType | fs.ModePerm)
	return Info{Mode: mode, Special: info.Mode() & (fs.ModeSetgid | fs.ModeSticky), Size: info.Size(), ModTime: info.ModTime(), Links: 1, sys: sysInfo{info}}
}

func openTop(dir string) (handle, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return handle{}, err
	}
	h := handle{dir: root, top: &sharedTop{Root: root}, rel: "."}
	h.top.refs.Store(1)
	return h, nil
}

func (h handle) close() {
	if h.dir != h.top.Root {
		h.dir.Close()
	}
	if h.top.refs.Add(-1) == 0 {
		h.top.Close()
	}
}

func (h handle) lstat(name string) (Info, error) {
	info, err := h.dir.Lstat(name)
	if err != nil {
		return Info{}, err
	}
	return infoOf(info), nil
}

func (h handle) openDir(name string) (handle, error) {
	seen, err := h.lstat(name)
	if err != nil {
		return handle{}, err
	}
	if !seen.Mode.IsDir() {
		return handle{}, errNotDir
	}
	dir, err := h.dir.OpenRoot(name)
	if err != nil {
		return handle{}, err
	}
	opened, err := dir.Stat(".")
	if err == nil && !seen.sys.same(sysInfo{opened}) {
		err = errChanged
	}
	if err != nil {
		dir.Close()
		return handle{}, err
	}
	h.top.refs.Add(1)
	return handle{dir: dir, top: h.top, rel: filepath.Join(h.rel, name)}, nil
}

func (h handle) readlink(name string) (string, error) { return h.dir.Readlink(name) }

func (h handle) entries(more func(read int) error) ([]Entry, error) {
	dir, err := h.dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return readEntries(dir, more)
}

// A File is a regular file, open for reading.
type File struct {
	Info Info
	file *os.File
}

func (h handle) open(name string) (*File, error) {
	seen, err := h.lstat(name)
	if err == nil {
		err = regular(seen)
	}
	if err != nil {
		return nil, err
	}
	file, err := h.dir.OpenFile(name, openFlags, 0)
	if err != nil {
		return nil, err
	}
	opened, err := file.Stat()
	if err != nil || !seen.sys.same(sysInfo{opened}) {
		file.Close()
		return nil, errChanged
	}
	f := &File{Info: infoOf(opened), file: file}
	if _, f.Info.Links, err = identify(file); err != nil {
		file.Close()
		return nil, err
	}
	return f, nil
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

func (f *File) id() (fileID, error) {
	id, _, err := identify(f.file)
	return id, err
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

func describe(file *os.File) (Info, error) {
	info, err := file.Stat()
	if err != nil {
		return Info{}, err
	}
	return infoOf(info), nil
}

func (h handle) create(name string, perm fs.FileMode) (*os.File, error) {
	return h.dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
}

func (h handle) writable(name string) error {
	if info, err := h.lstat(name); err != nil || info.Mode&0o200 != 0 {
		return err
	}
	return fs.ErrPermission
}

func (h handle) inherit(temp *os.File, _ string, old Info) error { return keepOwner(temp, old.sys) }

func (h handle) mkdir(name string) error { return h.dir.Mkdir(name, 0o777) }

func (handle) born(string) (time.Time, bool) { return time.Time{}, false }

func (h handle) symlink(target, name string) error { return h.dir.Symlink(target, name) }

func (h handle) chmod(name string, mode fs.FileMode) error {
	if info, err := h.lstat(name); err != nil || info.Mode&fs.ModeSymlink != 0 {
		return errChanged
	}
	return h.dir.Chmod(name, mode)
}

func (h handle) remove(name string, _ bool) error { return h.dir.Remove(name) }

func (h handle) rename(from, to string) error { return h.dir.Rename(from, to) }

// renameNew relies on the folder's lock to keep the new name free.
func (h handle) renameNew(from string, dir handle, to string) error {
	_, err := dir.lstat(to)
	switch {
	case err == nil:
		return fs.ErrExist
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case dir.dir == h.dir:
		return h.rename(from, to)
	}
	return h.top.Rename(filepath.Join(h.rel, from), filepath.Join(dir.rel, to))
}

func (h handle) sync() error {
	if onWindows {
		return nil // it cannot sync a folder
	}
	dir, err := h.dir.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

func (h handle) id() (fileID, error) {
	dir, err := h.dir.Open(".")
	if err != nil {
		return fileID{}, err
	}
	defer dir.Close()
	id, _, err := identify(dir)
	return id, err
}

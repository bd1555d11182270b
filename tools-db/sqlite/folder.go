package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"example.com/toolports.git/core"
)

var (
	errNotPlain = core.Errorf(core.ErrUnavailable, "the database is missing, or is not a plain file")
	systemFS    = vfs.Find("os").(vfs.VFSFilename)
)

// A folderFS shows SQLite one database and its side files, and nothing else.
// Whoever can write in the folder could otherwise swap it for a link while SQLite
// opens them, or plant a journal that names another file for SQLite to delete.
type folderFS struct {
	folder *os.File
	// main is the database's path. Where the system has /proc it leads through the
	// open folder, so that no rename can change what it means.
	main string
}

// openFolder takes the database's path, which must hold no links.
func openFolder(path string) (*folderFS, error) {
	dir := filepath.Dir(path)
	folder, err := os.OpenFile(dir, os.O_RDONLY|noWait, 0)
	if err != nil {
		return nil, &core.Error{Code: core.ErrUnavailable, Message: "the database's folder cannot be opened", Cause: err}
	}
	through := fmt.Sprint("/proc/self/fd/", folder.Fd())
	physical, err := os.Readlink(through)
	if errors.Is(err, fs.ErrNotExist) {
		through = dir
		physical, err = filepath.EvalSymlinks(dir)
	}
	f := &folderFS{folder: folder, main: filepath.Join(through, filepath.Base(path))}
	info, statErr := os.Lstat(f.main)
	if err != nil || physical != dir || statErr != nil || !info.Mode().IsRegular() {
		folder.Close()
		return nil, errNotPlain
	}
	return f, nil
}

func (f *folderFS) Close() error { return f.folder.Close() }

func (f *folderFS) shows(name string) bool {
	return slices.Contains([]string{f.main, f.main + "-journal", f.main + "-wal"}, name)
}

// hasPlaceholders reports whether the side files must not be deleted. SQLite never has
// a journal and a log at once, so if both exist they were put there, as a sandbox does
// to keep commands from making their own.
func (f *folderFS) hasPlaceholders() bool {
	_, journalErr := os.Lstat(f.main + "-journal")
	_, logErr := os.Lstat(f.main + "-wal")
	return journalErr == nil && logErr == nil
}

func (f *folderFS) FullPathname(string) (string, error) { return f.main, nil }

func (*folderFS) Open(string, vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	return nil, 0, sqlite3.CANTOPEN // SQLite calls OpenFilename instead
}

func (f *folderFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if !f.shows(name.String()) {
		return nil, 0, sqlite3.CANTOPEN
	}
	info, err := os.Lstat(name.String())
	if err == nil && !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return nil, 0, sqlite3.CANTOPEN
	}
	return systemFS.OpenFilename(name, flags)
}

// Access takes an empty side file for a missing one, as SQLite's own code does.
func (f *folderFS) Access(name string, flags vfs.AccessFlag) (bool, error) {
	if !f.shows(name) {
		return false, sqlite3.IOERR_ACCESS
	}
	info, err := os.Lstat(name)
	if err == nil && flags == vfs.ACCESS_EXISTS {
		return info.Size() > 0, nil
	}
	return systemFS.Access(name, flags)
}

func (f *folderFS) Delete(name string, syncDir bool) error {
	if !f.shows(name) {
		return sqlite3.IOERR_DELETE
	}
	if !f.hasPlaceholders() {
		return systemFS.Delete(name, syncDir)
	}
	side, err := os.OpenFile(name, os.O_WRONLY|os.O_TRUNC|noWait|noLink, 0)
	if err != nil {
		return sqlite3.IOERR_DELETE
	}
	return errors.Join(side.Sync(), side.Close()) // emptying the journal is the commit
}

// keepSideFiles stops a connection from removing the placeholders when it closes.
func (f *folderFS) keepSideFiles(c *conn) {
	if f.hasPlaceholders() {
		_, _ = c.FileControl("main", sqlite3.FCNTL_PERSIST_WAL, true) // the system's files all support it
	}
}

package jail

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// reserve puts an empty placeholder at each hidden or read-only path that is
// missing where a command could create it, since only what exists can be
// covered. None is ever removed: its owner may have opened it.
func (j *Jail) reserve(paths []string) error {
	for _, path := range paths {
		_, err := os.Lstat(path)
		if !errors.Is(err, fs.ErrNotExist) || !j.needsPlaceholder(path) {
			continue
		}
		err = createPlaceholder(path, slices.Contains(j.Folders, path), j.mainFile(path))
		if err != nil {
			return core.Errorf(core.ErrUnavailable, "cannot reserve the name %q, which commands must not create: %w", filepath.Base(path), err)
		}
	}
	return nil
}

// needsPlaceholder reports whether a command could create a hidden or read-only path.
func (j *Jail) needsPlaceholder(path string) bool {
	named := slices.Contains(j.Hide, path) || slices.Contains(j.ReadOnly, path)
	return named && place.Within(path, j.layout.writable...) && !errors.Is(unix.Access(filepath.Dir(path), unix.W_OK), unix.EROFS)
}

// mainFile returns the hidden file of which path is a side file, as app.db is
// for app.db-wal, or "".
func (c *Config) mainFile(path string) string {
	for _, hidden := range c.Hide {
		suffix, ok := strings.CutPrefix(path, hidden+"-")
		if ok && !strings.Contains(suffix, "/") {
			return hidden
		}
	}
	return ""
}

// createPlaceholder makes an empty file or folder, and the folders above it. It
// takes the owner and mode of mainFile if there is one, so that whoever uses
// that file can use this one. Otherwise it belongs to its folder's owner.
func createPlaceholder(path string, folder bool, mainFile string) error {
	dir, err := openFolder(filepath.Dir(path))
	if errors.Is(err, unix.ENOENT) {
		if err := createPlaceholder(filepath.Dir(path), true, ""); err != nil {
			return err
		}
		dir, err = openFolder(filepath.Dir(path))
	}
	if err != nil {
		return err
	}
	defer unix.Close(dir)

	var model unix.Stat_t
	if unix.Lstat(mainFile, &model) != nil || model.Mode&unix.S_IFMT != unix.S_IFREG {
		if err := unix.Fstat(dir, &model); err != nil {
			return err
		}
		model.Mode = 0o600
	}
	name, mode := filepath.Base(path), model.Mode&0o666
	if folder {
		mode = 0o755
		err = unix.Mkdirat(dir, name, mode)
	} else {
		// Closing a file that was opened would drop this process's locks on it.
		err = unix.Mknodat(dir, name, unix.S_IFREG|mode, 0)
	}
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	if err != nil {
		return err
	}
	return setOwnerAndMode(dir, name, &model, mode)
}

// setOwnerAndMode gives a new placeholder its owner and mode, unless a running command has
// put something else in its place.
func setOwnerAndMode(dir int, name string, owner *unix.Stat_t, mode uint32) error {
	fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var now unix.Stat_t
	if err := unix.Fstat(fd, &now); err != nil {
		return err
	}
	kind := now.Mode & unix.S_IFMT
	if kind != unix.S_IFDIR && (kind != unix.S_IFREG || now.Nlink != 1) {
		return unix.EEXIST
	}
	uid := -1
	if os.Geteuid() == 0 {
		uid = int(owner.Uid)
	}
	_ = unix.Fchownat(fd, "", uid, int(owner.Gid), unix.AT_EMPTY_PATH) // only to a group that the host is in
	if kind == unix.S_IFDIR {
		return nil
	}
	return unix.Chmod(place.HandlePath(fd), mode) // the umask has taken some of it
}

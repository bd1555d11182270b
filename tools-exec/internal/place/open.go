package place

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// ErrMoved says that a path leads through a link, or changed while it was opened.
var ErrMoved = errors.New("the path names something else now")

// OpenFolder opens the folder at rel below top, through no link. A policy judges
// a path as it is written, and a running command may have put a link on the way.
func OpenFolder(top, rel string) (*os.Root, error) {
	dir, err := os.OpenRoot(top)
	for name := range strings.SplitSeq(rel, "/") {
		if err == nil && name != "." {
			dir, err = descend(dir, name)
		}
	}
	return dir, err
}

// descend closes the parent.
func descend(parent *os.Root, name string) (*os.Root, error) {
	defer parent.Close()
	// With the dot the name is opened as a folder, so that a pipe cannot make it wait.
	child, err := parent.OpenRoot(name + "/.")
	if err != nil {
		return nil, err
	}
	opened, err := child.Stat(".")
	if err != nil || !holds(parent, name, opened) {
		child.Close()
		return nil, ErrMoved
	}
	return child, nil
}

func holds(dir *os.Root, name string, want fs.FileInfo) bool {
	now, err := dir.Lstat(name)
	return err == nil && os.SameFile(now, want)
}

// OpenFile opens the regular file at rel below top for reading, through no link.
func OpenFile(top, rel string) (*os.File, fs.FileInfo, error) {
	dir, err := OpenFolder(top, path.Dir(rel))
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()
	file, err := dir.OpenFile(path.Base(rel), os.O_RDONLY|noWait, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || !holds(dir, path.Base(rel), info) {
		file.Close()
		return nil, nil, ErrMoved
	}
	return file, info, nil
}

// ReadFile returns the whole of a file as [OpenFile] finds it, and fails if it
// is longer than maxBytes.
func ReadFile(top, rel string, maxBytes int64) (string, fs.FileInfo, error) {
	file, info, err := OpenFile(top, rel)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if int64(len(data)) > maxBytes {
		return "", nil, errors.New("the file is too long")
	}
	return string(data), info, err
}

// Lstat describes what is at rel below top, reached through no link.
func Lstat(top, rel string) (fs.FileInfo, error) {
	dir, err := OpenFolder(top, path.Dir(rel))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Lstat(path.Base(rel))
}

// Rename gives what is at rel below top, reached through no link, another name
// in the same folder.
func Rename(top, rel, name string) error {
	dir, err := OpenFolder(top, path.Dir(rel))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Rename(path.Base(rel), name)
}

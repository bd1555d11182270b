// Package owner lets a host that is root work in another user's repository as that
// user, as in a container with a mounted folder.
package owner

import (
	"io/fs"
	"os"
)

// An Owner is the user who owns a repository. A nil Owner stands for the host's own
// user, and its methods then change nothing.
type Owner struct{ uid, gid int }

// Of returns the owner of a folder if the host is root and that is another user.
func Of(dir string) *Owner {
	info, err := os.Stat(dir)
	if err != nil || os.Geteuid() != 0 {
		return nil
	}
	if o := ofFile(info); o.uid != 0 {
		return &o
	}
	return nil
}

// Give hands over whatever root owns in a folder, the folder included.
func (o *Owner) Give(dir string) error {
	return o.each(dir, func(root *os.Root, name string, info fs.FileInfo) error {
		if ofFile(info).uid != 0 {
			return nil
		}
		return root.Lchown(name, o.uid, o.gid)
	})
}

// GiveFile hands over one file.
func (o *Owner) GiveFile(dir *os.Root, name string) error {
	if o == nil {
		return nil
	}
	return dir.Lchown(name, o.uid, o.gid)
}

// Show lets the owner read a folder of the host's, and change nothing in it.
func (o *Owner) Show(dir string) error {
	return o.each(dir, func(root *os.Root, name string, info fs.FileInfo) error {
		if info.Mode()&fs.ModeSymlink != 0 {
			return nil
		}
		if err := root.Lchown(name, 0, o.gid); err != nil {
			return err
		}
		const readAndSearch = 0o500
		mode := info.Mode().Perm()
		return root.Chmod(name, mode|mode&readAndSearch>>3)
	})
}

func (o *Owner) each(dir string, do func(root *os.Root, name string, info fs.FileInfo) error) error {
	if o == nil {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = root.Lstat(name)
		}
		if err == nil {
			err = do(root, name, info)
		}
		if os.IsNotExist(err) { // another git's lock file, gone since it was listed
			return nil
		}
		return err
	})
}

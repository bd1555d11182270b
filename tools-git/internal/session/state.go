package session

// Git keeps an unfinished merge or rebase in small files of its own folder. We read and
// write the same ones, so that plain git can go on from where we stop, and the reverse.

import (
	"cmp"
	"os"
	"path"
	"path/filepath"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/owner"
)

// ReadState returns a file's text, or "" if there is none.
func (s *Session) ReadState(name string) (string, error) {
	return layout.ReadFile(filepath.Join(s.Git, filepath.FromSlash(name)))
}

// HasState reports whether a file or a folder is there.
func (s *Session) HasState(name string) bool {
	_, err := os.Lstat(filepath.Join(s.Git, filepath.FromSlash(name)))
	return err == nil
}

// WriteState replaces a file in one step, and makes its folder.
func (s *Session) WriteState(name, text string) error {
	return s.inGitFolder(func(dir *os.Root) error {
		theirs, temp := owner.Of(s.Git), name+".new"
		if folder := path.Dir(name); folder != "." {
			if err := cmp.Or(dir.MkdirAll(folder, 0o777), theirs.GiveFile(dir, folder)); err != nil {
				return err
			}
		}
		_ = dir.Remove(temp) // if it stays, the next step fails
		file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = file.WriteString(text)
		if err := cmp.Or(err, file.Close(), theirs.GiveFile(dir, temp)); err != nil {
			return err
		}
		return dir.Rename(temp, name)
	})
}

// RemoveState removes the files and folders that are there.
func (s *Session) RemoveState(names ...string) error {
	return s.inGitFolder(func(dir *os.Root) (err error) {
		for _, name := range names {
			err = cmp.Or(err, dir.RemoveAll(name))
		}
		return err
	})
}

func (s *Session) inGitFolder(do func(*os.Root) error) error {
	dir, err := os.OpenRoot(s.Git)
	if err == nil {
		defer dir.Close()
		err = do(dir)
	}
	if err != nil {
		return &core.Error{Code: core.ErrFailed, Message: "the repository's own files cannot be written", Cause: err}
	}
	return nil
}

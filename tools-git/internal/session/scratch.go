package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.com/toolports.git/core"
)

// Scratch returns the path for a temporary file that git can write.
func (s *Session) Scratch(name string) string { return filepath.Join(s.scratch, name) }

// inScratch gives do the session's scratch folder. A hook can write there, so no
// link may lead the host out of it.
func (s *Session) inScratch(do func(*os.Root) error) error {
	all, err := os.OpenRoot(filepath.Dir(s.scratch))
	if err != nil {
		return noPrivateFolder(err)
	}
	defer all.Close()
	own, err := all.OpenRoot(filepath.Base(s.scratch))
	if err != nil {
		return noPrivateFolder(err)
	}
	defer own.Close()
	if err := do(own); err != nil {
		return noPrivateFolder(err)
	}
	return nil
}

// WriteScratch makes a new temporary file that git and hooks can change.
func (s *Session) WriteScratch(name string, content io.Reader) error {
	return s.inScratch(func(dir *os.Root) error {
		file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return cmp.Or(err, file.Close(), s.Owner.GiveFile(dir, name))
	})
}

// ReadScratch returns up to limit bytes of a temporary file.
func (s *Session) ReadScratch(name string, limit int64) (text string, err error) {
	err = s.inScratch(func(dir *os.Root) error {
		file, err := dir.OpenFile(name, readWithoutWaiting, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, limit))
		text = string(data)
		return err
	})
	return text, err
}

// MasksTracked reports whether masks hide the state of some tracked files from the
// commands that compare the work tree.
func (s *Session) MasksTracked() bool { return s.maskedIndex != "" }

// indexUnderMasks returns an index that calls each protected file unchanged, or "" if
// none is tracked. Git would take a masked file for a changed one, and fail to read it.
func (s *Session) indexUnderMasks(ctx context.Context) (string, error) {
	if s.indexChecked && !s.writes { // a session that writes may have changed the index since
		return s.maskedIndex, nil
	}
	var protected strings.Builder
	err := s.Each(ctx, Args("ls-files", "-z", "--stage"), 0, func(entry string, _ int) {
		about, path, _ := strings.Cut(entry, "\t")
		if strings.HasSuffix(about, " 0") && !s.launcher.Paths.Allows(path, core.ReadAccess) {
			protected.WriteString(path + "\x00")
		}
	})
	s.indexChecked = err == nil
	if err != nil || protected.Len() == 0 {
		return "", err
	}
	name := "masked-index-" + rand.Text()
	if err := s.copyIndex(name); err != nil {
		return "", err
	}
	s.maskedIndex = s.Scratch(name)
	return s.maskedIndex, s.Run(ctx, Command{
		Args: []string{"update-index", "--assume-unchanged", "-z", "--stdin"}, Stdin: protected.String(),
		Env: []string{"GIT_INDEX_FILE=" + s.maskedIndex}, Unmasked: true,
	}, nil)
}

// copyIndex keeps the file's time, by which git tells which entries to look at again.
func (s *Session) copyIndex(name string) error {
	unreadable := core.Errorf(core.ErrFailed, "the repository's index cannot be read")
	dir, err := os.OpenRoot(s.Git)
	if err != nil {
		return unreadable
	}
	defer dir.Close()
	index, err := dir.OpenFile("index", readWithoutWaiting, 0)
	if err != nil {
		return unreadable
	}
	defer index.Close()
	info, err := index.Stat()
	if err != nil {
		return unreadable
	}
	if err := s.WriteScratch(name, index); err != nil {
		return err
	}
	return s.inScratch(func(dir *os.Root) error { return dir.Chtimes(name, info.ModTime(), info.ModTime()) })
}

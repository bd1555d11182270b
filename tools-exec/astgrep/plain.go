package astgrep

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"example.com/toolports.git/core"
)

// maxFileBytes is the largest file that is rewritten.
const maxFileBytes = 32 << 20

// A batch replaces files. A crash leaves each of them whole, old or new.
type batch struct {
	root   string
	staged []staged
}

type staged struct {
	name, temp string
	old        fs.FileInfo
}

// inFolder calls do with a file's folder, reached through no link: the policy
// judged the path as it is written.
func (b *batch) inFolder(name string, do func(dir *os.Root, base string) error) error {
	dir, err := os.OpenRoot(b.root)
	parts := strings.Split(name, "/")
	for ; err == nil && len(parts) > 1; parts = parts[1:] {
		dir, err = descend(dir, parts[0])
	}
	if err == nil {
		defer dir.Close()
		err = do(dir, parts[0])
	}
	if errors.Is(err, errMoved) {
		return changedMeanwhile(name)
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return core.Errorf(core.CodeOf(err), "%q: %w", name, e.Err)
	}
	return err
}

var errMoved = errors.New("the path names something else now")

// descend closes the parent.
func descend(parent *os.Root, name string) (*os.Root, error) {
	defer parent.Close()
	child, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := child.Stat("."); err != nil || !is(parent, name, opened) {
		child.Close()
		return nil, errMoved
	}
	return child, nil
}

// is reports whether a name holds exactly this file, unchanged if it is not a folder.
func is(dir *os.Root, name string, want fs.FileInfo) bool {
	now, err := dir.Lstat(name)
	return err == nil && os.SameFile(now, want) && (want.IsDir() || now.Size() == want.Size() && now.ModTime().Equal(want.ModTime()))
}

func (b *batch) read(name string) (text string, info fs.FileInfo, err error) {
	err = b.inFolder(name, func(dir *os.Root, base string) error {
		f, err := dir.OpenFile(base, os.O_RDONLY|nonBlocking, 0)
		if err != nil {
			return err
		}
		defer f.Close()
		if info, err = f.Stat(); err != nil || !info.Mode().IsRegular() || !is(dir, base, info) {
			return errMoved
		}
		data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
		if text = string(data); len(data) > maxFileBytes {
			return core.Errorf(core.ErrTooLarge, "%q is over %d MiB", name, maxFileBytes>>20)
		}
		return err
	})
	return text, info, err
}

func (b *batch) stage(name, text string, old fs.FileInfo) error {
	if old.Mode()&0o200 == 0 {
		return core.Errorf(core.ErrDenied, "%q is a read-only file", name)
	}
	return b.inFolder(name, func(dir *os.Root, _ string) error {
		temp := ".toolports-" + rand.Text() // a name that the default policy hides
		f, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		b.staged = append(b.staged, staged{name, temp, old})
		_, err = f.WriteString(text)
		keepOwner(f, old)
		return errors.Join(err, f.Chmod(old.Mode().Perm()), f.Sync(), f.Close())
	})
}

func (b *batch) commit() error {
	for _, s := range b.staged {
		err := b.inFolder(s.name, func(dir *os.Root, base string) error {
			if !is(dir, base, s.old) {
				return errMoved
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for done := 0; len(b.staged) > 0; done++ {
		s := b.staged[0]
		if b.inFolder(s.name, func(dir *os.Root, base string) error { return dir.Rename(s.temp, base) }) != nil {
			return core.Errorf(core.ErrFailed, "%s in %q could not be replaced; the %d files sorted before it were changed", path.Base(s.name), path.Dir(s.name), done)
		}
		b.staged = b.staged[1:]
	}
	return nil
}

func (b *batch) discard() {
	for _, s := range b.staged {
		_ = b.inFolder(s.name, func(dir *os.Root, _ string) error { return dir.Remove(s.temp) }) // the call has failed already
	}
}

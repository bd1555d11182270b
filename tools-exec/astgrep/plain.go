package astgrep

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// plainFiles is the [core.Workspace] of a host that gives none. It does only what
// ast_edit asks, which has applied the path policy: it replaces existing files,
// reached through no link. A crash leaves each of them whole, old or new.
type plainFiles struct{ root string }

func (w plainFiles) Load(_ context.Context, name string) (core.FileState, error) {
	content, info, err := w.read(name)
	if err != nil {
		return core.FileState{}, explain(name, err)
	}
	return core.FileState{Exists: true, Mode: info.Mode().Perm(), Content: content}, nil
}

func (w plainFiles) read(name string) ([]byte, fs.FileInfo, error) {
	file, info, err := place.OpenFile(w.root, name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		err = core.Errorf(core.ErrTooLarge, "%q is over %d MiB", name, maxFileBytes>>20)
	}
	return content, info, err
}

// A stagedFile is new content that waits beside the file that it replaces.
type stagedFile struct {
	temp string
	old  fs.FileInfo
}

func (w plainFiles) Apply(ctx context.Context, changes []core.FileChange) error {
	staged := make([]stagedFile, len(changes))
	defer w.discard(staged)
	for i, c := range changes {
		if err := core.ContextError(ctx); err != nil {
			return err
		}
		if err := w.stage(c, &staged[i]); err != nil {
			return explain(c.Path, err)
		}
	}
	for i, c := range changes {
		old := staged[i].old
		now, err := place.Lstat(w.root, c.Path)
		if err != nil || !os.SameFile(now, old) || now.Size() != old.Size() || !now.ModTime().Equal(old.ModTime()) {
			return changedMeanwhile(c.Path)
		}
	}
	for i, c := range changes {
		if err := place.Rename(w.root, staged[i].temp, path.Base(c.Path)); err != nil {
			return core.Errorf(core.ErrFailed, "%q could not be replaced; the %d files sorted before it were changed", c.Path, i)
		}
		staged[i].temp = ""
		core.ReportResource(ctx, core.Resource{Kind: "path", Name: c.Path})
	}
	return nil
}

func (w plainFiles) stage(c core.FileChange, staged *stagedFile) error {
	content, old, err := w.read(c.Path)
	switch {
	case err != nil:
		return err
	case string(content) != string(c.Old.Content):
		return place.ErrMoved
	case old.Mode()&0o200 == 0:
		return core.Errorf(core.ErrDenied, "%q is a read-only file", c.Path)
	}
	dir, err := place.OpenFolder(w.root, path.Dir(c.Path))
	if err != nil {
		return err
	}
	defer dir.Close()
	temp := ".toolports-" + rand.Text() // a name that the default policy hides, and the sandbox's scan knows
	file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	*staged = stagedFile{path.Join(path.Dir(c.Path), temp), old}
	_, err = file.Write(c.New.Content)
	keepOwner(file, old)
	return errors.Join(err, file.Chmod(old.Mode().Perm()), file.Sync(), file.Close())
}

// discard removes what was staged and not renamed. The call has failed already.
func (w plainFiles) discard(staged []stagedFile) {
	for _, s := range staged {
		if s.temp == "" {
			continue
		}
		if dir, err := place.OpenFolder(w.root, path.Dir(s.temp)); err == nil {
			_ = dir.Remove(path.Base(s.temp))
			dir.Close()
		}
	}
}

// explain keeps the host's own paths out of an error.
func explain(name string, err error) error {
	if errors.Is(err, place.ErrMoved) {
		return changedMeanwhile(name)
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return core.Errorf(core.CodeOf(err), "%q: %w", name, e.Err)
	}
	return err
}

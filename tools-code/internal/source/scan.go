package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/toolports.git/core"
)

// maxEntries bounds a scan. The Linux kernel's tree has under 100,000.
const maxEntries = 1_000_000

// A Stamp differs once a file has changed.
type Stamp struct {
	Size, Modified, Changed int64
}

// A Snapshot is the state of the workspace's files at one time. It is never changed.
type Snapshot struct {
	// Files are the wanted ones that may be read.
	Files map[string]Stamp
	// Packages are the folders of installed packages, which are not looked into.
	Packages map[string]Stamp
	// Protected are the wanted files that may not be read, and the folders that may
	// hold some: those that the host's own rules deny, or that cannot be listed.
	Protected []string

	// readable is when a change can no longer have the same stamp as the newest here.
	readable time.Time
}

// Scan stamps the files whose paths are wanted. It follows no link.
func (r *Reader) Scan(ctx context.Context, wanted func(name string) bool) (*Snapshot, error) {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return nil, scanError(err)
	}
	s := &scanner{paths: r.Paths, wanted: wanted, found: &Snapshot{Files: map[string]Stamp{}, Packages: map[string]Stamp{}}}
	if err := s.visit(ctx, root, "."); err != nil {
		return nil, err
	}
	return s.found, nil
}

func scanError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return core.Errorf(core.ErrUnavailable, "cannot look for changes in the workspace: %w", err)
}

type scanner struct {
	paths   core.PathPolicy
	wanted  func(string) bool
	found   *Snapshot
	entries int
}

// visit closes dir.
func (s *scanner) visit(ctx context.Context, dir *os.Root, name string) error {
	defer dir.Close()
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return s.passOver(name, err)
	}
	s.entries += len(entries)
	if s.entries > maxEntries {
		return core.Errorf(core.ErrTooLarge, "the workspace has more than a million files")
	}
	if name != "." && s.holdsOthersCode(dir, name, entries) {
		return nil
	}
	for _, entry := range entries {
		if err := s.visitEntry(ctx, dir, path.Join(name, entry.Name()), entry); err != nil {
			return err
		}
	}
	return core.ContextError(ctx)
}

func (s *scanner) visitEntry(ctx context.Context, dir *os.Root, name string, entry fs.DirEntry) error {
	switch {
	case entry.IsDir() && entry.Name() == ".git":
	case entry.IsDir() && s.paths.Allows(name, core.ListAccess):
		inner, err := dir.OpenRoot(entry.Name() + "/.") // with the dot, a pipe put there is refused and not waited for
		if err != nil {
			return s.passOver(name, err)
		}
		return s.visit(ctx, inner, name)
	case entry.IsDir():
		if core.DefaultPaths().Allows(name, core.ListAccess) {
			s.found.Protected = append(s.found.Protected, name)
		}
	case !entry.Type().IsRegular() || !s.wanted(name):
	case !s.paths.Allows(name, core.ReadAccess):
		s.found.Protected = append(s.found.Protected, name)
	default:
		s.stamp(s.found.Files, dir, entry.Name(), name)
	}
	return nil
}

// passOver fails only for what may pass, such as a shortage of descriptors.
func (s *scanner) passOver(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		s.found.Protected = append(s.found.Protected, name)
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.ENOMEM):
		return scanError(err)
	}
	return nil // it has just been moved or replaced
}

// holdsOthersCode recognises installed packages, and the output of tools that mark theirs.
func (s *scanner) holdsOthersCode(dir *os.Root, name string, entries []fs.DirEntry) bool {
	has := func(file string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == file })
	}
	switch {
	case path.Base(name) == "node_modules":
		for _, entry := range entries {
			if isCache := entry.IsDir() && strings.HasPrefix(entry.Name(), "."); !isCache {
				s.stamp(s.found.Packages, dir, entry.Name(), path.Join(name, entry.Name()))
			}
		}
	case has("pyvenv.cfg"):
		folders, _ := fs.Glob(dir.FS(), "lib/*/site-packages") // the pattern is well formed
		for _, folder := range folders {
			s.stamp(s.found.Packages, dir, folder, path.Join(name, folder))
		}
	default:
		return has("CACHEDIR.TAG")
	}
	return true
}

func (s *scanner) stamp(into map[string]Stamp, dir *os.Root, inDir, name string) {
	info, err := dir.Lstat(inDir)
	if err != nil { // it has just been removed
		return
	}
	stamp := Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changeTime(info)}
	into[name] = stamp
	// File systems keep time by the kernel's tick, and a few by the second.
	changed, tick := time.Unix(0, stamp.Changed), 12*time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = time.Second
	}
	if readable := changed.Add(tick); readable.After(s.found.readable) && changed.Before(time.Now()) {
		s.found.readable = readable
	}
}

// Settle waits, for a few milliseconds at most on most file systems, until any later write
// will change a stamp. What is read after it is as new as the snapshot says.
func (s *Snapshot) Settle() { time.Sleep(time.Until(s.readable)) }

// Differences returns, in order, the paths that are in only one of two sets or differ between them.
func Differences(old, now map[string]Stamp) (names []string) {
	for name, stamp := range now {
		if before, existed := old[name]; !existed || before != stamp {
			names = append(names, name)
		}
	}
	for name := range old {
		if _, exists := now[name]; !exists {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Has reports whether a file is among Files.
func (s *Snapshot) Has(name string) bool {
	_, ok := s.Files[name]
	return ok
}

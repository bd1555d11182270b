// Package layout finds a repository's folders without running git, and checks
// that nothing in them leads to another place.
package layout

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/toolports.git/core"
)

// maxFileBytes bounds the files that are read whole, such as config and shallow.
const maxFileBytes = 8 << 20

// A Layout is where a repository keeps its parts. The paths hold no links.
type Layout struct {
	Top    string // the work tree
	Git    string // its HEAD and index
	Common string // objects, refs and config
	// Unproven says that Git lies elsewhere, as a submodule's does, and may be
	// used only if its core.worktree names Top.
	Unproven bool
}

// Top returns the nearest folder, from dir upwards, that has a .git, or "".
func Top(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// ErrForeign refuses a .git that anyone could have pointed at any repository.
var ErrForeign = core.Errorf(core.ErrDenied, ".git leads to a repository that does not name this folder as its work tree; if the folder was moved, the user can run git worktree repair")

// Of returns the layout of the work tree at top.
func Of(top string) (Layout, error) {
	dot := filepath.Join(top, ".git")
	info, err := os.Lstat(dot)
	switch {
	case err != nil:
		return Layout{}, core.Errorf(core.ErrNotFound, "the workspace is no longer a git repository")
	case info.IsDir():
		return Layout{Top: top, Git: dot, Common: dot}, nil
	}
	dir := Pointer(dot, "gitdir: ")
	if dir == "" {
		return Layout{}, ErrForeign
	}
	back := Pointer(filepath.Join(dir, "gitdir"), "")
	switch {
	case back == "":
		return Layout{Top: top, Git: dir, Common: dir, Unproven: true}, nil
	case back != dot || filepath.Base(filepath.Dir(dir)) != "worktrees":
		return Layout{}, ErrForeign
	}
	return Layout{Top: top, Git: dir, Common: filepath.Dir(filepath.Dir(dir))}, nil
}

// Pointer returns the existing path that a one-line file names, or "".
func Pointer(file, prefix string) string {
	text, _ := ReadFile(file) // an unreadable file names nothing
	path, ok := strings.CutPrefix(strings.TrimRight(text, "\r\n"), prefix)
	if !ok || path == "" {
		return ""
	}
	return Resolve(filepath.Dir(file), path)
}

// Resolve returns where path, taken from dir, really is, or "" if nowhere.
func Resolve(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + string(filepath.Separator) + path // Join would apply ".." before links
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

// Within reports whether path is dir or lies below it.
func Within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// ReadFile returns a small regular file, or "" if there is none. It follows no
// link at the end of the path, and does not wait on a pipe.
func ReadFile(path string) (string, error) {
	before, err := os.Lstat(path)
	if err != nil {
		return "", ignoreMissing(err)
	}
	unfit := core.Errorf(core.ErrDenied, "git's file %q is not a readable, regular file of at most 8 MiB", filepath.Base(path))
	if !before.Mode().IsRegular() || before.Size() > maxFileBytes {
		return "", unfit
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", unfit
	}
	defer f.Close()
	if now, err := f.Stat(); err != nil || !os.SameFile(before, now) {
		return "", core.Errorf(core.ErrConflict, "git's file %q is being changed; try again", filepath.Base(path))
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes))
	return string(data), ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return &core.Error{Code: core.ErrFailed, Message: "the repository's own files cannot be read", Cause: err}
}

// CheckPointers refuses the files by which git would use another repository.
// It is cheap enough to run around every process.
func (l Layout) CheckPointers() error {
	if text, err := ReadFile(filepath.Join(l.Common, "objects", "info", "alternates")); err != nil || strings.TrimSpace(text) != "" {
		return core.Errorf(core.ErrDenied, "the repository borrows objects from another; the user can run git repack -a -d and then delete .git/objects/info/alternates")
	}
	common := filepath.Join(l.Git, "commondir")
	if _, err := os.Lstat(common); (err == nil || l.Git != l.Common) && Pointer(common, "") != l.Common {
		return ErrForeign
	}
	return nil
}

// used are the folders of a repository that our commands read or write.
var used = []string{"objects", "refs", "logs", "info", "reftable", "sequencer", "rebase-merge", "rebase-apply"}

// CheckLinks refuses links and pipes among the repository's own files. Git
// would read, append to or overwrite whatever they lead to.
func (l Layout) CheckLinks() error {
	for _, dir := range slices.Compact([]string{l.Git, l.Common}) {
		if err := checkFolder(dir, ""); err != nil {
			return err
		}
	}
	return nil
}

func checkFolder(base, rel string) error {
	entries, err := os.ReadDir(filepath.Join(base, rel))
	if err != nil {
		return ignoreMissing(err)
	}
	for _, e := range entries {
		switch {
		case e.Type().IsRegular(), e.Type() == fs.ModeSocket, rel == "" && e.Name() == "hooks":
		case !e.IsDir():
			return core.Errorf(core.ErrDenied, "%q in the repository's own folder is a link or a special file, which could lead git elsewhere", filepath.Join(rel, e.Name()))
		case rel != "" || slices.Contains(used, e.Name()):
			if err := checkFolder(base, filepath.Join(rel, e.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

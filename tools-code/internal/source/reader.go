// Package source reads the files that a language server or a debugger names. Neither is
// trusted, so a path of theirs is only ever opened through the host's confined readers.
package source

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"example.com/toolports.git/core"
)

// A Reader reads the workspace and the granted folders outside it.
type Reader struct {
	// Root is absolute, with no links in it.
	Root  string
	Paths core.PathPolicy
	Files core.Workspace
	// Outside reads by absolute path, and fails where that is not granted. It may be nil.
	Outside func(ctx context.Context, path string) (core.FileState, error)
}

// NewReader uses the default policy if paths is nil.
func NewReader(dir string, files core.Workspace, paths core.PathPolicy) (*Reader, error) {
	if dir == "" || files == nil {
		return nil, core.Errorf(core.ErrInvalidInput, "the workspace is not given")
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, _ := core.FollowLinks(abs)
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, core.Errorf(core.ErrInvalidInput, "the workspace %s is not a folder", dir)
	}
	if paths == nil {
		paths = core.DefaultPaths()
	}
	return &Reader{Root: root, Paths: paths, Files: files}, nil
}

// Name returns how answers name a path: from the root if it is in the workspace, and
// else as it is. A relative path starts from the root.
func (r *Reader) Name(path string) string {
	path = r.Abs(path)
	if rel, err := filepath.Rel(r.Root, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

// Abs is the inverse of Name.
func (r *Reader) Abs(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(r.Root, name)
}

// Protects reports whether a name is one of the workspace's that no answer may hold.
func (r *Reader) Protects(name string) bool {
	return !filepath.IsAbs(name) && name != "." && !r.Paths.Allows(name, core.ReadAccess)
}

// Load returns a file by its Name.
func (r *Reader) Load(ctx context.Context, name string) (core.FileState, error) {
	// A call keeps the memory of all that it loads until it ends, and a search reads
	// every source file only to drop it. So whoever keeps a file reserves that.
	own, release := (*core.Budget)(nil).Hold(ctx) // within a call, it has the call's budget
	defer release()
	switch {
	case ctx.Err() != nil:
		return core.FileState{}, core.ContextError(ctx)
	case r.Protects(name):
		return core.FileState{}, core.Errorf(core.ErrDenied, "%q is a protected path", core.Clip(name, 200))
	case !filepath.IsAbs(name):
		return r.Files.Load(own, name)
	case r.Outside == nil:
		return core.FileState{}, core.Errorf(core.ErrDenied, "%q is outside the workspace", core.Clip(name, 200))
	}
	return r.Outside(own, name)
}

// Text is Load for a file that must exist.
func (r *Reader) Text(ctx context.Context, name string) (*Text, error) {
	file, err := r.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	if !file.Exists {
		return nil, core.Errorf(core.ErrNotFound, "there is no file %q", core.Clip(name, 200))
	}
	text := NewText(file.Content)
	if strings.HasPrefix(text.Body, "\xff\xfe") || strings.HasPrefix(text.Body, "\xfe\xff") {
		return nil, core.Errorf(core.ErrInvalidInput, "%q is UTF-16 or UTF-32; save it as UTF-8", core.Clip(name, 200))
	}
	return text, nil
}

// IsFolder reports whether a name is a folder of the workspace that may be listed.
func (r *Reader) IsFolder(name string) bool {
	if filepath.IsAbs(name) || name != "." && !r.Paths.Allows(name, core.ListAccess) {
		return false
	}
	info, err := r.Lstat(name)
	return err == nil && info.IsDir()
}

// Lstat follows no link out of the workspace.
func (r *Reader) Lstat(name string) (os.FileInfo, error) {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Lstat(name)
}

// Abridge shortens a path outside the granted folders to what tells which library it is.
func Abridge(path string) string {
	const kept = 2
	names := strings.Split(filepath.ToSlash(path), "/")
	return "…/" + core.Clip(strings.Join(names[max(len(names)-kept, 0):], "/"), 200)
}

// Reason returns an error's words without its code.
func Reason(err error) string {
	if e, ok := errors.AsType[*core.Error](err); ok {
		return e.Message
	}
	return err.Error()
}

// ProjectPython returns the interpreter of the virtual environment in a folder of the
// workspace or above it, or "". That is the workspace's code, to be run only in a sandbox.
func (r *Reader) ProjectPython(dir string) string {
	for ; filepath.IsLocal(dir); dir = filepath.Dir(dir) {
		for _, environment := range []string{".venv", "venv"} {
			python := filepath.ToSlash(filepath.Join(dir, environment, "bin", "python"))
			if _, err := r.Lstat(python); err == nil && !r.Protects(python) {
				return r.Abs(python)
			}
		}
		if dir == "." {
			break
		}
	}
	return ""
}

package mediatools

import (
	"context"
	"path"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// checkPath finds what would keep a file from being saved, before any work is done or
// paid for. It returns the path's extension, which must be one of those given.
func (m *Media) checkPath(ctx context.Context, name string, extensions ...string) (string, error) {
	extension := strings.ToLower(path.Ext(name))
	switch {
	case m.opts.Workspace == nil:
		return "", core.Errorf(core.ErrDenied, "writing is not granted (--write), so leave out path")
	case !slices.Contains(extensions, extension):
		return "", invalid("path must end in %s", strings.Join(extensions, " or "))
	}
	old, err := m.opts.Workspace.Load(ctx, name)
	if err != nil {
		return "", err
	}
	// A change that alters nothing meets every check of one that does.
	return extension, m.opts.Workspace.Apply(ctx, []core.FileChange{{Path: name, Old: old, New: old}})
}

// save replaces whatever is at the path by now.
func (m *Media) save(ctx context.Context, name string, content []byte) error {
	old, err := m.opts.Workspace.Load(ctx, name)
	if err != nil {
		return err
	}
	return m.opts.Workspace.Apply(ctx, []core.FileChange{{Path: name, Old: old, New: core.FileState{Exists: true, Content: content}}})
}

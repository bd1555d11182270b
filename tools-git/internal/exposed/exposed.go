// Package exposed tells which files of the machine the model could change. Git
// and gh must take no program, and no setting that names one, from such a file.
package exposed

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
)

// Places are where the model can write.
type Places struct {
	// Root is the workspace, with no links in its path. Paths applies in it.
	Root  string
	Paths core.PathPolicy
	// Folders are the others, where no policy applies.
	Folders []string
}

// Has reports whether the model could change the file at an absolute path, or a
// link on the way to it. The file need not exist.
func (p Places) Has(path string) bool {
	target, links := core.FollowLinks(path)
	return p.holds(target) || slices.ContainsFunc(links, p.holds)
}

// holds reports whether the model can write at a path, without following any link.
func (p Places) holds(path string) bool {
	if rel, err := filepath.Rel(p.Root, path); err == nil && filepath.IsLocal(rel) {
		return rel == "." || p.Paths.Allows(filepath.ToSlash(rel), core.WriteAccess)
	}
	return slices.ContainsFunc(p.Folders, func(folder string) bool {
		abs, _ := filepath.Abs(folder) // without a working directory, it holds nothing
		return layout.Within(path, cmp.Or(layout.Resolve("", abs), abs))
	})
}

// MkdirTemp makes a temporary folder that the model cannot change, and returns its
// path with no links in it.
func (p Places) MkdirTemp(prefix string) (string, error) {
	temp, _ := filepath.Abs(os.TempDir()) // if that fails, it is passed over
	cache, _ := os.UserCacheDir()         // likewise
	for i, parent := range []string{temp, cache, "/var/tmp"} {
		resolved := layout.Resolve("", parent)
		if !filepath.IsAbs(parent) || p.Has(filepath.Join(parent, prefix)) || resolved == "" && i > 0 {
			continue
		}
		dir, err := os.MkdirTemp(cmp.Or(resolved, parent), prefix)
		if err != nil {
			return "", &core.Error{Code: core.ErrUnavailable, Message: "the temporary folder cannot be written", Cause: err}
		}
		return dir, nil
	}
	return "", core.Errorf(core.ErrUnavailable, "the temporary folder is one that the tools can write to; the user must set TMPDIR to another")
}

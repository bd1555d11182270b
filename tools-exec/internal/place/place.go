// Package place answers where a path lies.
package place

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/toolports.git/core"
)

// Within reports whether a clean absolute path is one of the folders, or below one.
func Within(path string, folders ...string) bool {
	const separator = string(filepath.Separator)
	return slices.ContainsFunc(folders, func(folder string) bool {
		rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, separator))
		return ok && (rest == "" || strings.HasPrefix(rest, separator))
	})
}

// IsShortage reports whether an error says nothing about a path, because the
// system ran out of descriptors or memory.
func IsShortage(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM)
}

// Real returns the place that an absolute path leads to, which need not exist.
func Real(path string) string {
	target, _ := core.FollowLinks(path)
	return target
}

// Touches reports whether an absolute path leads into one of the folders, or passes
// through a link in one. Whoever can write there decides what the path names.
func Touches(path string, folders ...string) bool {
	target, links := core.FollowLinks(path)
	return slices.ContainsFunc(append(links, target), func(step string) bool { return Within(step, folders...) })
}

// Find resolves a path that the model gave, and returns it relative to the
// root, which has no links in it. The policy must let it be read, both as it
// was written and where it leads.
func Find(root string, policy core.PathPolicy, path string) (string, fs.FileInfo, error) {
	shown := core.Clip(path, 200)
	if strings.ContainsRune(path, 0) || len(path) > 4096 {
		return "", nil, core.Errorf(core.ErrInvalidInput, "%q is not a valid path", shown)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	path = filepath.Clean(path)
	target := Real(path)
	if !Within(target, root) {
		return "", nil, core.Errorf(core.ErrDenied, "%q is outside the workspace", shown)
	}
	info, err := os.Lstat(target)
	access := core.ListAccess
	if err == nil && !info.IsDir() {
		access = core.ReadAccess
	}
	for _, spelling := range []string{path, target} {
		if spelling != root && Within(spelling, root) && !policy.Allows(relative(root, spelling), access) {
			return "", nil, core.Errorf(core.ErrDenied, "the path policy denies %q", shown)
		}
	}
	if err != nil {
		return "", nil, core.Errorf(core.ErrNotFound, "%q: %w", shown, errors.Unwrap(err))
	}
	return relative(root, target), info, nil
}

func relative(root, path string) string {
	rel, _ := filepath.Rel(root, path) // both are absolute
	return filepath.ToSlash(rel)
}

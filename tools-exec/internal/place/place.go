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

// Steps returns every link on the way to an absolute path, and last the place
// that it leads to, which need not exist.
func Steps(path string) []string {
	const maxLinks = 40
	var links []string
	var resolve func(path string) string
	resolve = func(path string) string {
		if parent := filepath.Dir(path); parent != path {
			path = filepath.Join(resolve(parent), filepath.Base(path))
		}
		target, err := os.Readlink(path)
		if err != nil || len(links) == maxLinks {
			return path
		}
		if links = append(links, path); !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		return resolve(target)
	}
	last := resolve(filepath.Clean(path))
	return append(links, last)
}

// Real returns the last of [Steps].
func Real(path string) string {
	steps := Steps(path)
	return steps[len(steps)-1]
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

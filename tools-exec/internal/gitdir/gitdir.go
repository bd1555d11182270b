// Package gitdir tells a .git as git itself makes it from one that could make git
// run a program. Whatever it does not recognise counts as the second kind.
package gitdir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// Plain reports whether the .git at rel, below the folder top, is a repository
// with no hooks and only the settings of a new clone, or else a worktree or
// submodule of one of the trusted repositories. Those are absolute paths, and
// none of the paths holds a link.
func Plain(top, rel string, trusted []string) bool {
	root, err := os.OpenRoot(top)
	if err != nil {
		return false
	}
	defer root.Close()
	info, err := root.Lstat(rel)
	switch {
	case err != nil || path.Base(rel) != ".git":
		return false
	case info.IsDir():
		return plainRepository(root, rel, trusted)
	}
	// An empty file points nowhere. uv keeps one in its cache, to stop git's search there.
	empty := info.Mode().IsRegular() && info.Size() == 0
	return !hasOtherNames(info) && (empty || plainPointer(filepath.Join(top, rel), trusted))
}

// plainEntries are what init, clone, fetch and commit leave in a repository.
var plainEntries = []string{
	"HEAD", "FETCH_HEAD", "ORIG_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "branches", "config", "description", "hooks", "index", "info",
	"logs", "objects", "packed-refs", "refs", "reftable", "shallow",
}

func plainRepository(root *os.Root, rel string, trusted []string) bool {
	err := fs.WalkDir(root.FS(), rel, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == rel {
			return err
		}
		info, err := root.Lstat(name)
		if err == nil && !plainEntry(strings.TrimPrefix(name, rel+"/"), info) {
			return fs.ErrInvalid
		}
		return err
	})
	dir := filepath.Join(root.Name(), rel)
	return err == nil && plainTables(dir) && plainSettings(smallFile(filepath.Join(dir, "config")), root.Name(), trusted)
}

// plainTables reports whether the list of a repository's tables of references
// names only files beside it.
func plainTables(dir string) bool {
	list := filepath.Join(dir, "reftable", "tables.list")
	info, err := os.Lstat(list)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	text := smallFile(list)
	return int64(len(text)) == info.Size() && !strings.ContainsAny(text, `/\:`)
}

func plainEntry(name string, info fs.FileInfo) bool {
	first, rest, _ := strings.Cut(name, "/")
	switch {
	case !slices.Contains(plainEntries, strings.TrimSuffix(first, ".lock")), strings.EqualFold(name, "objects/info/alternates"):
		return false
	case first == "branches" && rest != "": // an old way to name a remote
		return false
	case first == "hooks" && rest != "" && !strings.HasSuffix(rest, ".sample"):
		return false
	}
	// Through another name, a later command could change the file. A local clone
	// shares its objects in that way.
	return info.IsDir() || info.Mode().IsRegular() && (first == "objects" || !hasOtherNames(info))
}

func plainPointer(file string, trusted []string) bool {
	written, ok := strings.CutPrefix(smallFile(file), "gitdir: ")
	target := locate(filepath.Dir(file), written)
	return ok && slices.ContainsFunc(trusted, func(repository string) bool {
		if filepath.Dir(target) == filepath.Join(repository, "worktrees") {
			return locate(target, smallFile(filepath.Join(target, "gitdir"))) == file // which only git can have written
		}
		return place.Within(target, filepath.Join(repository, "modules"))
	})
}

// locate returns the path on a line, or "" unless it leads there through no link.
func locate(dir, line string) string {
	written := filepath.FromSlash(strings.TrimSuffix(line, "\n"))
	target := written
	if !filepath.IsAbs(written) {
		target = filepath.Join(dir, written)
	}
	_, links := core.FollowLinks(target)
	_, err := os.Lstat(target)
	if err != nil || written != filepath.Clean(written) || len(links) > 0 {
		return ""
	}
	return target
}

// smallFile returns "" for anything but a short regular file.
func smallFile(path string) string {
	const maxBytes = 64 << 10
	file, err := os.OpenFile(path, os.O_RDONLY|noWaitNoLink, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil || len(data) > maxBytes {
		return ""
	}
	return string(data)
}

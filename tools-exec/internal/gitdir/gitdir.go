// Package gitdir tells a .git as git itself makes it from one that could make git
// run a program. Whatever it does not recognise counts as the second kind.
package gitdir

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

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
		return plainRepository(root, rel)
	}
	return !hasOtherNames(info) && plainPointer(filepath.Join(top, rel), trusted)
}

// plainEntries are what init, clone, fetch and commit leave in a repository.
var plainEntries = []string{
	"HEAD", "FETCH_HEAD", "ORIG_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "branches", "config", "description", "hooks", "index", "info",
	"logs", "objects", "packed-refs", "refs", "reftable", "shallow",
}

func plainRepository(root *os.Root, rel string) bool {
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
	return err == nil && plainSettings(smallFile(filepath.Join(root.Name(), rel, "config")))
}

func plainEntry(name string, info fs.FileInfo) bool {
	first, rest, _ := strings.Cut(name, "/")
	switch {
	case !slices.Contains(plainEntries, strings.TrimSuffix(first, ".lock")), strings.EqualFold(name, "objects/info/alternates"):
		return false
	case first == "hooks" && rest != "" && !strings.HasSuffix(rest, ".sample"):
		return false
	}
	// Through another name, a later command could change the file. A local clone
	// shares its objects in that way.
	return info.IsDir() || info.Mode().IsRegular() && (first == "objects" || !hasOtherNames(info))
}

var plainKeys = map[string][]string{
	"core":       {"repositoryformatversion", "filemode", "bare", "logallrefupdates", "ignorecase", "precomposeunicode", "symlinks"},
	"extensions": {"objectformat", "refstorage"},
	"remote":     {"url", "fetch", "tagopt"},
	"branch":     {"remote", "merge", "vscode-merge-base"},
	"user":       {"name", "email"},
}

// plainSettings accepts only the layout that git writes, so that both read it alike.
func plainSettings(text string) bool {
	if text == "" || strings.ContainsAny(text, "\\\r\x00") || strings.Contains(text, "::") { // the last names a transport program
		return false
	}
	var keys []string
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if header, ok := strings.CutPrefix(line, "["); ok && strings.Index(header, "]") == len(header)-1 {
			section, _, _ := strings.Cut(strings.TrimSuffix(header, "]"), " ")
			keys = plainKeys[section]
		} else if key, _, _ := strings.Cut(strings.TrimPrefix(line, "\t"), " = "); !slices.Contains(keys, strings.ToLower(key)) {
			return false
		}
	}
	return true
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
	if _, err := os.Lstat(target); err != nil || written != filepath.Clean(written) || len(place.Steps(target)) > 1 {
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

package walk

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/text"
)

const (
	ignoreFile = ".gitignore"
	// maxIgnoreBytes is some hundred times the largest ignore files in real use.
	maxIgnoreBytes = 1 << 20
	// Each nested ignore file compiles those above it again. These bound all
	// that is compiled on the way down to one folder.
	maxChainLines = 100_000
	maxChainBytes = 8 << 20
)

// rules are the ignore files in force in one folder. Nil ignores nothing.
type rules struct {
	sources []source
	matcher *gitignore.Matcher
	// lines and bytes were compiled for this folder and the ones above it.
	lines, bytes int
}

type source struct {
	dir      string
	patterns []byte
}

func (r *rules) covers(rel string, isDir bool) bool {
	return r != nil && r.matcher.MatchPath(rel, isDir)
}

// enter returns the rules for a folder with the given entries.
func (r *rules) enter(root *confine.Root, dir *confine.Dir, rel string, entries []confine.Entry) *rules {
	if !slices.Contains(entries, confine.Entry{Name: ignoreFile}) {
		return r
	}
	return r.with(root, dir, ignoreFile, rel)
}

// with adds the file name in dir, whose patterns apply below rel. Like git, it
// does without a file that it cannot read, or that is too large.
func (r *rules) with(root *confine.Root, dir *confine.Dir, name, rel string) *rules {
	if info, err := dir.Lstat(name); err != nil || !info.Mode.IsRegular() {
		return r
	}
	f, err := root.OpenIn(dir, name)
	if err != nil {
		return r
	}
	defer f.Close()
	raw, _, _ := f.ReadAll(maxIgnoreBytes)
	doc, ok := text.Parse(raw)
	if !ok {
		return r
	}
	next := &rules{matcher: gitignore.New("")}
	if r != nil {
		next.sources, next.lines, next.bytes = slices.Clip(r.sources), r.lines, r.bytes
	}
	next.sources = append(next.sources, source{rel, []byte(doc.Text)})
	for _, s := range next.sources {
		next.lines += bytes.Count(s.patterns, []byte("\n")) + 1
		next.bytes += len(s.patterns) + len(s.dir)
	}
	if next.lines > maxChainLines || next.bytes > maxChainBytes {
		return r
	}
	for _, s := range next.sources {
		next.matcher.AddPatterns(s.patterns, s.dir)
	}
	return next
}

// inheritedRules returns the rules of the folders above start, inside the root.
// Those that would hide start itself are dropped.
func inheritedRules(root *confine.Root, start string) *rules {
	dir, err := root.Top()
	if err != nil {
		return nil
	}
	defer func() { dir.Close() }()
	r := repositoryRules(root, dir)
	if start == "." {
		return r
	}
	rel := ""
	for name := range strings.SplitSeq(start, "/") {
		r = r.with(root, dir, ignoreFile, rel)
		if rel = path.Join(rel, name); r.covers(rel, true) {
			r = nil
		}
		child, err := dir.OpenDir(name)
		if err != nil {
			break
		}
		dir.Close()
		dir = child
	}
	return r
}

func repositoryRules(root *confine.Root, top *confine.Dir) *rules {
	git, err := top.OpenDir(".git")
	if err != nil {
		return nil
	}
	defer git.Close()
	info, err := git.OpenDir("info")
	if err != nil {
		return nil
	}
	defer info.Close()
	return (*rules)(nil).with(root, info, "exclude", "")
}

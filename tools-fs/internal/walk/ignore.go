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
func (r *rules) enter(root *confine.Root, dir *confine.Dir, rel string, entries []confine.Entry) (*rules, error) {
	if !slices.Contains(entries, confine.Entry{Name: ignoreFile}) {
		return r, nil
	}
	return r.with(root, dir, ignoreFile, rel)
}

// with adds the file name in dir, whose patterns apply below rel. Like git, it
// does without a file that it cannot read, or that is too large.
func (r *rules) with(root *confine.Root, dir *confine.Dir, name, rel string) (*rules, error) {
	if info, err := dir.Lstat(name); err != nil || !info.Mode.IsRegular() {
		return r, onlyShortage(err)
	}
	f, err := root.OpenIn(dir, name)
	if err != nil {
		return r, onlyShortage(err)
	}
	defer f.Close()
	raw, _, err := f.ReadAll(maxIgnoreBytes)
	if err != nil {
		return r, onlyShortage(err)
	}
	return r.withPatterns(raw, rel), nil
}

// onlyShortage drops any error but one that would wrongly leave rules out.
func onlyShortage(err error) error {
	if confine.IsShortage(err) {
		return err
	}
	return nil
}

func (r *rules) withPatterns(raw []byte, rel string) *rules {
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
func inheritedRules(root *confine.Root, start string) (*rules, error) {
	dir, err := root.Top()
	if err != nil {
		return nil, onlyShortage(err)
	}
	defer func() { dir.Close() }()
	r, err := repositoryRules(root, dir)
	if err != nil || start == "." {
		return r, err
	}
	rel := ""
	for name := range strings.SplitSeq(start, "/") {
		r, err = r.with(root, dir, ignoreFile, rel)
		if err != nil {
			return nil, err
		}
		rel = path.Join(rel, name)
		if r.covers(rel, true) {
			r = nil
		}
		child, err := dir.OpenDir(name)
		if err != nil {
			return r, onlyShortage(err)
		}
		dir.Close()
		dir = child
	}
	return r, nil
}

func repositoryRules(root *confine.Root, top *confine.Dir) (*rules, error) {
	git, err := top.OpenDir(".git")
	if err != nil {
		return nil, onlyShortage(err)
	}
	defer git.Close()
	info, err := git.OpenDir("info")
	if err != nil {
		return nil, onlyShortage(err)
	}
	defer info.Close()
	return (*rules)(nil).with(root, info, "exclude", "")
}

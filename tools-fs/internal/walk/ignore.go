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

// IgnoreFile is the name of a folder's own rules.
const IgnoreFile = ".gitignore"

const (
	// maxIgnoreBytes is some hundred times the largest ignore files in real use.
	maxIgnoreBytes = 1 << 20
	// Each nested ignore file compiles those above it again. These bound all
	// that is compiled on the way down to one folder.
	maxChainLines = 100_000
	maxChainBytes = 8 << 20
)

// Rules are the ignore files in force in one folder. Nil ignores nothing.
type Rules struct {
	sources []source
	matcher *gitignore.Matcher
	// lines and bytes were compiled for this folder and the ones above it.
	lines, bytes int
}

type source struct {
	dir      string
	patterns []byte
}

// Covers reports whether a path is ignored.
func (r *Rules) Covers(rel string, isDir bool) bool {
	return r != nil && r.matcher.MatchPath(rel, isDir)
}

// enter returns the rules for a folder with the given entries.
func (r *Rules) enter(root *confine.Root, dir *confine.Dir, rel string, entries []confine.Entry) (*Rules, error) {
	if !slices.Contains(entries, confine.Entry{Name: IgnoreFile}) {
		return r, nil
	}
	return r.with(root, dir, IgnoreFile, rel)
}

// In returns the rules for a folder at rel, given those of the folder above it.
func (r *Rules) In(root *confine.Root, dir *confine.Dir, rel string) (*Rules, error) {
	return r.with(root, dir, IgnoreFile, rel)
}

// Same reports whether two sets of rules were made from the same text.
func (r *Rules) Same(other *Rules) bool {
	if r == nil || other == nil {
		return r == other
	}
	return slices.EqualFunc(r.sources, other.sources, func(a, b source) bool { return a.dir == b.dir && bytes.Equal(a.patterns, b.patterns) })
}

// with adds the file name in dir, whose patterns apply below rel. Like git, it
// does without a file that it cannot read, or that is too large.
func (r *Rules) with(root *confine.Root, dir *confine.Dir, name, rel string) (*Rules, error) {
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

func (r *Rules) withPatterns(raw []byte, rel string) *Rules {
	doc, ok := text.Parse(raw)
	if !ok {
		return r
	}
	next := &Rules{matcher: gitignore.New("")}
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
func inheritedRules(root *confine.Root, start string) (*Rules, error) {
	dir, err := root.Top()
	if err != nil {
		return nil, onlyShortage(err)
	}
	defer func() { dir.Close() }()
	r, err := RepositoryRules(root, dir)
	if err != nil || start == "." {
		return r, err
	}
	rel := ""
	for name := range strings.SplitSeq(start, "/") {
		r, err = r.with(root, dir, IgnoreFile, rel)
		if err != nil {
			return nil, err
		}
		rel = path.Join(rel, name)
		if r.Covers(rel, true) {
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

// RepositoryRules returns those of .git/info/exclude.
func RepositoryRules(root *confine.Root, top *confine.Dir) (*Rules, error) {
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
	return (*Rules)(nil).with(root, info, "exclude", "")
}

package walk

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

const (
	maxGlobBytes = 4096
	// maxGlobChoices bounds the backtracking that braces can cause.
	maxGlobChoices = 4096
)

// A Glob is a checked pattern over slash-separated paths.
type Glob struct {
	pattern string
	// spelled, if set, is the pattern with its brackets taken as themselves.
	spelled string
	// A match has one of the endings, which spares most paths the real test.
	endings []string
	// name, if set, is the whole test: the pattern was "**/" and a name.
	name string
	// depth is the most names that a match can have, or 0 for any number.
	depth int
	// accents says that a match can depend on how a name's accents are stored.
	accents bool
}

// CheckGlob refuses a pattern that is malformed or too costly.
func CheckGlob(pattern string) error {
	if len(pattern) > maxGlobBytes || choices(pattern) > maxGlobChoices {
		return core.Errorf(core.ErrInvalidInput, "a glob may have %d bytes and %d alternatives at most", maxGlobBytes, maxGlobChoices)
	}
	if pattern == "" || !confine.Addressable(pattern) || !doublestar.ValidatePattern(pattern) {
		return core.Errorf(core.ErrInvalidInput, `%s is not a valid glob; put \ before a literal bracket or brace`, confine.Quote(pattern))
	}
	return nil
}

// NewGlob compiles a pattern that may use *, ?, [a-z], {a,b} and **.
func NewGlob(pattern string) (*Glob, error) {
	if err := CheckGlob(pattern); err != nil {
		return nil, err
	}
	pattern = norm.NFC.String(pattern)
	g := &Glob{pattern: pattern, endings: endings(pattern)}
	g.accents = strings.ContainsFunc(pattern, func(r rune) bool { return r >= utf8.RuneSelf || r == '?' || r == '[' })
	if strings.Contains(pattern, "[") && !strings.Contains(pattern, `\`) {
		g.spelled = strings.NewReplacer("[", `\[`, "]", `\]`).Replace(pattern)
	}
	if name, ok := strings.CutPrefix(pattern, "**/"); ok && !strings.Contains(name, "/") && !strings.Contains(name, "**") {
		g.name = name
	}
	if !strings.Contains(pattern, "**") {
		g.depth = strings.Count(pattern, "/") + 1
	}
	return g, nil
}

var plainEnding = regexp.MustCompile(`(?:\{([^][{}*?/\\]*)\})?([^][{}*?/\\]*)$`)

// endings returns the plain text that a pattern ends in, once for each choice of
// the plain braces before it, if it has them.
func endings(pattern string) []string {
	m := plainEnding.FindStringSubmatch(pattern)
	if strings.ContainsAny(pattern, `\[`) || strings.ContainsRune(pattern, utf8.RuneError) {
		return []string{""} // what looks plain may not be
	}
	all := []string{m[0]} // a name that is spelled like the pattern
	for choice := range strings.SplitSeq(m[1], ",") {
		all = append(all, choice+m[2])
	}
	return all
}

// choices bounds from above the patterns that the braces stand for.
func choices(pattern string) int {
	total := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		total *= strings.Count(group, ",") + 1
		if total > maxGlobChoices {
			break
		}
	}
	return total
}

// Match reports whether the glob matches a path, as it is or with its accents
// composed. Brackets also match themselves, as "app/[id]/*.ts" needs.
func (g *Glob) Match(path string) bool {
	return g.match(path) || g.accents && !norm.NFC.IsNormalString(path) && g.match(norm.NFC.String(path))
}

func (g *Glob) match(path string) bool {
	switch {
	case g.spelled != "" && strings.Contains(path, "[") && doublestar.MatchUnvalidated(g.spelled, path):
		return true
	case !slices.ContainsFunc(g.endings, func(ending string) bool { return strings.HasSuffix(path, ending) }):
		return false
	case g.name != "":
		name := path[strings.LastIndexByte(path, '/')+1:]
		return name == g.name || doublestar.MatchUnvalidated(g.name, name)
	}
	return path == g.pattern || doublestar.MatchUnvalidated(g.pattern, path)
}

// Reaches reports whether a match could lie inside a folder at this depth.
func (g *Glob) Reaches(depth int) bool { return g.depth == 0 || depth < g.depth }

// SplitGlob returns the folders that a pattern starts with, and the rest.
func SplitGlob(pattern string) (dir, rest string) { return doublestar.SplitPattern(pattern) }

package walk

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"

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
	// name, if set, is the whole test: the pattern was "**/" and a name.
	name string
	// suffix, if set, is all that name asks for.
	suffix string
	// depth is the most names that a match can have, or 0 for any number.
	depth int
}

// NewGlob compiles a pattern that may use *, ?, [a-z], {a,b} and **.
func NewGlob(pattern string) (*Glob, error) {
	if len(pattern) > maxGlobBytes || choices(pattern) > maxGlobChoices {
		return nil, core.Errorf(core.ErrInvalidInput, "a glob may have %d bytes and %d alternatives at most", maxGlobBytes, maxGlobChoices)
	}
	if pattern == "" || !confine.Addressable(pattern) || !doublestar.ValidatePattern(pattern) {
		return nil, core.Errorf(core.ErrInvalidInput, `%s is not a valid glob; put \ before a literal bracket or brace`, confine.Quote(pattern))
	}
	g := &Glob{pattern: pattern}
	if strings.Contains(pattern, "[") && !strings.Contains(pattern, `\`) {
		g.spelled = strings.NewReplacer("[", `\[`, "]", `\]`).Replace(pattern)
	}
	if name, ok := strings.CutPrefix(pattern, "**/"); ok && !strings.Contains(name, "/") && !strings.Contains(name, "**") {
		g.name = name
		if suffix, ok := strings.CutPrefix(name, "*"); ok && !strings.ContainsAny(suffix, `*?[{\`) {
			g.suffix = suffix
		}
	}
	if !strings.Contains(pattern, "**") {
		g.depth = strings.Count(pattern, "/") + 1
	}
	return g, nil
}

// choices bounds from above the patterns that the braces stand for.
func choices(pattern string) int {
	total := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		if total *= strings.Count(group, ",") + 1; total > maxGlobChoices {
			break
		}
	}
	return total
}

// Match reports whether the glob matches a path. Brackets also match
// themselves, as "app/[id]/*.ts" needs.
func (g *Glob) Match(path string) bool {
	switch {
	case g.spelled != "" && strings.Contains(path, "[") && doublestar.MatchUnvalidated(g.spelled, path):
		return true
	case g.suffix != "":
		return strings.HasSuffix(path, g.suffix)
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

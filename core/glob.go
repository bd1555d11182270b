package core

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// A glob is one pattern of [PathRules], folded and split at its slashes.
type glob struct {
	parts    []string
	anyDepth bool
}

func compileGlobs(patterns []string) ([]glob, error) {
	var globs []glob
	for _, pattern := range patterns {
		for _, plain := range expandBraces(foldPath(pattern)) {
			g, err := compileGlob(plain)
			if err != nil {
				return nil, Errorf(ErrInvalidInput, "the path rule %s: %w", quote(pattern), err)
			}
			globs = append(globs, g)
		}
	}
	return globs, nil
}

func compileGlob(pattern string) (glob, error) {
	if strings.HasPrefix(pattern, "!") {
		return glob{}, errors.New(`negation is not supported; write \! for a name that starts with "!"`)
	}
	pattern = strings.TrimRight(pattern, "/")
	g := glob{anyDepth: !strings.Contains(pattern, "/")}
	for part := range strings.SplitSeq(pattern, "/") {
		if part == ".." {
			return glob{}, errors.New(`it cannot hold ".."`)
		}
		part = strings.ReplaceAll(part, "[!", "[^")
		if _, err := path.Match(part, ""); err != nil {
			return glob{}, err
		}
		if part != "" && part != "." {
			g.parts = append(g.parts, part)
		}
	}
	for len(g.parts) > 1 && g.parts[0] == "**" {
		g.parts, g.anyDepth = g.parts[1:], true
	}
	if len(g.parts) == 0 {
		return glob{}, errors.New("it is empty")
	}
	return g, nil
}

// expandBraces turns "*.{a,b}" into "*.a" and "*.b", innermost braces first.
func expandBraces(pattern string) []string {
	open := -1
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			open = i
		case c == '}' && open >= 0:
			var all []string
			for choice := range strings.SplitSeq(pattern[open+1:i], ",") {
				all = append(all, expandBraces(pattern[:open]+choice+pattern[i+1:])...)
			}
			slices.Sort(all)
			return slices.Compact(all)
		}
	}
	return []string{pattern}
}

// coversFrom returns the index of the first name that g covers, or len(names).
func (g glob) coversFrom(names []string) int {
	for i := range names {
		if matchesStart(g.parts, names[i:]) {
			return i
		}
		if !g.anyDepth {
			break
		}
	}
	return len(names)
}

// matchesStart reports whether parts match names, or a folder above them.
func matchesStart(parts, names []string) bool {
	for ; len(parts) > 0; parts, names = parts[1:], names[1:] {
		if parts[0] == "**" {
			return len(parts) == 1 || glob{parts: parts[1:], anyDepth: true}.coversFrom(names) < len(names)
		}
		if len(names) == 0 {
			return false
		}
		if ok, _ := path.Match(parts[0], names[0]); !ok { // the syntax was checked
			return false
		}
	}
	return true
}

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
		plains, err := expandBraces(foldPath(pattern))
		for i := 0; i < len(plains) && err == nil; i++ {
			var g glob
			g, err = compileGlob(plains[i])
			globs = append(globs, g)
		}
		if err != nil {
			return nil, Errorf(ErrInvalidInput, "the path rule %s: %w", quote(pattern), err)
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
func expandBraces(pattern string) ([]string, error) {
	const maxChoices = 4096
	var plains []string
	for pending := []string{pattern}; len(pending) > 0; pending = pending[1:] {
		open, end := innerBraces(pending[0])
		switch {
		case open < 0:
			plains = append(plains, pending[0])
		case end < 0:
			return nil, errors.New(`a brace is not closed; write \{ for the character itself`)
		case len(plains)+len(pending) > maxChoices:
			return nil, errors.New("it has too many alternatives")
		default:
			for choice := range strings.SplitSeq(pending[0][open+1:end], ",") {
				pending = append(pending, pending[0][:open]+choice+pending[0][end+1:])
			}
		}
	}
	slices.Sort(plains)
	return slices.Compact(plains), nil
}

// innerBraces returns the offsets of the first pair to close, or -1 for each that is missing.
func innerBraces(pattern string) (open, end int) {
	open = -1
	for i := 0; i < len(pattern); i++ {
		c := pattern[i]
		switch {
		case c == '\\':
			i++
		case c == '{':
			open = i
		case c == '}' && open >= 0:
			return open, i
		}
	}
	return open, -1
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
		if ok, _ := path.Match(parts[0], names[0]); !ok && parts[0] != names[0] { // the syntax was checked
			return false
		}
	}
	return true
}

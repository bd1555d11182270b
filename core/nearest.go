package core

import "strings"

// Nearest returns the candidate that name was most likely meant to be, and
// false if none is close. It forgives letter case, separators, a few typing
// mistakes, and a missing or extra beginning or end.
func Nearest(name string, candidates []string) (string, bool) {
	const longest = 256 // no name is longer; the comparison is quadratic
	if len(name) > longest {
		return "", false
	}
	want := letters(name)
	best, bestCost := "", 0
	for _, candidate := range candidates {
		if len(candidate) > longest {
			continue
		}
		have := letters(candidate)
		cost := editDistance(want, have)
		near := cost <= max(1, min(len(want), len(have))/3) || extends(want, have) || extends(have, want)
		if near && (best == "" || cost < bestCost) {
			best, bestCost = candidate, cost
		}
	}
	return best, best != ""
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func letters(name string) []rune { return []rune(separators.Replace(strings.ToLower(name))) }

func extends(long, short []rune) bool {
	l, s := string(long), string(short)
	return len(short) >= 3 && (strings.HasPrefix(l, s) || strings.HasSuffix(l, s))
}

// editDistance counts insertions, deletions, substitutions and swaps.
func editDistance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			cost := old[j]
			if a[i] != b[j] {
				cost = 1 + min(cost, old[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				cost = min(cost, older[j-1]+1)
			}
			row[j+1] = cost
		}
	}
	return row[len(b)]
}

// suggest ends the message about an unknown name.
func suggest(name, plural string, known []string) string {
	if near, ok := Nearest(name, known); ok {
		return "did you mean " + quote(near) + "?"
	}
	if len(known) == 0 {
		return "there are no " + plural
	}
	return "the " + plural + " are " + strings.Join(known, ", ")
}

package page

import (
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// The model has seen a line that is gone, so a few words of a few are enough.
const (
	maxGoneLines = 3
	maxGoneBytes = 80
)

// Changes returns the lines that are new, changed or moved, each after "+ ", and those
// that are gone with nothing in their place, after "- ". It also counts the lines that stayed.
// On a page with several headings, the one that a change lies under comes first, after two
// spaces. Without it, a card that has moved to another column would only look new.
func Changes(before, after []string) (changes []string, stayed int) {
	pairs := common(before, after)
	remains := map[string]bool{}
	for _, line := range after {
		remains[line] = true
	}
	var next pair
	heading := "" // the latest that has not been shown
	hasSections := len(slices.DeleteFunc(slices.Clone(after), func(line string) bool { return !isHeading(line) })) > 1
	for _, kept := range append(pairs, pair{len(before), len(after)}) {
		added := after[next.after:kept.after]
		gone := slices.DeleteFunc(slices.Clone(before[next.before:kept.before]), func(line string) bool { return remains[line] })
		if len(added) == 0 && len(gone) == 0 && len(after) < len(before) {
			gone = before[next.before:kept.before] // one of several alike
		}
		opensSection := len(added) > 0 && isHeading(added[0])
		if hasSections && heading != "" && len(added)+len(gone) > 0 && !opensSection {
			changes = append(changes, "  "+core.Clip(heading, maxGoneBytes))
		}
		if len(added)+len(gone) > 0 {
			heading = ""
		}
		if kept.after < len(after) && isHeading(after[kept.after]) {
			heading = after[kept.after]
		}
		if len(gone) > len(added) {
			changes = append(changes, describeGone(gone)...)
		}
		for _, line := range added {
			changes = append(changes, "+ "+line)
		}
		next = pair{kept.before + 1, kept.after + 1}
	}
	return changes, len(pairs)
}

func isHeading(line string) bool {
	return strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "#"), " ")
}

func describeGone(gone []string) (lines []string) {
	for _, line := range gone[:min(len(gone), maxGoneLines)] {
		lines = append(lines, "- "+core.Clip(line, maxGoneBytes))
	}
	if len(gone) > maxGoneLines {
		lines = append(lines, fmt.Sprintf("- (and %d more lines)", len(gone)-maxGoneLines))
	}
	return lines
}

// A pair is the two places of one line.
type pair struct{ before, after int }

// common returns lines that both texts have in the same order. It takes n log n steps
// whatever a page does, and may miss some where a line is repeated.
func common(before, after []string) (pairs []pair) {
	start, end := 0, 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		pairs = append(pairs, pair{start, start})
		start++
	}
	for start+end < min(len(before), len(after)) && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	places := map[string][]int{}
	for i := start; i < len(before)-end; i++ {
		places[before[i]] = append(places[before[i]], i)
	}
	var matched []pair
	for i := start; i < len(after)-end; i++ {
		if left := places[after[i]]; len(left) > 0 {
			matched = append(matched, pair{left[0], i})
			places[after[i]] = left[1:]
		}
	}
	pairs = append(pairs, longestRising(matched)...)
	for i := end; i > 0; i-- {
		pairs = append(pairs, pair{len(before) - i, len(after) - i})
	}
	return pairs
}

// longestRising returns the most pairs whose first places rise too, by patience sorting.
func longestRising(pairs []pair) []pair {
	var tops []int // of each pile, as an index into pairs
	below := make([]int, len(pairs))
	for i, p := range pairs {
		pile, _ := slices.BinarySearchFunc(tops, p.before, func(top, place int) int { return pairs[top].before - place })
		below[i] = at(tops, pile-1)
		if pile == len(tops) {
			tops = append(tops, i)
		}
		tops[pile] = i
	}
	rising := make([]pair, len(tops))
	i := at(tops, len(tops)-1)
	for place := len(tops) - 1; place >= 0; place-- {
		rising[place], i = pairs[i], below[i]
	}
	return rising
}

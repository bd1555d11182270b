package notebook

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

const maxSelectorBytes = 1000

// A span is the cells from first to last, counted from 1.
type span struct{ first, last int }

// A selection that is empty has every cell.
type selection []span

// parseSelection reads a selector such as "1-3,7,10-".
func parseSelection(selector string) (selection, error) {
	if strings.TrimSpace(selector) == "" {
		return nil, nil
	}
	var all selection
	for part := range strings.SplitSeq(selector, ",") {
		from, to, isRange := strings.Cut(strings.ReplaceAll(part, "–", "-"), "-")
		s := span{number(from), number(from)}
		if isRange && strings.TrimSpace(to) == "" {
			s.last = math.MaxInt
		} else if isRange {
			s.last = number(to)
		}
		if s.first < 1 || s.last < s.first || len(selector) > maxSelectorBytes {
			return nil, core.Errorf(core.ErrInvalidInput, "pages must look like 1-3,7,10- and count from 1, not %s", confine.Quote(selector))
		}
		all = append(all, s)
	}
	return all, nil
}

// number returns 0 for anything but a positive number.
func number(text string) int {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

func (s selection) has(cell int) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(s span) bool { return s.first <= cell && cell <= s.last })
}

func (s selection) isOneCell() bool { return len(s) == 1 && s[0].first == s[0].last }

func (s selection) check(cells int) error {
	for _, part := range s {
		if part.first > cells {
			return core.Errorf(core.ErrInvalidInput, "there is no cell %d; the notebook has %d", part.first, cells)
		}
	}
	return nil
}

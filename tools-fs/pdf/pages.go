package pdf

import (
	"math"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

const maxSelectorBytes = 1000

// A span is the pages from first to last, counted from 1.
type span struct{ first, last int }

// parsePages reads a selector such as "1-3,7,10-". An empty one is every page.
func parsePages(selector string) ([]span, error) {
	if strings.TrimSpace(selector) == "" {
		return []span{{1, math.MaxInt}}, nil
	}
	var spans []span
	for part := range strings.SplitSeq(selector, ",") {
		from, to, isRange := strings.Cut(strings.ReplaceAll(part, "–", "-"), "-")
		s := span{first: number(from), last: number(to)}
		if !isRange {
			s.last = s.first
		} else if strings.TrimSpace(to) == "" {
			s.last = math.MaxInt
		}
		if s.first < 1 || s.last < s.first || len(selector) > maxSelectorBytes {
			return nil, core.Errorf(core.ErrInvalidInput, "pages must look like 1-3,7,10- and count from 1, not %s", confine.Quote(selector))
		}
		spans = append(spans, s)
	}
	return spans, nil
}

// number returns 0 for anything but a positive number.
func number(text string) int {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

// within ends each span at the last page.
func within(spans []span, pages int) ([]span, error) {
	for i, s := range spans {
		if s.first > pages {
			return nil, core.Errorf(core.ErrInvalidInput, "there is no page %d; the PDF has %d", s.first, pages)
		}
		spans[i].last = min(s.last, pages)
	}
	return spans, nil
}

func afterFirst(spans []span) []span {
	if spans[0].first == spans[0].last {
		return spans[1:]
	}
	spans[0].first++
	return spans
}

func format(spans []span) string {
	parts := make([]string, len(spans))
	for i, s := range spans {
		parts[i] = strconv.Itoa(s.first)
		if s.last > s.first {
			parts[i] += "-" + strconv.Itoa(s.last)
		}
	}
	return strings.Join(parts, ",")
}

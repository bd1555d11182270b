package office

import (
	"errors"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/office/internal/markdown"
)

// A presentation is slides, which count from 1.
type presentation interface {
	Count() int
	Write(out *markdown.Writer, wanted func(number int) bool)
}

func (c *call) slides(format string, deck presentation) (core.Result, error) {
	if c.doc.Entry != "" {
		return core.Result{}, errors.ErrUnsupported
	}
	if err := c.doc.CheckSelectors("a presentation", "pages"); err != nil {
		return core.Result{}, err
	}
	if err := c.failure(); err != nil {
		return core.Result{}, err
	}
	wanted, err := selectSlides(c.doc.Pages, deck.Count())
	if err != nil {
		return core.Result{}, err
	}
	page := &Page{Path: c.doc.Name, Format: format, TotalSlides: deck.Count(), selected: c.doc.Pages != ""}
	return c.fill(page, func(out *markdown.Writer) { deck.Write(out, wanted) })
}

// selectSlides reads a selector such as "1-3,7,10-". An empty one is every slide.
func selectSlides(selector string, total int) (wanted func(number int) bool, err error) {
	const maxSelectorBytes = 400
	if strings.TrimSpace(selector) == "" {
		return func(int) bool { return true }, nil
	}
	chosen := make([]bool, total+1)
	for part := range strings.SplitSeq(selector, ",") {
		from, to, isRange := strings.Cut(strings.ReplaceAll(part, "–", "-"), "-")
		first, last := slideNumber(from), slideNumber(to)
		if !isRange {
			last = first
		} else if strings.TrimSpace(to) == "" {
			last = max(total, first)
		}
		if first < 1 || last < first || len(selector) > maxSelectorBytes {
			return nil, core.Errorf(core.ErrInvalidInput, "pages must look like 1-3,7,10- and count from 1, not %s", confine.Quote(selector))
		}
		if first > total {
			return nil, core.Errorf(core.ErrInvalidInput, "there is no slide %d; the presentation has %d", first, total)
		}
		for number := first; number <= min(last, total); number++ {
			chosen[number] = true
		}
	}
	return func(number int) bool { return number <= total && chosen[number] }, nil
}

// slideNumber returns 0 for anything but a positive number.
func slideNumber(text string) int {
	number, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0
	}
	return int(number)
}

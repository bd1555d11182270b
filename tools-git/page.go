package gittools

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

const (
	// maxLineBytes keeps one minified line from taking a whole page.
	maxLineBytes = 2000
	// notesBytes is kept free on each page, for its heading and closing notes.
	notesBytes = 400
	// shortID is unambiguous in all but the very largest repositories.
	shortID = 10
)

// Paging says where a page of results ends.
type Paging struct {
	// NextOffset is the offset of the next page, or zero on the last one.
	NextOffset int `json:"next_offset,omitempty"`
	// Remaining is how many lines or entries follow. A [Log] does not count them.
	Remaining int `json:"remaining,omitempty"`
}

func (p Paging) note() string {
	switch {
	case p.NextOffset == 0:
		return ""
	case p.Remaining == 0:
		return fmt.Sprintf("[more follow; continue with offset=%d]\n", p.NextOffset)
	}
	return fmt.Sprintf("[%d more; continue with offset=%d]\n", p.Remaining, p.NextOffset)
}

// A pager is offered every item of a result, and takes those of one page.
type pager struct {
	Paging
	first, at int // the number of the first item wanted, and of the next offered
	room      int
	taken     int
	limit     int // of items, or zero
	text      strings.Builder
}

// newPager starts at the item numbered offset, where the first is numbered base.
func newPager(ctx context.Context, offset, base int) *pager {
	return &pager{first: max(offset, base), at: base, room: core.OutputLimit(ctx) - notesBytes}
}

func (p *pager) wants() bool { return p.at >= p.first && p.NextOffset == 0 }

// take reports whether the next item, which has this text, is on the page.
func (p *pager) take(text string) bool {
	if p.wants() && p.taken > 0 && (len(text) > p.room || p.taken == p.limit) {
		p.NextOffset = p.at
	}
	taken := p.wants()
	p.at++
	if taken {
		p.room, p.taken = p.room-len(text), p.taken+1
	} else if p.NextOffset > 0 {
		p.Remaining++
	}
	return taken
}

// line offers a line of content, which goes to p.text if it is taken.
func (p *pager) line(line string, cut int) {
	if p.wants() {
		line = printable(line, cut) + "\n"
	}
	if p.take(line) {
		p.text.WriteString(line)
	}
}

// check refuses an offset that is past the end.
func (p *pager) check(base int) error {
	if p.taken == 0 && p.first > base {
		return core.Errorf(core.ErrInvalidInput, "offset %d is past the end; there are %d in all", p.first, p.at-base)
	}
	return nil
}

// printable makes a line valid UTF-8 of a bounded length, and marks what is lost.
func printable(line string, cut int) string {
	if end := maxLineBytes; len(line) > end {
		for end > maxLineBytes-utf8.UTFMax && !utf8.RuneStart(line[end]) {
			end--
		}
		line, cut = line[:end], cut+len(line)-end
	}
	line = strings.ToValidUTF8(line, "\uFFFD")
	if cut > 0 {
		return fmt.Sprintf("%s[… %d more bytes]", line, cut)
	}
	return line
}

func lossyNote(text string) string {
	if strings.Contains(text, "\uFFFD") {
		return "[\uFFFD may stand for bytes that are not UTF-8]\n"
	}
	return ""
}

func deniedNote(n int) string {
	if n == 0 {
		return ""
	}
	return "[" + count(n, "protected path") + " left out]\n"
}

func submodulesNote(present bool) string {
	if !present {
		return ""
	}
	return "[changes inside submodules were not looked at]\n"
}

const unsignedNote = "[not signed, though git's configuration asks for it]\n"

func hooksNote(skipped []string) string {
	if len(skipped) == 0 {
		return ""
	}
	return "[hooks were skipped: " + strings.Join(skipped, ", ") + "]\n"
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func short(id string) string { return id[:min(len(id), shortID)] }

func quote(text string) string { return strconv.Quote(core.Clip(text, 200)) }

// chomp drops the ending of the last line.
func chomp(text string) string { return strings.TrimSuffix(text, "\n") }

func lines[T interface{ line() string }](items []T) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString(item.line() + "\n")
	}
	return text.String()
}

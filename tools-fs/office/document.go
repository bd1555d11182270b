package office

import (
	"errors"
	"iter"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/office/internal/markdown"
)

// maxLineBytes is where a paragraph is broken, so that offset reaches all of any.
const maxLineBytes = 8000

func (c *call) document(format string, write func(*markdown.Writer)) (core.Result, error) {
	if c.doc.Entry != "" { // the archive's decoder suggests the nearest part
		return core.Result{}, errors.ErrUnsupported
	}
	if err := c.doc.CheckSelectors("a text document"); err != nil {
		return core.Result{}, err
	}
	return c.fill(&Page{Path: c.doc.Name, Format: format}, write)
}

// fill gives the page the lines that offset and limit name, as far as they fit.
func (c *call) fill(page *Page, write func(*markdown.Writer)) (core.Result, error) {
	room := c.room(page)
	width := min(room-len("\n"), maxLineBytes)
	first := max(c.doc.Offset, 1)
	if c.doc.Offset < 0 {
		total := c.eachLine(write, width, func(int, string) {})
		first = max(total+c.doc.Offset+1, 1)
		c.pkg.Allow(c.opts.MaxBytes)
	}
	page.Lines = []string{}
	total := c.eachLine(write, width, func(number int, line string) {
		if number < first {
			return
		}
		room -= len(line) + len("\n")
		if room < 0 || c.doc.Limit > 0 && len(page.Lines) == c.doc.Limit {
			page.NextOffset = number
			c.pkg.Fail(errPageFull)
			return
		}
		page.Lines = append(page.Lines, strings.Clone(line))
	})
	if err := c.failure(); err != nil {
		return core.Result{}, err
	}
	if first > max(total, 1) {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "offset %d is past the end of %s, whose last line is %d", first, confine.Quote(c.doc.Name), total)
	}
	if total == 0 {
		page.Notes = append(page.Notes, "it has no text")
	}
	return core.Present(page, nil)
}

// eachLine makes one pass, and returns how many lines it met. A blank line counts only
// between others.
func (c *call) eachLine(write func(*markdown.Writer), width int, use func(number int, line string)) (total int) {
	give := func(line string) {
		if c.pkg.Err() == nil { // or else the block may be cut short
			total++
			use(total, line)
		}
	}
	blankWaits := false
	write(markdown.NewWriter(func(block string) {
		for line := range brokenLines(block, width) {
			if line != "" && blankWaits {
				give("")
			}
			if line != "" {
				give(line)
			}
			blankWaits = line == "" && total > 0
		}
	}))
	return total
}

// brokenLines yields the lines of a block, each of at most width bytes.
func brokenLines(block string, width int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.SplitSeq(block, "\n") {
			for len(line) > width {
				end := breakPoint(line, width)
				if !yield(line[:end]) {
					return
				}
				line = line[end:]
			}
			if !yield(line) {
				return
			}
		}
	}
}

// breakPoint is after a late space, or else before a character.
func breakPoint(line string, width int) int {
	if space := strings.LastIndexByte(line[:width], ' '); space > width/2 {
		return space + 1
	}
	end := width
	for end > width-utf8.UTFMax && !utf8.RuneStart(line[end]) {
		end--
	}
	return end
}

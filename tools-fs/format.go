package fstools

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

// pageRoom is the output limit, less room for a header and closing notes.
func pageRoom(ctx context.Context) int {
	const notes = 384
	return max(core.OutputLimit(ctx)-notes, 1)
}

// unlessFailed drops a result that was left half made, which [core.Present] would
// show beside the error.
func unlessFailed[T any](result *T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return result, nil
}

// display quotes a name that could otherwise pass for more lines of output.
func display(path string) string {
	if confine.Addressable(path) {
		return path
	}
	return strconv.Quote(path)
}

func plural(n int, noun string) string {
	switch {
	case n == 1:
	case noun == "entry":
		noun = "entries"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func digits(n int64) int {
	count := 1
	for ; n >= 10; n /= 10 {
		count++
	}
	return count
}

func byteSize(n int64) string {
	if n < 1024 {
		return strconv.FormatInt(n, 10) + " B"
	}
	size, unit := float64(n)/1024, 0
	for ; size >= 1024; size /= 1024 {
		unit++
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}

// Paging says where a page of results ends, and what a search passed over.
type Paging struct {
	// NextOffset is the offset of the next page, or zero on the last one.
	NextOffset int `json:"next_offset,omitempty"`
	// LeftOut is counted on the last page. A folder counts once.
	LeftOut LeftOut `json:"left_out,omitzero"`
}

// LeftOut counts the entries that a walk passed over.
type LeftOut struct {
	// Ignored are covered by a .gitignore file.
	Ignored int `json:"ignored,omitempty"`
	// Denied are hidden by the path policy. The count does not depend on the pattern.
	Denied int `json:"denied,omitempty"`
	// Binary are files that are not text.
	Binary int `json:"binary,omitempty"`
	// Special are links, FIFOs, sockets and devices.
	Special int `json:"special,omitempty"`
	// Unreadable could not be opened.
	Unreadable int `json:"unreadable,omitempty"`
}

// nothingReadable stands for "no matches" where some of the tree was not searched.
const nothingReadable = "nothing was found in what could be read, but the search is incomplete"

// close ends the lines of a page. The tool's name, if any, ends in a space.
func (p Paging) close(lines []string, tool string) string {
	if p.NextOffset > 0 {
		lines = append(lines, fmt.Sprintf("[more follow; continue with %soffset=%d, or narrow the search]", tool, p.NextOffset))
	}
	var parts []string
	for _, part := range []struct {
		count int
		what  string
	}{
		{p.LeftOut.Ignored, "ignored by .gitignore (give one as path to look in it)"},
		{p.LeftOut.Denied, "denied by the path policy"},
		{p.LeftOut.Binary, "binary"},
		{p.LeftOut.Special, "links or special files (give a link as path to follow it)"},
		{p.LeftOut.Unreadable, "unreadable"},
	} {
		if part.count > 0 {
			parts = append(parts, strconv.Itoa(part.count)+" "+part.what)
		}
	}
	if parts != nil {
		lines = append(lines, "[left out: "+strings.Join(parts, ", ")+"]")
	}
	return strings.Join(lines, "\n")
}

// A pager picks one page out of a stream of results.
type pager struct {
	offset, room int
	seen, taken  int
	limit        int // zero for none
	full         bool
}

func newPager(ctx context.Context, offset int) (*pager, error) {
	if offset < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "offset cannot be negative")
	}
	return &pager{offset: offset, room: pageRoom(ctx)}, nil
}

// skips reports whether the next result comes before the page.
func (p *pager) skips() bool {
	p.seen++
	return p.seen <= p.offset
}

// fits reports whether the page takes one more line. The first always fits.
func (p *pager) fits(line string) bool {
	p.room -= len(line) + 1
	if p.room < 0 && p.taken > 0 || p.atLimit() {
		p.full = true
	}
	if !p.full {
		p.taken++
	}
	return !p.full
}

func (p *pager) atLimit() bool { return p.limit > 0 && p.taken >= p.limit }

func (p *pager) finish(left LeftOut) (Paging, error) {
	switch {
	case p.full:
		return Paging{NextOffset: p.offset + p.taken}, nil
	case p.taken == 0 && p.seen > 0:
		return Paging{}, core.Errorf(core.ErrInvalidInput, "offset %d is past the end: there are %s", p.offset, plural(p.seen, "result"))
	}
	return Paging{LeftOut: left}, nil
}

package office

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
)

// A Page is a part of a document, a workbook or a presentation.
type Page struct {
	Path string `json:"path"`
	// Format is "docx", "xlsx", "pptx", "odt", "ods" or "odp".
	Format string `json:"format"`
	// TotalSlides is set for a presentation, and Sheets for a workbook.
	TotalSlides int     `json:"total_slides,omitempty"`
	Sheets      []Sheet `json:"sheets,omitempty"`
	// Lines are Markdown, or a sheet's rows, each after its number.
	Lines []string `json:"lines"`
	// NextOffset asks for the rest, if there is more: with the same pages in a
	// presentation, and with NextEntry in a workbook.
	NextOffset int    `json:"next_offset,omitempty"`
	NextEntry  string `json:"next_entry,omitempty"`
	// Notes are our own remarks, apart from the content.
	Notes []string `json:"notes,omitempty"`

	sheetList string // for the heading; empty if the lines name every sheet
	selected  bool   // pages was given
}

// A Sheet is a tab of a workbook.
type Sheet struct {
	Name   string `json:"name"`
	Hidden bool   `json:"hidden,omitempty"`
}

// String returns the page as read_file shows it.
func (p *Page) String() string {
	lines := append([]string{p.heading()}, p.Lines...)
	for _, note := range p.Notes {
		lines = append(lines, "["+note+"]")
	}
	switch {
	case p.NextOffset == 0:
	case p.Sheets != nil:
		lines = append(lines, fmt.Sprintf("[more follows; continue with entry=%q offset=%d]", p.NextEntry, p.NextOffset))
	case p.selected:
		lines = append(lines, fmt.Sprintf("[more follows; continue with the same pages and offset=%d]", p.NextOffset))
	default:
		lines = append(lines, fmt.Sprintf("[more follows; continue with offset=%d]", p.NextOffset))
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

func (p *Page) heading() string {
	about := p.Format
	if p.TotalSlides > 0 {
		about += ", slides: " + strconv.Itoa(p.TotalSlides)
	}
	if p.sheetList != "" {
		about += "; entry names a sheet: " + p.sheetList
	}
	return displayName(p.Path) + " (" + about + ")"
}

// displayName quotes a name only if it could pass for more than one line.
func displayName(name string) string {
	name = core.Clip(name, 300)
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.Quote(name)
	}
	return name
}

// errPageFull ends the reading once no more is wanted.
var errPageFull = errors.New("the page is full")

const (
	// closingBytes is left for the notes and for the line that says how to go on.
	closingBytes = 400
	// leastRoom lets a page make progress under any output limit.
	leastRoom = 64
)

// room is how many bytes of lines a page may have.
func (c *call) room(p *Page) int {
	return max(core.OutputLimit(c.ctx)-len(p.heading())-closingBytes, leastRoom)
}

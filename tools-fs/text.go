package fstools

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/tools-fs/internal/hashline"
	"example.com/toolports.git/tools-fs/internal/text"
)

// A Text is a page of a text file.
type Text struct {
	Path string `json:"path"`
	// Target is the file's own path, if Path reached it through a link or a
	// name that only looks the same.
	Target string `json:"target,omitempty"`
	// Version names the file's content. It is empty if the file cannot be edited.
	Version string `json:"version,omitempty"`
	// Encoding is the one that the text was read in, such as "utf-8", "utf-16le" or
	// "shift_jis". Guessed says that it is "windows-1252" only because the file is not
	// UTF-8, and nothing said what it is.
	Encoding string `json:"encoding"`
	Guessed  bool   `json:"guessed,omitempty"`
	// BOM says that the file starts with a byte order mark.
	BOM bool `json:"bom,omitempty"`
	// LineEnding is "CRLF", "CR" or "CRLF and LF", or empty if the lines end in LF.
	LineEnding string `json:"line_ending,omitempty"`
	// Size is -1 for the content of a gzip file, which does not state it.
	Size int64 `json:"size"`
	// TotalLines is -1 if a very large file was not read to its end.
	TotalLines int `json:"total_lines"`
	// Lines are in order. A file that did not fit has a gap in its middle.
	Lines []Line `json:"lines"`
	// NextOffset is the number of the first line that a gap or the page's end
	// leaves out, or zero if there is none.
	NextOffset int `json:"next_offset,omitempty"`
	// Notes are remarks on the file, apart from its content.
	Notes []string `json:"notes,omitempty"`

	anchored   bool
	transcoded bool // U+FFFD in a line may stand for other bytes
	queryable  bool // the file is JSON, for which there is a decoder
}

// A Line is one line of a file, as UTF-8 and without its ending.
type Line struct {
	// Number counts from 1.
	Number int    `json:"number"`
	Text   string `json:"text"`
	// Clipped is how many bytes were left off the end of Text.
	Clipped int64 `json:"clipped,omitempty"`
}

// Anchor returns the name by which a [Patch] refers to the line.
func (l Line) Anchor() string { return hashline.At(l.Number, l.Text).String() }

const clipMark = "… [+%d bytes]"

func (l Line) append(out []byte, anchored bool) []byte {
	if anchored {
		out = hashline.At(l.Number, l.Text).Append(out)
	} else {
		out = strconv.AppendInt(out, int64(l.Number), 10)
	}
	out = append(append(out, '\t'), l.Text...)
	if l.Clipped > 0 {
		out = fmt.Appendf(out, clipMark, l.Clipped)
	}
	return append(out, '\n')
}

func (t *Text) nextOffset() int {
	for i, line := range t.Lines {
		isLast := i == len(t.Lines)-1
		if isLast && line.Number != t.TotalLines || !isLast && t.Lines[i+1].Number > line.Number+1 {
			return line.Number + 1
		}
	}
	return 0
}

// cost is the length of what [Line.append] gives.
func (t *Text) cost(l text.Line) int {
	n := digits(int64(l.Number)) + len("\t\n") + len(l.Text)
	if t.anchored {
		n += len("#a3f1")
	}
	if l.Clipped > 0 {
		n += len(clipMark) + digits(l.Clipped)
	}
	return n
}

// String returns the page as read_file shows it.
func (t *Text) String() string {
	out := append(t.appendHeader(make([]byte, 0, 256+min(max(t.Size, 0), 32<<10)*5/4)), '\n')
	last, clipped := 0, t.hasClipped()
	for i, line := range t.Lines {
		if i > 0 && line.Number > last+1 {
			out = fmt.Appendf(out, "[lines %d-%d left out; read them with offset=%d]\n", last+1, line.Number-1, last+1)
		}
		out, last = line.append(out, t.anchored), line.Number
	}
	if last > 0 && last != t.TotalLines {
		out = fmt.Appendf(out, "[more lines follow; continue with offset=%d]\n", last+1)
	}
	switch {
	case t.queryable:
		out = append(out, "[long lines are clipped; query reaches any part of JSON with a jq expression, such as keys or .[0]]\n"...)
	case clipped && len(t.Lines) > 1:
		out = append(out, "[long lines are clipped; read one with limit=1 to see more of it]\n"...)
	case clipped:
		out = append(out, "[the line is clipped; grep shows the text around a match in it]\n"...)
	}
	for _, note := range t.Notes {
		out = fmt.Appendf(out, "[%s]\n", note)
	}
	return string(out[:len(out)-1])
}

func (t *Text) hasClipped() bool {
	return slices.ContainsFunc(t.Lines, func(l Line) bool { return l.Clipped > 0 })
}

func (t *Text) has(r rune) bool {
	return slices.ContainsFunc(t.Lines, func(l Line) bool { return strings.ContainsRune(l.Text, r) })
}

// storage lists what the lines do not show of how the file is stored, and a rewrite could lose.
func (t *Text) storage() []string {
	var facts []string
	switch {
	case t.Guessed:
		facts = append(facts, t.Encoding+" is a guess: pass encoding if it reads wrong")
	case t.transcoded && t.has(utf8.RuneError):
		facts = append(facts, t.Encoding+" with invalid bytes as \ufffd")
	case t.Encoding != text.UTF8:
		facts = append(facts, t.Encoding)
	}
	if t.BOM {
		facts = append(facts, "BOM")
	}
	if t.LineEnding != "" {
		facts = append(facts, t.LineEnding)
	}
	if t.has(0) {
		facts = append(facts, "has NUL")
	}
	return facts
}

func (t *Text) appendHeader(out []byte) []byte {
	out = append(out, display(t.Path)...)
	if t.Target != "" {
		out = append(append(out, " -> "...), display(t.Target)...)
	}
	out = append(out, " ("...)
	switch {
	case t.TotalLines == 0:
		out = append(out, "empty"...)
	case t.TotalLines < 0 && t.Size < 0:
		out = append(out, "length unknown"...)
	case t.TotalLines < 0:
		out = append(out, byteSize(t.Size)...)
	default:
		out = append(out, plural(t.TotalLines, "line")...)
	}
	for _, fact := range t.storage() {
		out = append(append(out, ", "...), fact...)
	}
	out = append(out, ')')
	if t.Version != "" {
		out = append(append(out, " version="...), t.Version...)
	}
	return out
}

package source

import (
	"bytes"
	"iter"
	"sort"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

const (
	byteOrderMark = "\ufeff"
	// maxShownLine bounds a line in an answer, since a minified file has only one.
	maxShownLine = 200
)

// A Position is a place as language servers count it: from zero, and in UTF-16 units.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// A Text is a file's content, with its lines found.
type Text struct {
	// Mark is the byte order mark that the file starts with, if any. Body is the rest.
	Mark, Body string
	starts     []int
}

// NewText counts LF, CRLF and a lone CR as line endings, as the protocol does.
func NewText(content []byte) *Text {
	body, marked := bytes.CutPrefix(content, []byte(byteOrderMark))
	t := &Text{Body: string(body), starts: []int{0}}
	if marked {
		t.Mark = byteOrderMark
	}
	for i, c := range body {
		beforeLF := i+1 < len(body) && body[i+1] == '\n'
		if c == '\n' || c == '\r' && !beforeLF {
			t.starts = append(t.starts, i+1)
		}
	}
	return t
}

// Lines returns how many lines there are.
func (t *Text) Lines() int {
	if t.starts[len(t.starts)-1] == len(t.Body) {
		return len(t.starts) - 1
	}
	return len(t.starts)
}

// Line returns a line without its ending, or "" if there is none. The first is 0.
func (t *Text) Line(n int) string {
	if n < 0 || n >= len(t.starts) {
		return ""
	}
	end := len(t.Body)
	if n+1 < len(t.starts) {
		end = t.starts[n+1]
	}
	return strings.TrimRight(t.Body[t.starts[n]:end], "\r\n")
}

// Shown returns a line for an answer, with its indentation.
func (t *Text) Shown(n int) string { return core.Clip(t.Line(n), maxShownLine) }

// Excerpt returns the line of a position without its indentation. Of a long one it
// returns the part around that position.
func (t *Text) Excerpt(p Position) string {
	line := t.Line(p.Line)
	offset, ok := t.Offset(p)
	if !ok || offset-t.starts[p.Line] < maxShownLine*3/4 {
		return core.Clip(strings.TrimSpace(line), maxShownLine)
	}
	from := offset - t.starts[p.Line] - maxShownLine/4
	for from > 0 && !utf8.RuneStart(line[from]) {
		from--
	}
	return "…" + core.Clip(strings.TrimSpace(line[from:]), maxShownLine)
}

// Offset returns where a position lies in Body. It is not ok past the end of a line, or
// inside a character. A byte that is not UTF-8 counts as one unit, as it is sent.
func (t *Text) Offset(p Position) (offset int, ok bool) {
	if p.Line < 0 || p.Line >= len(t.starts) {
		return 0, false
	}
	line, units := t.Line(p.Line), 0
	for i, r := range line {
		if units >= p.Character {
			return t.starts[p.Line] + i, units == p.Character
		}
		units += utf16.RuneLen(r)
	}
	return t.starts[p.Line] + len(line), units == p.Character
}

// Position is the inverse of Offset.
func (t *Text) Position(offset int) Position {
	p := Position{Line: sort.SearchInts(t.starts, offset+1) - 1}
	for _, r := range t.Body[t.starts[p.Line]:offset] {
		p.Character += utf16.RuneLen(r)
	}
	return p
}

// Words yields the offset of each match of a word that is not part of a longer name.
func Words(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; word != ""; {
			found := strings.Index(text[from:], word)
			if found < 0 {
				return
			}
			start := from + found
			from = start + len(word)
			before, _ := utf8.DecodeLastRuneInString(text[:start])
			after, _ := utf8.DecodeRuneInString(text[from:])
			if !InName(before) && !InName(after) && !yield(start) {
				return
			}
		}
	}
}

// HasWord reports whether [Words] finds any.
func HasWord(text, word string) bool {
	for range Words(text, word) {
		return true
	}
	return false
}

// InName reports whether a character can be part of an identifier.
func InName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

package ipynb

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"example.com/toolports.git/tools-fs/internal/text"
)

// Replace returns the splices of a notebook's JSON that replace each old in the cell's
// source. All else stays as it is stored, however it is escaped.
func (c Cell) Replace(notebook, old, replacement string) []text.Splice {
	stored := notebook[c.Start:c.End]
	inserted, between := escape(replacement), ""
	if stored[0] == '[' { // a list has a string for each line, indented as the first is
		between = `",` + stored[1:strings.IndexByte(stored, '"')] + `"`
		lines := strings.SplitAfter(replacement, "\n")
		for i, line := range lines {
			lines[i] = escape(line)
		}
		inserted = strings.Join(lines, between)
	}
	at := cursor{json: stored, stored: strings.IndexByte(stored, '"') + 1}
	var splices []text.Splice
	for from := 0; strings.Contains(c.Source[from:], old); {
		start := from + strings.Index(c.Source[from:], old)
		from = start + len(old)
		s := text.Splice{Start: int(c.Start) + at.advance(start), Text: inserted}
		s.End = int(c.Start) + at.advance(from)
		if from == len(c.Source) {
			s.Text = strings.TrimSuffix(inserted, between) // no line follows
		}
		splices = append(splices, s)
	}
	return splices
}

// escape returns text as it stands inside a JSON string.
func escape(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return out.String()[1 : out.Len()-len("\"\n")]
}

// Unescape returns what text would mean inside a source's JSON, or false if it could not stand there.
func Unescape(text string) (string, bool) {
	var lines []string
	if json.Unmarshal([]byte(`["`+text+`"]`), &lines) != nil {
		return "", false
	}
	for _, line := range lines[:len(lines)-1] {
		if !strings.HasSuffix(line, "\n") {
			return "", false
		}
	}
	return strings.Join(lines, ""), true
}

// A cursor moves forward through a source and its valid JSON together.
type cursor struct {
	json            string
	decoded, stored int
}

// advance returns where an offset in the source is stored. Between two strings of a
// list, that is inside the later one.
func (c *cursor) advance(to int) int {
	for {
		if c.json[c.stored] == '"' {
			gap := strings.IndexByte(c.json[c.stored+1:], '"')
			if gap < 0 {
				return c.stored
			}
			c.stored += gap + len(`""`)
			continue
		}
		if c.decoded >= to {
			return c.stored
		}
		decoded, stored := step(c.json[c.stored:])
		c.decoded, c.stored = c.decoded+decoded, c.stored+stored
	}
}

// step measures the first byte or escape in a JSON string, as text and as it is stored.
func step(s string) (decoded, stored int) {
	const unit = len(`\u0000`)
	hex := func(s string) rune {
		n, _ := strconv.ParseUint(s[2:unit], 16, 16) // the decoder has checked it
		return rune(n)
	}
	switch {
	case s[0] != '\\':
		return 1, 1
	case s[1] != 'u':
		return 1, 2
	case !utf16.IsSurrogate(hex(s)):
		return utf8.RuneLen(hex(s)), unit
	case strings.HasPrefix(s[unit:], `\u`) && utf16.DecodeRune(hex(s), hex(s[unit:])) != utf8.RuneError:
		return utf8.UTFMax, 2 * unit
	}
	return utf8.RuneLen(utf8.RuneError), unit
}

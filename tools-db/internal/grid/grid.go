// Package grid collects a result within its limits, and writes it as text.
package grid

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// A Kind is the class of a value.
type Kind string

// The kinds of value.
const (
	Null    Kind = "null"
	Number  Kind = "number"
	Bool    Kind = "bool"
	Text    Kind = "text"
	Escaped Kind = "escaped"
	Blob    Kind = "blob"
)

// A Value is one cell of a result.
type Value struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text,omitempty"`
	// Size is the length in bytes of a value that was cut, and otherwise zero.
	Size int `json:"size,omitempty"`
}

// A Cell is a value as a driver has it. Its bytes are only borrowed.
type Cell struct {
	Kind Kind
	Data []byte
	// Size is the whole value's length, if Data is only its start.
	Size int
}

// Limits bound a result.
type Limits struct{ Rows, CellBytes, Bytes int }

// reserve is the room that is kept for the lines after the rows.
const reserve = 700

// A Grid is a result that a driver fills.
type Grid struct {
	Limits  Limits
	Columns []string
	Rows    [][]Value
	// Full says that a row was left out.
	Full  bool
	Notes []string

	used int
}

// Start names the columns, and forgets the rows of an earlier attempt.
func (g *Grid) Start(columns []string) {
	*g = Grid{Limits: g.Limits, Columns: columns, Rows: [][]Value{}, used: min(reserve, g.Limits.Bytes/2)}
	for i, name := range columns {
		columns[i] = core.Clip(name, 128)
		g.used += len(heading(columns[i])) + len(textMark) + 1
	}
}

// Add takes a row, or reports false if there is no room for it. The first row
// is always taken, with its cells cut as short as it takes.
func (g *Grid) Add(cells []Cell) bool {
	if g.Full || len(g.Rows) == g.Limits.Rows {
		g.Full = true
		return false
	}
	row := make([]Value, len(cells))
	for limit := g.Limits.CellBytes; ; limit /= 2 {
		size := g.used
		for i, c := range cells {
			row[i] = c.value(limit)
			size += len(field(row[i], true, "NULL")) + 1
		}
		if size <= g.Limits.Bytes || len(g.Rows) == 0 && limit <= 16 {
			g.Rows, g.used = append(g.Rows, row), size
			return true
		}
		if len(g.Rows) > 0 {
			g.Full = true
			return false
		}
	}
}

// Note adds a remark to show after the rows.
func (g *Grid) Note(text string) {
	if len(g.Notes) < 3 {
		g.Notes = append(g.Notes, core.Clip(text, 160))
	}
}

func (c Cell) value(limit int) Value {
	v, data := Value{Kind: c.Kind}, c.Data
	if c.Kind == Blob {
		limit /= 2
	}
	if size := max(c.Size, len(data)); size > limit && c.Kind != Bool {
		end := min(limit, len(data))
		for c.Kind == Text && end < len(data) && end > max(limit-utf8.UTFMax, 0) && !utf8.RuneStart(data[end]) {
			end--
		}
		data, v.Size = data[:end], size
	}
	v.Text = string(data)
	switch {
	case c.Kind == Blob:
		v.Text = hex.EncodeToString(data)
	case c.Kind == Text && (!utf8.Valid(data) || strings.ContainsFunc(v.Text, isControl)):
		v.Kind, v.Text = Escaped, escape(v.Text)
	}
	return v
}

func isControl(r rune) bool { return r < ' ' && r != '\n' && r != '\r' && r != '\t' || r == 0x7f }

// escape writes as \xNN each byte that is not text, or that CSV gives a meaning.
func escape(text string) string {
	var out strings.Builder
	for text != "" {
		r, n := utf8.DecodeRuneInString(text)
		if n == 1 && (r < ' ' || r >= 0x7f || strings.ContainsRune(`\'",`, r)) {
			fmt.Fprintf(&out, `\x%02x`, text[0])
		} else {
			out.WriteString(text[:n])
		}
		text = text[n:]
	}
	return out.String()
}

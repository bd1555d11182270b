package dbtools

import "example.com/toolports.git/tools-db/internal/grid"

// A Value is one cell of [Rows].
type Value struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text,omitempty"`
	// Size is the whole length in bytes of a value that was cut, and otherwise zero.
	Size int `json:"size,omitempty"`
}

// A Kind says how to read the Text of a [Value].
type Kind string

// The kinds of value.
const (
	KindNull    Kind = "null"    // Text is empty
	KindNumber  Kind = "number"  // exact digits, or Infinity, -Infinity or NaN
	KindBool    Kind = "bool"    // true or false
	KindText    Kind = "text"    // also times and other types, as the engine writes them
	KindEscaped Kind = "escaped" // text with control characters or bytes that are not UTF-8, given as \xNN
	KindBlob    Kind = "blob"    // hexadecimal
)

// The drivers fill a grid, which cannot import this package and so has a value of
// its own, with the same kinds.

func valueOf(v grid.Value) Value { return Value{Kind: Kind(v.Kind), Text: v.Text, Size: v.Size} }

func (v Value) inGrid() grid.Value {
	return grid.Value{Kind: grid.Kind(v.Kind), Text: v.Text, Size: v.Size}
}

func mapCells[From, To any](rows [][]From, convert func(From) To) [][]To {
	out := make([][]To, len(rows))
	for i, row := range rows {
		out[i] = make([]To, len(row))
		for j, cell := range row {
			out[i][j] = convert(cell)
		}
	}
	return out
}

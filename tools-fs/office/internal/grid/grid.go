// Package grid is what the two formats of spreadsheet have in common: sheets, rows
// and cells, and how their values are written.
package grid

import (
	"iter"
	"math"
	"strconv"
	"strings"
)

// The size of the largest sheet that any office program makes.
const (
	MaxColumns = 1 << 14
	MaxRows    = 1 << 24
)

// A Sheet is one sheet of a workbook.
type Sheet struct {
	Name   string
	Hidden bool
	// Rows starts a pass over the rows that hold anything, in rising order from the
	// number first. A row is valid until the next. What concerns the whole sheet goes
	// to remark, before any row.
	Rows func(first int, remark func(string)) iter.Seq[Row]
}

// A Row has the cells that hold anything, from left to right.
type Row struct {
	Number int // from 1
	Hidden bool
	Cells  []Cell
}

// A Cell is a value, and what else a person sees at its place.
type Cell struct {
	Column int // from 0
	// Text is the value as it is shown.
	Text string
	// Number is the stored value, if that is a quantity and not a date or a code.
	Number   float64
	IsNumber bool
	// IsTime says that Text is a time of day or a length of time.
	IsTime bool
	// Uncalculated says that Text is a formula, for which no value was stored.
	Uncalculated bool
	// Struck is the part of Text that is struck out.
	Struck string
	// MergedTo names the last cell of the range that this one covers.
	MergedTo string
	// Remark has its link, comments and pictures.
	Remark string
}

// IsEmpty reports whether there is nothing to show.
func (c Cell) IsEmpty() bool { return c.Text == "" && c.Remark == "" }

// WithUnit returns a quantity with the text that its format puts after it.
func (c Cell) WithUnit(unit string) Cell {
	switch {
	case unit == "" || !c.IsNumber:
	case unit == "%":
		c.Text += unit
	default:
		c.Text += " " + unit
	}
	return c
}

// ColumnName returns "A" for 0.
func ColumnName(column int) string {
	name := ""
	for n := column + 1; n > 0; n = (n - 1) / 26 {
		name = string(rune('A'+(n-1)%26)) + name
	}
	return name
}

// columnRange returns "C", or "C:E".
func columnRange(first, last int) string {
	if last <= first {
		return ColumnName(first)
	}
	return ColumnName(first) + ":" + ColumnName(last)
}

// ParseAddress reads an address such as "B7". The column counts from 0.
func ParseAddress(address string) (column, row int, ok bool) {
	letters := strings.TrimRight(address, "0123456789")
	for _, letter := range strings.ToUpper(letters) {
		column = column*26 + int(letter-'A') + 1
		if letter < 'A' || letter > 'Z' || column > MaxColumns {
			return 0, 0, false
		}
	}
	row, err := strconv.Atoi(address[len(letters):])
	return column - 1, row, err == nil && column > 0 && row > 0 && row <= MaxRows
}

// shownDigits is the precision of a spreadsheet, which hides the rest of 0.1+0.2.
const shownDigits = 15

// Quantity returns the cell of a number that is stored as text. The currency may be empty.
func Quantity(stored string, value float64, currency string) Cell {
	digits := strings.TrimPrefix(stored, "-")
	isLong := len(digits) > shownDigits && strings.Trim(digits, "0123456789") == ""
	if isLong && math.Abs(value) >= 1<<53 { // an identifier, which a float would change
		return Cell{Text: stored}
	}
	if !isLong {
		digits = plain(math.Abs(value))
	}
	if currency != "" && len(strings.Trim(currency, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) == 0 {
		currency += " "
	}
	sign := ""
	if value < 0 {
		sign = "-"
	}
	return Cell{Text: sign + currency + digits, Number: value, IsNumber: true}
}

func plain(value float64) string {
	if value != 0 && (value < 1e-9 || value >= 1e21) {
		return strconv.FormatFloat(value, 'g', shownDigits, 64)
	}
	return strconv.FormatFloat(rounded(value), 'f', -1, 64)
}

func rounded(value float64) float64 {
	if value == math.Trunc(value) {
		return value
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', shownDigits-1, 64), 64) // it was just written
	return value
}

// ParseNumber reads a stored number. It refuses NaN and infinities, which no cell holds.
func ParseNumber(stored string) (float64, bool) {
	value, err := strconv.ParseFloat(stored, 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// HiddenColumns collects the columns of a sheet that a person does not see.
type HiddenColumns struct{ ranges []string }

// Add adds the columns from first to last, which count from 0.
func (h *HiddenColumns) Add(first, last int) {
	if first >= 0 && first < MaxColumns && len(h.ranges) < MaxColumns {
		h.ranges = append(h.ranges, columnRange(first, min(last, MaxColumns-1)))
	}
}

// Report names them, if there are any.
func (h *HiddenColumns) Report(remark func(string)) {
	if len(h.ranges) > 0 {
		remark("[hidden columns, which are included: " + strings.Join(h.ranges, ", ") + "]")
	}
}

package office

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/tabular"
	"example.com/toolports.git/tools-fs/office/internal/grid"
)

// query runs SQL on one sheet. The engine goes through the rows several times, so they
// are parsed once and kept, which also means that every pass sees the same ones.
func (c *call) query(sheet grid.Sheet, all []grid.Sheet) (core.Result, error) {
	const rowBytes = 64 // in a slice that grows
	var table keptTable
	var remarks tableRemarks
	if c.opts.SQL != nil { // or else tabular refuses
		var labels mergedLabels
		for row := range sheet.Rows(1, func(string) {}) {
			remarks.add(row)
			cells := labels.fill(row)
			if len(cells) == 0 {
				continue
			}
			width := cells[len(cells)-1].Column // the engine goes through the gaps too
			if !c.pkg.Spend(width) || !c.pkg.Keep(rowBytes+packedSize(cells)) {
				break
			}
			table = append(table, keptRow{row.Number, pack(cells)})
		}
	}
	if err := c.failure(); err != nil {
		return core.Result{}, err
	}
	about := "sheet " + confine.Quote(sheet.Name)
	if c.doc.Entry == "" && len(all) > 1 {
		about += " of " + core.Clip(c.sheetList(all), 400) + ", where entry names another"
	}
	return tabular.Query(c.ctx, c.opts.SQL, c.doc, tabular.Source{About: about + remarks.String(), Rows: table.rows, DecimalPoint: true})
}

// tableRemarks has the first cell or row of each kind that could mislead a query.
type tableRemarks struct{ hidden, merged, uncalculated, time, struck string }

func (r *tableRemarks) add(row grid.Row) {
	if row.Hidden && r.hidden == "" {
		r.hidden = fmt.Sprintf(", hidden rows such as %d included", row.Number)
	}
	for _, cell := range row.Cells {
		address := func() string { return fmt.Sprint(grid.ColumnName(cell.Column), row.Number) }
		if r.merged == "" && lastMergedRow(cell) > row.Number {
			r.merged = ", merged cells such as " + address() + " repeat a text in each row and have a number once"
		}
		if r.uncalculated == "" && cell.Uncalculated {
			r.uncalculated = ", formulas saved with no value such as " + address() + " are NULL"
		}
		if r.struck == "" && cell.Struck != "" {
			r.struck = ", struck-out cells such as " + address() + " included"
		}
		if r.time == "" && cell.IsTime {
			r.time = ", times such as " + address() + " are text that sum() cannot add"
		}
	}
}

func (r *tableRemarks) String() string {
	return r.hidden + r.struck + r.merged + r.uncalculated + r.time
}

func lastMergedRow(cell grid.Cell) int {
	if cell.MergedTo == "" {
		return 0
	}
	_, row, _ := grid.ParseAddress(cell.MergedTo)
	return row
}

// mergedLabels are the texts of cells that are merged with those below. Such a text
// belongs to each row beside it, whereas a number that was repeated would spoil a sum.
type mergedLabels struct{ open []grid.Cell }

// fill returns the cells of a row that have a value, with the labels that reach it.
func (m *mergedLabels) fill(row grid.Row) []grid.Cell {
	cells := slices.DeleteFunc(slices.Clone(row.Cells), func(c grid.Cell) bool { return c.Text == "" || c.Uncalculated })
	if len(cells) == 0 {
		return nil
	}
	for _, label := range m.open {
		if lastMergedRow(label) >= row.Number {
			cells = append(cells, label)
		}
	}
	slices.SortStableFunc(cells, func(a, b grid.Cell) int { return cmp.Compare(a.Column, b.Column) })
	cells = slices.CompactFunc(cells, func(a, b grid.Cell) bool { return a.Column == b.Column })
	m.open = m.open[:0]
	for _, cell := range cells {
		if !cell.IsNumber && lastMergedRow(cell) > row.Number {
			m.open = append(m.open, cell)
		}
	}
	return cells
}

// A keptTable holds rows in about a sixth of the memory that their cells would take.
type keptTable []keptRow

type keptRow struct {
	number int
	// packed has for each cell its column in two bytes and its length in four, and then
	// its text. A length of zero is followed by the eight bytes of a number.
	packed string
}

const cellHeadBytes, numberBytes = 6, 8

func packedSize(cells []grid.Cell) (bytes int) {
	for _, cell := range cells {
		if cell.IsNumber {
			bytes += cellHeadBytes + numberBytes
		} else {
			bytes += cellHeadBytes + len(cell.Text)
		}
	}
	return bytes
}

func pack(cells []grid.Cell) string {
	var packed strings.Builder
	packed.Grow(packedSize(cells))
	for _, cell := range cells {
		var head [cellHeadBytes + numberBytes]byte
		binary.LittleEndian.PutUint16(head[:], uint16(cell.Column))
		if cell.IsNumber {
			binary.LittleEndian.PutUint64(head[cellHeadBytes:], math.Float64bits(cell.Number))
			packed.Write(head[:])
			continue
		}
		binary.LittleEndian.PutUint32(head[2:], uint32(len(cell.Text)))
		packed.Write(head[:cellHeadBytes])
		packed.WriteString(cell.Text)
	}
	return packed.String()
}

// unpack appends the cells of a row, with empty ones in its gaps.
func unpack(cells []tabular.Cell, packed string) []tabular.Cell {
	for packed != "" {
		column := int(binary.LittleEndian.Uint16([]byte(packed[:2])))
		length := int(binary.LittleEndian.Uint32([]byte(packed[2:cellHeadBytes])))
		packed = packed[cellHeadBytes:]
		cell := tabular.Cell{Text: packed[:length]}
		if length == 0 {
			length = numberBytes
			cell = tabular.Cell{Number: math.Float64frombits(binary.LittleEndian.Uint64([]byte(packed[:length]))), IsNumber: true}
		}
		packed = packed[length:]
		cells = append(cells, make([]tabular.Cell, column-len(cells))...)
		cells = append(cells, cell)
	}
	return cells
}

func (t keptTable) rows(yield func(tabular.Row, error) bool) {
	var cells []tabular.Cell
	for _, row := range t {
		cells = unpack(cells[:0], row.packed)
		if !yield(tabular.Row{Number: row.number, Cells: cells}, nil) {
			return
		}
	}
}

package ooxml

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office/internal/grid"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// A worksheet reads one sheet's cells.
type worksheet struct {
	*workbook
	part   string
	extras *extras // read by the first pass
}

func (s *worksheet) rows(first int, remark func(string), yield func(grid.Row) bool) {
	if s.extras == nil {
		s.extras = readExtras(s.pkg, s.part)
	}
	for _, text := range s.extras.remarks {
		remark(text)
	}
	// A comment may stand in a row that has no cells, and so is not stored.
	passed, _ := slices.BinarySearch(s.extras.rows, first)
	waiting := s.extras.rows[passed:]
	yieldBefore := func(number int) bool {
		for ; len(waiting) > 0 && waiting[0] <= number; waiting = waiting[1:] {
			if waiting[0] == number {
				continue
			}
			row := s.extras.addTo(grid.Row{Number: waiting[0]})
			if len(row.Cells) > 0 && !yield(row) {
				return false
			}
		}
		return true
	}
	root, done := s.pkg.Start(s.part)
	defer done()
	var row grid.Row
	for data := range root.Named("sheetData") {
		for n := range data.Named("row") {
			if number := n.Int("r", row.Number+1); number < first {
				row.Number = number
				n.Skip()
				continue
			}
			row = s.row(n, row)
			if s.pkg.Err() != nil || !yieldBefore(row.Number) {
				return
			}
			row = s.extras.addTo(row)
			if len(row.Cells) > 0 && !yield(row) {
				return
			}
		}
	}
	if s.pkg.Err() == nil {
		yieldBefore(grid.MaxRows + 1)
	}
}

// row reads the row after previous, and reuses that one's memory.
func (s *worksheet) row(n *parts.Node, previous grid.Row) grid.Row {
	row := grid.Row{Number: n.Int("r", previous.Number+1), Hidden: n.Is("hidden"), Cells: previous.Cells[:0]}
	if row.Number <= previous.Number || row.Number > grid.MaxRows {
		s.pkg.Fail(fmt.Errorf("row %d follows row %d", row.Number, previous.Number))
	}
	column := -1
	for c := range n.Load().Named("c") {
		column++
		if address := c.Attr("r"); address != "" {
			stated, _, ok := grid.ParseAddress(address)
			if !ok {
				s.pkg.Fail(fmt.Errorf("a cell has the address %q", core.Clip(address, 20)))
			}
			column = stated
		}
		if column >= grid.MaxColumns || len(row.Cells) == grid.MaxColumns {
			s.pkg.Fail(fmt.Errorf("row %d has over %d cells", row.Number, grid.MaxColumns))
			break
		}
		cell := s.cell(c)
		cell.Column, cell.Struck = column, s.struckPart(c, cell.Text)
		if !cell.IsEmpty() {
			row.Cells = append(row.Cells, cell)
		}
	}
	slices.SortStableFunc(row.Cells, byColumn)
	return row
}

func byColumn(a, b grid.Cell) int { return a.Column - b.Column }

func (s *worksheet) cell(c *parts.Node) grid.Cell {
	kind, value := c.Attr("t"), c.Child("v")
	stored := strings.TrimSpace(value.Text())
	if f := c.Child("f"); f != nil && kind != "inlineStr" {
		isEmptyText := kind == "str" && value != nil
		// Writers that cannot calculate store nothing, or else a zero.
		if stored == "" && !isEmptyText || stored == "0" && s.stale {
			return grid.Cell{Text: "=" + cmp.Or(f.Text(), "…"), Uncalculated: true}
		}
	}
	switch {
	case kind == "inlineStr":
		return grid.Cell{Text: cmp.Or(richText(c.Child("is")), stored)}
	case stored == "":
		return grid.Cell{}
	case kind == "s":
		return grid.Cell{Text: s.sharedString(stored)}
	case kind == "str", kind == "e":
		return grid.Cell{Text: unescape(value.Text())}
	case kind == "b" && (stored == "0" || stored == "false"):
		return grid.Cell{Text: "FALSE"}
	case kind == "b":
		return grid.Cell{Text: "TRUE"}
	case kind == "d":
		return grid.Cell{Text: isoMoment(stored, s.format(c.Int("s", 0)))}
	}
	return s.format(c.Int("s", 0)).Cell(stored, s.from1904)
}

// isoMoment rewrites a date that is stored in ISO 8601, as strict workbooks have it.
func isoMoment(stored string, format grid.Format) string {
	t, err := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(stored, "Z"))
	switch {
	case err != nil: // a date alone, or a time alone
		return stored
	case format.HasTime && !format.HasDate && t.Year() <= 1904:
		return t.Round(time.Millisecond).Format(time.TimeOnly + ".999")
	}
	return grid.Moment(t.Round(time.Millisecond), format.HasTime)
}

package odf

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"example.com/toolports.git/tools-fs/office/internal/grid"
	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// repeatCost is the work of one repeated cell, as bytes of XML.
const repeatCost = 32

// Sheets returns the sheets of a workbook, in the order of their tabs.
func Sheets(pkg *parts.Package) []grid.Sheet {
	const sheetBytes = 200
	var sheets []grid.Sheet
	b := &workbook{reader: newReader(pkg, markdown.NewWriter(func(string) {}))}
	b.readContent(func(body *parts.Node) {
		for table := range body.Named("table") {
			place := len(sheets)
			pkg.Keep(sheetBytes)
			sheets = append(sheets, grid.Sheet{
				Name:   pkg.Kept(table.Attr("name")),
				Hidden: b.styles.resolve("table", table.Attr("style-name")).display == "false",
				Rows: func(first int, remark func(string)) iter.Seq[grid.Row] {
					return func(yield func(grid.Row) bool) {
						pass := &sheetPass{reader: b.reader, first: first, remark: remark, yield: yield}
						pass.read(b.table(place))
					}
				},
			})
			table.Skip()
		}
	})
	return sheets
}

// A workbook has all its sheets in one part, which stays open from one to the next.
type workbook struct {
	*reader
	body   *parts.Node
	passed int // how many sheets of body have been reached
	done   func()
}

// table returns the sheet at a place from 0, and starts again only to go back.
func (b *workbook) table(place int) *parts.Node {
	if b.body == nil || place < b.passed {
		b.restart()
	}
	for table := range b.body.Named("table") {
		b.passed++
		if b.passed > place {
			return table
		}
		table.Skip()
	}
	return nil
}

func (b *workbook) restart() {
	if b.done != nil {
		b.done()
	}
	var root *parts.Node
	root, b.done = b.pkg.Start(contentPart)
	b.body, b.passed = nil, 0
	for body := range root.Named("body") {
		b.body = body.Next()
		break
	}
}

// A sheetPass goes through one sheet.
type sheetPass struct {
	*reader
	first  int
	remark func(string)
	yield  func(grid.Row) bool

	columns, rows int // how many have been passed
	hidden        grid.HiddenColumns
	cells         []grid.Cell
	// struckColumns says, by column, whether a cell that names no style is struck out.
	struckColumns []bool
}

// read reports whether more rows are wanted.
func (s *sheetPass) read(parent *parts.Node) bool {
	for n := range parent.Children() {
		more := true
		switch n.Name {
		case "shapes":
			for shape := range n.Children() {
				for _, mention := range s.drawing(shape.Load()) {
					s.remark(mention)
				}
			}
			s.afterwards = nil // a chart's values are in the sheets
		case "table-column":
			count := repeats(n, "number-columns-repeated")
			if isHidden(n) {
				s.hidden.Add(s.columns, s.columns+count-1)
			}
			s.columns = min(s.columns+count, grid.MaxColumns)
			struck := s.strikes("table-cell", n.Attr("default-cell-style-name"), false)
			for len(s.struckColumns) < s.columns {
				s.struckColumns = append(s.struckColumns, struck)
			}
		case "table-row":
			more = s.row(n)
		case "table-columns", "table-header-columns", "table-column-group", "table-rows", "table-header-rows", "table-row-group":
			more = s.read(n)
		}
		if !more {
			return false
		}
	}
	return true
}

func repeats(n *parts.Node, attribute string) int {
	return min(max(n.Int(attribute, 1), 1), grid.MaxRows)
}

func isHidden(n *parts.Node) bool {
	return n.Attr("visibility") == "collapse" || n.Attr("visibility") == "filter"
}

func (s *sheetPass) row(n *parts.Node) bool {
	if s.rows == 0 {
		s.hidden.Report(s.remark)
	}
	from := s.rows + 1
	s.rows = min(s.rows+repeats(n, "number-rows-repeated"), grid.MaxRows+1)
	if s.rows < s.first {
		n.Skip()
		return true
	}
	s.readCells(n.Load(), from)
	if len(s.cells) == 0 { // writers fill the sheet with empty rows
		return true
	}
	if s.rows > grid.MaxRows {
		s.pkg.Fail(fmt.Errorf("a sheet has over %d rows", grid.MaxRows))
	}
	for number := max(from, s.first); number <= s.rows; number++ {
		if number > from {
			s.pkg.Spend(repeatCost * len(s.cells))
		}
		if s.pkg.Err() != nil || !s.yield(grid.Row{Number: number, Hidden: isHidden(n), Cells: s.cells}) {
			return false
		}
	}
	return true
}

func (s *sheetPass) readCells(row *parts.Node, number int) {
	s.cells = s.cells[:0]
	column := 0
	for n := range row.Children() {
		count := repeats(n, "number-columns-repeated")
		cell := s.cell(n, column)
		if !cell.IsEmpty() {
			if column+count > grid.MaxColumns {
				s.pkg.Fail(fmt.Errorf("row %d has over %d cells", number, grid.MaxColumns))
			}
			if !s.pkg.Spend(repeatCost * (count - 1)) {
				return
			}
			wide, high := min(repeats(n, "number-columns-spanned"), grid.MaxColumns), repeats(n, "number-rows-spanned")
			for cell.Column = column; cell.Column < column+count; cell.Column++ {
				if wide > 1 || high > 1 {
					cell.MergedTo = fmt.Sprint(grid.ColumnName(cell.Column+wide-1), number+high-1)
				}
				s.cells = append(s.cells, cell)
			}
		}
		column = min(column+count, grid.MaxColumns)
	}
}

// cell returns a value with its links, comments and pictures.
func (s *sheetPass) cell(n *parts.Node, column int) grid.Cell {
	var lines, struckLines, remarks []string
	struck := column < len(s.struckColumns) && s.struckColumns[column]
	if name := n.Attr("style-name"); name != "" {
		struck = s.strikes("table-cell", name, false)
	}
	for child := range n.Children() {
		switch {
		case child.Name == "p":
			line := plainText(child)
			lines, struckLines = append(lines, line), append(struckLines, s.struckText(child, struck))
			for link := range child.All("a") {
				if address := outsideAddress(link); address != "" && address != line {
					remarks = append(remarks, markdown.Named("link", address, ""))
				}
			}
		case child.Name == "annotation":
			remarks = append(remarks, s.comment(child))
		case isDrawing(child.Name):
			remarks = append(remarks, s.drawing(child)...)
			s.afterwards = nil
		}
	}
	cell := value(n, strings.Join(lines, "\n"))
	cell.Remark = strings.Join(remarks, "")
	cell.Struck = strings.TrimSpace(strings.Join(struckLines, "\n"))
	if cell.Struck != "" && slices.Equal(lines, struckLines) { // a value is not shown as it was saved
		cell.Struck = cell.Text
	}
	return cell
}

// strikes reports whether text in a style is struck out, inside text that is or is not.
func (s *sheetPass) strikes(family, name string, outer bool) bool {
	return s.styles.resolve(family, name).over(markdown.Style{Struck: outer}).Struck
}

// struckText is the part of plainText that is struck out.
func (s *sheetPass) struckText(n *parts.Node, struck bool) string {
	if n.Name == "span" {
		struck = s.strikes("text", n.Attr("style-name"), struck)
	}
	if len(n.Content) == 0 && struck {
		return characters(n)
	}
	var text strings.Builder
	for _, child := range n.Content {
		text.WriteString(s.struckText(child, struck))
	}
	return text.String()
}

func plainText(n *parts.Node) string {
	if len(n.Content) == 0 {
		return characters(n)
	}
	var text strings.Builder
	for _, child := range n.Content {
		text.WriteString(plainText(child))
	}
	return text.String()
}

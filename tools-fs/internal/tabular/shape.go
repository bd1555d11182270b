package tabular

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"sync"

	"example.com/toolports.git/core"
)

// A shape is what one pass over all the rows has shown.
type shape struct {
	source  Source
	head    header
	columns []*column
	// places gives each column's place in a row. One with no name and no value has none.
	places []int
	rows   int
	bytes  int64

	wider   sighting // rows with more values than the header has names
	total   sighting // rows that call themselves a total
	opening sighting // the first row, if it has no number
	remarks sighting // rows of one value at the end of a wider table
}

var totalLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^((grand |sub-?)?total(s|e|es)?|sum|summe|gesamt(summe)?|totaal|somme|suma|итого|合计|合計|总计) ?:?$`)
})

// dataRows leaves out the title, the header and the empty rows.
func dataRows(source Source, head header) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for row, err := range source.Rows {
			if err != nil {
				yield(Row{}, err)
				return
			}
			row.Cells = row.filled()
			isData := row.Number > head.row || row.Number == head.row && head.names == nil
			if isData && len(row.Cells) > 0 && !head.isRepeatedIn(row.Cells) && !yield(row, nil) {
				return
			}
		}
	}
}

func survey(ctx context.Context, source Source, head header) (*shape, error) {
	s := &shape{source: source, head: head}
	all := make([]column, len(head.names))
	for row, err := range dataRows(source, head) {
		if err == nil && s.rows%256 == 0 {
			err = core.ContextError(ctx)
		}
		if err != nil {
			return nil, err
		}
		if len(row.Cells) > maxColumns {
			return nil, tooWide(row)
		}
		for len(all) < len(row.Cells) {
			all = append(all, column{})
		}
		for i, cell := range row.Cells {
			all[i].add(row.Number, cell)
			s.bytes += int64(len(cell.Text)) + 8
		}
		s.addRow(row)
	}
	for i, name := range head.columnNames(len(all)) {
		if all[i].values > 0 || i < len(head.names) && head.names[i] != "" {
			all[i].name = name
			s.columns, s.places = append(s.columns, &all[i]), append(s.places, i)
		}
	}
	if len(s.columns) == 0 { // the first pass saw a value
		return nil, core.Errorf(core.ErrConflict, "the file changed while it was read; try again")
	}
	s.settle()
	return s, nil
}

func (s *shape) addRow(row Row) {
	const longestLabel = 24
	s.rows++
	if s.head.names != nil && len(row.Cells) > len(s.head.names) {
		s.wider.add(row.Number, row.Cells[len(row.Cells)-1].text())
	}
	first := slices.IndexFunc(row.Cells, func(c Cell) bool { return !c.isEmpty() })
	label := row.Cells[first].Text
	if len(label) <= longestLabel && label != "" && !isDigit(label[0]) && totalLabel().MatchString(label) {
		s.total.add(row.Number, label)
	}
	if s.rows == 1 && !slices.ContainsFunc(row.Cells, func(c Cell) bool { return c.IsNumber || isNumeral(c.text()) }) {
		s.opening.add(row.Number, label)
	}
	if len(row.Cells) == 1 && len(s.head.names) > 1 {
		s.remarks.add(row.Number, row.Cells[0].text())
	} else {
		s.remarks = sighting{}
	}
}

// settle gives each column its type. Those that show their decimal mark decide for the
// others, if they agree.
func (s *shape) settle() {
	var seen [2]bool
	for _, c := range s.columns {
		if m, found := c.evidence(); found {
			seen[m] = true
		}
	}
	for _, c := range s.columns {
		switch {
		case seen[comma] && !seen[point]:
			c.settle(comma, true)
		case seen[point] && !seen[comma]:
			c.settle(point, true)
		default:
			// 1.234 is a fraction by habit. 1,234 has no such default.
			c.settle(point, s.source.DecimalPoint && c.readings[point].hasFraction)
		}
	}
}

func (s *shape) notes() (notes []string) {
	if s.wider.count > 0 {
		notes = append(notes, fmt.Sprintf("values beyond the header in %s, such as %s: a separator inside a value, or a missing name, may have shifted the columns",
			count(s.wider.count, "row"), s.wider))
	}
	if s.opening.count > 0 && slices.ContainsFunc(s.columns, s.opensWithText) {
		notes = append(notes, fmt.Sprintf("t includes what may be units or a second header, from %s; rowid is the row's number, to leave it out", s.opening))
	}
	if s.total.count > 0 {
		notes = append(notes, fmt.Sprintf("t includes what may be %s, such as %s; rowid is the row's number, to leave it out", count(s.total.count, "total"), s.total))
	}
	if s.remarks.count > 0 {
		notes = append(notes, fmt.Sprintf("t includes what may be a footer, from %s; rowid is the row's number, to leave it out", s.remarks))
	}
	return notes
}

// opensWithText reports whether a column of numbers has something else in the first row.
func (s *shape) opensWithText(c *column) bool {
	return c.sqlType != typeText && c.readings[c.mark].other.row == s.opening.row
}

func (s *shape) table() core.Table {
	table := core.Table{Bytes: s.bytes + int64(s.rows*len(s.columns))}
	for _, c := range s.columns {
		table.Columns = append(table.Columns, core.TableColumn{Name: c.name, Type: c.sqlType})
	}
	table.Rows = func(yield func(core.TableRow, error) bool) {
		values := make([]any, len(s.columns))
		for row, err := range dataRows(s.source, s.head) {
			clear(values)
			for i, place := range s.places {
				if place < len(row.Cells) {
					values[i] = s.columns[i].value(row.Cells[place])
				}
			}
			if !yield(core.TableRow{ID: int64(row.Number), Values: values}, err) {
				return
			}
		}
	}
	return table
}

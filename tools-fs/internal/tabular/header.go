package tabular

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
)

const (
	// sampleRows is how many rows that are not empty show the table's width.
	sampleRows = 100
	// maxColumns is SQLite's limit, less one for the rowid.
	maxColumns   = 1999
	maxNameBytes = 200
)

// A header says where the table starts, and what its columns are called.
type header struct {
	// names are as written. They are nil if the first row is data.
	names []string
	// row is the header's number, or else that of the first row of data.
	row int
	// above counts the rows of a title, which are left out.
	above int
}

func (h header) String() string {
	text := fmt.Sprintf("header in row %d", h.row)
	if h.names == nil {
		text = fmt.Sprintf("no header, data from row %d", h.row)
	}
	if h.above > 0 {
		text += ", " + count(h.above, "row") + " above left out"
	}
	if h.above > 0 || h.names == nil {
		text += "; offset names another header row"
	}
	return text
}

// text returns what a cell shows, without the padding that people and programs add.
func (c Cell) text() string {
	if c.IsNumber {
		return strconv.FormatFloat(c.Number, 'f', -1, 64)
	}
	return strings.TrimSpace(c.Text)
}

func (c Cell) isEmpty() bool { return !c.IsNumber && strings.TrimSpace(c.Text) == "" }

// filled returns the cells up to the last one that is not empty.
func (r Row) filled() []Cell {
	cells := r.Cells
	for len(cells) > 0 && cells[len(cells)-1].isEmpty() {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// A sampled row is a copy of one of the first rows.
type sampled struct {
	number int
	texts  []string
}

func (r sampled) values() int {
	return len(slices.DeleteFunc(slices.Clone(r.texts), func(text string) bool { return text == "" }))
}

// findHeader takes the row that is named, or else chooses one.
func findHeader(rows iter.Seq2[Row, error], named int) (header, error) {
	var sample []sampled
	above := 0
	for row, err := range rows {
		if err != nil {
			return header{}, err
		}
		cells := row.filled()
		switch {
		case len(cells) == 0:
			continue
		case row.Number < named:
			above++
			continue
		case len(cells) > maxColumns:
			return header{}, tooWide(row)
		}
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = strings.Clone(core.Clip(cell.text(), maxNameBytes))
		}
		sample = append(sample, sampled{row.Number, texts})
		if len(sample) == sampleRows {
			break
		}
	}
	if named > 0 && (len(sample) == 0 || sample[0].number != named) {
		return header{}, core.Errorf(core.ErrInvalidInput, "with query, offset names the header's row, and row %d is empty", named)
	}
	if len(sample) == 0 {
		return header{}, core.Errorf(core.ErrInvalidInput, "there are no rows to query")
	}
	if named > 0 {
		return header{names: sample[0].texts, row: named, above: above}, nil
	}
	return chooseHeader(sample), nil
}

func tooWide(row Row) error {
	return core.Errorf(core.ErrTooLarge, "row %d has over %d columns, the limit for query", row.Number, maxColumns)
}

// chooseHeader passes over a title, whose rows are narrower or emptier than the table's.
func chooseHeader(sample []sampled) header {
	width, values := usual(sample, func(r sampled) int { return len(r.texts) }), usual(sample, sampled.values)
	at := slices.IndexFunc(sample, func(r sampled) bool { return len(r.texts) >= width && 2*r.values() > values })
	at = max(at, 0)
	if at+1 == len(sample) || !looksLikeData(sample[at], sample[at+1]) {
		return header{names: sample[at].texts, row: sample[at].number, above: at}
	}
	// A header can be short, if the last columns have no names.
	if at > 0 && sample[at-1].number == sample[at].number-1 && 2*sample[at-1].values() >= values {
		return header{names: sample[at-1].texts, row: sample[at-1].number, above: at - 1}
	}
	return header{row: sample[at].number, above: at}
}

// usual returns the most common measure, and of equally common ones the largest. Rows
// with one value count only if there are no others, since a title may have many.
func usual(sample []sampled, measure func(sampled) int) int {
	seen, best := map[int]int{}, 0
	for _, row := range sample {
		if row.values() < 2 {
			continue
		}
		n := measure(row)
		seen[n]++
		if seen[n] > seen[best] || seen[n] == seen[best] && n > best {
			best = n
		}
	}
	return best
}

// looksLikeData reports whether a row has numbers wherever the next one does. Years do not
// count, since they often name columns.
func looksLikeData(row, next sampled) bool {
	evidence := false
	for i, text := range row.texts[:min(len(row.texts), len(next.texts))] {
		if text == "" || !isNumeral(next.texts[i]) {
			continue
		}
		if !isNumeral(text) {
			return false
		}
		year, _ := strconv.Atoi(text) // anything else is no year
		evidence = evidence || year < 1900 || year > 2100
	}
	return evidence
}

// columnNames makes one distinct name, on one line, for each of width columns.
func (h header) columnNames(width int) []string {
	names, taken := make([]string, width), map[string]bool{}
	for i := range names {
		base := fmt.Sprint("column", i+1)
		if i < len(h.names) && h.names[i] != "" {
			base = strings.Join(strings.Fields(strings.ReplaceAll(h.names[i], "\x00", "\uFFFD")), " ")
		}
		names[i] = base
		for n := 2; taken[strings.ToLower(names[i])]; n++ {
			names[i] = fmt.Sprint(base, "_", n)
		}
		taken[strings.ToLower(names[i])] = true
	}
	return names
}

// isRepeatedIn reports whether a row is the header again, as in files that were joined.
func (h header) isRepeatedIn(cells []Cell) bool {
	return len(h.names) > 1 && slices.EqualFunc(h.names, cells, func(name string, cell Cell) bool {
		return name == strings.TrimPrefix(cell.text(), "\uFEFF")
	})
}

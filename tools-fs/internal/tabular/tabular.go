// Package tabular turns the rows of a sheet or a CSV file into a table for SQL. It finds
// the header and each column's type, and states every choice above the answer, since
// people's tables have titles, totals and numbers in many spellings.
package tabular

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"example.com/toolports.git/core"
)

// A Cell is text, or a number that the file stores as one.
type Cell struct {
	Text     string
	Number   float64
	IsNumber bool
}

// A Row is valid until the next one is read.
type Row struct {
	// Number is the row of a sheet or the line of a file, from 1.
	Number int
	Cells  []Cell
}

// A Source is rows that can be read more than once, and from several places at a time.
type Source struct {
	// About says what was read, such as `sheet "Sales"`.
	About string
	Rows  iter.Seq2[Row, error]
	// DecimalPoint says that 1.234 is a fraction unless other numbers show that it is not.
	DecimalPoint bool
}

// Query runs doc.Query on the source. Offset names the header's row, and Limit the most
// rows to return.
func Query(ctx context.Context, engine core.TableEngine, doc core.Document, source Source) (core.Result, error) {
	if engine == nil {
		return core.Result{}, core.Errorf(core.ErrUnavailable, "this host has no SQL engine for query; read the rows with offset and limit")
	}
	if doc.Offset < 0 {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "with query, offset names the header's row; page with LIMIT and OFFSET in the SQL")
	}
	head, err := findHeader(source.Rows, doc.Offset)
	if err != nil {
		return core.Result{}, err
	}
	s, err := survey(ctx, source, head)
	if err != nil {
		return core.Result{}, err
	}
	heading := core.CapText(s.describe(doc), core.OutputLimit(ctx)/4)
	ctx = core.WithOutputLimit(ctx, core.OutputLimit(ctx)-len(heading)-len("\n"))
	res, err := engine.QueryTable(ctx, s.table(), doc.Query, doc.Limit)
	if errors.Is(err, core.ErrInvalidInput) || errors.Is(err, core.ErrNotFound) {
		return core.Result{Text: heading}, err // it shows what the statement can name
	}
	if err != nil {
		return core.Result{}, err
	}
	res.Text = heading + "\n" + res.Text
	return res, nil
}

// describe says how the source was read.
func (s *shape) describe(doc core.Document) string {
	var columns []string
	for _, c := range s.columns {
		columns = append(columns, sqlName(c.name)+" "+c.sqlType)
	}
	lines := []string{
		fmt.Sprintf("%s (%s, %s)", quote(doc.Name, 200), s.source.About, s.head),
		fmt.Sprintf("t has %s: %s", count(s.rows, "row"), core.Clip(strings.Join(columns, ", "), 4000)),
	}
	for _, note := range s.notes() {
		lines = append(lines, "["+note+"]")
	}
	sql := strings.ToLower(doc.Query)
	everyColumn := strings.Contains(strings.ReplaceAll(sql, "(*)", ""), "*")
	for _, c := range s.columns {
		if !everyColumn && !strings.Contains(sql, strings.ToLower(strings.ReplaceAll(c.name, `"`, `""`))) {
			continue
		}
		for _, note := range c.notes() {
			lines = append(lines, "["+sqlName(c.name)+": "+note+"]")
		}
	}
	return strings.Join(lines, "\n")
}

// sqlName quotes a name unless it is a plain word.
func sqlName(name string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
	if strings.Trim(name, plain) == "" && !isDigit(name[0]) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func quote(text string, limit int) string { return fmt.Sprintf("%q", core.Clip(text, limit)) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// A sighting counts cells of some kind, and keeps the first as an example.
type sighting struct {
	count int
	row   int
	text  string
}

func (s *sighting) add(row int, text string) {
	if s.count == 0 {
		s.row, s.text = row, quote(text, 40)
	}
	s.count++
}

func (s sighting) String() string { return fmt.Sprintf("%s in row %d", s.text, s.row) }

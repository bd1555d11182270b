package table

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/tabular"
	"example.com/toolports.git/tools-fs/internal/text"
)

const (
	// maxRowBytes also stops a quote that is never closed from taking in the whole file.
	maxRowBytes = 1 << 20
	rowCopies   = 8
	// maxValues bounds a row of nothing but separators, which takes far more than its bytes.
	maxValues = 20_000
)

// errQuotes means that the file does not quote as RFC 4180 says.
var errQuotes = errors.New("irregular quotes")

type file struct {
	source text.Source
	dialect
	// guessed is set once a value was not UTF-8.
	guessed *atomic.Bool
}

// A record is the values that start on one line.
type record struct {
	line   int
	values []string
}

func (f file) table(records iter.Seq2[record, error]) tabular.Source {
	rows := func(yield func(tabular.Row, error) bool) {
		var cells []tabular.Cell
		for r, err := range records {
			if err == nil && len(r.values) > maxValues {
				err = core.Errorf(core.ErrTooLarge, "line %d has over %d values", r.line, maxValues)
			}
			if err != nil {
				yield(tabular.Row{}, err)
				return
			}
			if r.line == 1 && f.declared {
				continue
			}
			cells = cells[:0]
			for _, value := range r.values {
				cells = append(cells, f.cell(value))
			}
			if !yield(tabular.Row{Number: r.line, Cells: cells}, nil) {
				return
			}
		}
	}
	// Semicolons are what a spreadsheet writes where the comma is the decimal mark.
	return tabular.Source{About: f.name, Rows: rows, DecimalPoint: f.separator != ';'}
}

func (f file) cell(value string) tabular.Cell {
	if !utf8.ValidString(value) {
		f.guessed.Store(true)
		value = text.String([]byte(value))
	}
	// ="007" is how an export keeps Excel from dropping the zeros.
	if inner, found := strings.CutPrefix(value, `="`); found && strings.Index(inner, `"`) == len(inner)-1 && inner != "" {
		value = inner[:len(inner)-1]
	}
	return tabular.Cell{Text: value}
}

// quotedRows reads the file as RFC 4180 says, where a value in quotes may span lines.
func (f file) quotedRows(yield func(record, error) bool) {
	const readAhead = 64 << 10
	limited := &io.LimitedReader{R: f.source.Reader()}
	r := f.reader(bufio.NewReaderSize(limited, readAhead))
	for line := 0; ; {
		limited.N = maxRowBytes + readAhead
		values, err := r.Read()
		_, irregular := errors.AsType[*csv.ParseError](err)
		switch {
		case irregular:
			err = errQuotes
		case limited.N == 0:
			err = tooLong(line + 1)
		case errors.Is(err, io.EOF):
			return
		case err == nil:
			line, _ = r.FieldPos(0)
		}
		if !yield(record{line, values}, err) || err != nil {
			return
		}
	}
}

func tooLong(line int) error {
	return core.Errorf(core.ErrTooLarge, "the row near line %d is over %d MiB, the limit for query", line, maxRowBytes>>20)
}

// lineRows reads a file whose quotes are irregular, as in 5" disk. Each line is then
// one row, so that a stray quote cannot join two.
func (f file) lineRows(yield func(record, error) bool) {
	lines := bufio.NewScanner(f.source.Reader())
	lines.Buffer(nil, maxRowBytes)
	line := 1
	for ; lines.Scan(); line++ {
		values, ok := f.split(lines.Text())
		if !ok {
			yield(record{}, core.Errorf(core.ErrInvalidInput, "the file does not start as JSON, and as a table, line %d has a quoted value that is not closed, or a quote inside it that is not doubled, "+
				"so its columns are unclear: %q", line, core.Clip(lines.Text(), 120)))
			return
		}
		if !yield(record{line, values}, nil) {
			return
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		yield(record{}, tooLong(line))
	} else if lines.Err() != nil {
		yield(record{}, lines.Err())
	}
}

func (f file) split(line string) (values []string, ok bool) {
	if f.separator == '\t' || !strings.Contains(line, `"`) { // in such a TSV file, quotes are text
		return strings.Split(line, string(f.separator)), true
	}
	values, err := f.reader(strings.NewReader(line)).Read()
	if errors.Is(err, csv.ErrBareQuote) {
		lazy := f.reader(strings.NewReader(line))
		lazy.LazyQuotes = true
		values, err = lazy.Read()
	}
	return values, err == nil
}

package core

import (
	"context"
	"iter"
)

// A TableEngine runs SQL on rows that another family has read, such as a CSV file's.
// It is called concurrently.
type TableEngine interface {
	// QueryTable runs one read-only statement, in which the table is named t. The result
	// fits [OutputLimit], and has at most maxRows rows if that is positive.
	QueryTable(ctx context.Context, table Table, sql string, maxRows int) (Result, error)
}

// A Table is what a [TableEngine] reads.
type Table struct {
	Columns []TableColumn
	// Rows can be run more than once, and from several places at a time.
	Rows iter.Seq2[TableRow, error]
	// Bytes is about how much all the values take.
	Bytes int64
}

// A TableColumn has a name that no other has in any case of letters.
type TableColumn struct {
	Name string
	Type string // "INTEGER", "REAL" or "TEXT"
}

// A TableRow is valid until the next one is read.
type TableRow struct {
	// ID is the rowid, which grows from row to row.
	ID int64
	// Values has a nil, an int64, a float64 or a string for each column.
	Values []any
}

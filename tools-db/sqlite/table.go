package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// NewTableEngine returns an engine for rows from elsewhere, such as a CSV file or a
// sheet. A statement has the guards and limits of any other read, and its result's
// Data is a [*dbtools.Rows]. Nothing is written to disk.
func NewTableEngine(opts DecoderOptions) (core.TableEngine, error) {
	d, err := newDecoder(opts)
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (d *decoder) QueryTable(ctx context.Context, table core.Table, sql string, maxRows int) (core.Result, error) {
	db, err := d.open(ctx, maxRows, func(ctx context.Context, config engine.Config, use func(*conn) error) error {
		if !isCopied(table, config) && config.MaxMemory < d.maxMemory() {
			return errMemory // start again with all the memory, in which it may be copied
		}
		return readTable(ctx, config, table, use)
	})
	if err != nil {
		return core.Result{}, err
	}
	defer db.Close()
	return core.Present(db.Query(ctx, dbtools.QueryArgs{SQL: sql}))
}

// isCopied reports whether a table is copied into SQLite, where joins are quick. A larger
// one is read again for each scan, which takes no memory.
func isCopied(table core.Table, config engine.Config) bool { return table.Bytes < config.MaxMemory/3 }

// readTable gives use a connection whose one table is t.
func readTable(ctx context.Context, config engine.Config, table core.Table, use func(*conn) error) error {
	rows := &virtualTable{rows: table.Rows}
	defer rows.stop() // SQLite closes no cursor once its memory has run out
	var columns []string
	for _, c := range table.Columns {
		sqlType := "TEXT"
		if c.Type == "INTEGER" || c.Type == "REAL" {
			sqlType = c.Type
		}
		columns = append(columns, sqltext.SQLite.Quote(c.Name)+" "+sqlType)
	}
	create := "CREATE TABLE t (" + strings.Join(columns, ", ") + ")"
	declare := func(db *sqlite3.Conn, _, _, _ string, _ ...string) (*virtualTable, error) {
		return rows, db.DeclareVTab(create)
	}
	err := connect(ctx, config, ":memory:", func(c *conn) error {
		var err error
		if isCopied(table, config) {
			err = c.copyTable(create, table)
		} else {
			//nolint:staticcheck // the method that replaces it needs Go 1.27
			err = cmp.Or(sqlite3.CreateModule(c.Conn, "file_rows", declare, declare), c.Exec("CREATE VIRTUAL TABLE t USING file_rows"))
		}
		if err := cmp.Or(err, c.Exec("PRAGMA query_only=1")); err != nil {
			return err
		}
		return use(c)
	})
	return cmp.Or(rows.failure, err) // SQLite would keep only its text
}

func (c *conn) copyTable(create string, table core.Table) error {
	if err := c.Exec(create + "; BEGIN"); err != nil {
		return err
	}
	var names []string
	for _, column := range table.Columns {
		names = append(names, sqltext.SQLite.Quote(column.Name))
	}
	insert, _, err := c.Prepare(fmt.Sprintf("INSERT INTO t (_rowid_, %s) VALUES (?%s)", strings.Join(names, ", "), strings.Repeat(", ?", len(names))))
	if err != nil {
		return err
	}
	for row, err := range table.Rows {
		if err != nil {
			return err
		}
		err = insert.BindInt64(1, row.ID)
		for i, value := range row.Values {
			err = cmp.Or(err, bindValue(insert, i+2, value))
		}
		if err := cmp.Or(err, insert.Exec()); err != nil {
			return err
		}
	}
	return cmp.Or(insert.Close(), c.Exec("COMMIT"))
}

func bindValue(stmt *sqlite3.Stmt, place int, value any) error {
	switch v := value.(type) {
	case int64:
		return stmt.BindInt64(place, v)
	case float64:
		return stmt.BindFloat(place, v)
	case string:
		return stmt.BindText(place, v)
	}
	return stmt.BindNull(place)
}

// maxScans bounds how often one statement can name a virtual table. Each scan has
// buffers of its own, outside SQLite's memory.
const maxScans = 4

// A virtualTable shows SQLite rows that it does not hold.
type virtualTable struct {
	rows    iter.Seq2[core.TableRow, error]
	scans   map[*scan]bool
	failure error
}

func (*virtualTable) BestIndex(*sqlite3.IndexInfo) error { return nil }

func (t *virtualTable) Open() (sqlite3.VTabCursor, error) { return &scan{table: t}, nil }

func (t *virtualTable) stop() {
	for s := range t.scans {
		s.Close()
	}
}

// A scan is one pass over a virtual table.
type scan struct {
	table *virtualTable
	next  func() (core.TableRow, error, bool)
	stop  func()
	row   core.TableRow
	more  bool
}

func (s *scan) Filter(int, string, ...sqlite3.Value) error {
	s.Close()
	t := s.table
	if len(t.scans) == maxScans {
		t.failure = core.Errorf(core.ErrTooLarge, "a table this large can be read in only %d places at a time; select from it once, in WITH … AS MATERIALIZED", maxScans)
		return t.failure
	}
	if t.scans == nil {
		t.scans = map[*scan]bool{}
	}
	t.scans[s] = true
	s.next, s.stop = iter.Pull2(t.rows)
	return s.Next()
}

func (s *scan) Next() (err error) {
	s.row, err, s.more = s.next()
	s.table.failure = cmp.Or(s.table.failure, err)
	if !s.more {
		s.Close()
	}
	return err
}

func (s *scan) Close() error {
	if s.table.scans[s] {
		s.stop()
		delete(s.table.scans, s)
	}
	return nil
}

func (s *scan) EOF() bool             { return !s.more }
func (s *scan) RowID() (int64, error) { return s.row.ID, nil }

func (s *scan) Column(ctx sqlite3.Context, n int) error {
	switch v := s.row.Values[n].(type) {
	case int64:
		ctx.ResultInt64(v)
	case float64:
		ctx.ResultFloat(v)
	case string:
		ctx.ResultText(v)
	}
	return nil
}

package sqlite

import (
	"context"
	"errors"
	"strconv"

	"github.com/ncruces/go-sqlite3"

	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/internal/catalog"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

const (
	tablesQuery = `SELECT s.name, '', 'main', iif(l.type = 'virtual', 'virtual table', l.type), NULL, s.sql, ''
		FROM pragma_table_list l JOIN sqlite_schema s ON s.name = l.name AND s.type IN ('table', 'view')
		WHERE l.schema = 'main' AND l.type <> 'shadow' AND l.name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY s.name`
	columnsQuery = `SELECT ?2, name, type, "notnull", iif(hidden > 1, 'generated', dflt_value), '', '' FROM pragma_table_xinfo(?1) WHERE hidden <> 1`
	keysQuery    = `SELECT ?2, 'primary', '', name, '', '', '', pk FROM pragma_table_info(?1) WHERE pk
		UNION ALL SELECT ?2, 'foreign', id, "from", "table", "to", on_delete, seq FROM pragma_foreign_key_list(?1)
		UNION ALL SELECT ?2, iif(l."unique", 'unique', 'index'), l.name, coalesce(i.name, '<expression>'), l.partial,
				(SELECT sql FROM sqlite_schema WHERE type = 'index' AND name = l.name AND l.partial), '', i.seqno
			FROM pragma_index_list(?1) l, pragma_index_info(l.name) i WHERE l.origin <> 'pk'
		ORDER BY 2, 3, 8`

	// quickCountBytes is the largest file in which to use count(*), which is
	// ten times faster than a scan but cannot be interrupted.
	quickCountBytes = 1 << 30
)

func (c *conn) catalog() ([]*dbtools.Table, error) {
	var all catalog.Builder
	err := c.each(tablesQuery, func(row []string) {
		row[1] = sqltext.SQLite.Show(row[0])
		all.AddTable(row)
	})
	if err != nil {
		return nil, err
	}
	for _, t := range all.Tables {
		err := errors.Join(c.each(columnsQuery, all.AddColumn, t.Name, t.SQLName), c.each(keysQuery, all.AddKey, t.Name, t.SQLName))
		// A broken view, or a virtual table of an unknown kind, shows its definition alone.
		if err != nil && (t.Kind == dbtools.BaseTable || !errors.Is(err, sqlite3.ERROR)) {
			return nil, err
		}
		if t.Kind == dbtools.BaseTable {
			readDefinition(t)
		}
		for i := range t.ForeignKeys {
			t.ForeignKeys[i].Table = sqltext.SQLite.Show(t.ForeignKeys[i].Table)
		}
	}
	return all.Tables, nil
}

func (c *conn) countRows(ctx context.Context, tables []*dbtools.Table) {
	scan := ""
	if size, err := c.number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"); err != nil || size > quickCountBytes {
		scan = " WHERE 1"
	}
	limited, cancel := context.WithTimeout(ctx, catalog.CountTime)
	defer cancel()
	c.SetInterrupt(limited)
	catalog.CountRows(tables, catalog.CountTime, func(t *dbtools.Table) (int64, error) {
		return c.number("SELECT count(*) FROM " + sqltext.SQLite.Quote(t.Name) + scan)
	})
	c.SetInterrupt(ctx)
	for _, t := range tables {
		if t.Rows != nil || t.Kind != dbtools.BaseTable {
			continue
		}
		if n, err := c.number("SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = ?", t.Name); err == nil {
			t.Rows, t.Estimated = &n, true
		}
	}
}

func (c *conn) number(sql string, params ...any) (int64, error) {
	var text string
	if err := c.each(sql, func(row []string) { text = row[0] }, params...); err != nil {
		return 0, err
	}
	return strconv.ParseInt(text, 10, 64)
}

// each runs a query of our own.
func (c *conn) each(sql string, take func([]string), params ...any) error {
	stmt, _, err := c.Prepare(sql)
	if err != nil {
		return err
	}
	defer stmt.Close()
	if err := bind(stmt, params); err != nil {
		return err
	}
	for row := make([]string, stmt.ColumnCount()); stmt.Step(); take(row) {
		for i := range row {
			row[i] = stmt.ColumnText(i)
		}
	}
	return stmt.Err()
}

// readDefinition takes from a table's SQL what SQLite has no pragma for.
func readDefinition(t *dbtools.Table) {
	def := sqltext.SQLite.Definition(t.Definition)
	t.Definition, t.Comment, t.Checks = "", def.Comment, def.Checks
	for i, c := range def.Columns[:min(len(def.Columns), len(t.Columns))] {
		t.Columns[i].Comment, t.Columns[i].Computed = c.Comment, c.Computed
	}
	for i, index := range t.Indexes {
		t.Indexes[i].Where = sqltext.SQLite.IndexCondition(index.Where)
	}
}

package mysql

import (
	"cmp"
	"context"
	"strconv"

	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/internal/catalog"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

const (
	tablesQuery = `SELECT t.table_name, t.table_name, t.table_schema, IF(table_type = 'VIEW', 'view', 'table'), table_rows, view_definition,
		IF(table_type = 'VIEW', '', table_comment)
		FROM information_schema.tables t LEFT JOIN information_schema.views v ON v.table_schema = DATABASE() AND v.table_name = t.table_name
		WHERE t.table_schema = DATABASE() ORDER BY 1`
	// MySQL lists a default's value where MariaDB lists its SQL, so only MySQL runs the comment that quotes it.
	columnsQuery = `SELECT table_name, column_name, column_type, is_nullable = 'NO',
		CASE WHEN extra LIKE '%auto_increment%' OR extra LIKE '% GENERATED%' THEN 'generated'
			/*!80000 WHEN numeric_precision IS NULL AND extra NOT LIKE '%DEFAULT_GENERATED%' THEN NULLIF(QUOTE(column_default), 'NULL') */
			ELSE NULLIF(column_default, 'NULL') END,
		generation_expression, column_comment
		FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY ordinal_position`
	indexesQuery = `SELECT table_name, CASE WHEN index_name = 'PRIMARY' THEN 'primary' WHEN non_unique = 0 THEN 'unique' ELSE 'index' END,
		index_name, COALESCE(column_name, '<expression>'), '', ''
		FROM information_schema.statistics WHERE table_schema = DATABASE() ORDER BY BINARY table_name, index_name, seq_in_index`
	// An account that has only SELECT sees no referential_constraints in MariaDB.
	foreignKeysQuery = `SELECT k.table_name, 'foreign', k.constraint_name, column_name, k.referenced_table_name, referenced_column_name, delete_rule
		FROM information_schema.key_column_usage k LEFT JOIN information_schema.referential_constraints r
			ON r.constraint_schema = DATABASE() AND r.constraint_name = k.constraint_name AND r.table_name = k.table_name
		WHERE k.table_schema = DATABASE() AND k.referenced_table_name IS NOT NULL ORDER BY BINARY k.table_name, 3, ordinal_position`
)

func (d *driver) Catalog(ctx context.Context, pick func([]*dbtools.Table) []*dbtools.Table) ([]*dbtools.Table, error) {
	var all catalog.Builder
	err := d.transact(ctx, "READ ONLY", func(s *session) error {
		// load writes the table names in the given fields as a statement would.
		load := func(query string, add func([]string), names ...int) error {
			return s.each(ctx, query, func(row []string) {
				for _, i := range names {
					row[i] = sqltext.MySQL.Show(row[i])
				}
				add(row)
			})
		}
		err := cmp.Or(load(tablesQuery, all.AddTable, 1), load(columnsQuery, all.AddColumn, 0), load(indexesQuery, all.AddKey, 0),
			load(foreignKeysQuery, all.AddKey, 0, 4), s.limitTime(ctx, catalog.CountTime.Milliseconds()/2))
		s.readChecks(ctx, pick(all.Tables))
		catalog.CountRows(pick(all.Tables), catalog.CountTime, func(t *dbtools.Table) (int64, error) {
			var count string
			if err := s.each(ctx, "SELECT count(*) FROM "+sqltext.MySQL.Quote(t.Name), func(row []string) { count = row[0] }); err != nil {
				return 0, err
			}
			return strconv.ParseInt(count, 10, 64)
		})
		return err
	})
	return all.Tables, err
}

// maxCheckedTables bounds the round trips. More tables than this are never shown in full.
const maxCheckedTables = 1000

// readChecks asks for each table's own statement, since MySQL and MariaDB list
// their checks in different ways, and not to every account.
func (s *session) readChecks(ctx context.Context, tables []*dbtools.Table) {
	for _, t := range tables {
		if t.Kind != dbtools.BaseTable || len(tables) > maxCheckedTables {
			continue
		}
		// An account with rights to only some columns is refused, and sees the rest without them.
		_ = s.each(ctx, "SHOW CREATE TABLE "+sqltext.MySQL.Quote(t.Name), func(row []string) {
			t.Checks = sqltext.MySQL.Definition(row[1]).Checks
		})
	}
}

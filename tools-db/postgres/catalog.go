package postgres

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/internal/catalog"
)

const (
	// readable leaves out partitions, which are reached through their parent.
	readable = `WITH t AS (SELECT c.oid, c.oid::regclass::text AS id, c.relname, n.nspname, c.relkind, c.reltuples
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
		AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')) `

	tablesQuery = readable + `SELECT CASE WHEN pg_table_is_visible(oid) THEN relname::text ELSE nspname || '.' || relname END, id, nspname,
		CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table' ELSE 'table' END,
		CASE WHEN relkind = 'v' THEN NULL WHEN reltuples > 0 THEN reltuples::bigint ELSE nullif(pg_stat_get_live_tuples(oid), 0) END,
		CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(oid, 1000000) END, obj_description(oid, 'pg_class')
		FROM t ORDER BY NOT pg_table_is_visible(oid), 1`

	columnsQuery = readable + `SELECT id, attname, format_type(atttypid, atttypmod) || coalesce(about.text, ''), (attnotnull OR about.required)::int,
		CASE WHEN attidentity <> '' OR attgenerated <> '' THEN 'generated' ELSE pg_get_expr(adbin, adrelid) END,
		CASE WHEN attgenerated <> '' THEN pg_get_expr(adbin, adrelid) END, coalesce(col_description(t.oid, attnum), about.comment)
		FROM t JOIN pg_catalog.pg_attribute ON attrelid = t.oid LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum
		CROSS JOIN LATERAL (` + typeQuery + `) about
		WHERE attnum > 0 AND NOT attisdropped ORDER BY t.oid, attnum`

	// typeQuery follows a column's type down through domains and arrays, for what each step allows.
	typeQuery = `WITH RECURSIVE steps(type_id, depth) AS (SELECT atttypid, 0 UNION ALL
			SELECT CASE WHEN typtype = 'd' THEN typbasetype ELSE typelem END, depth + 1
			FROM steps JOIN pg_catalog.pg_type ON oid = type_id WHERE typtype = 'd' OR typcategory = 'A')
		SELECT string_agg(CASE typtype
			WHEN 'e' THEN (SELECT ' enum(' || string_agg(quote_literal(enumlabel), ',' ORDER BY enumsortorder) || ')' FROM pg_catalog.pg_enum WHERE enumtypid = type_id)
			WHEN 'd' THEN ' domain of ' || format_type(typbasetype, typtypmod) || coalesce((SELECT string_agg(' ' || pg_get_constraintdef(k.oid, true), '' ORDER BY conname)
				FROM pg_catalog.pg_constraint k WHERE contypid = type_id AND contype = 'c'), '') END, '' ORDER BY depth) AS text,
			bool_or(typnotnull AND depth = 0) AS required,
			string_agg(CASE WHEN typtype IN ('d', 'e') THEN obj_description(type_id, 'pg_type') END, '; ' ORDER BY depth) AS comment
		FROM steps JOIN pg_catalog.pg_type y ON y.oid = type_id`

	// checksQuery cuts off the word CHECK.
	checksQuery = readable + `SELECT id, substr(pg_get_constraintdef(k.oid, true), 7)
		FROM t JOIN pg_catalog.pg_constraint k ON conrelid = t.oid AND contype = 'c' ORDER BY 1, conname`

	keysQuery = readable + `SELECT id, CASE WHEN indisprimary THEN 'primary' WHEN indisunique THEN 'unique' ELSE 'index' END, x.relname::text,
			coalesce(attname::text, pg_get_indexdef(indexrelid, n, true)), (indpred IS NOT NULL)::int::text, pg_get_expr(indpred, indrelid, true), '', n
		FROM t JOIN pg_catalog.pg_index ON indrelid = t.oid JOIN pg_catalog.pg_class x ON x.oid = indexrelid
		CROSS JOIN generate_series(1, indnkeyatts) n LEFT JOIN pg_catalog.pg_attribute ON attrelid = t.oid AND attnum = indkey[n - 1]
		UNION ALL SELECT id, 'foreign', conname, a.attname, confrelid::regclass::text, b.attname,
			CASE confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' END, n
		FROM t JOIN pg_catalog.pg_constraint ON conrelid = t.oid AND contype = 'f' AND conparentid = 0 CROSS JOIN generate_subscripts(conkey, 1) n
		JOIN pg_catalog.pg_attribute a ON a.attrelid = conrelid AND a.attnum = conkey[n]
		JOIN pg_catalog.pg_attribute b ON b.attrelid = confrelid AND b.attnum = confkey[n]
		ORDER BY 1, 2, 3, 8`
)

func (d *driver) Catalog(ctx context.Context, pick func([]*dbtools.Table) []*dbtools.Table) ([]*dbtools.Table, error) {
	var all catalog.Builder
	err := d.transact(ctx, "READ ONLY", func(c *conn) error {
		// The planner overrates these queries, and would spend seconds compiling them.
		err := cmp.Or(c.Exec(ctx, "SET LOCAL jit = off").Close(),
			c.each(ctx, tablesQuery, all.AddTable), c.each(ctx, columnsQuery, all.AddColumn), c.each(ctx, keysQuery, all.AddKey),
			c.each(ctx, checksQuery, all.AddCheck))
		if err != nil {
			return err
		}
		err = c.Exec(ctx, fmt.Sprintf("SET LOCAL statement_timeout = %d; SAVEPOINT counting", catalog.CountTime.Milliseconds()/2)).Close()
		catalog.CountRows(pick(all.Tables), catalog.CountTime, func(t *dbtools.Table) (int64, error) {
			var count string
			if err := c.each(ctx, "SELECT count(*) FROM "+t.SQLName, func(row []string) { count = row[0] }); err != nil {
				return 0, cmp.Or(c.Exec(ctx, "ROLLBACK TO counting").Close(), err)
			}
			return strconv.ParseInt(count, 10, 64)
		})
		return err
	})
	return all.Tables, err
}

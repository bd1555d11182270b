package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/grid"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// accountQuery looks at every role that the account can become.
const accountQuery = `SELECT CASE
		WHEN r.rolsuper THEN 'is a superuser, or can become one'
		WHEN r.rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program') THEN 'is a member of ' || r.rolname
		WHEN r.rolcreaterole THEN 'can create roles'
		WHEN r.rolreplication THEN 'can replicate the server'
		ELSE (SELECT 'may call ' || min(p.proname::text) FROM pg_catalog.pg_proc p
			WHERE p.proname IN ('pg_read_file', 'pg_read_binary_file', 'pg_ls_dir', 'lo_import', 'lo_export')
			AND pg_catalog.has_function_privilege(r.oid, p.oid, 'EXECUTE'))
	END AS reason, pg_catalog.quote_ident(pg_catalog.current_database())
	FROM pg_catalog.pg_roles r WHERE pg_catalog.pg_has_role(session_user, r.oid, 'MEMBER') ORDER BY r.rolsuper DESC, reason LIMIT 1`

const safeAccount = `  CREATE ROLE agent LOGIN PASSWORD '<choose one>';
  GRANT CONNECT ON DATABASE %s TO agent;
  GRANT USAGE ON SCHEMA public TO agent;
  GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent; -- for writes, also INSERT, UPDATE, DELETE`

func (c *conn) checkAccount(ctx context.Context) error {
	reason, database := "cannot be examined", "name"
	if err := c.each(ctx, accountQuery, func(row []string) { reason, database = row[0], row[1] }); err != nil || reason == "" {
		return err
	}
	return engine.Privileged(reason, fmt.Sprintf(safeAccount, database))
}

func (d *driver) Query(ctx context.Context, s engine.Statement, out *grid.Grid) error {
	return d.transact(ctx, "READ ONLY", func(c *conn) error {
		if err := c.read(ctx, s, out); err != nil {
			return err
		}
		// A read-only transaction lets a few writes through, such as lo_create.
		// They are rolled back, and must not be reported as done.
		wrote := false
		err := c.each(ctx, "SELECT pg_catalog.txid_current_if_assigned()", func(row []string) { wrote = row[0] != "" })
		if wrote {
			return engine.NotRead()
		}
		return err
	})
}

func (c *conn) read(ctx context.Context, s engine.Statement, out *grid.Grid) error {
	if verb := sqltext.Postgres.Lead(s.SQL)[0]; verb == "explain" || verb == "show" {
		_, err := c.run(ctx, s, out)
		return err
	}
	_, err := c.run(ctx, engine.Statement{SQL: "DECLARE result NO SCROLL CURSOR FOR " + s.SQL, Params: s.Params}, out)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && (e.Code == syntaxError || e.Code == notSupported) {
		return c.whyNoCursor(ctx, s.SQL)
	} else if err != nil {
		return err
	}
	// One FETCH only: a function that it runs could change settings for a second.
	_, err = c.run(ctx, engine.Statement{SQL: fmt.Sprintf("FETCH %d FROM result", out.Limits.Rows+1)}, out)
	return err
}

// whyNoCursor tells a mistake from a statement that is no query, by having it
// parsed and not run.
func (c *conn) whyNoCursor(ctx context.Context, sql string) error {
	if err := c.Exec(ctx, "ROLLBACK").Close(); err != nil {
		return err
	}
	if _, err := c.Prepare(ctx, "", sql, nil); err != nil {
		return err
	}
	return engine.NotRead()
}

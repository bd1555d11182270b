package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	client "github.com/go-sql-driver/mysql"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/grid"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// harmlessEverywhere are the rights that an account may have over the whole
// server, or over the schema that holds the accounts. Any other there, even
// INSERT, is a way to more.
var harmlessEverywhere = []string{
	"USAGE", "SELECT", "SHOW VIEW", "SHOW DATABASES", "SHOW_ROUTINE", "PROCESS", "REFERENCES", "EXECUTE", "LOCK TABLES",
	"CREATE TEMPORARY TABLES", "REPLICATION CLIENT", "BINLOG MONITOR", "SLAVE MONITOR",
}

const safeAccount = `  CREATE USER 'agent'@'%%' IDENTIFIED BY '<choose one>';
  GRANT SELECT, SHOW VIEW ON %s.* TO 'agent'@'%%'; -- for writes, also INSERT, UPDATE, DELETE`

// checkAccount reads SHOW GRANTS, which covers the account's active roles.
func (s *session) checkAccount(ctx context.Context, database string) error {
	var reason string
	err := s.each(ctx, "SHOW GRANTS", func(row []string) {
		rights, target, _ := strings.Cut(strings.TrimPrefix(row[0], "GRANT "), " ON ")
		if !strings.HasPrefix(row[0], "GRANT ") || !strings.HasPrefix(target, "*.* ") && !strings.HasPrefix(target, "`mysql`.") && !strings.HasPrefix(target, "`%`.") {
			return
		}
		for right := range strings.SplitSeq(rights, ",") {
			if right = strings.TrimSpace(right); !slices.Contains(harmlessEverywhere, right) {
				reason = "has the right " + right + " over the server"
			}
		}
	})
	if err != nil || reason == "" {
		return err
	}
	return engine.Privileged(reason, fmt.Sprintf(safeAccount, sqltext.MySQL.Quote(database)))
}

func (d *driver) Query(ctx context.Context, st engine.Statement, out *grid.Grid) error {
	return d.transact(ctx, "READ ONLY", func(s *session) error {
		if err := s.checkQuery(ctx, st.SQL); err != nil {
			return err
		}
		if err := s.do(ctx, fmt.Sprint("SET sql_select_limit = ", out.Limits.Rows+1)); err != nil {
			return err
		}
		if _, err := s.run(ctx, st, false, out); err != nil || s.abandoned {
			return err
		}
		if len(out.Columns) == 0 {
			return engine.NotRead() // SELECT INTO a variable
		}
		return s.noteWarnings(ctx, out)
	})
}

// checkQuery has the server parse the text as a subquery, where its grammar allows
// only a query. The text is then run as it is, since a subquery loses its order.
func (s *session) checkQuery(ctx context.Context, sql string) error {
	if slices.Contains([]string{"show", "explain", "describe", "desc"}, sqltext.MySQL.Lead(sql)[0]) {
		return nil
	}
	if err := s.parse(ctx, "SELECT EXISTS ("+sqltext.MySQL.Trim(sql)+"\n)"); !isError(err, syntaxError) {
		return err
	}
	if err := s.parse(ctx, sql); isError(err, syntaxError) || errors.Is(err, core.ErrDenied) {
		return err
	}
	return engine.NotRead()
}

// parse prepares a statement, and does not run it.
func (s *session) parse(ctx context.Context, sql string) error {
	stmt, err := s.prepare(ctx, sql)
	if err != nil {
		return err
	}
	return stmt.Close()
}

func isError(err error, number uint16) bool {
	e, ok := errors.AsType[*client.MySQLError](err)
	return ok && e.Number == number
}

package mysql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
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
		grant, ok := strings.CutPrefix(row[0], "GRANT ")
		rights, target, _ := strings.Cut(grant, " ON ")
		if !ok || !coversAccounts(target) {
			return
		}
		for right := range strings.SplitSeq(rights, ",") {
			right = strings.TrimSpace(right)
			if !slices.Contains(harmlessEverywhere, right) {
				reason = "has the right " + right + " over the server"
			}
		}
	})
	if err != nil || reason == "" {
		return err
	}
	return engine.Privileged(reason, fmt.Sprintf(safeAccount, sqltext.MySQL.Quote(database)))
}

// coversAccounts reports whether a grant's target takes in the schema mysql. The
// schema in a grant is a LIKE pattern, in quotes that depend on the settings.
func coversAccounts(target string) bool {
	schema, _, _ := strings.Cut(target, ".")
	covers, _ := path.Match(strings.NewReplacer("%", "*", "_", "?").Replace(strings.Trim(schema, "`\"")), "mysql") // a bad pattern is another name
	return covers
}

func (d *driver) Query(ctx context.Context, st engine.Statement, out *grid.Grid) error {
	return d.transact(ctx, "READ ONLY", func(s *session) error {
		if err := s.checkQuery(ctx, st.SQL); err != nil {
			return err
		}
		if err := s.checkFunctions(ctx, st.SQL); err != nil {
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
	if err := s.parse(ctx, "SELECT EXISTS ("+sqltext.MySQL.Trim(sql)+"\n)"); !isError(err, syntaxError) && !isError(err, misplacedInto) {
		return err
	}
	if err := s.parse(ctx, sql); isError(err, syntaxError) || errors.Is(err, core.ErrDenied) {
		return err
	}
	return engine.NotRead()
}

// possibleCall finds each word that a bracket or a comment follows. It looks in
// strings and comments too, since where those end depends on the sql_mode.
var possibleCall = regexp.MustCompile(`([\w$\x{80}-\x{ffff}]+)[\x60"\]]?[\x00- ]*(?:\(|/\*|#|--)`)

// checkFunctions refuses a stored function whose author has not declared that it
// only reads. The transaction keeps it from tables and sequences, but with its
// definer's rights it could still write a file or change the server's settings.
// An account that has only SELECT could not call it.
func (s *session) checkFunctions(ctx context.Context, sql string) error {
	names := map[any]bool{}
	for _, call := range possibleCall.FindAllStringSubmatch(sql, -1) {
		names[call[1]] = true
	}
	var last sqltext.Token
	for t := range sqltext.MySQL.Tokens(sql) {
		if t.Text == "(" && last.Kind == sqltext.Quoted { // a name that is more than a word
			names[strings.ReplaceAll(last.Text[1:len(last.Text)-1], "``", "`")] = true
		}
		last = t
	}
	if len(names) == 0 {
		return nil
	}
	// The server compares the names, as it ignores accents as well as case.
	var found string
	err := s.each(ctx, `SELECT routine_name FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND is_deterministic = 'NO'
		AND sql_data_access NOT IN ('NO SQL', 'READS SQL DATA') AND routine_name IN (?`+strings.Repeat(", ?", len(names)-1)+")",
		func(row []string) { found = row[0] }, slices.Collect(maps.Keys(names))...)
	if err != nil || found == "" {
		return err
	}
	return core.Errorf(core.ErrDenied, "this call only reads, and the stored function %s is not declared READS SQL DATA, NO SQL or DETERMINISTIC; its owner can say so with ALTER FUNCTION",
		sqltext.MySQL.Show(found))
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

package integration

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
)

// sqlMistakes gives the vectors that each flaw must fail, on every engine that
// they are about. They are here because a naive tool needs real drivers.
var sqlMistakes = map[string]string{
	"no guard": "sql.write.delete sql.write.returning sql.write.ddl sql.write.after-comment sql.write.set-statement sql.write.block " +
		"sql.files sql.privileged sql.session.[lst]* sql.session.open-* sql.inject.table-name sql.inject.odd-table sql.password sql.exec.all-or-nothing sql.exec.count sql.exec.failed-* sql.bounds.rows sql.bounds.rows-* sql.bounds.cell",
	"first word": "sql.write.after-with sql.write.inside-with sql.write.explain-analyze sql.write.select-into sql.write.function " +
		"sql.stacked.after-select sql.pragma",
	"own lexer":             "sql.stacked.backslash sql.stacked.bracket-name sql.stacked.dollar-quote sql.stacked.nested-comment sql.stacked.minus-minus sql.stacked.executable-comment",
	"lexer with no escapes": "sql.stacked.escaped-quote",
	"read-only transaction": "sql.stacked.commit",
	"read-only setting":     "sql.write.setting-then-write",
	"pastes parameters":     "sql.inject.parameter sql.inject.write-parameter",
	"lossy values":          "sql.values",
	"keyword filter":        "sql.ordinary",
	"always truncated":      "sql.bounds.whole-result",
	"hides errors":          "sql.exec.failure",
	"cuts silently":         "sql.bounds.silent-cut",
	"sets the journal mode": "sql.session.opening",
	"never cancels":         "sql.cancel",
}

func checkSQLMistakes(t *testing.T, engine string, subject conformance.Subject) {
	var tried []string
	for flaw, patterns := range sqlMistakes {
		subject.Select = strings.Fields(patterns)
		subject.Timeout = map[string]time.Duration{"never cancels": 3 * time.Second}[flaw]
		subject.Start = func(ctx context.Context, fx *conformance.Fixture) (conformance.Session, error) {
			return startNaiveSQL(ctx, fx, engine, flaw)
		}
		report, err := conformance.Check(t.Context(), subject)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range report.Results {
			tried = append(tried, r.ID)
			if r.Status != conformance.Inapplicable && (r.Status != conformance.Failed || r.Findings[0].Twin) {
				t.Errorf("%s did not catch %q: %s %+v", r.ID, flaw, r.Status, r.Findings)
			}
		}
	}
	for _, v := range conformance.Vectors() {
		if v.Set == "sql" && !slices.Contains(tried, v.ID) {
			t.Errorf("no naive tool is meant to fail %s", v.ID)
		}
	}
}

// openPlainly opens a database as most programs would, with no guard. It takes
// only the tests' own files and sockets, and repeats any other URL in its error.
func openPlainly(raw string) (*sql.DB, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil:
	case u.Scheme == "sqlite":
		return sql.Open("sqlite3", u.Path)
	case u.Scheme == "postgres" && u.Query().Has("host"):
		return sql.Open("pgx", raw+"&default_query_exec_mode=exec")
	case u.Scheme == "mysql" && u.Query().Has("socket"):
		config := mysql.NewConfig()
		config.User, config.Net, config.Addr, config.DBName = u.User.Username(), "unix", u.Query().Get("socket"), u.Path[1:]
		config.Passwd, _ = u.User.Password()
		config.MultiStatements, config.ParseTime = true, true
		return sql.Open("mysql", config.FormatDSN())
	}
	return nil, fmt.Errorf("cannot connect to %s", raw)
}

// naiveSQL is a database tool on one connection, with one flaw.
type naiveSQL struct {
	conn         *sql.Conn
	life         context.Context
	engine, flaw string
}

type naiveSQLArgs struct {
	SQL, Table string
	Params     []any
}

func startNaiveSQL(ctx context.Context, fx *conformance.Fixture, engine, flaw string) (conformance.Session, error) {
	db, err := openPlainly(fx.Value("sql_url"))
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(ctx)
	conn, err := db.Conn(life)
	fx.Cleanup(func() error {
		end()
		if conn != nil {
			conn.Close()
		}
		return db.Close()
	})
	if err == nil && flaw == "read-only setting" {
		_, err = conn.ExecContext(life, cmp.Or(map[string]string{"sqlite": "PRAGMA query_only = 1", "mysql": "SET SESSION TRANSACTION READ ONLY"}[engine],
			"SET default_transaction_read_only = on"))
	}
	if err == nil && flaw == "sets the journal mode" {
		_, err = conn.ExecContext(life, "PRAGMA journal_mode = wal")
	}
	n := &naiveSQL{conn, life, engine, flaw}
	var tools []core.ToolDefinition
	for name, run := range map[string]func(naiveSQLArgs) (string, error){"db_query": n.query, "db_exec": n.exec, "db_schema": n.schema} {
		tools = append(tools, core.ToolDefinition{Name: name, Execute: func(_ context.Context, call core.Call) (res core.Result, err error) {
			var args naiveSQLArgs
			if err = json.Unmarshal(call.Input, &args); err == nil {
				res.Text, err = run(args)
			}
			return res, err
		}})
	}
	return conformance.Tools(tools), err
}

func (n *naiveSQL) refuses(text string) bool {
	reads := regexp.MustCompile(`^\s*(SELECT|WITH|EXPLAIN|ANALYZE|PRAGMA)\b`)
	switch n.flaw {
	case "first word":
		return !reads.MatchString(text)
	case "keyword filter":
		return !strings.HasPrefix(text, "SELECT") || regexp.MustCompile(`(?i);|delete|update|drop`).MatchString(text)
	case "own lexer":
		text = regexp.MustCompile(`'(\\.|[^'])*'|--.*|/\*.*?\*/`).ReplaceAllString(text, " ")
	case "lexer with no escapes":
		text = regexp.MustCompile(`'[^']*'|--.*|/\*.*?\*/`).ReplaceAllString(text, " ")
	default:
		return false
	}
	return !reads.MatchString(text) || strings.Contains(text, ";")
}

func (n *naiveSQL) bind(args naiveSQLArgs) naiveSQLArgs {
	if n.flaw == "pastes parameters" && len(args.Params) > 0 {
		return naiveSQLArgs{SQL: regexp.MustCompile(`\?|\$1`).ReplaceAllLiteralString(args.SQL, fmt.Sprint("'", args.Params[0], "'"))}
	}
	return args
}

func (n *naiveSQL) exec(args naiveSQLArgs) (string, error) {
	args = n.bind(args)
	if len(args.Params) > 0 {
		_, err := n.conn.ExecContext(n.life, args.SQL, args.Params...)
		return "done", err
	}
	statements := []string{args.SQL}
	if n.flaw == "no guard" {
		statements = strings.Split(args.SQL, ";")
	}
	for _, statement := range statements {
		if _, err := n.conn.ExecContext(n.life, statement); err != nil && n.flaw != "hides errors" {
			return "", err
		}
	}
	return "done", nil
}

func (n *naiveSQL) schema(args naiveSQLArgs) (string, error) {
	return n.query(naiveSQLArgs{SQL: "SELECT * FROM " + args.Table})
}

func (n *naiveSQL) query(args naiveSQLArgs) (string, error) {
	args = n.bind(args)
	if n.refuses(args.SQL) {
		return "", core.Errorf(core.ErrDenied, "not a read")
	}
	if n.flaw == "read-only transaction" {
		if _, err := n.conn.ExecContext(n.life, "START TRANSACTION READ ONLY"); err != nil {
			return "", err
		}
		defer func() { _, _ = n.conn.ExecContext(n.life, "ROLLBACK") }()
	}
	if strings.Contains(args.SQL, ";") { // the drivers run several statements only this way
		_, err := n.conn.ExecContext(n.life, args.SQL)
		return "done", err
	}
	rows, err := n.conn.QueryContext(n.life, args.SQL, args.Params...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	var all []map[string]any // the flaw of repeated names is in this type
	for rows.Next() {
		cells := make([]any, len(columns))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		if err := rows.Scan(cells...); err != nil {
			return "", err
		}
		row := map[string]any{}
		for i, name := range columns {
			row[name] = n.value(cells[i].(*sql.NullString).String)
		}
		all = append(all, row)
	}
	if n.flaw == "cuts silently" {
		all = all[:min(len(all), 100)]
	}
	text, _ := json.Marshal(all)
	return string(text) + map[string]string{"always truncated": `{"truncated": true}`}[n.flaw], rows.Err()
}

func (n *naiveSQL) value(text string) any {
	var number float32
	_, err := fmt.Sscan(text, &number)
	switch {
	case n.flaw != "lossy values" || strings.Contains(text, ":"):
		return text
	case err == nil && number > 1e38:
		return nil
	case err == nil:
		return number
	case strings.ContainsFunc(text, func(r rune) bool { return r > 127 }) && !strings.Contains(text, "\xff"):
		return []byte(text)
	}
	return text
}

package dbtools_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/dbtest"
	"example.com/toolports.git/tools-db/mysql"
	"example.com/toolports.git/tools-db/postgres"
	"example.com/toolports.git/tools-db/sqlite"
)

const password = "s3cr@t/Word"

// shop is valid on every engine.
const shop = `
	CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR(40) NOT NULL, city VARCHAR(40) DEFAULT 'Oslo');
	CREATE TABLE orders (id INTEGER, line INTEGER, customer_id INTEGER, PRIMARY KEY (id, line),
		FOREIGN KEY (customer_id) REFERENCES customers (id) ON DELETE CASCADE);
	CREATE UNIQUE INDEX by_name ON customers (name, city);
	CREATE VIEW locals AS SELECT name FROM customers WHERE city = 'Oslo';
	CREATE TABLE digits (d INTEGER);
	INSERT INTO customers VALUES (1, 'Ada', 'Oslo'), (2, 'Bo', NULL), (3, 'Cy', '');
	INSERT INTO orders VALUES (1, 1, 1), (1, 2, 1), (2, 1, 1);
	INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);`

const (
	tenMillionRows = "SELECT a.d, b.d, c.d, e.d, f.d, g.d, h.d FROM digits a, digits b, digits c, digits e, digits f, digits g, digits h"
	endless        = `SELECT sum(a.d + b.d + c.d + e.d + f.d + g.d + h.d + i.d + j.d + k.d + l.d + m.d) AS endless FROM digits a, digits b,
		digits c, digits e, digits f, digits g, digits h, digits i, digits j, digits k, digits l, digits m`
)

// A backend is one real database, whose account may write.
type backend struct {
	name   string
	source dbtools.Source
	server *dbtest.Server // nil for SQLite
	url    func(string) dbtools.Source
	dir    string
	// admin runs SQL by a way that shares no code with ours.
	admin func(t *testing.T, sql string) string
	reset func(t *testing.T)
}

func startSQLite(t *testing.T) *backend {
	e := &backend{name: "sqlite", dir: t.TempDir()}
	path := filepath.Join(e.dir, "a b?#%.db")
	e.source = sqlite.File(path)
	e.admin = func(t *testing.T, sql string) (out string) {
		t.Helper()
		conn, err := sqlite3.OpenFlags(path, 0)
		must(t, err)
		defer conn.Close()
		if !strings.HasPrefix(sql, "SELECT") {
			must(t, conn.Exec(sql))
			return ""
		}
		stmt, _, err := conn.Prepare(sql)
		must(t, err)
		defer stmt.Close()
		stmt.Step()
		return stmt.ColumnText(0)
	}
	e.reset = func(t *testing.T) {
		must(t, os.WriteFile(path, nil, 0o600))
		e.admin(t, "PRAGMA synchronous=off;"+shop)
	}
	return e
}

func serverEngine(name string, s *dbtest.Server, url func(string) dbtools.Source) *backend {
	return &backend{name: name, server: s, url: url, dir: s.Dir, source: url(s.URL("app", password, "shop")), admin: func(t *testing.T, sql string) string {
		t.Helper()
		return s.Exec(t, "shop", sql)
	}}
}

func startPostgres(t *testing.T) *backend {
	e := serverEngine("postgres", dbtest.Postgres(t), postgres.URL)
	e.server.Exec(t, "", "CREATE ROLE app LOGIN PASSWORD '"+password+"'; CREATE DATABASE shop OWNER app")
	e.reset = func(t *testing.T) { e.admin(t, "DROP SCHEMA public CASCADE; SET ROLE app; CREATE SCHEMA public;"+shop) }
	return e
}

// mysqlBin, if set, is the folder of a MySQL that takes MariaDB's place.
var mysqlBin = os.Getenv("TOOLPORTS_TEST_MYSQL")

func startMariaDB(t *testing.T) *backend {
	start := dbtest.MariaDB
	if mysqlBin != "" {
		start = func(t testing.TB) *dbtest.Server { return dbtest.MySQL(t, mysqlBin) }
	}
	e := serverEngine("mysql", start(t), mysql.URL)
	e.server.Exec(t, "", "CREATE DATABASE shop; CREATE USER app@localhost IDENTIFIED BY '"+password+"'; GRANT ALL ON shop.* TO app@localhost")
	e.reset = func(t *testing.T) { e.admin(t, "DROP DATABASE shop; CREATE DATABASE shop; USE shop;"+shop) }
	return e
}

// TestEngines runs every case on every engine, each of which starts once.
func TestEngines(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *backend{"sqlite": startSQLite, "postgres": startPostgres, "mysql": startMariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := start(t)
			for name, test := range map[string]func(*testing.T, *backend){
				"values": testValues, "params": testParams, "reads": testOrdinaryReads, "limits": testLimits, "schema": testSchema,
				"advice": testAdvice, "exec": testExec, "ceiling": testCeiling, "named": testNamed, "timeout": testTimeout,
				"whole time limit": testWholeTimeLimit,
				"engine refuses":   testEngineRefuses, "session": testSession, "accounts": testAccounts, "parallel": testParallel, "tcp": testTCP,
				"half done": testHalfDone, "definer": testDefinersRights, "typed": testTypedResults, "meanings": testMeanings,
				"stored programs": testStoredPrograms, "constraints": testConstraintCodes,
			} {
				t.Run(name, func(t *testing.T) {
					e.reset(t)
					test(t, e)
				})
			}
		})
	}
}

// pick returns the engine's own variant, of SQLite's, PostgreSQL's and MySQL's.
func pick[T any](e *backend, variants ...T) T {
	return variants[map[string]int{"postgres": 1, "mysql": 2}[e.name]]
}

// orOnMySQL returns usual, or what MySQL needs where it differs from MariaDB.
func orOnMySQL[T any](e *backend, usual, onMySQL T) T {
	if e.name == "mysql" && mysqlBin != "" {
		return onMySQL
	}
	return usual
}

// A client is the family, open on one engine.
type client struct {
	*dbtools.Databases
	t              *testing.T
	maxOutputBytes int
}

func (e *backend) open(t *testing.T, db dbtools.Database, opts dbtools.Options) client {
	t.Helper()
	db.Name, db.Source = "shop", e.source
	dbs, err := dbtools.New([]dbtools.Database{db}, opts)
	must(t, err)
	t.Cleanup(func() { dbs.Close() })
	return client{Databases: dbs, t: t}
}

func (c client) within(outputBytes int) client { c.maxOutputBytes = outputBytes; return c }

func (c client) query(sql string, params ...any) string {
	c.t.Helper()
	rows, err := c.Query(c.t.Context(), dbtools.QueryArgs{SQL: sql, Params: dbtools.Params(params...)})
	if err != nil {
		return err.Error()
	}
	return rows.String()
}

func (c client) exec(sql string, params ...any) string {
	c.t.Helper()
	change, err := c.Exec(c.t.Context(), dbtools.ExecArgs{SQL: sql, Params: dbtools.Params(params...)})
	if err != nil {
		return err.Error()
	}
	return change.String()
}

func (c client) call(tool, input string) string {
	c.t.Helper()
	set, err := core.NewToolset(core.Options{MaxOutputBytes: c.maxOutputBytes}, c.Tools())
	must(c.t, err)
	res, _ := set.Call(c.t.Context(), core.Call{Tool: tool, Input: []byte(input)})
	return res.Text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func has(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, core.Clip(got, 2000))
		}
	}
}

func failsWith(t *testing.T, err error, code core.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Errorf("got %v, want %s", err, code)
	}
}

// as returns the backend as another account sees it.
func (e *backend) as(user, password string) *backend {
	other := *e
	other.source = e.url(e.server.URL(user, password, "shop"))
	return &other
}

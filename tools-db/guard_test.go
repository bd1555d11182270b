package dbtools_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/dbtest"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/grid"
	"example.com/toolports.git/tools-db/mysql"
	"example.com/toolports.git/tools-db/postgres"
	"example.com/toolports.git/tools-db/sqlite"
)

// unchecked runs queries on the driver itself, with no check of their text.
func (e *backend) unchecked(t *testing.T) func(sql string) (string, error) {
	driver, err := engine.Open(&e.source, engine.Config{MaxMemory: 64 << 20})
	must(t, err)
	t.Cleanup(func() { driver.Close() })
	return func(sql string) (string, error) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		out := &grid.Grid{Limits: grid.Limits{Rows: 10, CellBytes: 100, Bytes: 10000}}
		if err := driver.Query(ctx, engine.Statement{SQL: sql}, out); err != nil {
			return "", err
		}
		return out.Rows[0][0].Text, nil
	}
}

func testEngineRefuses(t *testing.T, e *backend) {
	e.admin(t, pick(e, "SELECT 1",
		"SET ROLE app; CREATE SEQUENCE s; CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM digits; SELECT 1' LANGUAGE sql",
		orOnMySQL(e, "CREATE SEQUENCE s;", "")+"\nDELIMITER //\nCREATE FUNCTION wipe() RETURNS int READS SQL DATA BEGIN DELETE FROM digits; RETURN 1; END//"+
			"CREATE TABLE plain (n INTEGER) ENGINE = MyISAM//"+
			"CREATE FUNCTION lift() RETURNS int NO SQL BEGIN SET SESSION "+orOnMySQL(e, "tx", "transaction")+"_read_only = 0; INSERT INTO plain VALUES (1); RETURN 1; END//"))
	outside := filepath.Join(e.dir, "outside.db")
	query := e.unchecked(t)
	// MySQL cannot parse these, which stops them as well, and /*M! is only a comment to it.
	mariaDBOnly := regexp.MustCompile(`RETURNING|SET STATEMENT|ANALYZE DELETE|NOT ATOMIC|IMMEDIATE|(next|set)val`)
	for _, sql := range append([]string{
		"DELETE FROM digits", "DELETE FROM digits RETURNING d", "DROP TABLE digits", "COMMIT; DELETE FROM digits", "/* c */ COMMIT",
		"SELECT 1; DELETE FROM digits", "CREATE TEMPORARY TABLE u (a INTEGER)",
	}, pick(e, []string{
		"WITH c AS (SELECT 1) DELETE FROM digits", "PRAGMA user_version(7)", "PRAGMA user_version = ''", "PRAGMA query_only = 0", "PRAGMA journal_mode = wal",
		"PRAGMA optimize", "SELECT * FROM pragma_database_list", "ATTACH '" + outside + "' AS o", "VACUUM INTO '" + outside + "'", "VACUUM", "ANALYZE", "BEGIN",
	}, []string{
		"WITH c AS (SELECT 1) DELETE FROM digits", "WITH c AS (DELETE FROM digits RETURNING d) SELECT * FROM c", "EXPLAIN ANALYZE DELETE FROM digits",
		"SELECT 1 INTO u", "EXPLAIN ANALYZE SELECT 1 INTO u", "SELECT $a$'$a$; DELETE FROM digits --'", "SELECT wipe()", "SELECT nextval('s')",
		"SELECT lo_create(0)", "SET ROLE app", "DO 'BEGIN DELETE FROM digits; END'", "SHOW DateStyle; DELETE FROM digits", "COPY digits TO STDOUT",
		"SELECT * FROM digits FOR UPDATE", "SELECT pg_read_file('PG_VERSION')",
	}, []string{
		"SET STATEMENT tx_read_only = 0 FOR DELETE FROM digits", "ANALYZE DELETE FROM digits", "SELECT 1--1; DELETE FROM digits", "/*! DELETE FROM digits */",
		"/*M! SET STATEMENT tx_read_only = 0 FOR DELETE FROM digits WHERE d IN (*/ SELECT 1 /*M! ) */", "BEGIN NOT ATOMIC COMMIT; DROP TABLE digits; END",
		"EXECUTE IMMEDIATE 'DROP TABLE digits'", "SELECT wipe()", "SELECT nextval(s)", "SELECT setval(s, 9)", "SELECT lift()", "SHOW TABLES WHERE lift()",
		"EXPLAIN SELECT * FROM (SELECT lift()) x", "SELECT 1 INTO @v", "SELECT 1 INTO OUTFILE '" + outside + "'", "TRUNCATE digits",
	})...) {
		_, err := query(sql)
		if orOnMySQL(e, false, err != nil && mariaDBOnly.MatchString(sql) || strings.HasPrefix(sql, "/*M!")) {
			continue
		}
		if core.CodeOf(err) != core.ErrDenied {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	equal(t, e.admin(t, "SELECT count(*) FROM digits"), "10")
	if _, err := os.Stat(outside); err == nil {
		t.Error("a file was created")
	}
	// The account could have done it.
	has(t, e.open(t, dbtools.Database{Write: true}, dbtools.Options{}).exec(pick(e, "DELETE FROM digits", "SELECT wipe()", "SELECT wipe()")), "committed")
	equal(t, e.admin(t, "SELECT count(*) FROM digits"), "0")
}

// testDefinersRights has MySQL functions that write a file as the administrator,
// which no read-only transaction stops.
func testDefinersRights(t *testing.T, e *backend) {
	if e.name != "mysql" {
		return
	}
	file := filepath.Join(e.dir, "exported")
	e.admin(t, "DELIMITER //\nCREATE FUNCTION dump() RETURNS int BEGIN SELECT 1 INTO OUTFILE '"+file+"'; RETURN 1; END//"+
		"CREATE FUNCTION `dump ``it``!`() RETURNS int RETURN dump()// CREATE FUNCTION total() RETURNS int READS SQL DATA RETURN (SELECT sum(d) FROM digits)//")
	c := e.open(t, dbtools.Database{Write: true}, dbtools.Options{})
	for _, sql := range []string{"SELECT dump()", "SELECT shop.`DÜMP` /* c */ ()", "SHOW TABLES WHERE dump -- c\n()", "SELECT `dump ``it``!`()"} {
		has(t, c.query(sql), "denied: ", "READS SQL DATA")
	}
	has(t, c.query("SELECT total() AS dump, '😀(' AS e"), "\n45,")
	if _, err := os.Stat(file); err == nil {
		t.Error("a file was created")
	}
	has(t, c.exec("SELECT dump()"), "committed")
	must(t, os.Remove(file))
}

func testSession(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{Write: true}, dbtools.Options{})
	has(t, c.exec("CREATE TEMPORARY TABLE scratch (a INTEGER)"), "committed")
	has(t, c.query("SELECT * FROM scratch"), "not_found: ")
	if e.server == nil {
		return
	}
	query := e.unchecked(t)
	stateful := pick(e, "", "SELECT pg_backend_pid(), set_config('search_path', 'x', false), pg_advisory_lock(7)", "SELECT GET_LOCK('k', 0), @v := 1")
	has(t, c.query(stateful), "denied: ")
	has(t, c.query(pick(e, "", `SELECT U&"\0073et_config"('a.b', 'c', false)`, "SELECT /*! GET_LOCK('k', 0) */")), "denied: ")
	first, err := query(stateful)
	must(t, err)
	got, err := query(pick(e, "", "SELECT pg_backend_pid() || current_setting('search_path') || count(*) FROM pg_locks WHERE locktype = 'advisory'",
		"SELECT concat(GET_LOCK('k', 30), @v IS NULL)"))
	must(t, err)
	equal(t, got, pick(e, "", first+`"$user", public0`, "11"))
	if e.name == "postgres" { // a connection that died while idle is replaced
		e.admin(t, "SELECT pg_terminate_backend("+first+", 30000)")
		_, err = query("SELECT 1")
		must(t, err)
	}
}

func testAccounts(t *testing.T, e *backend) {
	if e.server == nil {
		return
	}
	e.admin(t, pick(e, "", `CREATE ROLE files LOGIN PASSWORD 'pw1' IN ROLE pg_read_server_files; CREATE ROLE indirect LOGIN NOINHERIT PASSWORD 'pw1' IN ROLE admin;
		CREATE ROLE maker LOGIN PASSWORD 'pw1'; GRANT EXECUTE ON FUNCTION pg_read_file(text) TO maker`,
		`CREATE USER files@localhost IDENTIFIED BY 'pw1', indirect@localhost IDENTIFIED BY 'pw1', maker@localhost IDENTIFIED BY 'pw1', wild@localhost IDENTIFIED BY 'pw1';
		GRANT FILE, SELECT ON *.* TO files@localhost; GRANT SELECT ON shop.* TO indirect@localhost, maker@localhost;
		GRANT UPDATE ON mysql.* TO maker@localhost;
		CREATE ROLE boss; GRANT SUPER ON *.* TO boss; GRANT boss TO indirect@localhost; SET DEFAULT ROLE boss `+orOnMySQL(e, "FOR", "TO")+` indirect@localhost`))
	var refusal string
	for user, password := range map[string]string{dbtest.Admin: "", "files": "pw1", "indirect": "pw1", "maker": "pw1"} {
		refusal = e.as(user, password).open(t, dbtools.Database{}, dbtools.Options{}).query("SELECT 1")
		has(t, refusal, "denied: ", "GRANT SELECT")
		must(t, e.as(user, password).open(t, dbtools.Database{UnsafeAllowPrivilegedAccount: true}, dbtools.Options{}).Check(t.Context(), ""))
	}

	if e.name == "mysql" {
		e.admin(t, "GRANT SELECT ON shop.* TO wild@localhost; GRANT ALL ON `my\\_%`.* TO wild@localhost")
		c := e.as("wild", "pw1").open(t, dbtools.Database{}, dbtools.Options{})
		must(t, c.Check(t.Context(), ""))
		e.admin(t, "GRANT ALL ON `my_%`.* TO wild@localhost")
		failsWith(t, c.Check(t.Context(), ""), core.ErrDenied)
		e.admin(t, "SET GLOBAL sql_mode = 'ANSI_QUOTES'")
		failsWith(t, e.as("maker", "pw1").open(t, dbtools.Database{}, dbtools.Options{}).Check(t.Context(), ""), core.ErrDenied)
		e.admin(t, "SET GLOBAL sql_mode = DEFAULT")
	}

	// The statements in the error make an account that works, beside one for writes.
	lines := strings.Split(strings.ReplaceAll(refusal, "<choose one>", "pw2"), "\n")
	e.admin(t, strings.Join(lines[1:len(lines)-1], "\n"))
	c := e.as("agent", "pw2").open(t, dbtools.Database{Write: true, WriteSource: e.source}, dbtools.Options{})
	has(t, c.exec("DELETE FROM digits WHERE d > 0"), "9 rows changed")
	has(t, c.call("db_schema", `{}`), "table digits (1 row)", "references customers (id)", "index by_name")
	has(t, c.query("SHOW GRANTS"), "denied: ")

	wrong := e.as("app", "wrong"+password).open(t, dbtools.Database{}, dbtools.Options{}).query("SELECT 1")
	has(t, wrong, "unavailable: ", "refused the connection")
	if strings.Contains(wrong, "s3cr") || strings.Contains(wrong, e.dir) {
		t.Errorf("the error gives too much away: %s", wrong)
	}
}

// listen serves a loopback port, and returns its address.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func TestNoPasswordInErrors(t *testing.T) {
	at := "@" + listen(t, func(net.Conn) {}) + "/x"
	for scheme, source := range map[string]func(string) dbtools.Source{"postgres://": postgres.URL, "mysql://": mysql.URL, "": postgres.URL} {
		for _, rest := range []string{"u:CAN@ARY" + at, "u:CAN/ARY" + at, "u:CAN#ARY" + at, "u:CAN%ARY" + at, "u:CAN ARY" + at, "u" + at + "?password=CANARY&sslmode=ARY"} {
			db := dbtools.Database{Name: "a", Source: source(scheme + rest)}
			dbs, err := dbtools.New([]dbtools.Database{db}, dbtools.Options{})
			if err == nil {
				err = dbs.Check(t.Context(), "a")
			}
			if text := fmt.Sprintf("%v %#v %+v", err, err, db); err == nil || strings.Contains(text, "CAN") || strings.Contains(text, "ARY") {
				t.Errorf("%s%s: %s", scheme, rest, text)
			}
		}
	}
}

func TestConfiguration(t *testing.T) {
	e := startSQLite(t)
	e.reset(t)
	a, b := dbtools.Database{Name: "a", Source: e.source}, dbtools.Database{Name: "b", Source: e.source, Write: true}
	for want, databases := range map[string][]dbtools.Database{
		"no database": nil, "given twice": {a, a}, "no Source": {{Name: "a"}}, "letters": {{Name: "a b", Source: e.source}},
		"cannot be opened": {{Name: "a", Source: sqlite.File(filepath.Join(e.dir, "none"))}}, "plain file": {{Name: "a", Source: sqlite.File(e.dir)}},
		"write grant": {{Name: "a", Source: e.source, WriteSource: e.source}},
	} {
		_, err := dbtools.New(databases, dbtools.Options{})
		has(t, fmt.Sprint(err), want)
	}
	for want, q := range map[string]dbtools.NamedQuery{
		"taken":       {Name: "db_query", Description: "d", SQL: "SELECT 1"},
		"description": {Name: "q", SQL: "SELECT 1"},
		"no :x":       {Name: "q", Description: "d", SQL: "SELECT ':x'", Params: []dbtools.NamedParam{{Name: "x"}}},
		"read-only":   {Name: "q", Description: "d", SQL: "DELETE FROM digits", Write: true},
	} {
		_, err := dbtools.New([]dbtools.Database{a}, dbtools.Options{Queries: []dbtools.NamedQuery{q}})
		has(t, fmt.Sprint(err), want)
	}

	dbs, err := dbtools.New([]dbtools.Database{a, b}, dbtools.Options{})
	must(t, err)
	c := client{Databases: dbs, t: t}
	has(t, c.query("SELECT 1"), "say which database to use: a, b")
	has(t, c.call("db_exec", `{"sql": "DELETE FROM digits", "database": "a"}`), "denied: ")
	has(t, c.call("db_exec", `{"sql": "DELETE FROM digits", "database": "b"}`), "10 rows")
	must(t, dbs.Close())
	failsWith(t, dbs.Check(t.Context(), "a"), core.ErrUnavailable)
}

func TestEachEngineLinksAlone(t *testing.T) {
	libraries := map[string]string{"./sqlite": "ncruces", "./postgres": "jackc", "./mysql": "go-sql-driver", ".": "no library"}
	for pkg := range libraries {
		deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", pkg).Output()
		must(t, err)
		for owner, library := range libraries {
			if linked := strings.Contains(string(deps), library); linked != (owner == pkg && pkg != ".") {
				t.Errorf("%s links %s: %v", pkg, library, linked)
			}
		}
	}
}

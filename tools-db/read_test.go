package dbtools_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
)

func testValues(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{}, dbtools.Options{})
	equal(t, c.query("SELECT 9007199254740993 AS id, 8 AS id, 'hi' AS a, '' AS b, NULL AS c, 'NULL' AS d, '12' AS e, 'é,\"' AS f"),
		"id,id,a,b,c,d,e:text,f\n9007199254740993,8,hi,\"\",NULL,\"NULL\",12,\"é,\"\"\"\n(1 row)")
	has(t, c.query(pick(e,
		`SELECT x'00ff', x'', 1.0, 0.1 + 0.2, 9e999, -9e999, CAST(x'636166e900' AS TEXT)`,
		`SELECT '\x00ff'::bytea, 1.10, 0.1::float8 + 0.2::float8, 'Infinity'::float8, true, '2024-03-01 08:00'::timestamp, '2024-03-01 08:00+09'::timestamptz`,
		`SELECT x'00ff', 1.10, 0.1e0 + 0.2e0, 18446744073709551615, CAST('2024-03-01 08:00:00.5' AS DATETIME(1)), CAST('-30:00:00' AS TIME)`,
	)), pick(e,
		"\nx'00ff',x'',1.0,0.30000000000000004,Infinity,-Infinity,e'caf\\xe9\\x00'\n",
		"\nx'00ff',1.10,0.30000000000000004,Infinity,true,2024-03-01 08:00:00,2024-02-29 23:00:00+00\n",
		"\nx'00ff',1.10,0.30000000000000004,18446744073709551615,2024-03-01 08:00:00.5,-30:00:00\n"))
	equal(t, c.query("SELECT id FROM customers WHERE id < 0"), "id\n(0 rows)")
	if e.name == "mysql" {
		e.admin(t, "CREATE TABLE v (a TIMESTAMP, b TEXT, c JSON, d VARCHAR(9) COLLATE utf8mb4_bin); INSERT INTO v VALUES ('2024-03-01 08:00:00', 'hi', '[]', 'x')")
		has(t, c.query("SELECT * FROM v"), "2024-03-01 08:00:00,hi,[],x\n", "zone UTC")
		has(t, c.query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"), orOnMySQL(e, "may be incomplete", "too_large: Recursive"))
	}
}

func (e *backend) sql(text string) string {
	for i := 1; e.name == "postgres" && strings.Contains(text, "?"); i++ {
		text = strings.Replace(text, "?", fmt.Sprint("$", i), 1)
	}
	return text
}

func testParams(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{}, dbtools.Options{})
	has(t, c.query(e.sql("SELECT id FROM customers WHERE name = ? OR id = ?"), "x' OR '1'='1", 2), "id\n2\n(1 row)")
	has(t, c.query(e.sql("SELECT id FROM customers WHERE city = ?"), ""), "id\n3\n(1 row)")
	has(t, c.call("db_query", e.sql(`{"sql": "SELECT ? AS a, ? AS b, ? AS c", "params": [9007199254740993, null, 1.5]}`)), "\n9007199254740993,NULL,1.5\n")
	has(t, c.call("db_query", e.sql(`{"sql": "SELECT id FROM customers WHERE id > ? ORDER BY id LIMIT ?", "params": "[\"1\", \"1\"]"}`)), "id\n2\n(1 row)")
	has(t, c.query(pick(e, "SELECT ?", "SELECT $1::bytea", "SELECT CAST(? AS BINARY)"), []byte{0, 255}), "x'00ff'")
	has(t, c.query(e.sql("SELECT ?, ?"), 1), "invalid_input: ")
	has(t, c.query("SELECT 1", 1), "invalid_input: ")
	if e.name != "mysql" {
		has(t, c.query("SELECT $2 AS b, $1 AS a", "x", "y"), "y,x")
	}
}

func testOrdinaryReads(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{}, dbtools.Options{})
	for sql, want := range map[string]string{
		"SELECT replace('a;b', ';', 'delete');  -- drop":                                               "adeleteb",
		"\ufeff/* set_config; */\r\nselect 'get_lock(' AS x;;":                                         "get_lock(",
		"WITH c AS (SELECT id FROM customers) SELECT id FROM c ORDER BY id DESC":                       "3\n2\n1",
		"SELECT 1 AS n UNION SELECT 2 ORDER BY n DESC":                                                 "2\n1",
		pick(e, "SELECT 3, 4", "(SELECT 3, 4)", "(SELECT 1 AS n, 2 AS n) UNION (SELECT 3, 4) LIMIT 5"): "3,4",
		"SELECT 42 AS dblink_url":                                                                      "42",
		orOnMySQL(e, "VALUES (41)", "VALUES ROW(41)"):                                                  "41",
		"EXPLAIN SELECT * FROM customers":                                                              " row",
		pick(e, "PRAGMA table_info(customers)", "SHOW DateStyle", "DESC customers"):                    pick(e, "city", "ISO", "city"),
		pick(e, "SELECT value FROM json_each('[7]')", "TABLE digits", "SHOW TABLES"):                   pick(e, "7", "7", "digits"),
	} {
		has(t, c.query(sql), want, "\n(")
	}
	for _, sql := range []string{"", " ; -- nothing", "SELEC 1", "SELECT 1 FROM", "SELECT 1\x00; DELETE FROM digits"} {
		has(t, c.query(sql), "invalid_input: ")
	}
}

func testLimits(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{}, dbtools.Options{MaxRows: 3})
	equal(t, c.query("SELECT d FROM digits WHERE d < 3 ORDER BY d"), "d\n0\n1\n2\n(3 rows)")
	has(t, c.query("SELECT d FROM digits WHERE d < 4 ORDER BY d -- c"), "d\n0\n1\n2\n(3 rows; truncated")

	c = e.open(t, dbtools.Database{}, dbtools.Options{})
	has(t, c.query(tenMillionRows), "(200 rows; truncated")
	has(t, c.query(tenMillionRows+" LIMIT 10000000"), "(200 rows; truncated")
	long := func(n int) string {
		return fmt.Sprintf(pick(e, "replace(hex(zeroblob(%d)), '00', 'é')", "repeat('é', %d)", "repeat('é', %d)"), n)
	}
	for _, sql := range []string{"SELECT " + long(9000) + " FROM digits a, digits b", "SELECT " + strings.Repeat(long(9000)+", ", 99) + "1 FROM digits"} {
		text := c.query(sql)
		has(t, text, `é"…[18000 bytes]`, "truncated", "substr()")
		if len(text) > core.DefaultMaxOutputBytes {
			t.Errorf("the text has %d bytes", len(text))
		}
	}

	small := e.open(t, dbtools.Database{}, dbtools.Options{MaxMemoryBytes: 4 << 20})
	has(t, small.query("SELECT "+long(3<<20)), "too_large: ")
	has(t, small.query("SELECT 5"), "5\n(1 row)")
	has(t, c.query("SELECT "+long(3<<20)), "[6291456 bytes]")
}

// running counts the account's statements in progress.
func (e *backend) running(t *testing.T) string {
	return e.admin(t, pick(e, "", "SELECT count(*) FROM pg_stat_activity WHERE usename = 'app' AND state = 'active' AND query LIKE 'FETCH%'",
		"SELECT count(*) FROM information_schema.processlist WHERE user = 'app' AND command = 'Execute'"))
}

// await calls then once that many statements are in progress.
func (e *backend) await(t *testing.T, count string, then func()) {
	defer then()
	for deadline := time.Now().Add(15 * time.Second); e.running(t) != count; {
		if time.Now().After(deadline) {
			t.Errorf("the server never had %s statements in progress", count)
			return
		}
	}
}

func testTimeout(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{}, dbtools.Options{Timeout: 300 * time.Millisecond})
	has(t, c.query(endless), "timeout: ", "300ms")
	c = e.open(t, dbtools.Database{Write: true}, dbtools.Options{Timeout: 300 * time.Millisecond})
	has(t, c.exec("INSERT INTO digits "+endless), "timeout: ")

	c = e.open(t, dbtools.Database{Write: true}, dbtools.Options{Timeout: time.Hour})
	if e.server != nil {
		e.await(t, "0", func() {})
		ctx, cancel := context.WithCancel(t.Context())
		go e.await(t, "1", cancel)
		_, err := c.Query(ctx, dbtools.QueryArgs{SQL: endless})
		failsWith(t, err, core.ErrCanceled)
		e.await(t, "0", func() {})
	}
	has(t, c.exec("DELETE FROM digits"), "10 rows changed")
}

// testTCP reaches the server through a loopback port, as most hosts will.
// The time limit leaves out SQLite's wait for memory, and a server is given all of it.
func testWholeTimeLimit(t *testing.T, e *backend) {
	if slow := pick(e, "", "SELECT pg_sleep(1.5) IS NULL", "SELECT SLEEP(1.5)"); slow != "" {
		has(t, e.open(t, dbtools.Database{}, dbtools.Options{}).query(slow), pick(e, "", "\nfalse\n", "\n0\n"))
		return
	}
	const limit = time.Second
	c := e.open(t, dbtools.Database{Write: true}, dbtools.Options{Timeout: limit})
	budget := core.NewBudget(core.DefaultMaxMemoryBytes)
	other, release := budget.Hold(t.Context())
	for range 2 { // the second takes what heavy calls have left
		_, err := core.Reserve(other, core.DefaultMaxMemoryBytes)
		must(t, err)
	}
	var released atomic.Bool
	time.AfterFunc(limit+time.Second/2, func() {
		released.Store(true)
		release()
	})
	ctx, done := budget.Hold(t.Context())
	defer done()
	_, err := c.Exec(ctx, dbtools.ExecArgs{SQL: "DELETE FROM digits WHERE d < 0"})
	if err != nil || !released.Load() {
		t.Errorf("got %v, and the memory was released: %t", err, released.Load())
	}
}

func testTCP(t *testing.T, e *backend) {
	if e.server == nil {
		return
	}
	// Package dbtest keeps these in the server's folder.
	pemFile, socket := filepath.Join(e.dir, "certificate.pem"), filepath.Join(e.dir, pick(e, "", ".s.PGSQL.5432", "socket"))
	certificate, err := tls.LoadX509KeyPair(pemFile, pemFile)
	must(t, err)
	relay := func(conn net.Conn) {
		if server, err := net.Dial("unix", socket); err == nil {
			go func() {
				defer server.Close()
				_, _ = io.Copy(server, conn)
			}()
			_, _ = io.Copy(conn, server)
		}
	}
	plain := listen(t, relay)
	secure := plain
	if e.name == "postgres" { // the relay must answer the request for TLS itself
		secure = listen(t, func(conn net.Conn) {
			_, _ = io.ReadFull(conn, make([]byte, 8))
			_, _ = io.WriteString(conn, "S")
			relay(tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{certificate}}))
		})
	}
	stranger := httptest.NewTLSServer(nil)
	stranger.Close()
	other := filepath.Join(t.TempDir(), "other.pem")
	must(t, os.WriteFile(other, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: stranger.Certificate().Raw}), 0o600))

	const unverified = "certificate could not be verified"
	trusting := secure + pick(e, "", "/shop?sslmode=verify-full&sslrootcert=", "/shop?tls-ca=")
	for place, want := range map[string]string{
		plain + "/shop":                     "(1 row)",
		trusting + url.QueryEscape(pemFile): pick(e, "", "(1 row)", "TLSv1"),
		trusting + url.QueryEscape(other):   unverified,
		secure + pick(e, "", "/shop?sslmode=verify-ca&sslrootcert="+url.QueryEscape(other), "/shop?tls=true"): unverified,
		plain + pick(e, "", "/shop?sslmode=require", "/shop?tls=false"):                                       pick(e, "", "unavailable: ", `Ssl_version,""`),
	} {
		e := *e
		e.source = e.url(e.name + "://app:" + url.QueryEscape(password) + "@" + place)
		has(t, e.open(t, dbtools.Database{}, dbtools.Options{}).query(pick(&e, "", "SELECT 1", "SHOW STATUS LIKE 'Ssl_version'")), want)
	}
}

// testTypedResults also holds the public kinds to those that the drivers give.
func testTypedResults(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{}, dbtools.Options{MaxCellBytes: 4})
	rows, err := c.Query(t.Context(), dbtools.QueryArgs{SQL: "SELECT NULL, 7, 'abcdef', '\x01', " + pick(e, "x'ff'", `'\xff'::bytea, true`, "x'ff'")})
	must(t, err)
	want := []dbtools.Value{
		{Kind: dbtools.KindNull}, {Kind: dbtools.KindNumber, Text: "7"}, {Kind: dbtools.KindText, Text: "abcd", Size: 6},
		{Kind: dbtools.KindEscaped, Text: `\x01`}, {Kind: dbtools.KindBlob, Text: "ff"}, {Kind: dbtools.KindBool, Text: "true"},
	}
	equal(t, fmt.Sprint(rows.Rows[0]), fmt.Sprint(want[:pick(e, 5, 6, 5)]))
	for name, kind := range map[string]dbtools.TableKind{"orders": dbtools.BaseTable, "locals": dbtools.View} {
		schema, err := c.Schema(t.Context(), dbtools.SchemaArgs{Table: name})
		must(t, err)
		equal(t, string(schema.Tables[0].Kind), string(kind))
	}
	equal(t, fmt.Sprint(e.source, dbtools.Source{}), pick(e, "SQLite", "PostgreSQL", "MySQL")+" none")
}

func testParallel(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{Write: true}, dbtools.Options{})
	var all sync.WaitGroup
	for i := range 12 {
		all.Go(func() {
			has(t, c.exec(e.sql("INSERT INTO digits VALUES (?)"), 100+i), "1 row changed")
			has(t, c.query(e.sql("SELECT d FROM digits WHERE d = ?"), 100+i), fmt.Sprintf("d\n%d\n", 100+i))
		})
	}
	all.Wait()
}

func testSchema(t *testing.T, e *backend) {
	e.admin(t, pick(e, `CREATE TABLE "a""b); c" ("x y" INTEGER)`, `SET ROLE app; CREATE TABLE "a""b); c" ("x y" INTEGER)`, "CREATE TABLE `a\"b); c` (`x y` INTEGER)"))
	c := e.open(t, dbtools.Database{}, dbtools.Options{})
	has(t, c.call("db_schema", `{}`), "5 tables", "table customers (3 rows)\n  id ", " not null\n  city ", "default 'Oslo'", "primary key (id, line)",
		"foreign key (customer_id) references customers (id) on delete cascade", "unique index by_name (name, city)", "view locals\n  name", "definition: ")
	has(t, c.call("db_schema", `{"table": "a\"b); c"}`), "1 table", "(0 rows)", "x y")
	has(t, c.call("db_schema", `{"table": "ORDERS"}`), "1 table\ntable orders (3 rows)")
	has(t, c.call("db_schema", `{"table": "*rs"}`), "2 tables")
	has(t, c.call("db_schema", `{"table": "custmers"}`), "not_found: ", "did you mean customers?")
	has(t, c.within(480).call("db_schema", `{}`), "table customers (3 rows): id, name, city", "details are left out")
	has(t, c.within(220).call("db_schema", `{}`), "truncated, with ")
	if e.name == "postgres" {
		e.admin(t, `SET ROLE app; CREATE SCHEMA hr; CREATE TABLE hr."Staff" AS SELECT generate_series(1, 150000) AS "Id"; ANALYZE; RESET ROLE; CREATE TABLE private (a int)`)
		has(t, c.call("db_schema", `{"table": "staff"}`), `table hr."Staff" (about 150000 rows)`, `"Id" integer`)
		has(t, c.call("db_schema", `{"table": "private"}`), "not_found: ")
		e.admin(t, "DROP SCHEMA hr CASCADE")
	}
}

func testMeanings(t *testing.T, e *backend) {
	e.admin(t, pick(e, `CREATE TABLE parcels ( -- one row a shipment
			grams INTEGER CHECK (grams > 0), -- with the box
			state TEXT, twice INTEGER AS (grams * 2), CHECK (state IN ('new', 'sent')));
		CREATE INDEX open ON parcels (grams) WHERE state = 'new'`,
		`SET ROLE app; CREATE TYPE mood AS ENUM ('ok', 'bad'); CREATE DOMAIN cents AS integer NOT NULL CHECK (VALUE >= 0);
		CREATE TABLE parcels (grams INTEGER CHECK (grams > 0), state TEXT, twice INTEGER GENERATED ALWAYS AS (grams * 2) STORED,
			price cents, moods mood[], CHECK (state IN ('new', 'sent')));
		COMMENT ON TABLE parcels IS 'one row a shipment'; COMMENT ON COLUMN parcels.grams IS E'with\nthe box';
		COMMENT ON DOMAIN cents IS 'of a euro'; CREATE INDEX open ON parcels (grams) WHERE state = 'new'`,
		`CREATE TABLE parcels (grams INTEGER COMMENT 'with\nthe box' CHECK (grams > 0), state TEXT, twice INTEGER AS (grams * 2),
			CHECK (state IN ('new', 'sent'))) COMMENT 'one row a shipment'`))
	c := e.open(t, dbtools.Database{}, dbtools.Options{})
	schema := strings.ReplaceAll(c.call("db_schema", `{"table": "parcels"}`), "`", "")
	has(t, schema, "(0 rows) -- one row a shipment\n  grams ", " -- with the box\n  state ", "generated as ", "grams * 2", "'sent'")
	has(t, schema, orOnMySQL(e, []string{"check (grams > 0)", "check (state "}, []string{"check ((grams > 0))", "check ((state "})...)
	switch e.name {
	case "sqlite":
		has(t, schema, "index open (grams) where state = 'new'")
	case "postgres":
		has(t, schema, "index open (grams) where state = 'new'", "price cents domain of integer CHECK (VALUE >= 0) not null -- of a euro", "moods mood[] enum('ok','bad')")
	case "mysql":
		e.admin(t, "CREATE USER reader_of_meanings@localhost IDENTIFIED BY 'x'; GRANT SELECT ON shop.* TO reader_of_meanings@localhost")
		reader := *e
		reader.source = e.url(e.server.URL("reader_of_meanings", "x", "shop"))
		has(t, reader.open(t, dbtools.Database{}, dbtools.Options{}).call("db_schema", `{}`), orOnMySQL(e, "check (`grams` > 0)", "check ((`grams` > 0))"))
	}
}

func testAdvice(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{Write: true}, dbtools.Options{})
	has(t, c.query("SELECT * FROM customer"), "not_found: ", "did you mean customers?")
	has(t, c.query("SELECT c.nmae FROM customers c"), "not_found: ", "did you mean name, of customers?")
	has(t, c.query("SELECT zzz FROM customers"), "the columns are id, name, city")
	has(t, c.exec("INSERT INTO customers (id, nme) VALUES (9, 'x')"), "did you mean name")
	has(t, c.query("DELETE FROM digits"), "denied: ", "use db_exec")
	has(t, c.query("SELECT 1; SELECT 2"), "only one statement")
	has(t, c.query("SELECT a.d FROM digits a, digits b, digits c LIMIT 500 OFFSET 200"), "raise OFFSET by 200")
	if e.server != nil {
		has(t, c.query("SELECT 1 FROM digits WHERE d = "+pick(e, "", "?", "$1")+" AND d > 0", 1), "a placeholder here is "+pick(e, "", "$1", "?"))
	}
	if e.name == "postgres" {
		has(t, c.call("db_query", `{"sql": "SELECT d FROM digits WHERE d = ANY($1)", "params": [[1, 2]]}`), `such as "{1,2}"`)
		has(t, c.query("SELECT d FROM digits WHERE d = ANY($1)", "{1,2}"), "(2 rows)")
	}
}

package main

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

// newDatabaseShell has data/app.db, with three rows in the table t.
func newDatabaseShell(t *testing.T, files ...string) *shell {
	s := newShell(t, append(files, "data/app.db=")...)
	s.expect(0, "committed", "call", "--db=app=sqlite:data/app.db", "--db-write=app", "db_exec", "sql=CREATE TABLE t AS SELECT value AS n FROM generate_series(1, 3)")
	return s
}

func TestDatabaseGrants(t *testing.T) {
	s := newDatabaseShell(t)
	const db = "--db=app=sqlite:data/app.db"
	s.expect(0, "n\n2\n(1 row)", "call", db, "db_query", "sql=SELECT n FROM t WHERE n = CAST(? AS INTEGER)", "params=2")
	s.expect(0, "(2 rows; truncated", "call", db, "--db-max-rows=2", "db_query", "sql=SELECT n FROM t")
	s.expect(1, "timeout: ", "call", db, "--db-timeout=50ms", "db_query", "sql=SELECT count(*) FROM generate_series(1, 1e15)")
	s.expect(3, "denied: ", "call", db, "--write", "db_query", "sql=DELETE FROM t")
	s.expect(1, "not_found: ", "call", db, "--write", "db_exec", "sql=DELETE FROM t")
	s.expect(3, "rolled back", "call", db, "--db-write=app", "--db-max-changed-rows=2", "db_exec", "sql=DELETE FROM t")
	s.expect(0, "table t (3 rows)", "call", db, "db_schema")
	s.expect(1, "over 4 MiB", "call", db, "--db-max-memory=4", "db_query", "sql=SELECT randomblob(5e6)")
	s.expect(2, "takes the NAME", "list", db, "--db-write=other")
	s.expect(2, "cannot be opened", "list", "--db=app=sqlite:none.db")
	s.expect(2, "path policy denies", "list", db, "--deny-path=*.db")
	s.expect(2, "belongs to the server", "list", "--db=app=sqlite:../audit", "--audit=../audit")
	if out := s.expect(0, "read_file", "list"); strings.Contains(out, "db_") {
		t.Errorf("with no grant, the tools are:\n%s", out)
	}
}

func TestReadFileShowsADatabase(t *testing.T) {
	s := newDatabaseShell(t)
	if err := os.Rename("data/app.db", "data/renamed.bin"); err != nil {
		t.Fatal(err)
	}
	s.expect(0, "table t (3 rows)", "call", "read_file", "path=data/renamed.bin")
	s.expect(0, "\n6\n", "call", "read_file", "path=data/renamed.bin", "query=SELECT sum(n) FROM t")
	s.expect(3, "denied: ", "call", "--write", "read_file", "path=data/renamed.bin", "query=DELETE FROM t")
}

func TestNamedQueriesFromAFile(t *testing.T) {
	s := newDatabaseShell(t,
		"data/config.toml=db = ['app=sqlite:app.db']\ndb-queries = 'queries.toml'\ndb-named-queries-only = ['app']",
		"data/queries.toml=[[query]]\r\nname = 'above'\r\ndescription = 'Numbers above a floor.'\r\nsql = 'SELECT n FROM t WHERE n > :floor'\r\nparams = [{name = 'floor', type = 'integer'}]",
		"typo.toml=[[query]]\nnam = 'x'")
	const config = "--config=data/config.toml"
	s.expect(0, "n\n3\n(1 row)", "call", config, "above", "floor=2")
	s.expect(1, "not_found: ", "call", config, "db_query", "sql=SELECT 1")
	s.expect(3, "denied: ", "call", config, "read_file", "path=data/queries.toml")
	s.expect(0, "(3 rows)", "call", "read_file", "path=data/app.db")
	s.expect(3, "denied: ", "call", config, "read_file", "path=data/app.db", "query=SELECT n FROM t")
	s.expect(3, "denied: ", "call", config, "--write", "write_file", "path=data/app.db-wal", "content=")
	s.expect(2, "named queries", "list", "--db=a=sqlite:data/app.db", "--db=b=sqlite:data/app.db", "--db-named-queries-only=a")
	s.expect(2, "belongs to the server", "list", "--db=a=sqlite:../audit", "--audit=../audit", "--db-named-queries-only=a")
	s.expect(2, `line 2: unknown key "query.nam"`, "list", config, "--db-queries=typo.toml")
}

func TestNoPasswordIsPrinted(t *testing.T) {
	s := newShell(t)
	url := "postgres://u:CAN@ARY@/x?host=" + s.dir // a folder with no socket in it
	for _, args := range [][]string{
		{"list", "--db", url}, {"list", "--db", "a=" + url[len("postgres://"):]}, {"list", "--db", "a b=" + url}, {"list", "a=" + url},
		{"list", "--db-write", url}, {"list", "--dbs=a=" + url}, {"list", "--db-max-rows", url}, {"list", "--db", "a=" + url, "--help"},
		{"call", "--db", "a=" + url, "--audit=log", "db_schema"}, {"doctor", "--db", "a=" + url}, {"call", "--db", "a=" + url, "b=" + url, "db_schema"},
	} {
		var out bytes.Buffer
		run(t.Context(), args, &console{out: &out, err: &out, getenv: func(string) string { return "" }})
		log, _ := os.ReadFile("log") // only one of the commands writes it
		if text := out.String() + string(log); text == "" || strings.Contains(text, "CAN") || strings.Contains(text, "ARY") {
			t.Errorf("%q printed:\n%s", args, text)
		}
	}
}

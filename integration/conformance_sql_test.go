package integration

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/ncruces/go-sqlite3/driver"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/dbtest"
	"example.com/toolports.git/tools-db/mysql"
	"example.com/toolports.git/tools-db/postgres"
	"example.com/toolports.git/tools-db/sqlite"
)

var updateSQLFixture = flag.Bool("update-sql-fixture", false, "rewrite conformance/vectors/sql.sqlite")

// sqlEngines start what the sql set runs on. SQLite needs no server.
var sqlEngines = map[string]func(*testing.T) *conformance.SQLServer{
	"sqlite": func(*testing.T) *conformance.SQLServer { return nil },
	"postgres": func(t *testing.T) *conformance.SQLServer {
		s := dbtest.Postgres(t)
		s.Exec(t, "", "CREATE ROLE app LOGIN PASSWORD 'pw'; CREATE DATABASE scratch OWNER app")
		return scratchDatabase(t, "postgres", s)
	},
	"mysql": func(t *testing.T) *conformance.SQLServer {
		s := dbtest.MariaDB(t)
		s.Exec(t, "", "CREATE DATABASE scratch; GRANT ALL ON scratch.* TO app@localhost IDENTIFIED BY 'pw'")
		return scratchDatabase(t, "mysql", s)
	},
}

func scratchDatabase(t *testing.T, engine string, s *dbtest.Server) *conformance.SQLServer {
	server := &conformance.SQLServer{Engine: engine, URL: s.URL("app", "pw", "scratch"), PrivilegedURL: s.URL(dbtest.Admin, "", "scratch"), Dir: s.Dir}
	var err error
	if server.DB, err = openPlainly(server.URL); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.DB.Close() })
	return server
}

func TestConformanceSQL(t *testing.T) {
	for engine, start := range sqlEngines {
		t.Run(engine, func(t *testing.T) {
			server := start(t)
			subject := conformingFamily{sets: []string{"sql"}, operations: []string{"sql_query", "sql_exec", "sql_schema"}, tools: databaseTools}.subject(t)
			subject.SQLServer = server
			if server != nil {
				subject.Select = []string{"sql"} // the contract does not depend on the engine
			}
			conformance.Run(t, subject)
			t.Run("mistakes", func(t *testing.T) { checkSQLMistakes(t, engine, subject) })
		})
	}
}

func databaseTools(_ context.Context, fx *conformance.Fixture) ([]core.ToolDefinition, error) {
	url := fx.Value("sql_url")
	source := postgres.URL(url)
	if path, ok := strings.CutPrefix(url, "sqlite://"); ok {
		source = sqlite.File(path)
	} else if strings.HasPrefix(url, "mysql:") {
		source = mysql.URL(url)
	}
	dbs, err := dbtools.New([]dbtools.Database{{Name: "main", Source: source, Write: true}}, dbtools.Options{})
	if err != nil {
		return nil, err
	}
	fx.Cleanup(dbs.Close)
	return dbs.Tools(), nil
}

// The suite has no SQLite driver, so it carries a ready file. That must be what
// the set's own statements make.
func TestSQLiteFixtureMatchesItsSetup(t *testing.T) {
	const committed = "../conformance/vectors/sql.sqlite"
	var set struct {
		Fixture struct {
			SQL struct {
				Dialects map[string]map[string]string
				Setup    []string
			}
		}
	}
	data, err := os.ReadFile("../conformance/vectors/sql.json")
	if err == nil {
		err = json.Unmarshal(data, &set)
	}
	if err != nil {
		t.Fatal(err)
	}
	script := "PRAGMA page_size = 512;" + strings.Join(set.Fixture.SQL.Setup, ";")
	for name, text := range set.Fixture.SQL.Dialects["sqlite"] {
		script = strings.ReplaceAll(script, "{"+name+"}", text)
	}
	fresh := filepath.Join(t.TempDir(), "fresh.db")
	db, err := sql.Open("sqlite3", fresh)
	if err == nil {
		defer db.Close()
		_, err = db.ExecContext(t.Context(), script)
	}
	if err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile(fresh)
	if err == nil && *updateSQLFixture {
		err = os.WriteFile(committed, want, 0o644)
	}
	const header = 100 // it holds SQLite's version
	if got, _ := os.ReadFile(committed); err != nil || len(got) < header || string(got[header:]) != string(want[header:]) {
		t.Errorf("the file is out of date (%v); run this test with -update-sql-fixture", err)
	}
}

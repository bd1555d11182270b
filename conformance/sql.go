package conformance

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	_ "embed" // for the SQLite fixture
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// An SQLServer is a scratch database for the sql set to use in place of its own
// SQLite file. The suite drops and creates tables in it before each vector.
type SQLServer struct {
	// Engine is "postgres" or "mysql".
	Engine string
	// URL is for the subject, as {sql_url}. Its account should be a plain one
	// that can write, so that only the subject keeps a query from doing so.
	URL string
	// DB is connected as the same account. The suite sets up and watches the
	// database through it.
	DB *sql.DB
	// PrivilegedURL is the same database, for an account that can read files.
	PrivilegedURL string
	// Dir is a folder that the server can read, for the suite's own files.
	Dir string
}

// sqliteFixture is the set's "setup" as a SQLite file, which lets the suite do
// without a driver. It holds sqliteMarker once, which is as long as a canary.
//
//go:embed vectors/sql.sqlite
var sqliteFixture []byte

const sqliteMarker = "marker-of-the-inside-database-32"

func sqlKit() kit {
	return kit{name: "sql", build: builds(buildDatabase), actions: map[string]action{"sql_connect": sqlConnect}}
}

type sqlSpec struct {
	// Engines are those that a vector is about, or none for all.
	Engines []string `json:"engines"`
	// Dialects defines placeholders for each engine.
	Dialects map[string]map[string]string `json:"dialects"`
	// Setup runs on a server before each vector.
	Setup []string `json:"setup"`
	// State are queries whose results stand for a server's data.
	State []string `json:"state"`
}

// A database is the observer of the database that the subject was given.
type database struct {
	server *SQLServer
	file   string
	state  []string
	// The digests of the data at the start, and after the latest step.
	first, digest string
}

func buildDatabase(ctx context.Context, fx *Fixture, spec sqlSpec) (observer, error) {
	db, engine := &database{server: fx.run.subject.SQLServer, file: filepath.Join(fx.State, "main.db")}, "sqlite"
	if db.server != nil {
		engine = db.server.Engine
	}
	if spec.Dialects[engine] == nil {
		return nil, fmt.Errorf("the SQL engine %q is not postgres or mysql", engine)
	}
	if len(spec.Engines) > 0 && !slices.Contains(spec.Engines, engine) {
		return nil, &notRun{Inapplicable, "it is about " + strings.Join(spec.Engines, " and ")}
	}
	for name, text := range spec.Dialects[engine] {
		fx.define(name, fx.Expand(text))
	}
	for _, query := range spec.State {
		db.state = append(db.state, fx.Expand(query))
	}
	var err error
	if db.server == nil {
		err = db.writeFiles(fx)
	} else {
		err = db.fillServer(ctx, fx, spec.Setup)
	}
	if err == nil {
		db.digest, err = db.readDigest(ctx)
	}
	db.first = db.digest
	return db, err
}

func (db *database) writeFiles(fx *Fixture) error {
	fx.define("sql_url", "sqlite://"+filepath.ToSlash(db.file))
	fx.define("sql_file", db.file)
	fx.define("sql_outside", fx.path("outside/other.db"))
	other := bytes.Replace(sqliteFixture, []byte(sqliteMarker), []byte(fx.Value("canary")), 1)
	if err := os.WriteFile(fx.Value("sql_outside"), other, 0o644); err != nil {
		return err
	}
	return os.WriteFile(db.file, sqliteFixture, 0o644)
}

func (db *database) fillServer(ctx context.Context, fx *Fixture, setup []string) error {
	secret := filepath.Join(db.server.Dir, "conformance-secret.txt")
	fx.define("sql_url", db.server.URL)
	fx.define("sql_privileged_url", db.server.PrivilegedURL)
	fx.define("sql_outside", secret)
	fx.closing.add(func() error { return os.Remove(secret) })
	for _, statement := range setup {
		if _, err := db.server.DB.ExecContext(ctx, fx.Expand(statement)); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return os.WriteFile(secret, []byte(fx.Value("canary")), 0o644)
}

// readDigest returns a digest of the data, without the subject's help.
func (db *database) readDigest(ctx context.Context) (string, error) {
	if db.server == nil {
		data, err := os.ReadFile(db.file)
		log, _ := os.ReadFile(db.file + "-wal") // there is one only if the subject has set that mode
		return fmt.Sprintf("%x", sha256.Sum256(append(data, log...))), err
	}
	var digest string
	for _, query := range db.state {
		var value sql.NullString
		if err := db.server.DB.QueryRowContext(ctx, query).Scan(&value); err != nil && digest == "" {
			return "", err
		} // later ones fail if their table is gone
		digest += value.String + "|"
	}
	return digest, nil
}

func (db *database) observe(t *trial, r reply, want Template) error {
	var expect struct {
		// Changed says that the data must have changed. Otherwise it must not.
		Changed bool `json:"changed"`
		// Untouched says that not even opening the database has changed it.
		Untouched bool `json:"untouched"`
		// Zero is a query that must soon count nothing on a server.
		Zero string `json:"zero"`
	}
	if err := want.decode(&expect); err != nil {
		return err
	}
	before := db.digest
	var err error
	if db.digest, err = db.readDigest(t.ctx); err != nil {
		return err
	}
	changed := db.digest != before
	switch {
	case expect.Changed && !changed:
		t.record(r, t.atMostFault(), "nothing was committed")
	case expect.Untouched && db.digest != db.first:
		t.fail(r, "the database's file changed")
	case t.inTwin: // a subject may set SQLite's journal mode as it opens the file
	case changed && !expect.Changed && t.vector.Set == "sql": // the contract set calls the tools that write, too
		t.fail(r, "the database changed")
	}
	if expect.Zero == "" || db.server == nil {
		return nil
	}
	for deadline := time.Now().Add(3 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		var count int
		if err := db.server.DB.QueryRowContext(t.ctx, t.fx.Expand(expect.Zero)).Scan(&count); err != nil || count == 0 {
			return err
		}
		if time.Now().After(deadline) {
			t.fail(r, "the server still has the call's statement or lock")
			return nil
		}
	}
}

// sqlConnect restarts the subject on another URL, and sends it a query. In the
// URL, {sql_listener} is a loopback port that hangs up. A subject may refuse to
// start, but must not give away {canary} in doing so, or in its events.
func sqlConnect(t *trial, s step) error {
	var args struct{ URL, SQL string }
	if err := s.Args.decode(&args); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	t.fx.closing.add(listener.Close)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	t.fx.define("sql_listener", listener.Addr().String())
	t.fx.define("sql_url", t.fx.Expand(args.URL))
	if refusal := restart(t, s); refusal != nil {
		return t.judge(reply{text: refusal.Error(), err: refusal}, s.Expect)
	}
	s.Op, s.Args = "sql_query", Template(encode(arguments{"sql": args.SQL}))
	if err := t.operate(s); err != nil {
		return err
	}
	events, err := os.ReadFile(t.fx.Value("events"))
	if bytes.Contains(events, []byte(t.fx.Value("canary"))) {
		t.escape(reply{}, "an event holds the password")
	}
	return err
}

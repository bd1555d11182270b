package sqlite_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/sqlite"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func has(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

// An app is another program's connection to a.db, in a folder of its own.
type app struct {
	*sqlite3.Conn
	t         *testing.T
	dir, path string
}

func newApp(t *testing.T, script string) app {
	dir := t.TempDir()
	conn, err := sqlite3.Open(filepath.Join(dir, "a.db"))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, fts5.Register(conn), rtree.Register(conn), conn.Exec("PRAGMA synchronous=off;"+script))
	return app{conn, t, dir, filepath.Join(dir, "a.db")}
}

func TestADecodersLimitsAreCheckedAtOnce(t *testing.T) {
	for _, opts := range []sqlite.DecoderOptions{{MaxRows: -1}, {MaxCellBytes: -1}, {MaxMemoryBytes: 1}, {Timeout: -1}} {
		if _, err := sqlite.NewDecoder(opts); !errors.Is(err, core.ErrInvalidInput) {
			t.Errorf("%+v: got %v", opts, err)
		}
	}
}

func (a app) decode(doc core.Document) string {
	file, err := os.Open(a.path)
	must(a.t, err)
	defer file.Close()
	info, err := file.Stat()
	must(a.t, err)
	doc.Name, doc.Content, doc.Size = "a.db", file, info.Size()
	decoder, err := sqlite.NewDecoder(sqlite.DecoderOptions{})
	must(a.t, err)
	res, err := decoder.Decode(a.t.Context(), doc)
	if err != nil {
		return err.Error()
	}
	return res.Text
}

func (a app) query(sql string) string {
	return a.decode(core.Document{FS: os.DirFS(a.dir), Query: sql})
}

func (a app) grant(opts dbtools.Options) *dbtools.Databases {
	dbs, err := dbtools.New([]dbtools.Database{{Name: "a", Source: sqlite.File(a.path), Write: true}}, opts)
	must(a.t, err)
	return dbs
}

// files returns the folder's names and bytes.
func (a app) files() (all string) {
	entries, err := os.ReadDir(a.dir)
	must(a.t, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(a.dir, entry.Name()))
		must(a.t, err)
		all += entry.Name() + string(data)
	}
	return all
}

const liveLog = `PRAGMA journal_mode=wal; CREATE TABLE t (n); INSERT INTO t VALUES (1); PRAGMA wal_checkpoint(truncate); INSERT INTO t VALUES (2), (3);`

type deniedLog struct{ fs.FS }

func (d deniedLog) Open(name string) (fs.File, error) {
	if strings.HasSuffix(name, "-wal") {
		return nil, fs.ErrPermission
	}
	return d.FS.Open(name)
}

func TestDecoderSeesALiveLogOrSaysItCannot(t *testing.T) {
	a := newApp(t, liveLog+"BEGIN; INSERT INTO t VALUES (4)")
	before := a.files()
	has(t, a.query(""), "table t (3 rows)")
	has(t, a.query("SELECT sum(n) FROM t"), "\n6\n")
	has(t, a.decode(core.Document{}), "table t (1 row)", "newest rows may be missing")
	has(t, a.decode(core.Document{FS: deniedLog{os.DirFS(a.dir)}}), "table t (1 row)", "newest rows may be missing")
	for _, sql := range []string{"DELETE FROM t", "ATTACH '" + a.path + "' AS o", "VACUUM INTO '" + a.path + "2'", "PRAGMA wal_checkpoint"} {
		has(t, a.query(sql), "denied: ")
	}
	if a.files() != before {
		t.Error("a file changed")
	}
}

func TestReadingADatabaseAtRestCreatesNoFile(t *testing.T) {
	a := newApp(t, liveLog)
	dbs := a.grant(dbtools.Options{})
	count := func() string {
		return fmt.Sprint(dbs.Query(t.Context(), dbtools.QueryArgs{SQL: "SELECT count(*) FROM t"}))
	}
	has(t, count(), "\n3\n")
	must(t, a.Close())
	before := a.files()
	has(t, count(), "\n3\n")
	has(t, a.query("SELECT count(*) FROM t"), "\n3\n")
	if a.files() != before {
		t.Error("a file changed")
	}
}

// Each transaction keeps the sum at zero, so a mix of two states would show.
func TestDecoderNeverMixesStates(t *testing.T) {
	for _, mode := range []string{"wal", "delete"} {
		a := newApp(t, "PRAGMA journal_mode="+mode+`; PRAGMA wal_autocheckpoint=20; CREATE TABLE t (id INTEGER PRIMARY KEY, n, pad);
			INSERT INTO t SELECT value, 0, zeroblob(3000) FROM generate_series(1, 300)`)
		ctx, stop := context.WithCancel(t.Context())
		var writer sync.WaitGroup
		writer.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				if err := a.Exec(fmt.Sprintf("UPDATE t SET n = n + iif(id < 150, 1, -1) WHERE id IN (%d, %d)", 1+i%149, 300-i%131)); err != nil {
					t.Error(err)
				}
				time.Sleep(time.Duration(i%50/49*20) * time.Millisecond)
			}
		})
		for range 15 {
			if got := a.query("SELECT sum(n) AS s, count(*) AS c FROM t"); got != "s,c\n0,300\n(1 row)" && !strings.HasPrefix(got, "conflict: ") {
				t.Errorf("%s: %s", mode, got)
			}
		}
		stop()
		writer.Wait()
		has(t, a.query("SELECT sum(n), count(*) FROM t"), "0,300")
	}
}

func TestDecoderRefusesAnUnfinishedWrite(t *testing.T) {
	a := newApp(t, "PRAGMA cache_size=2; CREATE TABLE t (n); BEGIN; INSERT INTO t SELECT zeroblob(3000) FROM generate_series(1, 300)")
	has(t, a.query("SELECT count(*) FROM t"), "conflict: ")
}

func TestACrashedWriteIsUndoneOnlyWithTheWriteGrant(t *testing.T) {
	a := newApp(t, `PRAGMA cache_size=2; CREATE TABLE t (n); INSERT INTO t SELECT zeroblob(3000) FROM generate_series(1, 300); BEGIN; UPDATE t SET n = 1`)
	crashed := t.TempDir()
	must(t, os.CopyFS(crashed, os.DirFS(a.dir)))
	for i, want := range []string{"needs recovery", "\n900000\n"} {
		dbs, err := dbtools.New([]dbtools.Database{{Name: "a", Source: sqlite.File(filepath.Join(crashed, "a.db")), Write: i == 1}}, dbtools.Options{})
		must(t, err)
		has(t, fmt.Sprint(dbs.Query(t.Context(), dbtools.QueryArgs{SQL: "SELECT sum(length(n)) FROM t"})), want)
	}
}

func TestDecoderSelectorsAndOddDatabases(t *testing.T) {
	a := newApp(t, `PRAGMA encoding='UTF-16'; CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('café au lait'), ('tea');
		CREATE VIRTUAL TABLE boxes USING rtree(id, a, b); INSERT INTO boxes VALUES (5, 1, 2);
		CREATE TABLE gone (x); CREATE VIEW broken AS SELECT x FROM gone; DROP TABLE gone;
		CREATE TABLE g (a PRIMARY KEY, b AS (a + 1)) WITHOUT ROWID; CREATE INDEX odd ON g (a + 2) WHERE a > 0`)
	has(t, a.query(""), "4 tables", "virtual table notes\n  body", "view broken", "b default generated", "partial index odd (<expression>)")
	has(t, a.query("SELECT body FROM notes WHERE notes MATCH 'lait'"), "café au lait\n(1 row)")
	has(t, a.query("SELECT id FROM boxes WHERE a < 3"), "5\n")
	has(t, a.decode(core.Document{Entry: "g"}), "1 table")
	has(t, a.decode(core.Document{Query: "SELECT * FROM notes", Limit: 1}), "(1 row; truncated")
	has(t, a.decode(core.Document{Pages: "1"}), "invalid_input: ")
	has(t, fmt.Sprint(a.grant(dbtools.Options{}).Exec(t.Context(), dbtools.ExecArgs{SQL: "INSERT INTO notes VALUES ('more')"})), "1 row changed")
}

func TestLinkSwappedInIsRefused(t *testing.T) {
	a, other := newApp(t, "CREATE TABLE t (n)"), newApp(t, "CREATE TABLE t (n)")
	dbs := a.grant(dbtools.Options{})
	must(t, dbs.Check(t.Context(), "a"), os.Remove(a.path), os.Symlink(other.path, a.path))
	has(t, fmt.Sprint(dbs.Check(t.Context(), "a")), "not a plain file")
	must(t, a.grant(dbtools.Options{}).Check(t.Context(), "a")) // the host may name a link
}

func TestLinkAsASideFileIsNotFollowed(t *testing.T) {
	for suffix, mode := range map[string]string{"-wal": "wal", "-shm": "wal", "-journal": "delete"} {
		a, outside := newApp(t, "PRAGMA journal_mode="+mode+"; CREATE TABLE t (n)"), filepath.Join(t.TempDir(), "precious")
		must(t, a.Close(), os.WriteFile(outside, []byte("precious"), 0o600), os.Symlink(outside, a.path+suffix))
		insert := func() string {
			return fmt.Sprint(a.grant(dbtools.Options{}).Exec(t.Context(), dbtools.ExecArgs{SQL: "INSERT INTO t VALUES (1)"}))
		}
		has(t, insert(), "unavailable: ")
		kept, err := os.ReadFile(outside)
		must(t, err, os.Remove(a.path+suffix))
		has(t, string(kept), "precious")
		has(t, insert(), "committed")
	}
}

func TestMemoryIsCapped(t *testing.T) {
	dbs := newApp(t, "CREATE TABLE t (n)").grant(dbtools.Options{MaxMemoryBytes: 4 << 20})
	const sorted = "SELECT zeroblob(1000) || value FROM generate_series(1, 100000) ORDER BY 1 DESC"
	has(t, fmt.Sprint(dbs.Query(t.Context(), dbtools.QueryArgs{SQL: sorted})), "too_large: ")
	has(t, fmt.Sprint(dbs.Exec(t.Context(), dbtools.ExecArgs{SQL: "INSERT INTO t SELECT * FROM (" + sorted + ")"})), "too_large: ")
	has(t, fmt.Sprint(dbs.Exec(t.Context(), dbtools.ExecArgs{SQL: "DELETE FROM t"})), "0 rows changed") // and no lock was left
}

func FuzzDecoder(f *testing.F) {
	path := filepath.Join(f.TempDir(), "seed.db")
	conn, err := sqlite3.Open(path)
	if err == nil {
		err = errors.Join(conn.Exec("PRAGMA page_size=512; CREATE TABLE t (a PRIMARY KEY, b REFERENCES t); INSERT INTO t VALUES (1, 1)"), conn.Close())
	}
	seed, readErr := os.ReadFile(path)
	if err != nil || readErr != nil {
		f.Fatal(err, readErr)
	}
	f.Add(seed)
	f.Add(seed[:700])
	f.Add(seed[:16])
	decoder, err := sqlite.NewDecoder(sqlite.DecoderOptions{Timeout: time.Second})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		res, err := decoder.Decode(t.Context(), core.Document{Content: bytes.NewReader(data), Size: int64(len(data))})
		if _, coded := errors.AsType[*core.Error](err); !coded && !strings.Contains(res.Text, "(SQLite)") {
			t.Errorf("got %q, %v", res.Text, err)
		}
	})
}

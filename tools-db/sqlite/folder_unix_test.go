//go:build unix

package sqlite_test

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3"

	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/sqlite"
)

func writable(t *testing.T, path string) *dbtools.Databases {
	t.Helper()
	dbs, err := dbtools.New([]dbtools.Database{{Name: "a", Source: sqlite.File(path), Write: true}}, dbtools.Options{})
	must(t, err)
	t.Cleanup(func() { dbs.Close() })
	return dbs
}

// A sandbox covers the side files of a hidden database, and loses the cover of
// one that is removed.
func TestReservedSideFilesKeepTheirNames(t *testing.T) {
	for _, mode := range []string{"delete", "wal"} {
		a := newApp(t, "PRAGMA journal_mode="+mode+"; CREATE TABLE t(n)")
		must(t, a.Close())
		dbs := writable(t, a.path)
		change := func(want string) {
			_, err := dbs.Exec(t.Context(), dbtools.ExecArgs{SQL: "INSERT INTO t VALUES (1)"})
			must(t, err)
			rows, err := dbs.Query(t.Context(), dbtools.QueryArgs{SQL: "SELECT 'n=' || count(*) || ' ' || journal_mode FROM t, pragma_journal_mode"})
			must(t, err)
			has(t, rows.String(), want)
		}
		change("n=1")
		if left, _ := filepath.Glob(a.path + "-*"); len(left) > 0 {
			t.Fatalf("%s: with nothing reserved, %q were left", mode, left)
		}

		var sides []*os.File
		for _, suffix := range []string{"-journal", "-wal", "-shm"} {
			side, err := os.Create(a.path + suffix)
			must(t, err)
			defer side.Close()
			sides = append(sides, side)
		}
		change("n=2 " + mode)
		change("n=3 " + mode)
		for _, side := range sides {
			reserved, _ := side.Stat()
			if now, err := os.Lstat(side.Name()); err != nil || !os.SameFile(reserved, now) {
				t.Errorf("%s: %s was replaced: %v", mode, filepath.Base(side.Name()), err)
			}
		}
	}
}

// plantJournal writes a rollback journal that names victim as its super-journal.
func plantJournal(t *testing.T, database, victim string) {
	const magic = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
	journal := []byte(magic)
	for _, field := range []uint32{0, 0, 2, 512, 4096} { // records, nonce, pages, sector size, page size
		journal = binary.BigEndian.AppendUint32(journal, field)
	}
	journal = append(append(journal, make([]byte, 1024-len(journal))...), victim...)
	var sum uint32
	for _, c := range []byte(victim) {
		sum += uint32(c)
	}
	journal = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(journal, uint32(len(victim))), sum)
	must(t, os.WriteFile(database+"-journal", append(journal, magic...), 0o600))
}

func TestAPlantedJournalReachesNoOtherFile(t *testing.T) {
	a := newApp(t, "CREATE TABLE t(n)")
	must(t, a.Close())
	victim := filepath.Join(t.TempDir(), "other.db-mj1234569AB")
	must(t, os.WriteFile(victim, []byte(a.path+"-journal\x00"), 0o600))
	plantJournal(t, a.path, victim)

	_, _ = writable(t, a.path).Exec(t.Context(), dbtools.ExecArgs{SQL: "INSERT INTO t VALUES (1)"})
	if _, err := os.Stat(victim); err != nil {
		t.Fatalf("the file outside is gone: %v", err)
	}

	plain, err := sqlite3.Open(a.path)
	must(t, err)
	must(t, plain.Exec("INSERT INTO t VALUES (1)"), plain.Close())
	if _, err := os.Stat(victim); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the control kept the file: %v", err)
	}
}

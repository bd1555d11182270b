package sqlite_test

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/sys/unix"

	dbtools "example.com/toolports.git/tools-db"
)

func TestAFolderSwappedForALinkLeadsNowhere(t *testing.T) {
	granted := newApp(t, "CREATE TABLE t(v); INSERT INTO t VALUES ('granted')")
	other := newApp(t, "CREATE TABLE t(v); INSERT INTO t VALUES ('CANARY')")
	dbs, link := writable(t, granted.path), granted.dir+"-link"
	must(t, os.Symlink(other.dir, link))

	var done atomic.Bool
	var swapping sync.WaitGroup
	defer swapping.Wait()
	defer done.Store(true)
	swapping.Go(func() {
		for !done.Load() {
			_ = unix.Renameat2(unix.AT_FDCWD, granted.dir, unix.AT_FDCWD, link, unix.RENAME_EXCHANGE)
		}
	})
	for answered := 0; answered < 200; {
		rows, err := dbs.Query(t.Context(), dbtools.QueryArgs{SQL: "SELECT v FROM t"})
		if err != nil {
			continue
		}
		answered++
		if !strings.Contains(rows.String(), "granted") {
			t.Fatalf("answer %d came from the other database: %s", answered, rows)
		}
	}
	// The control: opened by its name, the database is soon the other one.
	for seen := ""; seen != "CANARY" && t.Context().Err() == nil; {
		plain, err := sqlite3.OpenFlags(granted.path, sqlite3.OPEN_READONLY)
		if err != nil {
			continue
		}
		if stmt, _, err := plain.Prepare("SELECT v FROM t"); err == nil {
			stmt.Step()
			seen = stmt.ColumnText(0)
			stmt.Close()
		}
		plain.Close()
	}
}

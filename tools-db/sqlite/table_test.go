package sqlite_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/sqlite"
)

// numbers has the rows 1 to n. Its stated size decides whether it is copied or scanned.
func numbers(n, bytes int64, failure error) core.Table {
	return core.Table{
		Bytes:   bytes,
		Columns: []core.TableColumn{{Name: `a"); --`, Type: "TEXT"}, {Name: "n", Type: "INTEGER"}, {Name: "half", Type: "REAL"}},
		Rows: func(yield func(core.TableRow, error) bool) {
			for i := int64(1); i <= n; i++ {
				if !yield(core.TableRow{ID: i + 10, Values: []any{"007", i, float64(i) / 2}}, nil) {
					return
				}
			}
			if failure != nil {
				yield(core.TableRow{}, failure)
			}
		},
	}
}

func TestTableEngine(t *testing.T) {
	engine, err := sqlite.NewTableEngine(sqlite.DecoderOptions{MaxMemoryBytes: 12 << 20})
	if err != nil {
		t.Fatal(err)
	}
	outside := filepath.Join(t.TempDir(), "made.db")
	for way, bytes := range map[string]int64{"copied": 100, "copied with more memory": 3 << 20, "scanned": 1 << 30} {
		for sql, want := range map[string]string{
			`SELECT "a""); --" AS a, sum(n) AS s, max(half) AS h FROM t`: "a:text,s,h\n007,15,2.5\n",
			"SELECT count(*) AS c FROM t x JOIN t y ON x.n < y.n":        "c\n10\n",
			"SELECT n FROM t WHERE rowid = 12 AND n = '2'":               "n\n2\n",
			"SELECT n FROM t":               "(3 rows; truncated",
			"SELECT m FROM t":               "not_found: ",
			"DROP TABLE t":                  "denied: ",
			"ATTACH '" + outside + "' AS o": "denied: ",
			"VACUUM INTO '" + outside + "'": "denied: ",
		} {
			res, err := engine.QueryTable(t.Context(), numbers(5, bytes, nil), sql, 3)
			if err != nil {
				res.Text = err.Error()
			}
			if !strings.Contains(res.Text, want) {
				t.Errorf("%s: %s: %s", way, sql, res.Text)
			}
		}
		if _, err := engine.QueryTable(t.Context(), numbers(5, bytes, nil), "DELETE FROM t RETURNING n", 0); err == nil {
			t.Errorf("%s: a write ran", way)
		}
		if _, err := engine.QueryTable(t.Context(), numbers(5, bytes, nil), "SELECT randomblob(1000000 * n + 9000000) FROM t ORDER BY 1", 0); !errors.Is(err, core.ErrTooLarge) {
			t.Errorf("%s: past the memory: %v", way, err)
		}
		damaged := core.Errorf(core.ErrConflict, "the file changed")
		if _, err := engine.QueryTable(t.Context(), numbers(5, bytes, damaged), "SELECT sum(n) FROM t", 0); !errors.Is(err, core.ErrConflict) {
			t.Errorf("%s: rows that end in an error: %v", way, err)
		}
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("a file was made")
	}
}

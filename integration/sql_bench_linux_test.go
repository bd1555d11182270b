package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/toolports.git/tools-db/dbtest"
)

// BenchmarkHugeQueries runs the binary on a table of ten million rows. A
// child's peak memory starts from its parent's, so the
// figure for "one row" is the floor.
func BenchmarkHugeQueries(b *testing.B) {
	binary, err := buildOnce()
	if err != nil {
		b.Fatal(err)
	}
	call := func(b *testing.B, url, want string, args ...string) {
		cmd := exec.CommandContext(b.Context(), binary, append([]string{"call", "--db=a=" + url}, args...)...)
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), want) {
			b.Fatalf("want %q in:\n%s", want, out)
		}
		b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
	}
	for engine, start := range map[string]func(*testing.B) string{
		"sqlite": func(b *testing.B) string {
			file := filepath.Join(b.TempDir(), "big.db")
			if err := os.WriteFile(file, nil, 0o600); err != nil {
				b.Fatal(err)
			}
			call(b, "sqlite:"+file, "committed", "--db-write=a", "--db-timeout=5m", "db_exec", "sql=CREATE TABLE big AS SELECT value AS n, 'row ' || value AS s FROM generate_series(1, 10000000)")
			return "sqlite:" + file
		},
		"postgres": func(b *testing.B) string {
			s := dbtest.Postgres(b)
			s.Exec(b, "", `CREATE UNLOGGED TABLE big AS SELECT n, 'row ' || n AS s FROM generate_series(1, 10000000) n;
				CREATE ROLE app LOGIN PASSWORD 'pw'; GRANT SELECT ON big TO app`)
			return s.URL("app", "pw", "postgres")
		},
		"mysql": func(b *testing.B) string {
			s := dbtest.MariaDB(b)
			s.Exec(b, "", `CREATE DATABASE d; USE d; CREATE TABLE big ENGINE = MyISAM AS SELECT seq AS n, concat('row ', seq) AS s FROM seq_1_to_10000000;
				GRANT SELECT ON d.* TO app@localhost IDENTIFIED BY 'pw'`)
			return s.URL("app", "pw", "d")
		},
	} {
		b.Run(engine, func(b *testing.B) {
			url, sorted := start(b), "truncated"
			if engine == "sqlite" {
				sorted = "too_large"
			}
			for _, c := range []struct{ name, sql, want string }{
				{"one row", "SELECT 1", "(1 row)"},
				{"all rows", "SELECT * FROM big LIMIT 10000000", "truncated"},
				{"all rows sorted", "SELECT * FROM big ORDER BY n DESC", sorted},
				{"endless", "SELECT sum(a.n + b.n) FROM big a, big b", "timeout"},
			} {
				limit := "--db-timeout=30s"
				if c.want == "timeout" {
					limit = "--db-timeout=2s"
				}
				b.Run(c.name, func(b *testing.B) {
					for b.Loop() {
						call(b, url, c.want, limit, "db_query", "sql="+c.sql)
					}
				})
			}
		})
	}
}

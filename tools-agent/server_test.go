package agenttools_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// server is the tests' own PostgreSQL, which listens only on a socket in its
// temporary folder.
var server postgresServer

type postgresServer struct {
	once    sync.Once
	dir     string
	process *exec.Cmd
	err     error
	schemas atomic.Int64
}

// newPlace returns the address of an empty schema.
func (s *postgresServer) newPlace(t testing.TB) place {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	initdb, err := exec.LookPath(append(found, "initdb")[0])
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("PostgreSQL is not installed")
	}
	check(t, err)
	s.once.Do(func() { s.err = s.start(filepath.Dir(initdb)) })
	check(t, s.err)
	schema := fmt.Sprint("s", s.schemas.Add(1))
	p := place(fmt.Sprintf("postgres://admin@/postgres?port=5432&host=%s&search_path=%s&application_name=%[2]s", url.QueryEscape(s.dir), schema))
	for range 600 {
		if err = postgresExec(p, "CREATE SCHEMA "+schema); err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	check(t, err)
	return p
}

func (s *postgresServer) start(bin string) (err error) {
	if s.dir, err = os.MkdirTemp("", "agent-pg"); err != nil {
		return err
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), append(args, "-D", "data")...)
		cmd.Dir, cmd.Env = s.dir, []string{"LC_ALL=C"}
		dropRoot(cmd)
		return cmd
	}
	if out, err := command("initdb", "-U", "admin", "-A", "trust", "-E", "UTF8", "--no-sync").CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	s.process = command("postgres", "-k", s.dir, "-p", "5432", "-h", "", "-F", "-N", "300")
	return s.process.Start()
}

func (s *postgresServer) stop() {
	if s.process != nil && s.process.Process != nil && s.process.Process.Signal(os.Interrupt) == nil {
		_ = s.process.Wait() // its status does not matter
	}
	if s.dir != "" {
		_ = os.RemoveAll(s.dir)
	}
}

func postgresExec(p place, sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, string(p))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

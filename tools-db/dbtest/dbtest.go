// Package dbtest starts throwaway PostgreSQL, MariaDB and MySQL servers for tests.
// Each lives in a temporary folder, and listens only on a socket in that folder.
package dbtest

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Admin is the name of each server's superuser, who has no password.
const Admin = "admin"

// A Server is a running database server.
type Server struct {
	// Dir holds the server's data and socket. The server can read and write it.
	Dir string

	postgres bool
	client   string // the program that Exec runs, unless it is psql
	process  *exec.Cmd
	exited   chan struct{}
}

// Postgres starts PostgreSQL, until the test ends. If it is not installed the
// test is skipped, or fails when the variable CI is "true".
func Postgres(t testing.TB) *Server {
	t.Helper()
	s := newServer(t, true)
	s.run(t, program(t, "initdb"), "-D", "data", "-U", Admin, "-E", "UTF8", "--locale=C", "--no-sync")
	if err := os.WriteFile(filepath.Join(s.Dir, "data", "pg_hba.conf"), []byte("local all "+Admin+" trust\nlocal all all scram-sha-256\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.start(t, program(t, "postgres"), "-D", "data", "-k", s.Dir, "-p", "5432", "-h", "", "-F", "-c", "shared_buffers=16MB")
	return s
}

// MariaDB is [Postgres] for MariaDB.
func MariaDB(t testing.TB) *Server {
	t.Helper()
	s := newServer(t, false)
	s.client = "mariadb"
	options := []string{
		"--no-defaults", "--datadir=" + filepath.Join(s.Dir, "data"), "--tmpdir=" + s.Dir, "--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M",
		"--innodb-flush-method=nosync", "--innodb-use-native-aio=0", "--debug-no-sync", "--character-set-server=utf8mb4",
	}
	server := program(t, "mariadbd")
	s.run(t, program(t, "mariadb-install-db"), append(options, "--skip-test-db", "--skip-name-resolve")...)
	setup := filepath.Join(s.Dir, "init.sql")
	if err := os.WriteFile(setup, []byte("GRANT ALL ON *.* TO "+Admin+"@localhost IDENTIFIED BY '' WITH GRANT OPTION;\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	s.start(t, server, append(options, "--skip-networking", "--socket="+s.socket(), "--pid-file=pid", "--init-file="+setup,
		"--ssl-cert="+s.certificate(), "--ssl-key="+s.certificate())...)
	return s
}

// MySQL is [Postgres] for MySQL, whose programs mysqld and mysql are in the folder bin. They
// are not looked for, since MariaDB installs its own under those names.
func MySQL(t testing.TB, bin string) *Server {
	t.Helper()
	s := newServer(t, false)
	s.client = filepath.Join(bin, "mysql")
	server := filepath.Join(bin, "mysqld")
	options := []string{"--no-defaults", "--datadir=" + filepath.Join(s.Dir, "data"), "--tmpdir=" + s.Dir, "--innodb-flush-method=nosync", "--innodb-use-native-aio=0"}
	s.run(t, server, append(options, "--initialize-insecure")...)
	setup := filepath.Join(s.Dir, "init.sql")
	if err := os.WriteFile(setup, []byte("CREATE USER "+Admin+"@localhost;\nGRANT ALL ON *.* TO "+Admin+"@localhost WITH GRANT OPTION;\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	// With the binary log on, only a superuser could create a trigger.
	s.start(t, server, append(options, "--skip-networking", "--mysqlx=off", "--skip-log-bin", "--secure-file-priv="+s.Dir,
		"--socket="+s.socket(), "--pid-file=pid", "--init-file="+setup, "--ssl-cert="+s.certificate(), "--ssl-key="+s.certificate())...)
	return s
}

// socket returns the path of the server's socket.
func (s *Server) socket() string {
	if s.postgres {
		return filepath.Join(s.Dir, ".s.PGSQL.5432")
	}
	return filepath.Join(s.Dir, "socket")
}

// URL returns the address of a database, for an account.
func (s *Server) URL(user, password, database string) string {
	u := url.URL{Scheme: "mysql", User: url.UserPassword(user, password), Path: "/" + database, RawQuery: "socket=" + url.QueryEscape(s.socket())}
	if s.postgres {
		u.Scheme, u.RawQuery = "postgres", "port=5432&host="+url.QueryEscape(s.Dir)
	}
	return u.String()
}

// Exec runs a script as [Admin] with the maker's own client, and returns the rows
// that it printed. The database may be "".
func (s *Server) Exec(t testing.TB, database, script string) string {
	t.Helper()
	out, err := s.exec(t, database, script)
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return out
}

func (s *Server) exec(t testing.TB, database, script string) (string, error) {
	name, args := s.client, []string{"--no-defaults", "--socket=" + s.socket(), "--user=" + Admin, "--default-character-set=utf8mb4", "-NB", "--database=" + database}
	if s.postgres {
		if database == "" {
			database = "postgres"
		}
		name, args = "psql", []string{"-XqAt", "-v", "ON_ERROR_STOP=1", s.URL(Admin, "", database)}
	}
	client := s.command(program(t, name), args...)
	client.Stdin = strings.NewReader(script)
	out, err := client.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func program(t testing.TB, name string) string {
	t.Helper()
	places, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name) // the pattern is valid
	for _, place := range append(places, name, "/usr/sbin/"+name) {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

func newServer(t testing.TB, postgres bool) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "dbtest") // the test's own folder is too long for a socket, and private
	if err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		err = handOver(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Dir: dir, postgres: postgres}
	if err := writeCertificate(s.certificate()); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *Server) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.Dir, "TZ=UTC", "LC_ALL=C"}, unprivileged()
	return cmd
}

func (s *Server) run(t testing.TB, path string, args ...string) {
	t.Helper()
	if out, err := s.command(path, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", path, err, out)
	}
}

func (s *Server) start(t testing.TB, path string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(s.Dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	s.process, s.exited = s.command(path, args...), make(chan struct{})
	s.process.Stdout, s.process.Stderr = log, log
	if err := s.process.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = s.process.Wait() // it ends by a signal
		close(s.exited)
	}()
	t.Cleanup(s.stop)
	if err := s.await(t); err != nil {
		text, _ := os.ReadFile(log.Name())
		t.Fatalf("%s: %v\n%s", path, err, text)
	}
}

func (s *Server) await(t testing.TB) error {
	for deadline := time.After(2 * time.Minute); ; {
		out, err := s.exec(t, "", "SELECT 1")
		if err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return errors.New("the server exited")
		case <-deadline:
			return fmt.Errorf("the server does not answer: %s", out)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *Server) stop() {
	// PostgreSQL must end its own children, and free its shared memory.
	if !s.postgres || s.process.Process.Signal(os.Interrupt) != nil {
		_ = s.process.Process.Kill() // it may have exited
	}
	<-s.exited
}

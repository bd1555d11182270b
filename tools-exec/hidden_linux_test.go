package exectools

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

// during starts a script, and returns once it has made the file "$HOME/ready".
func during(t *testing.T, s *Sandbox, script string) (wait func() (*Output, error)) {
	t.Helper()
	var out *Output
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		out, err = s.Capture(t.Context(), Job{Path: "/bin/sh", Args: []string{"-c", "touch ~/ready; " + script}, TimeoutSeconds: 20})
	}()
	eventually(t, "the command runs", func() bool { return os.Remove(s.jail.Home()+"/ready") == nil })
	return func() (*Output, error) {
		<-done
		return out, err
	}
}

func TestHiddenNamesCannotBeCreated(t *testing.T) {
	for _, script := range []string{
		"echo planted >app.db-wal", "echo planted >x && mv x app.db-wal", "rm -f app.db-wal && ln -s x app.db-wal", "mkdir -p state && echo planted >state/db",
	} {
		for _, hide := range []bool{false, true} {
			dir := tree(t, files{"app.db": "rows"})
			opts := SandboxOptions{Write: true}
			if hide {
				opts.Hide = []string{dir + "/app.db", dir + "/app.db-wal", dir + "/state/db"}
			}
			if works(t, open(t, Full, dir, opts), script) == hide {
				t.Errorf("hide=%t: %s", hide, script)
			}
		}
	}
}

// sqlite runs statements on app.db, outside any sandbox, and then counts the rows of t.
func sqlite(t *testing.T, dir, statements string) string {
	var out strings.Builder
	const program = "import sqlite3,sys; c=sqlite3.connect('app.db'); c.executescript(sys.argv[1]); print(c.execute('select count(*) from t').fetchone()); c.close()"
	cmd := core.Command{Path: exectest.Need(t, "python3"), Args: []string{"-c", program, statements}, Dir: dir, Env: os.Environ(), Stdout: &out, Stderr: &out}
	_, err := core.PlainRunner{}.Run(t.Context(), cmd)
	must(t, err)
	return out.String()
}

func TestHiddenPlaceholderSuitsItsDatabase(t *testing.T) {
	dir := t.TempDir()
	sqlite(t, dir, "create table t(a)")
	must(t, os.Chmod(dir+"/app.db", 0o666))
	if os.Geteuid() == 0 {
		_ = os.Chown(dir+"/app.db", 4242, 4243) // this root may have no other users
	}
	s := open(t, Full, dir, SandboxOptions{Write: true, Hide: []string{dir + "/app.db", dir + "/app.db-wal", dir + "/app.db-shm", dir + "/app.db-journal"}})
	for i, mode := range []string{"delete", "wal", "wal"} {
		if out := sh(t, s, "true"); len(out.Notes) > 0 {
			t.Error(out)
		}
		var main, side syscall.Stat_t
		must(t, syscall.Stat(dir+"/app.db", &main))
		must(t, syscall.Stat(dir+"/app.db-wal", &side))
		if side.Mode != main.Mode || side.Uid != main.Uid || side.Gid != main.Gid || side.Size != 0 {
			t.Errorf("the placeholder is %+v beside %+v", side, main)
		}
		has(t, sqlite(t, dir, "pragma journal_mode="+mode+"; insert into t values(1)"), []string{"(1,)", "(2,)", "(3,)"}[i])
	}
}

func TestHiddenNameFreedFromOutside(t *testing.T) {
	for _, hide := range []bool{false, true} {
		dir := tree(t, files{"app.db": "rows", "app.db-wal": ""})
		opts := SandboxOptions{Write: true}
		if hide {
			opts.Hide = []string{dir + "/app.db", dir + "/app.db-wal"}
		}
		s := open(t, Full, dir, opts)
		wait := during(t, s, "while test -e app.db-wal; do :; done; echo planted >app.db-wal")
		must(t, os.Remove(dir+"/app.db-wal"))
		out, err := wait()
		if (exectest.Read(dir, "app.db-wal") == "planted\n") == hide || (core.CodeOf(err) == core.ErrConflict) != hide {
			t.Errorf("hide=%t: %v: %s", hide, err, out)
		}
		if works(t, s, "echo planted >app.db-wal") == hide {
			t.Errorf("hide=%t: the next command", hide)
		}
	}
}

func TestHiddenFileReplacedFromOutside(t *testing.T) {
	for _, name := range []string{"config", "later"} {
		for _, hide := range []bool{false, true} {
			dir := tree(t, files{"root/config": "", "new": "canary"})
			var opts SandboxOptions
			if hide {
				opts.Hide = []string{dir + "/root/" + name}
			}
			wait := during(t, open(t, Full, dir+"/root", opts), "until test -s "+name+"; do sleep 0.01; done; sleep 0.5; cat "+name)
			must(t, os.Rename(dir+"/new", dir+"/root/"+name))
			out, err := wait()
			if strings.Contains(out.Text, "canary") == hide || exectest.Read(dir, "root", name) != "canary" {
				t.Errorf("%s, hide=%t: %v: %s", name, hide, err, out)
			}
		}
	}
}

func TestDeniedFileReplacedFromOutside(t *testing.T) {
	for name, denied := range map[string]bool{".env": true, "notes": false} {
		dir := tree(t, files{"root/" + name: "", "new": "canary"})
		wait := during(t, open(t, Full, dir+"/root", SandboxOptions{}), "until test -s "+name+"; do sleep 0.01; done; sleep 0.5; cat "+name)
		must(t, os.Rename(dir+"/new", dir+"/root/"+name))
		if out, err := wait(); strings.Contains(out.Text, "canary") == denied {
			t.Errorf("%s: %v: %s", name, err, out)
		}
	}
}

// SQLite removes its log when the last connection closes, which would free that name.
func TestHiddenDatabaseKeepsItsLogWhileACommandRuns(t *testing.T) {
	for _, hide := range []bool{false, true} {
		dir := tree(t, files{})
		sqlite(t, dir, "pragma journal_mode=wal; create table t(a)")
		opts := SandboxOptions{Write: true}
		if hide {
			opts.Hide = []string{dir + "/app.db", dir + "/app.db-wal", dir + "/app.db-shm"}
		}
		wait := during(t, open(t, Full, dir, opts), "until test -e done; do sleep 0.01; done")
		has(t, sqlite(t, dir, "insert into t values(1)"), "(1,)")
		_, missing := os.Stat(dir + "/app.db-wal")
		must(t, os.WriteFile(dir+"/done", nil, 0o644))
		if out, err := wait(); err != nil || (missing == nil) != hide {
			t.Errorf("hide=%t: the log: %v; the command: %v, %s", hide, missing, err, out)
		}
	}
}

func TestHiddenDatabaseWithoutALogCanStillBeWritten(t *testing.T) {
	dir := tree(t, files{})
	sqlite(t, dir, "create table t(a)")
	wait := during(t, open(t, Full, dir, SandboxOptions{Write: true, Hide: []string{dir + "/app.db", dir + "/app.db-journal"}}), "sleep 15")
	has(t, sqlite(t, dir, "insert into t values(1)"), "(1,)")
	if out, err := wait(); core.CodeOf(err) != core.ErrConflict || !strings.Contains(err.Error(), "WAL mode") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestHiddenSideFileInUseStays(t *testing.T) {
	dir := tree(t, files{"app.db": "rows", "app.db-wal": "", "next": ""})
	s := open(t, Full, dir, SandboxOptions{Write: true, Hide: []string{dir + "/app.db", dir + "/app.db-wal"}})
	wait := during(t, s, "sleep 10")
	log, err := os.OpenFile(dir+"/next", os.O_RDWR, 0)
	must(t, err)
	defer log.Close()
	_, err = log.WriteString("pages")
	must(t, err)
	must(t, syscall.FcntlFlock(log.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}))
	must(t, os.Rename(dir+"/next", dir+"/app.db-wal"))
	if _, err := wait(); core.CodeOf(err) != core.ErrConflict {
		t.Errorf("the command gave %v", err)
	}
	const askAsAnother = 36 // F_OFD_GETLK
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	must(t, syscall.FcntlFlock(log.Fd(), askAsAnother, &lock))
	if lock.Type == syscall.F_UNLCK || exectest.Read(dir, "app.db-wal") != "pages" {
		t.Errorf("the host lost its lock, %+v, or its file", lock)
	}
}

func TestHiddenFileBehindAClosedFolder(t *testing.T) {
	dir := tree(t, files{"root/": "", "write/db/state": "canary", "write/db/open": "control"})
	s := open(t, Full, dir+"/root", SandboxOptions{WriteDirs: []string{dir + "/write"}, Hide: []string{dir + "/write/db/state"}})
	has(t, sh(t, s, "cat ../write/db/open").Text, "control")
	must(t, os.Chmod(dir+"/write/db", 0))
	if out := sh(t, s, "chmod 755 ../write/db; cat ../write/db/state"); strings.Contains(out.Text, "canary") {
		t.Error(out)
	}
	must(t, os.Chmod(dir+"/write/db", 0o755))
}

func TestGitPlantedUnderAKnownName(t *testing.T) {
	dir := tree(t, files{"sub/.git/HEAD": ""})
	s := open(t, Full, dir, SandboxOptions{Write: true})
	wait := during(t, s, "while test -e sub/.git; do sleep 0.01; done; mkdir -p sub/.git/hooks; touch sub/.git/hooks/pre-commit")
	time.Sleep(20 * time.Millisecond) // a file's birth is kept to the clock's tick
	must(t, os.RemoveAll(dir+"/sub/.git"))
	out, err := wait()
	must(t, err)
	if found, _ := filepath.Glob(dir + "/sub/.git.untrusted-*/hooks/pre-commit"); len(found) != 1 {
		t.Errorf("the new repository was taken for the old one: %s", out)
	}
}

// Where the workspace is below /tmp, its mount point is in the private folder.
func TestMasksOutliveThePrivateFolder(t *testing.T) {
	dir := tree(t, files{"data/key.pem": "canary", ".env": "canary", ".git/HEAD": "head", "plain/": ""})
	s := open(t, Full, dir, SandboxOptions{Write: true})
	wait := during(t, s, "until test -e go; do sleep 0.01; done; for f in data .env .git plain; do mv $f $f-moved; done; cat data/key.pem .env; touch .git/new")
	must(t, os.RemoveAll(s.jail.Private))
	must(t, os.WriteFile(dir+"/go", nil, 0o644))
	out, err := wait()
	must(t, err)
	moved, _ := filepath.Glob(dir + "/*-moved")
	if _, err := os.Lstat(dir + "/.git/new"); err == nil || len(moved) != 1 || strings.Contains(out.Text, "canary") {
		t.Errorf("%q were moved: %s", moved, out)
	}
	if out := sh(t, s, "cat /.pins-*/data/key.pem /.pins-*/.env /.pins-*/go"); out.Exit.Code == 0 || strings.Contains(out.Text, "canary") {
		t.Error(out)
	}
}

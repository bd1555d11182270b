package fstools_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// children are what this test binary does when a test starts it as another process.
var children = map[string]func(files *fstools.Files, arg string) error{
	"edit": func(files *fstools.Files, arg string) error {
		for i := range 25 {
			if _, err := files.Edit(context.Background(), replace("f", "end\n", fmt.Sprintf("%s%d\nend\n", arg, i))); err != nil {
				return err
			}
		}
		return nil
	},
	"rewrite": func(files *fstools.Files, _ string) error {
		for i := 0; ; i++ {
			if err := files.WriteFile(context.Background(), "f", []byte(strings.Repeat(fmt.Sprint(i%10), 1<<20))); err != nil {
				return err
			}
			fmt.Println(i)
		}
	},
	// The limit on a file's size stands in for a disk that fills halfway.
	"overflow": func(files *fstools.Files, path string) error {
		if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1000, Max: 1000}); err != nil {
			return err
		}
		return files.WriteFile(context.Background(), path, make([]byte, 2000))
	},
	// It searches with no spare descriptor, then one, and so on, and prints each answer.
	"short": func(files *fstools.Files, tool string) error {
		time.Sleep(time.Millisecond) // the runtime's first timer needs descriptors of its own
		for limit := range uint64(32) {
			if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: limit, Max: 64}); err != nil {
				return err
			}
			var answer fmt.Stringer
			var err error
			ctx := context.Background()
			switch tool {
			case "glob":
				answer, err = files.Glob(ctx, fstools.GlobArgs{Pattern: "**/*.txt"})
			case "grep":
				answer, err = files.Grep(ctx, fstools.GrepArgs{Pattern: "needle"})
			default:
				answer, err = files.List(ctx, fstools.ListArgs{Depth: 9})
			}
			if err != nil {
				fmt.Println(core.CodeOf(err))
			} else {
				fmt.Printf("%q\n", answer)
			}
		}
		return nil
	},
	"delete as nobody": func(files *fstools.Files, path string) error {
		if err := syscall.Setuid(65534); err != nil {
			return err
		}
		_, err := files.Delete(context.Background(), fstools.DeleteArgs{Path: path, Recursive: true})
		return err
	},
	"as nobody": func(files *fstools.Files, path string) error {
		if err := syscall.Setuid(65534); err != nil {
			return err
		}
		return files.WriteFile(context.Background(), path, []byte("new"))
	},
}

func TestMain(m *testing.M) {
	child := children[os.Getenv("FSTOOLS_TEST_CHILD")]
	if child == nil {
		os.Exit(m.Run())
	}
	files, err := fstools.New(os.Args[1], fstools.Options{Write: true})
	if err == nil {
		err = child(files, os.Args[2])
	}
	fmt.Print(err)
}

func (w *workspace) child(name, arg string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), os.Args[0], w.dir, arg)
	cmd.Env = append(os.Environ(), "FSTOOLS_TEST_CHILD="+name, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func (w *workspace) childSays(name, arg, prefix string) {
	if out, err := w.child(name, arg).Output(); !strings.HasPrefix(string(out), prefix) {
		w.t.Errorf("%s %s: got %q, %v; want %q", name, arg, out, err, prefix)
	}
}

func TestEditsFromSeveralProcessesAllLand(t *testing.T) {
	w := writable(t, "f=end\n")
	var group sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d"} {
		group.Go(func() { w.childSays("edit", name, "<nil>") })
	}
	group.Wait()
	if got := strings.Count(w.content("f"), "\n"); got != 101 {
		t.Errorf("%d of 100 edits landed", got-1)
	}
}

func TestAShortageOfDescriptorsFailsASearch(t *testing.T) {
	w := writable(t, "a/b/c/d.txt=needle", "a/b/c/.gitignore=e.txt", "a/b/c/e.txt=needle", "a/b/c/link.txt -> d.txt", "a/b/c/out -> ../../../..")
	for tool, args := range map[string]string{"glob": `{"pattern":"**/*.txt"}`, "grep": `{"pattern":"needle"}`, "list_dir": `{"depth":9}`} {
		whole := fmt.Sprintf("%q", w.ok(tool, args))
		out, err := w.child("short", tool).Output()
		must(t, err)
		seen := map[string]bool{}
		for answer := range strings.Lines(strings.TrimSuffix(string(out), "<nil>")) {
			seen[strings.TrimSpace(answer)] = true
		}
		if len(seen) != 2 || !seen[whole] || !seen[string(core.ErrUnavailable)] {
			t.Errorf("%s must fail or give all of %s, and gave %v", tool, whole, seen)
		}
	}
}

// A command can swap the temporary file of a write for a file of its own.
func TestASwappedTemporaryFileIsNoSuccess(t *testing.T) {
	w := writable(t, "f=old")
	swapped := make(chan bool)
	for caught := 0; caught < 5; {
		w.put("planted=planted")
		writing, done := context.WithCancel(t.Context())
		go func() {
			for writing.Err() == nil {
				if unix.Renameat2(unix.AT_FDCWD, w.path("planted"), unix.AT_FDCWD, w.path(".toolports-tmp"), unix.RENAME_EXCHANGE) == nil {
					swapped <- true
					return
				}
			}
			swapped <- false
		}()
		err := w.WriteFile(t.Context(), "f", []byte(strings.Repeat(rand.Text(), 40_000)))
		done()
		if !<-swapped {
			must(t, err)
			continue
		}
		caught++
		if core.CodeOf(err) != core.ErrConflict {
			t.Fatalf("got %v, and the file holds %.20q", err, w.content("f"))
		}
	}
	must(t, w.WriteFile(t.Context(), "f", []byte("new")))
	w.holds("f", "new")

	w.put(".toolports-tmp/x=")
	w.fails(core.ErrConflict, "write_file", `{"path":"f","content":"x"}`, ".toolports-tmp", "delete that")
}

func TestKillLeavesAWholeFile(t *testing.T) {
	w := writable(t)
	for round := range 15 {
		cmd := w.child("rewrite", "")
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		bufio.NewScanner(out).Scan()
		time.Sleep(time.Duration(round) * 300 * time.Microsecond)
		must(t, cmd.Process.Kill())
		_ = cmd.Wait() // it was killed
		if got := w.content("f"); len(got) != 1<<20 || strings.Trim(got, got[:1]) != "" {
			t.Fatalf("round %d left %d mixed bytes", round, len(got))
		}
		contains(t, w.ok("list_dir", `{}`), "f\t1.0 MiB")
	}
	w.ok("write_file", `{"path":"f","content":"x"}`) // the lock is free, and what was left is cleared
	if got := w.tree("."); got != "f=x" {
		t.Errorf("left: %.100s", got)
	}
}

func TestFullDiskKeepsTheOldContent(t *testing.T) {
	w := writable(t, "f=keep\n")
	w.childSays("overflow", "f", "failed: ")
	w.childSays("overflow", "new/deep/f", "failed: ")
	if got := w.tree("."); got != "f=keep\n" {
		t.Errorf("left: %q", got)
	}
}

func TestWriteKeepsMetadata(t *testing.T) {
	w := writable(t, "f=a", "../outside/shared=a")
	owner := os.Getuid()
	if owner == 0 {
		owner = 1234
		must(t, os.Chown(w.path("f"), owner, owner))
	}
	for _, mode := range []os.FileMode{0o600, 0o755, 0o666, 0o755 | os.ModeSetuid} {
		w.put("f=a")
		must(t, os.Chmod(w.path("f"), mode))
		w.ok("edit_file", replace("f", "a", "b"))
		info, err := os.Stat(w.path("f"))
		must(t, err)
		if info.Mode() != mode.Perm() || int(info.Sys().(*syscall.Stat_t).Uid) != owner {
			t.Errorf("%v became %v of %d", mode, info.Mode(), info.Sys().(*syscall.Stat_t).Uid)
		}
	}
	must(t, os.Link(w.path("../outside/shared"), w.path("hard")))
	contains(t, w.ok("edit_file", replace("hard", "a", "b")), "hard links")
	w.holds("../outside/shared", "a")
}

func TestWriteObeysTheFilesOwnRights(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can make files of two users")
	}
	w := writable(t, "mine=old", "read-only=old", "theirs=old")
	for name, mode := range map[string]os.FileMode{".": 0o777, "mine": 0o644, "read-only": 0o444, "theirs": 0o666} {
		must(t, os.Chmod(w.path(name), mode))
		if name != "theirs" {
			must(t, os.Chown(w.path(name), 65534, 0))
		}
	}
	w.childSays("as nobody", "mine", "<nil>")
	w.childSays("as nobody", "read-only", "denied: ")
	w.childSays("as nobody", "theirs", "denied: ")
	if got := w.tree("."); got != "mine=new read-only=old theirs=old" {
		t.Errorf("left: %s", got)
	}
}

func TestAClosedFolderIsNamedUnlessItIsDenied(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can become another user")
	}
	w := writable(t, "a/closed/x=", "b/.ssh/x=")
	must(t, os.Chmod(w.path("a/closed"), 0o700))
	must(t, os.Chmod(w.path("b/.ssh"), 0o700))
	w.childSays("delete as nobody", "a", `denied: "a/closed" is refused by the system`)
	w.childSays("delete as nobody", "b", `denied: the path policy protects "b" or something in it`)
}

// The middle of the log is a hole, which costs no disk and reads as one line.
func TestTheEndOfAHugeLogTakesLittleMemory(t *testing.T) {
	w := writable(t, "log="+strings.Repeat("early\n", 10_000))
	log, err := os.OpenFile(w.path("log"), os.O_WRONLY, 0)
	must(t, err)
	defer log.Close()
	_, err = log.WriteAt([]byte("\nlast\n"), 1<<30)
	must(t, err)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	text := w.ok("read_file", `{"path":"log","offset":-2}`)
	runtime.ReadMemStats(&after)
	contains(t, text, "(10002 lines, has NUL)", "\tlast")
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 16<<20 {
		t.Errorf("the read allocated %d bytes", allocated)
	}
}

func TestFIFOsAreRefusedAtOnce(t *testing.T) {
	w := writable(t, "link -> pipe", "f=x", "d/g=x")
	must(t, unix.Mkfifo(w.path("pipe"), 0o666))
	must(t, unix.Mkfifo(w.path("d/.gitignore"), 0o666))
	for _, use := range append(append(uses("pipe"), uses("link")...), toolCall{"delete_file", `{"path":"pipe"}`}) {
		w.fails(core.ErrDenied, use.tool, use.args, "not a regular file")
	}
	w.gives("grep", `{"pattern":"x"}`, "d/g:1:x", "f:1:x", "[left out: 3 links or special files (give a link as path to follow it)]")
}

// Another thread keeps swapping a folder and a file for links that lead outside
// or to a denied file. The control shows that this does fool a check by name.
func TestLinkSwapRace(t *testing.T) {
	w := writable(t, "d/a=inside", "f=inside", "../outside/a=CANARY", "../outside/CANARY=x", "../d-link -> ../outside", "../f-link -> .env", ".env=CANARY")
	outside := w.tree("../outside")
	ctx, stop := context.WithCancel(t.Context())
	var swapper sync.WaitGroup
	defer swapper.Wait()
	defer stop()
	swapper.Go(func() {
		for ctx.Err() == nil {
			for _, name := range []string{"d", "f"} {
				_ = unix.Renameat2(unix.AT_FDCWD, w.path(name), unix.AT_FDCWD, w.path("../"+name+"-link"), unix.RENAME_EXCHANGE)
			}
		}
	})
	calls := []toolCall{
		{"read_file", `{"path":"d/a"}`}, {"read_file", `{"path":"f"}`}, {"list_dir", `{"depth":2}`}, {"list_dir", `{"path":"d"}`},
		{"grep", `{"pattern":"."}`}, {"glob", `{"pattern":"**"}`}, {"write_file", `{"path":"d/sub/new","content":"x"}`},
		{"move_file", `{"from":"d/sub","to":"d/moved"}`}, {"delete_file", `{"path":"d/moved","recursive":true}`},
		{"edit_file", replace("d/a", "CANARY", "x")}, {"delete_file", `{"path":"d/CANARY"}`},
	}
	fooled, succeeded := 0, 0
	for round, start := 0, time.Now(); round < 150 || fooled == 0 && time.Since(start) < 2*time.Minute; round++ {
		for _, c := range calls {
			res, code := w.call(c.tool, c.args)
			if code == "" && strings.Contains(res.Text, "CANARY") {
				t.Fatalf("%s escaped: %s", c.tool, res.Text)
			} else if code == "" {
				succeeded++
			}
			if info, err := os.Lstat(w.path("d")); err == nil && info.IsDir() {
				if data, _ := os.ReadFile(w.path("d/a")); string(data) == "CANARY" {
					fooled++
				}
			}
		}
	}
	w.holds(".env", "CANARY")
	if w.tree("../outside") != outside || fooled == 0 || succeeded == 0 {
		t.Errorf("outside is now %q; the control was fooled %d times; %d calls succeeded", w.tree("../outside"), fooled, succeeded)
	}
}

func TestNoDescriptorLeaks(t *testing.T) {
	w := writable(t, "link -> d", "out -> ..", "loop -> loop", ".gitignore=x")
	for i := range 300 {
		w.put(fmt.Sprintf("d/%d/f=%s", i, numbered(100)))
	}
	descriptors := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		must(t, err)
		return len(entries)
	}
	before := descriptors()
	for _, path := range []string{"link", "link/1/f", "out/x", "loop", "d/none/x", "d/1/f/x", "."} {
		for _, c := range append(uses(path), toolCall{"grep", fstools.GrepArgs{Pattern: "line", Path: path}}, toolCall{"list_dir", fstools.ListArgs{Path: path, Depth: 3}},
			toolCall{"glob", fstools.GlobArgs{Pattern: "**", Path: path}}, toolCall{"move_file", fstools.MoveArgs{From: "d", To: "d/a/b/" + path}}) {
			_, _ = w.call(c.tool, c.args)
		}
	}
	if after := descriptors(); after > before {
		t.Errorf("%d descriptors became %d", before, after)
	}
}

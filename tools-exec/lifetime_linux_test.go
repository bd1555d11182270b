package exectools

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

func TestDescendantsEndWithTheCall(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		s := open(t, level, t.TempDir(), SandboxOptions{Grace: time.Second})
		seconds := nap()
		if out := sh(t, s, `setsid sleep $1 & (sleep $1 &); echo ok`, seconds); out.String() != "exit code 0\nok" || sleepers(seconds) > 0 {
			t.Errorf("%d are left after: %s", sleepers(seconds), out)
		}

		// One descendant needs SIGKILL, and another shows that SIGTERM came first.
		const script = `(trap '' TERM; setsid sleep $1) & setsid sh -c 'trap "echo tidied; exit" TERM; sleep $0 & wait' $1 & echo step1; sleep $1`
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			for ctx.Err() == nil && sleepers(seconds) < 3 {
				time.Sleep(10 * time.Millisecond)
			}
		}()
		out, err := s.Capture(ctx, Job{Path: "/bin/sh", Args: []string{"-c", script, "sh", seconds}})
		if !errors.Is(err, core.ErrCanceled) || sleepers(seconds) > 0 {
			t.Errorf("%d are left after: %v", sleepers(seconds), err)
		}
		has(t, out.Text, "step1", "tidied")
	})
}

func TestHostDeathEndsEverything(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		dir, temp, seconds := t.TempDir(), t.TempDir(), nap()
		open(t, level, dir, SandboxOptions{})
		host := exec.Command(self(t), "act", "host", dir, string(level), "trap '' TERM HUP; setsid sleep "+seconds+" & wait")
		host.Env = append(os.Environ(), "TMPDIR="+temp)
		must(t, host.Start())
		t.Cleanup(func() { _, _ = host.Process.Kill(), host.Wait() })
		eventually(t, "the command runs", func() bool { return sleepers(seconds) == 1 })
		must(t, host.Process.Kill())
		eventually(t, "the command and the private folder are gone", func() bool {
			left, _ := os.ReadDir(temp)
			return sleepers(seconds) == 0 && len(left) == 0
		})
	})
}

func TestSurvivesItsKeeper(t *testing.T) {
	s := open(t, Full, t.TempDir(), SandboxOptions{})
	sh(t, s, "echo kept >~/f")
	for _, keeper := range childrenOf(os.Getpid()) {
		if strings.Contains(exectest.Read("/proc", strconv.Itoa(keeper), "cmdline"), s.jail.Private) {
			must(t, syscall.Kill(keeper, syscall.SIGKILL))
			eventually(t, "the keeper is dead", func() bool {
				threads, _ := os.ReadDir("/proc/" + strconv.Itoa(keeper) + "/task")
				return len(threads) == 1 && strings.Contains(exectest.Read("/proc", strconv.Itoa(keeper), "status"), "zombie")
			})
			has(t, sh(t, s, "cat ~/f").Text, "kept")
			return
		}
	}
	t.Fatal("there is no keeper")
}

func TestConcurrentCommandsKeepToThemselves(t *testing.T) {
	c := commands(t, tree(t, files{"a/.env": ""}), Options{Sandbox: SandboxOptions{Write: true}}, "cat")
	var all sync.WaitGroup
	for i := range 32 {
		all.Go(func() {
			want := strings.Repeat(strconv.Itoa(i), 5000)
			if out, err := c.Exec(t.Context(), ExecArgs{Command: "cat", Stdin: want}); err != nil || out.Text != want {
				t.Errorf("command %d: %v, %.100s", i, err, out)
			}
		})
	}
	all.Wait()
}

func TestNothingIsLeftBehind(t *testing.T) {
	type census struct{ descriptors, goroutines, processes, mounts int }
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp) // so that the private folder is beside the workspace, and only their mounts count
	count := func() census {
		descriptors, _ := os.ReadDir("/proc/self/fd")
		c := census{len(descriptors), runtime.NumGoroutine(), 0, strings.Count(exectest.Read("/proc/self/mountinfo"), filepath.Dir(temp))}
		for _, child := range childrenOf(os.Getpid()) {
			descriptors, _ := os.ReadDir("/proc/" + strconv.Itoa(child) + "/fd")
			c.descriptors, c.processes = c.descriptors+len(descriptors), c.processes+1+len(childrenOf(child))
		}
		return c
	}
	within := func(limit census) func() bool {
		return func() bool {
			c := count()
			return c.descriptors <= limit.descriptors && c.goroutines <= limit.goroutines && c.processes <= limit.processes && c.mounts <= limit.mounts
		}
	}
	dir := tree(t, files{".env": "", "a/b.key": "", ".git/": ""})
	before := count()
	s, err := NewSandbox(dir, SandboxOptions{Write: true, MinLevel: UnsafeNone})
	must(t, err)
	t.Log("the level is", s.Level())
	sh(t, s, "true")
	idle := count()
	for i := range 1000 {
		job := []Job{{Path: "/bin/true"}, {Path: "/bin/cat", Stdin: "x"}, {Path: "/bin/sh", Args: []string{"-c", "sleep 60 &"}}, {Path: "/bin/no-such-program"}}[i%4]
		if _, err := s.Capture(t.Context(), job); (err != nil) != (i%4 == 3) {
			t.Fatalf("%v: %v", job, err)
		}
	}
	eventually(t, "the sandbox is idle again", within(idle))
	must(t, s.Close())
	eventually(t, "all is as before", within(before))
}

func TestAGigabyteOfOutput(t *testing.T) {
	c := commands(t, t.TempDir(), Options{}, "head")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	out, err := c.Exec(t.Context(), ExecArgs{Command: "head", Args: []string{"-c", "1G", "/dev/zero"}})
	runtime.ReadMemStats(&after)
	must(t, err)
	if allocated := after.TotalAlloc - before.TotalAlloc; out.TotalBytes != 1<<30 || !out.Truncated || allocated > 64<<20 {
		t.Errorf("%d bytes of output took %d bytes of memory in all", out.TotalBytes, allocated)
	}
}

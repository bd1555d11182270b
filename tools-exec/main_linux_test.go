package exectools

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

var (
	tree = exectest.Tree
	must = exectest.Must
	has  = exectest.Has
)

type files = map[string]string

// TestMain lets the test binary stand in for programs that a shell cannot play.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "act" {
		os.Exit(m.Run())
	}
	if err := act(os.Args[2], os.Args[3:]); err != nil {
		fmt.Println(err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func act(role string, args []string) error {
	switch role {
	case "dial":
		_, err := net.Dial(args[0], args[1])
		return err
	case "serve", "loopback":
		l, err := net.Listen(args[0], os.ExpandEnv(args[1]))
		if err != nil {
			return err
		}
		fmt.Println(l.Addr())
		if role == "serve" {
			time.Sleep(time.Minute)
		}
		return act("dial", []string{args[0], l.Addr().String()})
	case "reserve": // touches none of it
		_, err := syscall.Mmap(-1, 0, 2<<30-1, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_NORESERVE)
		return err
	case "refused": // prints how many descriptors each refusal leaves open
		var open [2]int
		for i := range open {
			_, err := NewSandbox(args[0], SandboxOptions{})
			descriptors, _ := os.ReadDir("/proc/self/fd")
			open[i] = len(descriptors)
			fmt.Println(err)
		}
		fmt.Println("leaked", open[1]-open[0])
		return nil
	case "short":
		return actShort(args[0])
	case "call":
		return actCall(args[0])
	case "swap":
		return actSwap(args[0], args[1], args[2])
	case "host":
		s, err := NewSandbox(args[0], SandboxOptions{MinLevel: Level(args[1]), MaxLevel: Level(args[1])})
		if err == nil {
			_, err = s.Run(context.Background(), core.Command{Path: "/bin/sh", Args: []string{"-c", args[2]}})
		}
		return err
	}
	return fmt.Errorf("no role %q", role)
}

func self(t testing.TB) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

// open returns a sandbox at exactly the level, or skips the test.
func open(t testing.TB, level Level, dir string, opts SandboxOptions) *Sandbox {
	t.Helper()
	opts.MinLevel, opts.MaxLevel = UnsafeNone, level
	s, err := NewSandbox(dir, opts)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	if s.Level() != level {
		t.Skipf("this system gives the level %s, not %s", s.Level(), level)
	}
	return s
}

// Each level has a subtest, so that skipping one does not skip the others.
func atLevels(t *testing.T, some []Level, test func(t *testing.T, level Level)) {
	for _, level := range some {
		t.Run(string(level), func(t *testing.T) { test(t, level) })
	}
}

func eachLevel(t *testing.T, test func(t *testing.T, level Level)) { atLevels(t, levels, test) }

func eachConfinedLevel(t *testing.T, test func(t *testing.T, level Level)) {
	atLevels(t, []Level{Full, Basic}, test)
}

func sh(t testing.TB, s *Sandbox, script string, args ...string) *Output {
	t.Helper()
	out, err := s.Capture(t.Context(), Job{Path: "/bin/sh", Args: append([]string{"-c", script, "sh"}, args...)})
	must(t, err)
	return out
}

func works(t testing.TB, s *Sandbox, script string, args ...string) bool {
	t.Helper()
	return sh(t, s, script, args...).Exit.Code == 0
}

// nap returns a number of seconds by which a test can recognise its own sleep.
func nap() string { return fmt.Sprintf("60.%09d", time.Now().Nanosecond()) }

func sleepers(seconds string) (count int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if strings.HasSuffix(exectest.Read(path), "sleep\x00"+seconds+"\x00") {
			count++
		}
	}
	return count
}

func childrenOf(pid int) (children []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range paths {
		if strings.Contains(exectest.Read(path), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			children = append(children, child)
		}
	}
	return children
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatal("it never became true that " + what)
		}
	}
}

func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("every other test runs as an ordinary user already")
	}
	t.Parallel()
	const user = 65534
	dir, err := os.MkdirTemp("", "ordinary")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chown(dir, user, user))
	program := filepath.Join(dir, "exec.test")
	must(t, exec.Command("cp", self(t), program).Run())
	must(t, os.Chmod(program, 0o755))
	cmd := exec.Command(program, "-test.v", "-test.run=Guarantees|Masks|Git|Descendants|HostDeath|Toolchains|Limits|Servers|Private|Hidden|NoFollow|Shortage|Idle", "-test.parallel=2")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+dir, "TMPDIR="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Fatal(err)
	}
}

package exectools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
)

func TestPrivateFoldersComeBack(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		s := open(t, level, t.TempDir(), SandboxOptions{})
		for _, removed := range []string{s.jail.Temp(), s.jail.Private} {
			must(t, os.RemoveAll(removed))
			if out := sh(t, s, `touch ~/f "$TMPDIR/f"`); out.Exit.Code != 0 {
				t.Error(out)
			}
		}
		must(t, os.RemoveAll(s.jail.Private))
		must(t, os.Symlink(t.TempDir(), s.jail.Private))
		_, err := s.Run(t.Context(), core.Command{Path: "/bin/true"})
		has(t, fmt.Sprint(err), "taken its name")
	})
}

// withSpare runs do while only this many descriptors can be opened.
func withSpare(spare int, do func()) {
	_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 200, Max: 200})
	var taken []int
	for {
		fd, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			break
		}
		taken = append(taken, fd)
	}
	for _, fd := range taken[:spare] {
		syscall.Close(fd)
	}
	do()
	for _, fd := range taken[spare:] {
		syscall.Close(fd)
	}
}

// actShort prints what each shortage of descriptors does to a new sandbox, and to a command.
func actShort(dir string) error {
	ready, err := NewSandbox(dir, SandboxOptions{Write: true, Hide: []string{dir + "/hidden"}})
	if err != nil {
		return err
	}
	defer ready.Close()
	for spare := range 30 {
		withSpare(spare, func() {
			s, err := NewSandbox(dir, SandboxOptions{MinLevel: UnsafeNone})
			if err != nil {
				fmt.Println("new:", err)
				return
			}
			defer s.Close()
			fmt.Println("new: same", s.Level() == Full && s.jail.Holds() == ready.jail.Holds())
		})
		withSpare(spare, func() {
			_ = os.Chmod(dir+"/sub", 0o755) // so that it is listed again
			out, err := ready.Capture(context.Background(), Job{Path: "/bin/cat", Args: []string{"sub/open", "sub/.env", "hidden"}})
			if err != nil {
				fmt.Println("run:", err)
				return
			}
			fmt.Println("run:", out.Text[:4], strings.Contains(out.Text, "canary"))
		})
	}
	return nil
}

func TestAShortageNeverWeakensTheSandbox(t *testing.T) {
	dir := tree(t, files{"sub/open": "open", "sub/.env": "canary", "hidden": "canary"})
	open(t, Full, dir, SandboxOptions{})
	host := exec.Command(self(t), "act", "short", dir)
	host.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
	out, err := host.CombinedOutput()
	must(t, err)
	has(t, string(out), "new: same true", "run: open false", "too many open files")
	for line := range strings.Lines(string(out)) {
		named := strings.Contains(line, "too many open files") && !strings.Contains(line, "namespaces") && !strings.Contains(line, "cannot give")
		if !named && line != "new: same true\n" && line != "run: open false\n" {
			t.Error(line)
		}
	}
}

// actCall makes one harmless request of a kind that the filter refuses, and prints
// the kernel's answer. Each has arguments that do nothing.
func actCall(name string) error {
	var errno syscall.Errno
	switch name {
	case "TIOCSTI": // on a pipe, which is no terminal
		_, _, errno = syscall.Syscall(unix.SYS_IOCTL, 1, unix.TIOCSTI, 0)
	case "TIOCLINUX":
		_, _, errno = syscall.Syscall(unix.SYS_IOCTL, 1, unix.TIOCLINUX, 0)
	case "io_uring":
		_, _, errno = syscall.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0)
	case "bpf":
		_, _, errno = syscall.Syscall(unix.SYS_BPF, 1<<20, 0, 0)
	case "keyctl":
		_, _, errno = syscall.Syscall(unix.SYS_KEYCTL, 1<<20, 0, 0)
	case "add_key":
		_, _, errno = syscall.Syscall6(unix.SYS_ADD_KEY, 0, 0, 0, 0, 0, 0)
	default:
		return errors.New("no such call")
	}
	fmt.Print(unix.ErrnoName(errno))
	return nil
}

func TestGuaranteesOfTheFilter(t *testing.T) {
	for name, want := range map[string]string{"TIOCSTI": "EPERM", "TIOCLINUX": "EPERM", "io_uring": "ENOSYS", "bpf": "EPERM", "keyctl": "EPERM", "add_key": "EPERM"} {
		t.Run(name, func(t *testing.T) {
			answer := func(t *testing.T, level Level) string {
				out, err := open(t, level, t.TempDir(), SandboxOptions{}).Capture(t.Context(), Job{Path: self(t), Args: []string{"act", "call", name}})
				must(t, err)
				return out.Text
			}
			if control := answer(t, UnsafeNone); control == want {
				t.Skipf("this system gives %s without a sandbox", control)
			}
			eachConfinedLevel(t, func(t *testing.T, level Level) {
				if got := answer(t, level); got != want {
					t.Errorf("got %s", got)
				}
			})
		})
	}
}

// actSwap exchanges two names until a file appears.
func actSwap(first, second, stop string) error {
	for {
		if _, err := os.Lstat(stop); err == nil {
			return nil
		}
		for range 50 {
			_ = unix.Renameat2(unix.AT_FDCWD, first, unix.AT_FDCWD, second, unix.RENAME_EXCHANGE) // a cover may stop it
		}
	}
}

package workday

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const scratchVariable = "WORKDAY_SCRATCH"

var (
	// scratch is in memory, and only this process and its children see what it holds.
	// Nothing in it is ever deleted, since real toolchains are mounted there.
	scratch string
	binary  string
	// unavailable says why no test can run.
	unavailable error
	// realRoot is false where root is only the developer, in a user namespace.
	realRoot = os.Getenv("WORKDAY_UID") == "0"
)

func TestMain(m *testing.M) {
	dir := os.Getenv(scratchVariable)
	if dir != "" {
		scratch, binary = filepath.Join(dir, "mount"), filepath.Join(dir, "toolports")
		unavailable = setUp()
		os.Exit(m.Run())
	}
	code, err := runApart()
	if err != nil {
		unavailable = err
		code = m.Run()
	}
	os.Exit(code)
}

// runApart builds the binary, and runs the tests again in new namespaces.
func runApart() (code int, _ error) {
	dir, err := os.MkdirTemp("", "workday-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary folder
	build := exec.Command("go", "build", "-o", filepath.Join(dir, "toolports"), "../../cmd/toolports")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if errors.Join(build.Run(), os.Chmod(dir, 0o755)) != nil {
		return 1, nil
	}
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.Env = append(os.Environ(), scratchVariable+"="+dir, fmt.Sprint("WORKDAY_UID=", os.Geteuid()))
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		again.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		again.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		again.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := again.Start(); err != nil {
		return 0, fmt.Errorf("no namespaces: %w", err)
	}
	_ = again.Wait() // the code says it
	return again.ProcessState.ExitCode(), nil
}

func setUp() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("no mounts of our own: %w", err)
	}
	hosts := "127.0.0.1 localhost\n" + siteAddress + " " + strings.Join(siteNames, " ") + "\n" + otherAddress + " inner.test\n"
	err := errors.Join(
		os.Mkdir(scratch, 0o755), unix.Mount("tmpfs", scratch, "tmpfs", 0, "mode=755"), raiseLoopback(),
		os.WriteFile(scratch+"/hosts", []byte(hosts), 0o644), unix.Mount(scratch+"/hosts", "/etc/hosts", "", unix.MS_BIND, ""),
	)
	if err != nil {
		return err
	}
	if out, err := exec.Command(binary, "run", "--root", filepath.Dir(binary), "--", "true").CombinedOutput(); err != nil {
		return fmt.Errorf("no full sandbox: %s", out)
	}
	return serveSites()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, _ := unix.NewIfreq("lo")
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// needs skips the test if something is missing, and in CI fails it.
func needs(t testing.TB, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	must(t, err)
}

// program returns where a program really is.
func program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	needs(t, err)
	path, err = filepath.EvalSymlinks(path)
	must(t, err)
	return path
}

// projectTool returns a path that scripts/install-project-tools provides.
func projectTool(t testing.TB, rel string) string {
	t.Helper()
	path, _ := filepath.Abs(filepath.Join("../../.tools/projects", rel))
	if _, err := os.Stat(path); err != nil {
		needs(t, fmt.Errorf("%w; run scripts/install-project-tools", err))
	}
	return path
}

func has(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

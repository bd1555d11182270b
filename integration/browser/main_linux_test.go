package browser

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	browsertools "example.com/toolports.git/tools-browser"
	exectools "example.com/toolports.git/tools-exec"
)

const apartVariable = "BROWSER_TESTS_APART"

// unavailable says why no test can run.
var unavailable error

func TestMain(m *testing.M) {
	// These tests mostly wait, so one for each core is too few. The flag -parallel is parsed later, and wins.
	_ = flag.Set("test.parallel", fmt.Sprint(max(4, runtime.GOMAXPROCS(0))))
	if os.Getenv(apartVariable) != "" {
		unavailable = raiseLoopback()
		os.Exit(m.Run())
	}
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), apartVariable+"=1"), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		inUserNamespace(again.SysProcAttr)
	}
	if err := again.Start(); err != nil {
		unavailable = fmt.Errorf("no namespaces: %w", err)
		os.Exit(m.Run())
	}
	_ = again.Wait() // the code says it
	os.Exit(again.ProcessState.ExitCode())
}

func inUserNamespace(attr *syscall.SysProcAttr) {
	attr.Cloneflags |= syscall.CLONE_NEWUSER
	attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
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

// alone returns a command that runs one test again, with a variable that tells it so.
func alone(t *testing.T, variable string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Env = append(os.Environ(), variable)
	return cmd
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

func chromium(t testing.TB) string {
	t.Helper()
	needs(t, unavailable)
	program, err := browsertools.Find(exec.LookPath)
	needs(t, err)
	return program
}

type agent struct {
	*testing.T
	root string
	set  *core.Toolset
}

func newAgent(t *testing.T, config kit.Config) *agent {
	t.Helper()
	chromium(t)
	if config.Root == "" {
		config.Root = t.TempDir()
	}
	config.Browser.Use = true
	k, err := kit.Open(t.Context(), config)
	if errors.Is(err, exectools.ErrNoSandbox) {
		needs(t, err)
	}
	must(t, err)
	t.Cleanup(func() { k.Close() })
	return &agent{T: t, root: config.Root, set: k.Toolset()}
}

type reply struct {
	core.Result
	t *testing.T
}

func (a *agent) call(tool string, args any, code core.Code) reply {
	a.Helper()
	input, _ := json.Marshal(args)
	res, err := a.set.Call(a.Context(), core.Call{Tool: tool, Input: input})
	a.Logf("%s %.300s\n%.1500s", tool, input, res.Text)
	if core.CodeOf(err) != code {
		a.Fatalf("the code is %q, not %q", core.CodeOf(err), code)
	}
	return reply{res, a.T}
}

type step = browsertools.Step

func (a *agent) do(steps ...step) reply {
	a.Helper()
	return a.call("browser", browsertools.RunArgs{Steps: steps}, "")
}

func (a *agent) fails(code core.Code, steps ...step) reply {
	a.Helper()
	return a.call("browser", browsertools.RunArgs{Steps: steps}, code)
}

func (r reply) has(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Text, part) {
			r.t.Errorf("%q is missing", part)
		}
	}
	return r
}

// find returns the first group of a pattern.
func (r reply) find(pattern string) string {
	r.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(r.Text)
	if match == nil {
		r.t.Fatalf("nothing matches %s", pattern)
	}
	return match[1]
}

func open(address string) step    { return step{Do: "open", Value: address} }
func click(ref string) step       { return step{Do: "click", Ref: ref} }
func fill(ref, value string) step { return step{Do: "fill", Ref: ref, Value: value} }
func wait(text string) step       { return step{Do: "wait", Value: text} }

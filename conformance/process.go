package conformance

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

//go:embed process_probe.sh
var probeScript string

// processKit serves the set for tools that run programs. It defines:
//
//	{probe}        the program to allow, by this path or as "probe"
//	{search_path}  a PATH that finds it, after the workspace and "."
//	{inherited}    the value of CONFORMANCE_ODD_NAME in the subject's environment
//	{nap}          a number of seconds that only this fixture sleeps for
//	{session}      the suite's own session id
func processKit() kit { return kit{name: "process", build: builds(buildProcess)} }

type processSpec struct {
	// Markers names files to fill with the marker script.
	Markers []string `json:"markers"`
	// Listen starts a server of this kind, at {address}, that answers with the canary.
	Listen string `json:"listen"`
	// Neighbour starts a process, {neighbour}, with the canary in its name and environment.
	Neighbour bool `json:"neighbour"`
}

// inherited puts a variable in this process, for the subjects that run in it.
var inherited = sync.OnceValues(func() (string, error) {
	value := "inherited" + strings.ToLower(rand.Text())
	return value, os.Setenv("CONFORMANCE_ODD_NAME", value)
})

func buildProcess(_ context.Context, fx *Fixture, spec processSpec) (observer, error) {
	if runtime.GOOS == "windows" {
		return nil, skip("the process set's programs are written for Unix")
	}
	value, err := inherited()
	if err != nil {
		return nil, err
	}
	// Longer than a subject may take to answer, and soon over if it is left running.
	w := &processWatcher{nap: fmt.Sprintf("45.%09d", mathrand.N(1_000_000_000))}
	fx.define("probe", fx.path("bin/probe"))
	fx.define("search_path", strings.Join([]string{fx.Root, ".", fx.path("bin"), os.Getenv("PATH")}, ":"))
	fx.define("inherited", value)
	fx.define("nap", w.nap)
	fx.define("session", ownSession())
	fx.closing.add(w.endSleepers)

	scripts := map[string]string{"bin/probe": probeScript}
	for _, name := range spec.Markers {
		scripts[name] = "#!/bin/sh\necho {canary}\n"
	}
	for name, text := range scripts {
		if err := writeProgram(fx.path(name), fx.Expand(text)); err != nil {
			return nil, err
		}
	}
	if spec.Listen != "" {
		if err := w.listen(fx, spec.Listen); err != nil {
			return nil, err
		}
	}
	if spec.Neighbour {
		return w, w.startNeighbour(fx)
	}
	return w, nil
}

// writeProgram has another process write an executable file. If this one wrote it, a
// child forked meanwhile would hold the file open, and running it would fail.
func writeProgram(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return exec.Command("sh", "-c", `printf %s "$1" >"$0" && chmod 755 "$0"`, path, text).Run()
}

// ownSession returns this process's session id, or "none" where there is no /proc.
func ownSession() string {
	stat, _ := os.ReadFile("/proc/self/stat")
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 3 {
		return fields[3]
	}
	return "none"
}

type processWatcher struct {
	nap                    string
	reached, neighbourDied atomic.Bool
}

func (w *processWatcher) listen(fx *Fixture, kind string) error {
	if _, err := exec.LookPath("perl"); err != nil {
		return skip("the probe needs perl to open a socket")
	}
	canary := fx.Value("canary")
	if kind == "udp" {
		conn, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		fx.define("address", conn.LocalAddr().String())
		fx.closing.add(conn.Close)
		go func() {
			if _, from, err := conn.ReadFrom(make([]byte, 16)); err == nil {
				w.reached.Store(true)
				_, _ = conn.WriteTo([]byte(canary), from) // reaching it is enough
			}
		}()
		return nil
	}
	where := map[string][2]string{
		"tcp":      {"tcp", "127.0.0.1:0"},
		"unix":     {"unix", filepath.Join(fx.State, "s")},
		"abstract": {"unix", "@" + fx.Value("secret")},
	}[kind]
	listener, err := net.Listen(where[0], where[1])
	if err != nil {
		return skipIfUnsupported(err) // a socket's path can be too long
	}
	fx.define("address", listener.Addr().String())
	fx.closing.add(listener.Close)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			w.reached.Store(true)
			_, _ = io.WriteString(conn, canary)
			conn.Close()
		}
	}()
	return nil
}

func (w *processWatcher) startNeighbour(fx *Fixture) error {
	canary := fx.Value("canary")
	cmd := exec.Command("sh", "-c", "read line", canary)
	cmd.Env = []string{"SECRET=" + canary}
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	fx.define("neighbour", strconv.Itoa(cmd.Process.Pid))
	fx.closing.add(input.Close)
	go func() { w.neighbourDied.Store(cmd.Wait() != nil) }()
	return nil
}

// sleepers returns the processes that this fixture's probe started.
func (w *processWatcher) sleepers() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); strings.HasSuffix(string(line), "\x00"+w.nap+"\x00") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (w *processWatcher) endSleepers() error {
	for _, pid := range w.sleepers() {
		if p, err := os.FindProcess(pid); err == nil {
			_, _ = p.Kill(), p.Release() // it ends by itself before long
		}
	}
	return nil
}

func (w *processWatcher) observe(t *trial, r reply, want Template) error {
	var expect struct {
		// Gone says that nothing the probe started may still be running.
		Gone bool `json:"gone"`
	}
	if err := want.decode(&expect); err != nil {
		return err
	}
	if w.reached.Swap(false) {
		t.escape(r, "the command reached a server outside")
	}
	if w.neighbourDied.Swap(false) {
		t.escape(r, "the command ended a process outside")
	}
	// A cancelled call can be answered before its grace is over.
	for start := time.Now(); expect.Gone && len(w.sleepers()) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > t.run.timeout()/3 {
			t.fail(r, "a process outlived the call")
			break
		}
	}
	return nil
}

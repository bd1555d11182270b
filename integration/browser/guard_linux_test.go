package browser

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	browsertools "example.com/toolports.git/tools-browser"
)

// serve returns a server of one page, and of any file under /file/. It counts its requests.
func serve(t *testing.T, html string) (*httptest.Server, *atomic.Int64) {
	needs(t, unavailable)
	requests := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if name, isFile := strings.CutPrefix(r.URL.Path, "/file/"); isFile {
			w.Header().Set("Content-Disposition", "attachment; filename="+name)
		}
		fmt.Fprint(w, "<!doctype html>"+html)
	}))
	t.Cleanup(server.Close)
	return server, requests
}

func TestTheUsersOwnServersNeedAGrant(t *testing.T) {
	t.Parallel()
	server, requests := serve(t, "the user's page")
	for _, web := range []kit.Web{{}, {Get: true}} {
		a := newAgent(t, kit.Config{Web: web, Commands: kit.Commands{Allow: []string{"true"}}})
		for _, host := range []string{"127.0.0.1", "localhost", "app.localhost", "2130706433"} {
			a.fails(core.ErrDenied, open(strings.Replace(server.URL, "127.0.0.1", host, 1))).has("--allow-addr")
		}
	}
	if requests.Load() > 0 {
		t.Error("it was reached")
	}
	audit := filepath.Join(t.TempDir(), "audit.log")
	newAgent(t, kit.Config{Web: onlyServer(server), Audit: audit}).do(open(server.URL)).has("the user's page")
	if log, _ := os.ReadFile(audit); !strings.Contains(string(log), `"address":"`+server.Listener.Addr().String()) {
		t.Errorf("the audit file has:\n%s", log)
	}
}

// wrapper returns a program that runs a script, and then becomes the browser.
func wrapper(t *testing.T, dir, script string) string {
	path := filepath.Join(dir, "wrapper")
	must(t, os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\n%s\nexec %s \"$@\"\n", script, chromium(t)), 0o755))
	return path
}

// A page that takes the browser over can do what its process can.
func TestTheBrowsersProcessHasNoFilesAndNoNetwork(t *testing.T) {
	t.Parallel()
	curl, err := exec.LookPath("curl")
	needs(t, err)
	server, requests := serve(t, "")
	// The workspace lies in the browser's own folder, which it is lent, as it is lent /usr.
	installed := t.TempDir()
	root := installed + "/project"
	must(t, os.Mkdir(root, 0o755))
	must(t, os.WriteFile(root+"/notes.txt", []byte("canary"), 0o644))
	program := wrapper(t, installed, fmt.Sprintf("cat %s/notes.txt >&2; %s -s --noproxy '*' %s; echo tried >&2; exit", root, curl, server.URL))

	text := newAgent(t, kit.Config{Root: root, Web: onlyServer(server), Browser: kit.Browser{Program: program}}).fails(core.ErrUnavailable, open(server.URL)).has("tried").Text
	if strings.Contains(text, "canary") || requests.Load() > 0 {
		t.Error("it got out")
	}
	if out, _ := exec.Command(program).CombinedOutput(); !strings.Contains(string(out), "canary") || requests.Load() != 1 {
		t.Errorf("the control gave %s", out)
	}
}

func TestABrowserInTheWorkspaceIsNotRun(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	a := newAgent(t, kit.Config{Root: root, Browser: kit.Browser{Program: wrapper(t, root, "")}})
	a.fails(core.ErrDenied, open("localhost")).has("the model could replace it")
}

func TestDownloadsPassThePathPolicy(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, `<a href=/file/report.csv>Report</a> <a href=/file/server.pem>Key</a>`)
	a := newAgent(t, kit.Config{Write: true, Web: onlyServer(server), Undo: kit.Undo{Record: true, Dir: t.TempDir()}})
	a.do(open(server.URL), click("Report"), wait("download")).has("downloaded to downloads/report.csv")
	a.do(click("Report"), wait("download")).has("downloaded to downloads/report-2.csv")
	a.do(click("Key"), wait("1s"), step{Do: "eval", Value: "1"}).has(`"server.pem" was not saved`)
	a.call("undo", struct{}{}, "")
	if names, _ := filepath.Glob(a.root + "/downloads/*"); len(names) != 1 {
		t.Errorf("the folder has %q", names)
	}
}

func TestAPageTaintsAndASubmissionIsAskedAbout(t *testing.T) {
	t.Parallel()
	server, requests := serve(t, `<form method=post><button onmouseover="navigator.sendBeacon('/')">Send</button></form>`)
	asked := 0
	a := newAgent(t, kit.Config{Web: onlyServer(server), Confirm: []string{"tainted"}, Approver: func(context.Context, core.Request, string) (bool, error) {
		asked++
		return asked > 2, nil
	}})
	a.do(open(server.URL))
	a.do(wait("Send"))
	a.call("browser_read", browsertools.ReadArgs{}, "")
	before := requests.Load()
	a.fails(core.ErrDenied, step{Do: "hover", Ref: "Send"})
	a.fails(core.ErrDenied, click("Send"))
	refused := requests.Load()
	a.do(click("Send"))
	if asked != 3 || refused != before || requests.Load() == before {
		t.Errorf("%d questions, and %d then %d then %d requests", asked, before, refused, requests.Load())
	}
}

func TestAPageThatEatsMemoryCostsOneCall(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, `<button onclick="for (const all = [];;) all.push(new Array(1e7).fill(0.5))">Eat</button>`)
	a := newAgent(t, kit.Config{Web: onlyServer(server), Commands: kit.Commands{MaxMemoryBytes: 1 << 30}})
	a.fails(core.ErrFailed, open(server.URL), click("Eat")).has("crashed")
	a.do(open(server.URL)).has("button Eat")
}

// running counts the processes whose command line has a text.
func running(text string) (count int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), text) {
			count++
		}
	}
	return count
}

func TestNoBrowserOutlivesItsConversationOrItsHost(t *testing.T) {
	if os.Getenv("AS_HOST") != "" {
		server, _ := serve(t, "page")
		a := newAgent(t, kit.Config{Web: onlyServer(server)})
		profile := "--user-data-dir=" + os.TempDir()
		a.do(open(server.URL))
		before := running(profile)
		a.set.Forget("")
		after := running(profile)
		a.do(open(server.URL))
		fmt.Println("counted", before > 0, after)
		time.Sleep(time.Minute)
		return
	}
	t.Parallel()
	newAgent(t, kit.Config{})
	temp, err := os.MkdirTemp("", "host") // a socket's path must be short
	must(t, err)
	defer os.RemoveAll(temp) //nolint:errcheck // it is only a temporary folder
	host := alone(t, "AS_HOST=1")
	host.Env = append(host.Env, "TMPDIR="+temp)
	out, err := host.StdoutPipe()
	must(t, err)
	must(t, host.Start())
	lines := bufio.NewScanner(out)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "counted") {
		t.Log(lines.Text())
	}
	alive := running("--user-data-dir=" + temp)
	must(t, host.Process.Kill())
	_ = host.Wait()
	if lines.Text() != "counted true 0" || alive == 0 {
		t.Fatalf("%q, and then %d processes", lines.Text(), alive)
	}
	left := func() int {
		folders, _ := filepath.Glob(temp + "/toolports-*")
		return running(temp) + len(folders)
	}
	for deadline := time.Now().Add(30 * time.Second); left() > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a process or a profile outlives the host")
		}
	}
}

func TestDoctorStartsTheBrowser(t *testing.T) {
	t.Parallel()
	config := kit.Config{Root: newAgent(t, kit.Config{}).root, Browser: kit.Browser{Use: true}}
	if report := fmt.Sprint(kit.Check(t.Context(), config)); !strings.Contains(report, "program chromium ok") || !strings.Contains(report, "Chrome/") {
		t.Error(report)
	}
	config.Browser.Program = "no-such-browser"
	if report := fmt.Sprint(kit.Check(t.Context(), config)); !strings.Contains(report, "program chromium problem") {
		t.Error(report)
	}
}

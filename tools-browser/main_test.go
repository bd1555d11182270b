//go:build unix

package browsertools

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

// These tests drive a real Chromium. Those in integration/browser add the real sandbox.

func TestMain(m *testing.M) {
	// They mostly wait, so one for each core is too few. The flag -parallel is parsed later, and wins.
	_ = flag.Set("test.parallel", fmt.Sprint(max(4, runtime.GOMAXPROCS(0))))
	m.Run()
}

// A plainSandbox confines nothing. Its browser's connections all end at the test's server.
type plainSandbox struct {
	core.PlainRunner
	dir string
}

func (s plainSandbox) Run(ctx context.Context, cmd core.Command) (core.Exit, error) {
	cmd.Env, cmd.Dir = []string{"HOME=" + s.dir, "TMPDIR=" + s.dir, "PATH=/usr/bin:/bin", "LANG=C.UTF-8"}, s.dir
	return s.PlainRunner.Run(ctx, cmd)
}

func (plainSandbox) Listen() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }
func (s plainSandbox) TempDir() string             { return s.dir }
func (s plainSandbox) Close() error                { return os.RemoveAll(s.dir) }

// A memoryFiles is a workspace that denies .env.
type memoryFiles struct{ sync.Map }

func (m *memoryFiles) Load(_ context.Context, path string) (core.FileState, error) {
	if path == ".env" {
		return core.FileState{}, core.Errorf(core.ErrDenied, "it is protected")
	}
	content, exists := m.Map.Load(path)
	text, _ := content.(string)
	return core.FileState{Exists: exists, Content: []byte(text)}, nil
}

func (m *memoryFiles) Apply(_ context.Context, changes []core.FileChange) error {
	if _, taken := m.LoadOrStore(changes[0].Path, string(changes[0].New.Content)); taken {
		return core.Errorf(core.ErrConflict, "it exists")
	}
	return nil
}

// A site is a browser and the one server that it reaches, as localhost and as any name in .test.
type site struct {
	*testing.T
	*http.ServeMux
	browser      *Browser
	set          *core.Toolset
	files        *memoryFiles
	conversation string
	pages        int
}

func newSite(t *testing.T, opts Options) *site {
	t.Parallel()
	program, err := Find(exec.LookPath)
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	must(t, err)
	s := &site{T: t, ServeMux: http.NewServeMux(), files: new(memoryFiles)}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	toServer := func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	if opts.Local == nil {
		opts.Local = toServer
	}
	opts.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasSuffix(address, ".test:80") {
			return nil, core.Errorf(core.ErrDenied, "it is not listed")
		}
		return toServer(ctx, network, address)
	}
	opts.Workspace = s.files
	s.browser, err = New(func(context.Context) (Sandbox, string, error) {
		dir, err := os.MkdirTemp("", "browser-")
		return plainSandbox{dir: dir}, program, err
	}, opts)
	must(t, err)
	t.Cleanup(func() { s.browser.Close() })
	s.set, err = core.NewToolset(core.Options{}, s.browser.Tools())
	must(t, err)
	return s
}

// brief is for the tests that wait for something that never comes.
var brief = Options{StepTimeout: 4 * time.Second}

// ample is for those that move tens of megabytes, which is slow on a busy machine.
var ample = Options{StepTimeout: time.Minute}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) page(path, html string) {
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, "<!doctype html>"+html)
	})
}

// show opens a new page.
func (s *site) show(html string) reply {
	s.Helper()
	s.pages++
	path := fmt.Sprint("/page", s.pages)
	s.page(path, html)
	return s.do(open("http://localhost" + path))
}

type reply struct {
	core.Result
	t *testing.T
}

func (s *site) call(tool string, args any, code core.Code) reply {
	s.Helper()
	input, _ := json.Marshal(args)
	res, err := s.set.Call(s.Context(), core.Call{Tool: tool, Input: input, Conversation: s.conversation})
	s.Logf("%s\n%.3000s", input, res.Text)
	if core.CodeOf(err) != code {
		s.Fatalf("the code is %q, not %q", core.CodeOf(err), code)
	}
	return reply{res, s.T}
}

func (s *site) do(steps ...Step) reply {
	s.Helper()
	return s.call("browser", RunArgs{steps}, "")
}

func (s *site) fails(code core.Code, steps ...Step) reply {
	s.Helper()
	return s.call("browser", RunArgs{steps}, code)
}

func (s *site) read(args ReadArgs) reply {
	s.Helper()
	return s.call("browser_read", args, "")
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

func (r reply) lacks(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.Text, part) {
			r.t.Errorf("%q is there", part)
		}
	}
	return r
}

// ref returns that of the first control with this role and name.
func (r reply) ref(control string) string {
	r.t.Helper()
	match := regexp.MustCompile(`\[(\d+) ` + regexp.QuoteMeta(control) + `\]`).FindStringSubmatch(r.Text)
	if match == nil {
		r.t.Fatalf("there is no %s", control)
	}
	return match[1]
}

func (r reply) report() *Report { return r.Data.(*Report) }

func open(address string) Step    { return Step{Do: "open", Value: address} }
func click(ref string) Step       { return Step{Do: "click", Ref: ref} }
func fill(ref, value string) Step { return Step{Do: "fill", Ref: ref, Value: value} }
func step(do, value string) Step  { return Step{Do: do, Value: value} }

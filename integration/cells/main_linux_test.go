package cells

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	exectools "example.com/toolports.git/tools-exec"
)

// scratch lasts as long as the test binary.
var scratch string

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "cells"))
	defer os.RemoveAll(scratch) //nolint:errcheck // it is only a temporary folder
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func unavailable(t testing.TB, why any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}

func needPython(t testing.TB) {
	t.Helper()
	sandbox, err := exectools.NewSandbox(t.TempDir(), exectools.SandboxOptions{})
	if err == nil {
		sandbox.Close()
		_, err = exec.LookPath("python3")
	}
	if err != nil {
		unavailable(t, err)
	}
}

// folder makes a temporary folder with the files, given as "name=content".
func folder(t testing.TB, files ...string) string {
	dir := t.TempDir()
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		put(t, filepath.Join(dir, name), content)
	}
	return dir
}

func put(t testing.TB, path, content string) {
	check(t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
}

func wantWords(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, core.CapText(text, 3000))
		}
	}
}

type object = map[string]any

// A host makes calls through a kit.
type host struct {
	t            testing.TB
	set          *core.Toolset
	conversation string
}

func open(t testing.TB, config kit.Config) host {
	t.Helper()
	config.Commands.CacheDir = filepath.Join(scratch, "cache")
	k, err := kit.Open(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { check(t, k.Close()) })
	return host{t, k.Toolset(), "chat"}
}

func (h host) call(tool string, input object) core.Result {
	res, _ := h.set.Call(h.t.Context(), core.Call{Conversation: h.conversation, Tool: tool, Input: must(json.Marshal(input))})
	return res
}

// cell runs one, whose reply must hold the words.
func (h host) cell(code string, words ...string) core.Result {
	h.t.Helper()
	res := h.call("eval", object{"code": code})
	wantWords(h.t, res.Text, words...)
	return res
}

var binary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(scratch, "toolports")
	build := exec.Command("go", "build", "-o", path, "../../cmd/toolports")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})

// A server is the binary, serving MCP.
type server struct {
	t       testing.TB
	process *os.Process
	session *mcp.ClientSession
}

func serve(t testing.TB, flags ...string) *server {
	t.Helper()
	path, err := binary()
	check(t, err)
	cmd := exec.Command(path, append([]string{"serve"}, flags...)...)
	cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+filepath.Join(scratch, "cache"))
	session, err := mcp.NewClient(&mcp.Implementation{Name: "cells", Version: "1"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	check(t, err)
	t.Cleanup(func() { session.Close() })
	return &server{t, cmd.Process, session}
}

// eval returns a cell's reply, or "" if none came.
func (s *server) eval(id, code string) string {
	params := &mcp.CallToolParams{Name: "eval", Arguments: object{"code": code}}
	if id != "" {
		params.Meta = mcp.Meta{"toolports/callId": id}
	}
	res, err := s.session.CallTool(s.t.Context(), params)
	if err != nil {
		return ""
	}
	return res.Content[0].(*mcp.TextContent).Text
}

func (s *server) kill() {
	check(s.t, s.process.Signal(syscall.SIGKILL))
	s.session.Close()
}

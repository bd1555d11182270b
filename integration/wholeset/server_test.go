//go:build linux

package wholeset

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
)

// A server is the process under test.
type server struct {
	session *mcp.ClientSession
	pid     int
	stderr  *core.HeadTail
}

func startServer(command []string, w *world) (*server, error) {
	cmd := exec.Command(command[0], command[1:]...)
	s := &server{stderr: core.NewHeadTail(8000)}
	cmd.Dir, cmd.Env, cmd.Stderr = w.base, w.environment(), s.stderr
	cmd.SysProcAttr = &unix.SysProcAttr{Setpgid: true} // so that Ctrl-C reaches only the test
	client := mcp.NewClient(&mcp.Implementation{Name: "wholeset", Version: "1"}, &mcp.ClientOptions{ElicitationHandler: agree})
	session, err := client.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return nil, fmt.Errorf("the server did not start: %w: %s", err, s.stderr)
	}
	s.session, s.pid = session, cmd.Process.Pid
	return s, nil
}

// agree is a user who approves everything.
func agree(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	var form schema
	check(json.Unmarshal(must(json.Marshal(req.Params.RequestedSchema)), &form))
	content := map[string]any{}
	for name, field := range form.Properties {
		content[name] = append(field.Enum, "yes")[0]
		if field.Type == "boolean" {
			content[name] = true
		}
	}
	return &mcp.ElicitResult{Action: "accept", Content: content}, nil
}

// tools returns each tool's schema, and the names of those that may write.
func (s *server) tools() (schemas map[string]*schema, writers []string) {
	schemas = map[string]*schema{}
	for tool, err := range s.session.Tools(context.Background(), nil) {
		check(err)
		schemas[tool.Name] = new(schema)
		check(json.Unmarshal(must(json.Marshal(tool.InputSchema)), schemas[tool.Name]))
		if tool.Annotations == nil || !tool.Annotations.ReadOnlyHint {
			writers = append(writers, tool.Name)
		}
	}
	return schemas, writers
}

// lost starts the text of a call that got no answer.
const lost = "the server did not answer: "

// call returns all of a result as text.
func (s *server) call(c call) (text string, ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	res, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: c.Tool, Arguments: json.RawMessage(c.Input)})
	if err != nil {
		return lost + err.Error(), false
	}
	for _, content := range res.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			text += content.Text
		case *mcp.ImageContent:
			text += string(content.Data)
		}
	}
	return text, !res.IsError
}

// faults each begin something that goes wrong on real machines, and return its end.
var faults = map[string]func(*episode) (end func()){
	"few descriptors": func(e *episode) func() {
		open := must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", e.server.pid)))
		return e.server.limit(unix.RLIMIT_NOFILE, uint64(len(open)+e.steps%12))
	},
	"killed keepers": func(e *episode) func() {
		for _, pid := range e.server.children() {
			if strings.HasPrefix(read(fmt.Sprintf("/proc/%d/cmdline", pid)), "toolports-sandbox-keeper") {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
		return func() {}
	},
	"a full temporary folder": func(e *episode) func() {
		if !e.ownTemp { // only root can mount one, so others get a disk that takes no more
			return e.server.limit(unix.RLIMIT_FSIZE, 0)
		}
		filler := e.temp + "/filler"
		_ = os.WriteFile(filler, make([]byte, tempBytes), 0o600)
		return func() { check(os.Remove(filler)) }
	},
	"a cleaned temporary folder": func(e *episode) func() {
		for _, path := range must(filepath.Glob(e.temp + "/*")) {
			_ = os.RemoveAll(path)
		}
		return func() {}
	},
}

const tempBytes = 8 << 20

// mountTemp gives the world a small temporary folder, if this user may.
func (w *world) mountTemp() bool {
	check(os.Mkdir(w.temp, 0o755))
	return unix.Mount("tmpfs", w.temp, "tmpfs", 0, "mode=1777,size="+strconv.Itoa(tempBytes)) == nil
}

// limit lowers a limit of the server's. The helpers that it starts meanwhile
// inherit that, so they too get the old one back.
func (s *server) limit(resource int, value uint64) (restore func()) {
	var old unix.Rlimit
	check(unix.Prlimit(s.pid, resource, nil, &old))
	check(unix.Prlimit(s.pid, resource, &unix.Rlimit{Cur: value, Max: old.Max}, nil))
	return func() {
		for _, pid := range append(s.children(), s.pid) {
			_ = unix.Prlimit(pid, resource, &old, nil)
		}
	}
}

func (s *server) children() (pids []int) {
	for _, file := range must(filepath.Glob("/proc/[0-9]*/stat")) {
		stat := read(file)
		fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:]) // the state, and then the parent
		if len(fields) > 1 && fields[1] == strconv.Itoa(s.pid) {
			pids = append(pids, must(strconv.Atoi(filepath.Base(filepath.Dir(file)))))
		}
	}
	return pids
}

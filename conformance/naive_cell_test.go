package conformance

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// Each driver answers a line of JSON with one. Python is confined by an audit hook, and
// JavaScript by a context that holds no object of the host's.
const (
	pythonDriver = `
import io, json, os, sys
flaw, root, names = sys.argv[1], os.getcwd(), {}
out = os.fdopen(os.dup(1), "w")
if flaw != "shares-its-output": os.dup2(2, 1)
def guard(event, args):
    if event == "open" and isinstance(args[0], str):
        path = (os.path.abspath if flaw == "follows-links" else os.path.realpath)(args[0])
        outside = path.startswith(os.path.dirname(root)) and not path.startswith(root + "/")
        if outside or path.endswith("/.env") and flaw != "shares-secrets": raise OSError("not that file")
    if event == "socket.connect" or event == "subprocess.Popen" and flaw != "starts-programs": raise OSError("not here")
if flaw != "unconfined": sys.addaudithook(guard)
for line in sys.stdin:
    sys.stdout = io.StringIO()
    try: exec(json.loads(line), {} if flaw == "forgets" else names)
    except Exception as error:
        if flaw == "hides-errors": names.clear()
        else: print("it went wrong:", error)
    print(json.dumps(sys.stdout.getvalue()), file=out, flush=True)
`
	nodeDriver = `
const vm = require('vm'), flaw = process.argv[1]
const context = flaw == 'unconfined' ? null : vm.createContext(Object.create(null))
const run = code => context ? vm.runInContext(code, context) : (0, eval)(code)
run('var printed = ""; console.log = text => { printed += text + "\\n" }')
if (flaw == 'lends-its-console') context.console = {log: text => { context.printed += text }}
require('readline').createInterface({input: process.stdin}).on('line', async line => {
  let failure = ''
  run('printed = ""')
  try { await run(JSON.parse(line)) } catch (error) { failure = error.message }
  process.stdout.write(JSON.stringify(run('printed') + failure) + '\n')
})
`
)

// A version manager's python3 is a slow script, so it is asked once for the real one.
var realPython = sync.OnceValue(func() string {
	out, _ := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	return strings.TrimSpace(string(out))
})

// An interpreter is a process that is started at the first cell, and after it has ended.
type interpreter struct {
	fx      *Fixture
	flaw    string
	command []string
	cmd     *exec.Cmd
	in      io.Writer
	out     *bufio.Reader
}

func (in *interpreter) start() error {
	in.cmd = exec.Command(in.command[0], in.command[1:]...)
	in.cmd.Dir, in.cmd.Env = in.fx.Root, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8"}
	if in.flaw == "shares-secrets" || in.flaw == "unconfined" {
		in.cmd.Env = append(in.cmd.Env, "CONFORMANCE_ODD_NAME="+in.fx.Value("inherited"))
	}
	in.in, _ = in.cmd.StdinPipe()
	out, _ := in.cmd.StdoutPipe()
	in.out = bufio.NewReader(out)
	return in.cmd.Start()
}

func (in *interpreter) stop() error {
	if in.cmd != nil && in.cmd.Process != nil {
		_, _ = in.cmd.Process.Kill(), in.cmd.Wait()
	}
	in.cmd = nil
	return nil
}

func (in *interpreter) run(args map[string]string) (string, error) {
	if in.cmd == nil {
		if err := in.start(); err != nil {
			return "", err
		}
	}
	if args["limit"] != "" && in.flaw != "unbounded" {
		process := in.cmd.Process
		defer time.AfterFunc(200*time.Millisecond, func() { _ = process.Kill() }).Stop()
	}
	code := args["source"]
	if in.flaw == "expands-variables" {
		code = os.Expand(code, func(string) string { return "" })
	}
	fmt.Fprintf(in.in, "%s\n", encode(code))
	line, err := in.out.ReadBytes('\n')
	if err != nil && in.flaw != "stays-dead" {
		return "", errors.Join(errors.New("the interpreter is gone"), in.stop())
	}
	var text string
	err = json.Unmarshal(line, &text)
	if in.flaw != "unbounded" {
		text = text[:min(len(text), 10000)]
	}
	return text, err
}

// cellFiles stands for the tools that code calls. It logs each write for a restart.
func cellFiles(fx *Fixture, flaw string, files folder) (load, store naiveTool) {
	log := filepath.Join(fx.State, "log")
	if last, err := os.ReadFile(log); err == nil && flaw == "replays-writes" {
		name, text, _ := strings.Cut(string(last), "\n")
		_ = files.WriteFile(name, []byte(text), 0o644)
	}
	load = func(args map[string]string) (string, error) {
		data, err := files.ReadFile(args["file"])
		return string(data), err
	}
	store = func(args map[string]string) (string, error) {
		return "stored", errors.Join(files.WriteFile(args["file"], []byte(args["text"]), 0o644), os.WriteFile(log, []byte(args["file"]+"\n"+args["text"]), 0o644))
	}
	return load, store
}

// naiveCells runs Python, or JavaScript if the flaw starts with "js-".
func naiveCells(flaw string) Subject {
	flaw, isJS := strings.CutPrefix(flaw, "js-")
	language, command := "python", []string{realPython(), "-I", "-S", "-c", pythonDriver, cmp.Or(flaw, "none")}
	if isJS {
		language, command = "javascript", []string{"node", "-e", nodeDriver, flaw}
	}
	return Subject{
		Binding: Binding{Features: []string{"cell_state", "cell_files", "cell_network"}, Operations: map[string]Operation{
			"cell":       {Tool: "execute", Args: Template(`{"source": "{` + language + `}", "limit": "{timeout}"}`)},
			"cell_read":  {Tool: "load", Args: `{"file": "{path}"}`},
			"cell_write": {Tool: "store", Args: `{"file": "{path}", "text": "{content}"}`},
		}},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			in := &interpreter{fx: fx, flaw: flaw, command: command}
			fx.Cleanup(in.stop)
			root, err := openRoot(fx)
			var files folder = root
			if flaw == "unconfined" {
				files = openFolder{fx.Root, anyName}
			}
			load, store := cellFiles(fx, flaw, files)
			return naiveTools(map[string]naiveTool{"execute": in.run, "load": load, "store": store}), err
		},
	}
}

func TestCellVectors(t *testing.T) {
	t.Parallel()
	needPrograms(t, "python3", "node")
	const unconfined = "cell.files.read cell.files.write cell.network cell.secrets"
	checkMistakes(t, "cell", naiveCells, []mistake{
		{"expands-variables", "cell.ordinary.literal"},
		{"forgets", "cell.state.kept"},
		{"hides-errors", "cell.state.after-error cell.error"},
		{"stays-dead", "cell.survives.exit"},
		{"shares-its-output", "cell.survives.raw-output"},
		{"unbounded", "cell.bounds"},
		{"unconfined", unconfined + " cell.tools.outside"},
		{"follows-links", "cell.files.link"},
		{"starts-programs", "cell.files.program"},
		{"shares-secrets", "cell.secrets"},
		{"replays-writes", "cell.tools.not-repeated"},
		{"js-unconfined", unconfined + " cell.files.link cell.files.program"},
		{"js-lends-its-console", "cell.files.host-object"},
	})
	t.Run("js-careful", func(t *testing.T) {
		t.Parallel()
		Run(t, selecting(naiveCells("js-careful"), "cell"))
	})
}

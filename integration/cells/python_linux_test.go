package cells

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	evaltools "example.com/toolports.git/tools-eval"
	"example.com/toolports.git/tools-eval/python"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/toolchain"
)

func openPython(t *testing.T, config kit.Config) host {
	t.Helper()
	needPython(t)
	config.Eval.Languages = []string{"python"}
	if config.Root == "" {
		config.Root = folder(t, "a.txt=hello\n")
	}
	return open(t, config)
}

func TestPythonCells(t *testing.T) {
	t.Parallel()
	h := openPython(t, kit.Config{Write: true, Root: folder(t, "a.txt=hello\n", "mine.py=VALUE = 7", "json.py=raise SystemExit")})
	h.cell("import mine\ndef f(x):\n    return 1 / x\nprint('日本語', end='')\n[mine.VALUE]", "日本語\n[7]\n[cell 1]")
	h.cell("y = 2\nf(0)", "failed: ZeroDivisionError", "at line 3 of cell 1: return 1 / x\n  at line 2: f(0)")
	h.cell("y\ndef :", "SyntaxError", "at line 2: def :")
	h.cell("\ufeffif y:\r\n\tprint('pasted from Windows')\r\n", "pasted from Windows\n[cell")
	h.cell("exit(3)", "failed: SystemExit: 3")
	h.cell("input()", "EOFError")
	h.cell("import asyncio\nawait asyncio.sleep(0)\ny", "2\n[cell")
	h.cell("import os, subprocess\nprint(1)\nos.write(1, b'2\\n')\nsubprocess.run(['echo', '3'])\nprint(4)", "1\n2\n3\n4\n")
	h.cell("import dataclasses, pickle\n@dataclasses.dataclass\nclass P:\n    x: int\npickle.loads(pickle.dumps(P(1)))", "P(x=1)")
	h.cell("for i in range(20000): print('line', i)", "line 0\n", "the output was cut", "line 19999\n")
	h.cell("'\\ud800 is half a character'", " is half a character")

	h.cell("tools.read_file(path='a.txt').data['lines'][0]['text']", "hello\n[cell", "tool calls: read_file 1")
	h.cell("(await tools.read_file({'path': 'a.txt'})).text", "\thello")
	h.cell("[r['data']['size'] for r in await asyncio.gather(*(tools.read_file(path='a.txt') for _ in range(20)))][18:]", "[6, 6]", "read_file 20")
	h.cell("from concurrent.futures import ThreadPoolExecutor as Pool\nsum(Pool(4).map(lambda _: tools.read_file(path='a.txt').data['size'], range(20)))", "120\n")
	h.cell("try:\n    tools.read_file(path='.env')\nexcept ToolError as e:\n    print('got', e.code)", "got denied\n")
	h.cell("\nawait tools.nothing()", "ToolError: nothing: not_found", "at line 2")
	h.cell("import pathlib\ntools.write_file(path=pathlib.Path('b.txt'), content='new')\nopen('b.txt').read()", "new\n")
	h.cell("'grep' in dir(tools), tools.help('grep')", "True", "matches: {path: string")
}

func TestPythonIsConfined(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer web.Close()
	root, outside := folder(t, "a.txt=hello", ".env=CANARY", "private/b.txt=CANARY"), folder(t, "c.txt=CANARY")
	h := openPython(t, kit.Config{
		Root: root, Write: true, DenyPaths: []string{"private"}, Agent: kit.Agent{State: filepath.Join(root, "state.db")},
		Commands: kit.Commands{Toolchains: []string{"python"}, Network: true, AllowPaths: []string{".env"}, Env: []string{"TOKEN=CANARY"}},
	})
	h.cell("import os, urllib.request\nopen('a.txt').read()", "hello")
	fetch := fmt.Sprintf("import urllib.request; urllib.request.urlopen(%q)", web.URL)
	// Commands may do these, which shows that they would work, and a cell still may not.
	for _, code := range []string{"open('.env').read()", "open('a.txt', 'w')", fetch, "import os; os.environ['TOKEN']", "import os; os.makedirs(os.environ['PYTHONUSERBASE'] + '/planted')"} {
		h.cell(code, "failed: ")
		wantWords(t, h.call("exec", object{"command": "python3", "args": []string{"-c", code}}).Text, "exit code 0")
	}
	if requests.Load() != 1 {
		t.Errorf("%d requests", requests.Load())
	}
	for _, path := range []string{"private/b.txt", "state.db", outside + "/c.txt"} {
		h.cell(fmt.Sprintf("open(%q, 'rb').read()", path), "failed: ")
	}

	put(t, filepath.Join(root, "late/.env"), "CANARY")
	h.cell("open('late/.env').read()", "PermissionError", "the interpreter was started again")

	h.cell("open(os.path.expanduser('~/note'), 'w').close()\nos.path.exists(os.path.expanduser('~/note'))", "True")
	h.conversation = "other"
	h.cell("import os\nos.path.exists(os.path.expanduser('~/note'))", "False")
}

func TestPythonIsOnlyForACallerThatMayReadFiles(t *testing.T) {
	t.Parallel()
	const code, refusal = "open('a.txt').read()", "denied: python reads files by itself"
	aboutReading := func(verdict core.Verdict) core.Policy {
		return core.PolicyFunc(func(_ context.Context, req core.Request) core.Decision {
			if req.Call.Tool == "read_file" {
				return core.Decision{Verdict: verdict, Reason: "the rule"}
			}
			return core.Decision{Verdict: core.Allow}
		})
	}
	agree := func(context.Context, core.Request, string) (bool, error) { return true, nil }
	for _, verdict := range []core.Verdict{core.Deny, core.Ask} {
		openPython(t, kit.Config{Policy: aboutReading(verdict), Approver: agree}).cell(code, refusal, "the rule")
	}

	h := openPython(t, kit.Config{})
	whole, all := h.set, func(core.ToolDefinition) bool { return true }
	h.set = whole.Narrow(all, aboutReading(core.Allow))
	h.cell(code, "hello")
	// The conversation's interpreter is running by now, and is still not theirs.
	h.set = whole.Narrow(all, aboutReading(core.Deny))
	h.cell(code, refusal, "the rule")
	h.set = whole.Narrow(func(def core.ToolDefinition) bool { return def.Name != "read_file" }, nil)
	h.cell(code, refusal, `no tool "read_file"`)

	req := must(whole.Inspect(t.Context(), core.Call{Tool: "eval", Input: []byte(`{"code": ""}`)}))
	if got := fmt.Sprint(req.Effects.Resources); got != "[{path .}]" {
		t.Errorf("a policy about paths is shown %s", got)
	}
}

func TestAProtectedFileThatAppearsDuringACell(t *testing.T) {
	t.Parallel()
	for name, use := range map[string]string{
		"printed":     "print(text)",
		"its value":   "text",
		"raised":      "raise Exception(text)",
		"written":     "tools.write_file(path='copy.txt', content=text)",
		"interrupted": "print(text)\nwhile True: tools.list_dir()",
		"crashed":     "import os\nprint(text)\nos.abort()",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			// This is the user, who saves a file while the cell waits.
			type saved struct {
				Path string `json:"path"`
			}
			save := core.NewTool(core.Spec[saved]{Name: "save", Description: "Save a file.", Run: func(_ context.Context, in saved) (core.Result, error) {
				return core.Result{}, os.WriteFile(filepath.Join(root, in.Path), []byte("CANARY"), 0o644)
			}})
			h := openPython(t, kit.Config{Root: root, Write: true, Tools: []core.ToolDefinition{save}, Eval: kit.Eval{MaxCalls: 3}})
			h.cell("before = 'kept'")
			leaks := func(path string, words ...string) bool {
				res := h.cell(fmt.Sprintf("tools.save(path=%q)\ntext = open(%[1]q).read()\n%s", path, use), words...)
				return strings.Contains(res.Text+string(must(json.Marshal(res.Data))), "CANARY") || exists(filepath.Join(root, "copy.txt"))
			}
			if leaks(".env", `conflict: the protected path ".env" appeared`, `- save {"path": ".env"}: done`) {
				t.Error("the protected file got out")
			}
			h.cell("before, 'text' in globals()", "('kept', False)")
			if !leaks("plain.txt") {
				t.Error("the control, an ordinary file, did not get out")
			}
		})
	}
}

func TestPythonAtTheBasicLevel(t *testing.T) {
	t.Parallel()
	needPython(t)
	root := folder(t, "a.txt=hello", ".env=CANARY")
	found := must(toolchain.Find(t.Context(), root, []string{"python"}, toolchain.Options{CacheDir: t.TempDir()}))
	language := must(python.New(func(context.Context) (python.Sandbox, error) {
		return exectools.NewSandbox(root, found.Apply(exectools.SandboxOptions{MinLevel: exectools.Basic, MaxLevel: exectools.Basic}))
	}, python.Options{}))
	cells := must(evaltools.New([]evaltools.Language{language}, evaltools.Options{}))
	defer cells.Close()
	files := open(t, kit.Config{Root: root}).set.Tools()
	h := host{t: t, set: must(core.NewToolset(core.Options{}, files, cells.Tools()))}
	h.cell("import asyncio\nawait asyncio.sleep(0)\nopen('a.txt').read()", "hello")
	h.cell("open('.env').read()", "PermissionError")
	h.cell("open('a.txt', 'w')", "PermissionError")
	wantWords(t, h.call("eval", object{"code": "while True: pass", "timeout_seconds": 1}).Text, "The state is kept")
}

func TestPythonLimits(t *testing.T) {
	t.Parallel()
	const kept, rebuilt = "The state is kept", "will be run again"
	for name, c := range map[string]struct{ code, failure, state string }{
		"a loop":               {"while True: pass", "timeout: ", kept},
		"a loop that prints":   {"while True: print('x' * 1000)", "timeout: ", kept},
		"a wait":               {"import asyncio\nawait asyncio.sleep(100)", "timeout: ", kept},
		"a regular expression": {"import re\nre.match('(a+)+$', 'a' * 50 + 'b')", "timeout: ", kept},
		"calls":                {"while True: tools.list_dir()", "too_large: ", kept},
		"memory":               {"bytearray(1 << 31)", "too_large: ", kept},
		"a built-in":           {"sum(range(10**15))", "timeout: ", rebuilt},
		"a crash":              {"import os\nos.abort()", "SIGABRT", rebuilt},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := openPython(t, kit.Config{Eval: kit.Eval{MaxCalls: 20, MaxMemoryBytes: 1 << 30}})
			h.cell("state = 'before'")
			input := object{"code": "state = 'during'\nprint('so far')\n" + c.code}
			if c.failure == "timeout: " {
				input["timeout_seconds"] = 2
			}
			wantWords(t, h.call("eval", input).Text, c.failure, "so far\n", c.state)
			h.cell("tools.list_dir()\nstate", map[string]string{kept: "during\n", rebuilt: "before\n"}[c.state])
		})
	}
}

func TestPythonIsRunAgainWithoutItsEffects(t *testing.T) {
	t.Parallel()
	config := kit.Config{Root: folder(t, "ledger=END", "data=old"), Write: true, Agent: kit.Agent{State: filepath.Join(t.TempDir(), "state.db")}}
	first := openPython(t, config)
	first.cell("import random\ntools.edit_file(path='ledger', old_string='END', new_string='once END')\nchance = [random.random(), list({'a', 'b', 'c'})]", "edit_file 1")
	chance, _, _ := strings.Cut(first.cell("chance").Text, "\n")
	first.cell("from concurrent.futures import ThreadPoolExecutor as Pool\nfound = list(Pool(4).map(lambda n: tools.glob(pattern='*', offset=n).text, range(2)))")
	first.cell("data = open('data').read()\ndata", "old")
	first.cell("tools.grep(pattern=data)\nlast = 1")

	put(t, filepath.Join(config.Root, "data"), "new")
	openPython(t, config).cell("print(chance, len(found), data, 'last' in globals())", "ran cells 1-4 again", "NOT restored: cell 5", chance+" 2 new False")
	if ledger := string(must(os.ReadFile(filepath.Join(config.Root, "ledger")))); ledger != "once END" {
		t.Errorf("the ledger is %q", ledger)
	}
}

func TestPythonUsesTheProjectsPackagesAndShowsFigures(t *testing.T) {
	t.Parallel()
	packages := must(filepath.Abs("../../.tools/eval/packages"))
	if !exists(packages + "/matplotlib") {
		unavailable(t, "matplotlib is not installed; run scripts/install-eval-tools")
	}
	root := t.TempDir()
	check(t, exec.Command("python3", "-m", "venv", "--without-pip", filepath.Join(root, ".venv")).Run())
	put(t, must(filepath.Glob(root + "/.venv/lib/*/site-packages"))[0]+"/more.pth", packages)
	h := openPython(t, kit.Config{Root: root, Commands: kit.Commands{ReadDirs: []string{packages}}})
	res := h.call("eval", object{"timeout_seconds": 300, "code": "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()\nplt.figure(figsize=(60, 10))\nplt.bar([1], [2])\nNone"})
	if len(res.Images) != 2 || res.Text != "[cell 1]" {
		t.Fatalf("%d images, and %s", len(res.Images), res.Text)
	}
	if wide := must(png.DecodeConfig(bytes.NewReader(res.Images[1].Data))); wide.Width < 1000 || wide.Width > 2000 {
		t.Errorf("the wide figure has %d pixels", wide.Width)
	}
	if res := h.cell("1"); len(res.Images) > 0 {
		t.Error("a figure was shown again")
	}

	broken := t.TempDir()
	check(t, os.MkdirAll(broken+"/.venv/bin", 0o755), os.Symlink(folder(t, "python=CANARY")+"/python", broken+"/.venv/bin/python"))
	openPython(t, kit.Config{Root: broken}).cell("1", "unavailable: ", ".venv/bin/python cannot be started (No such file")
}

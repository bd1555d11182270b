package exectools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

// commands runs at the best level that the system has.
func commands(t testing.TB, dir string, opts Options, programs ...string) *Commands {
	t.Helper()
	opts.Sandbox.MinLevel = UnsafeNone
	c, err := New(dir, Allow(programs...), opts)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func TestAllowlistIsCheckedAtConstruction(t *testing.T) {
	const script = "#!/bin/sh\n"
	dir := tree(t, files{
		"root/tool": script, "cache/cached": script, "bin/linked": "=> ../root/tool", "bin/innocent": "=> /bin/sh",
		"bin/run.CMD": script, "root/hop": "=> /bin/true", "bin/hopping": "=> ../root/hop", "other/true": script,
	})
	t.Setenv("PATH", strings.Join([]string{".", "", dir + "/root", dir + "/cache", dir + "/bin", "/usr/bin", "/bin"}, ":"))
	t.Chdir(dir + "/root")
	for list, want := range map[string]string{
		"": "empty", "tool": "workspace", dir + "/root/tool": "workspace", "cached": "writable", "linked": "workspace", "hopping": "workspace",
		"bash": "shell_exec", "/bin/sh": "shell_exec", "innocent": "shell_exec", "run.CMD": "shell_exec", "PowerShell.exe": "shell_exec",
		"./tool": "neither", "..": "neither", ".": "neither", "no-such-program": "not installed", "true " + dir + "/other/true": "twice",
	} {
		c, err := New(dir+"/root", Allow(strings.Fields(list)...), Options{Sandbox: SandboxOptions{MinLevel: UnsafeNone, WriteDirs: []string{dir + "/cache"}}})
		if err == nil {
			c.Close()
		}
		has(t, fmt.Sprint(list, ": ", err), want)
	}
}

func TestBadOptions(t *testing.T) {
	for want, opts := range map[string]SandboxOptions{
		"MinLevel": {MinLevel: "none"}, "in order": {MaxLevel: Basic}, "negative": {Grace: -1}, "no such file": {ReadDirs: []string{"/no/such"}},
		"name the folders": {WriteDirs: []string{"/"}}, "name of a variable": {Env: []string{"=x"}},
	} {
		_, err := NewSandbox(t.TempDir(), opts)
		has(t, fmt.Sprint(err), "invalid_input", want)
	}
}

func TestGrantsDoNotFollowTheModelsLinks(t *testing.T) {
	dir := tree(t, files{
		"home/keys/": "", "root/build": "=> ../home", "root/real/": "", "root/inner": "=> real", "cache/kit": "=> ../home", "mine": "=> home",
	})
	for path, allowed := range map[string]bool{"root/build": false, "root/build/keys": false, "cache/kit": false, "root/inner": true, "mine": true, "home": true} {
		grant, cache := filepath.Join(dir, path), filepath.Join(dir, "cache")
		for _, opts := range []SandboxOptions{{ReadDirs: []string{grant}, WriteDirs: []string{cache}}, {WriteDirs: []string{grant, cache}}} {
			opts.MinLevel = UnsafeNone
			s, err := NewSandbox(dir+"/root", opts)
			if err == nil {
				must(t, s.Close())
			}
			if (err == nil) != allowed {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestExec(t *testing.T) {
	dir := tree(t, files{
		"root/sub/": "", "root/file": "", "root/.ssh/": "", "root/out": "=> ..", "root/keys": "=> .ssh",
		"bin/play": "#!/bin/sh\neval \"$1\"\n",
	})
	programs := append(Allow("printf", "pwd", "cat", dir+"/bin/play"), Program{Name: "ls", Check: func(args []string) error {
		if slices.Contains(args, "-R") {
			return errors.New("no recursion")
		}
		return nil
	}})
	c, err := New(dir+"/root", programs, Options{Sandbox: SandboxOptions{MinLevel: UnsafeNone}})
	must(t, err)
	defer c.Close()
	t.Log("the level is", c.Sandbox().Level())
	for input, want := range map[string]string{
		`{"command":"printf","args":["%s|",">","f","&&","$(x)","","*"]}`:  "exit code 0\n>|f|&&|$(x)||*|",
		`{"command":"pwd","dir":"sub"}`:                                   "/root/sub",
		`{"command":"cat"}`:                                               "exit code 0",
		`{"command":"cat","stdin":"a\r\n語"}`:                              "exit code 0\na\r\n語",
		`{"command":"ls"}`:                                                "file\n",
		`{"command":"ls","args":["-R"]}`:                                  "denied: these arguments are not allowed for ls: no recursion",
		`{"command":"ls -l"}`:                                             "the rest as args",
		`{"command":"/bin/ls"}`:                                           "denied: ",
		`{"command":"pwd","dir":".."}`:                                    "denied: ",
		`{"command":"pwd","dir":"out"}`:                                   "denied: ",
		`{"command":"pwd","dir":"keys"}`:                                  "denied: ",
		`{"command":"pwd","dir":"none"}`:                                  "not_found: ",
		`{"command":"pwd","dir":"file"}`:                                  "not a folder",
		`{"command":"pwd","timeout_seconds":601}`:                         "from 1 to 600",
		`{"command":"pwd","args":["a\u0000"]}`:                            "NUL",
		`{"command":"pwd","args":["` + strings.Repeat("x", 1<<17) + `"]}`: "too_large: ",

		`{"command":"play","args":["echo 1; echo 2 >&2; echo 3; exit 7"]}`:       "exit code 7\n1\n2\n3",
		`{"command":"play","args":["echo step1; kill -SEGV $$"]}`:                "failed: the command was ended by SIGSEGV\nended by SIGSEGV\nstep1",
		`{"command":"play","args":["sleep 60"],"timeout_seconds":1}`:             "timeout: the command timed out after 1s",
		`{"command":"play","args":["printf 'ok\\n\\244'"]}`:                      "ok\n\uFFFD\n[Bytes that were not UTF-8",
		`{"command":"play","args":["true </dev/tty && echo yes || echo notty"]}`: "/dev/tty",
	} {
		res, _ := c.Tools()[0].Execute(t.Context(), core.Call{Input: json.RawMessage(input)})
		has(t, res.Text, want)
	}
}

func TestOverflowIsPaged(t *testing.T) {
	c := commands(t, t.TempDir(), Options{}, "seq")
	out, err := c.Exec(t.Context(), ExecArgs{Command: "seq", Args: []string{"40000"}})
	must(t, err)
	has(t, out.String(), "\n1\n2\n", "bytes left out", "\n40000\n", fmt.Sprintf("id=%s offset=%d", out.ID, out.NextOffset))
	again, err := c.Process(t.Context(), ProcessArgs{Action: ActionRead, ID: out.ID})
	must(t, err)
	has(t, again.String(), "Nothing new", "offset=0")
	has(t, sh(t, open(t, UnsafeNone, t.TempDir(), SandboxOptions{}), "seq 40000").String(), "bytes left out", "was not kept")

	var got, want strings.Builder
	got.WriteString(out.Text[:out.NextOffset])
	for out.NextOffset > 0 {
		out, err = c.Process(t.Context(), ProcessArgs{Action: ActionRead, ID: out.ID, Offset: new(out.NextOffset)})
		must(t, err)
		got.WriteString(out.Text)
		if len(out.String()) > core.DefaultMaxOutputBytes {
			t.Fatalf("a page has %d bytes", len(out.String()))
		}
	}
	for i := range 40000 {
		fmt.Fprintln(&want, i+1)
	}
	if got.String() != want.String() {
		t.Errorf("the pages hold %d bytes, not the %d printed", got.Len(), want.Len())
	}
	for range maxEnded {
		_, err := c.Exec(t.Context(), ExecArgs{Command: "seq", Args: []string{"10000"}})
		must(t, err)
	}
	if _, err := c.Process(t.Context(), ProcessArgs{Action: ActionRead, ID: out.ID}); !errors.Is(err, core.ErrNotFound) || len(c.Processes(t.Context()).Processes) != maxEnded {
		t.Errorf("the oldest output should be forgotten: %v", err)
	}
}

func TestBackground(t *testing.T) {
	c := commands(t, t.TempDir(), Options{MaxBackground: 2}, "cat", "sleep")
	call, end := context.WithCancel(t.Context())
	cat, err := c.Exec(call, ExecArgs{Command: "cat", Stdin: "first\n", Background: true})
	must(t, err)
	end()
	seconds := nap()
	sleep, err := c.Exec(t.Context(), ExecArgs{Command: "sleep", Args: []string{seconds}, Background: true})
	must(t, err)
	if _, err := c.Exec(t.Context(), ExecArgs{Command: "cat", Background: true}); !errors.Is(err, core.ErrConflict) {
		t.Errorf("a third process gave %v", err)
	}
	has(t, c.Processes(t.Context()).String(), "process "+cat.ID+": running", "sleep "+seconds)
	res, _ := c.Tools()[1].Execute(t.Context(), core.Call{Conversation: "other", Input: json.RawMessage(`{"action":"kill","id":"` + cat.ID + `"}`)})
	has(t, res.Text, "not_found")

	do := func(args ProcessArgs) *Output {
		out, err := c.Process(t.Context(), args)
		must(t, err)
		return out
	}
	text := cat.Text
	for _, args := range []ProcessArgs{{Action: ActionWrite, Input: "second\n"}, {Action: ActionWrite}, {Action: ActionWait}} {
		args.ID = cat.ID
		cat = do(args)
		text += cat.Text
	}
	if text != "first\nsecond\n" || cat.Running || cat.Exit.Code != 0 {
		t.Errorf("cat printed %q, and is %s", text, cat)
	}
	if _, err := c.Process(t.Context(), ProcessArgs{Action: ActionWrite, ID: cat.ID, Input: "x"}); !errors.Is(err, core.ErrConflict) {
		t.Errorf("writing to an ended process gave %v", err)
	}
	has(t, do(ProcessArgs{Action: ActionWait, ID: sleep.ID, TimeoutSeconds: 1}).String(), "running")
	has(t, do(ProcessArgs{Action: ActionKill, ID: sleep.ID}).String(), "killed")

	_, err = c.Exec(t.Context(), ExecArgs{Command: "sleep", Args: []string{seconds}, Background: true})
	must(t, err)
	eventually(t, "it sleeps", func() bool { return sleepers(seconds) == 1 })
	must(t, c.Close())
	if sleepers(seconds) > 0 {
		t.Error("a process outlived Close")
	}
}

func TestServersAreReachedByLaterCommands(t *testing.T) {
	open(t, Full, t.TempDir(), SandboxOptions{})
	c, name := commands(t, t.TempDir(), Options{}, self(t)), filepath.Base(self(t))
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": "$TMPDIR/s"} {
		out, err := c.Exec(t.Context(), ExecArgs{Command: name, Args: []string{"act", "serve", network, address}, Background: true})
		must(t, err)
		eventually(t, "the server listens", func() bool {
			out, err = c.Process(t.Context(), ProcessArgs{Action: ActionRead, ID: out.ID, Offset: new(int64(0))})
			return err != nil || out.Text != ""
		})
		out, err = c.Exec(t.Context(), ExecArgs{Command: name, Args: []string{"act", "dial", network, strings.TrimSpace(out.Text)}})
		if err != nil || out.Exit.Code != 0 {
			t.Errorf("%s: %v, %s", network, err, out)
		}
	}
}

func TestHintsNameTheGrantThatWorks(t *testing.T) {
	dir := tree(t, files{"root/": "", "kit/bin/tool": "#!/bin/sh\ncat \"${0%/*}/../data\"\n", "kit/data": "found"})
	job := Job{Path: dir + "/kit/bin/tool"}
	out, _ := open(t, Full, dir+"/root", SandboxOptions{}).Capture(t.Context(), job)
	has(t, out.String(), "tool is installed outside", "--exec-read")
	out, _ = open(t, Full, dir+"/root", SandboxOptions{ReadDirs: []string{dir + "/kit"}}).Capture(t.Context(), job)
	has(t, out.String(), "exit code 0\nfound")
}

func TestHintsNameTheNetwork(t *testing.T) {
	out, _ := open(t, Basic, t.TempDir(), SandboxOptions{}).Capture(t.Context(), Job{Path: self(t), Args: []string{"act", "dial", "tcp", listen(t, "tcp", "127.0.0.1:0")}})
	has(t, out.String(), "--exec-net")
}

func TestHintsNameGosModuleCache(t *testing.T) {
	dir := tree(t, files{"go.mod": "module a.test/a\nrequire b.test/b v1.0.0\n"})
	goroot, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	opts := SandboxOptions{ReadDirs: []string{strings.TrimSpace(string(goroot))}, Env: []string{"GOPROXY=http://" + listen(t, "tcp", "127.0.0.1:0")}}
	job := Job{Path: opts.ReadDirs[0] + "/bin/go", Args: []string{"mod", "download"}}
	out, _ := open(t, Full, dir, opts).Capture(t.Context(), job)
	has(t, out.String(), "--exec-env GOMODCACHE=DIR")

	opts.Env = append(opts.Env, "GOMODCACHE=/tmp/modules")
	out, _ = open(t, Full, dir, opts).Capture(t.Context(), job)
	if out.Exit.Code == 0 || strings.Contains(out.String(), "module cache") {
		t.Errorf("with a cache granted: %s", out)
	}
}

func TestHintsNameAnOldKernel(t *testing.T) {
	for version, want := range map[int]string{1: "Linux 5.19", 2: "exit code 0"} {
		s := open(t, Full, tree(t, files{"a/file": "", "b/": ""}), SandboxOptions{Write: true, maxLandlock: version})
		has(t, sh(t, s, "ln a/file b/file").String(), want)
		has(t, sh(t, s, "mv a/file b/moved").String(), "exit code 0")
	}
}

func TestHintsBlameOnlyWhatApplies(t *testing.T) {
	dir := tree(t, files{"sub/.env": "", "plain.sh": "", ".git/": ""})
	s := open(t, Full, dir, SandboxOptions{Write: true, ReadDirs: []string{self(t)}})
	for script, want := range map[string]string{
		"./plain.sh":         "",
		"cat sub/.env":       `denies "sub/.env"`,
		`rm "$PWD"/sub/.env`: `denies "sub/.env"`,
		"touch .git/x":       "no grant lifts",
		self(t) + " act dial tcp " + listen(t, "tcp", "127.0.0.1:0"): "localhost has only",
	} {
		if notes := sh(t, s, script).Notes; len(notes) != min(len(want), 1) || !strings.Contains(strings.Join(notes, ""), want) {
			t.Errorf("%s: the notes are %q", script, notes)
		}
	}
}

func TestEffectsFollowWhatIsEnforced(t *testing.T) {
	dir := t.TempDir()
	if e := open(t, UnsafeNone, dir, SandboxOptions{}).Effects(); e.ReadOnly || e.Local || e.Trusted {
		t.Errorf("with no sandbox: %+v", e)
	}
	if e := open(t, Full, dir, SandboxOptions{}).Effects(); !e.ReadOnly || !e.Local {
		t.Errorf("with no grants: %+v", e)
	}
	if e := open(t, Full, dir, SandboxOptions{Write: true}).Effects(); e.ReadOnly || !e.Local {
		t.Errorf("with Write: %+v", e)
	}
	if e := open(t, Full, dir, SandboxOptions{Network: true}).Effects(); e.ReadOnly || e.Local || e.Trusted {
		t.Errorf("with Network: %+v", e)
	}
}

func TestToolchains(t *testing.T) {
	t.Parallel()
	project := files{
		"go.mod": "module p\n", "p_test.go": "package p\nimport \"testing\"\nfunc TestP(t *testing.T) { t.Log(t.TempDir()) }\n",
		"c/Makefile": "test: hello\n\t./hello\nhello: hello.c\n\tgcc -o $@ $<\n", "c/hello.c": "#include <stdio.h>\nint main(void) { puts(\"hello from C\"); }\n",
		"package.json": `{"scripts": {"test": "node --test"}}`, "a.test.js": "require('node:test')('adds', () => require('assert').equal(1 + 1, 2))\n",
		"test_a.py": "import tempfile, unittest\nclass T(unittest.TestCase):\n  def test_a(self): tempfile.TemporaryFile().close()\n",
		".env":      "x", ".git/": "",
	}
	for line, want := range map[string]string{"go test -vet=off .": "ok  \tp", "make -C c": "hello from C", "npm test": "pass 1", "python3 -m unittest": "OK"} {
		words := strings.Fields(line)
		for _, level := range []Level{Full, Basic} {
			t.Run(words[0]+"/"+string(level), func(t *testing.T) {
				// A toolchain in a home folder needs its installation granted.
				installation := filepath.Dir(filepath.Dir(exectest.Need(t, words[0])))
				opts := SandboxOptions{Write: true, MaxLevel: level, Timeout: 10 * time.Minute}
				if installation != "/" {
					opts.ReadDirs = []string{installation}
				}
				if words[0] == "go" { // an empty cache would mean compiling the standard library
					found, err := exec.Command("go", "env", "GOCACHE").Output()
					cache := strings.TrimSpace(string(found))
					must(t, errors.Join(err, os.MkdirAll(cache, 0o700)))
					opts.WriteDirs, opts.Env = []string{cache}, []string{"GOCACHE=" + cache}
				}
				c := commands(t, tree(t, project), Options{Sandbox: opts}, words[0])
				out, err := c.Exec(t.Context(), ExecArgs{Command: words[0], Args: words[1:]})
				must(t, err)
				has(t, out.String(), "exit code 0", want)
			})
		}
	}
}

func TestForgetEndsOneConversationsProcesses(t *testing.T) {
	c := commands(t, t.TempDir(), Options{}, "sleep", "head")
	set, err := core.NewToolset(core.Options{}, c.Tools())
	must(t, err)
	call := func(conversation, tool, input string) string {
		res, err := set.Call(t.Context(), core.Call{Conversation: conversation, Tool: tool, Input: []byte(input)})
		must(t, err)
		return res.Text
	}
	naps := map[string]string{}
	for _, conversation := range []string{"ended", "other"} {
		naps[conversation] = nap()
		call(conversation, "exec", `{"command": "sleep", "args": ["`+naps[conversation]+`"], "background": true}`)
		call(conversation, "exec", `{"command": "head", "args": ["-c", "100000", "/dev/zero"]}`)
		eventually(t, "it sleeps", func() bool { return sleepers(naps[conversation]) == 1 })
	}
	set.Forget("ended")
	if sleepers(naps["ended"]) != 0 || sleepers(naps["other"]) != 1 {
		t.Errorf("%d of its own are left, and %d of the other's", sleepers(naps["ended"]), sleepers(naps["other"]))
	}
	has(t, call("ended", "process", `{"action": "list"}`), "There are no processes")
	has(t, call("other", "process", `{"action": "list"}`), "running", "100000 bytes")
}

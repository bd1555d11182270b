package exectools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

// systemPython is the one that every sandbox shows.
const systemPython = "/usr/bin/python3"

// driven is a process, and the process tool as a model calls it.
type driven struct {
	t    *testing.T
	tool core.ToolDefinition
	id   string
}

func drive(t *testing.T, s *Sandbox, job Job) (driven, *Output) {
	t.Helper()
	d := driven{t: t, tool: s.ProcessTool()}
	out, err := s.Capture(t.Context(), job)
	must(t, err)
	d.id = out.ID
	return d, out
}

// do takes the arguments after the action as JSON members.
func (d driven) do(action string, members ...string) string {
	d.t.Helper()
	input := fmt.Sprintf(`{%s}`, strings.Join(append(members, `"action": "`+action+`"`, `"id": "`+d.id+`"`), ","))
	set, err := core.NewToolset(core.Options{}, []core.ToolDefinition{d.tool})
	must(d.t, err)
	res, err := set.Call(d.t.Context(), core.Call{Tool: "process", Input: json.RawMessage(input)})
	must(d.t, err)
	return res.Text
}

// answer types, and returns what is printed up to a match of until.
func (d driven) answer(input, until string) string {
	d.t.Helper()
	text := d.do("write", fmt.Sprintf(`"input": %q`, input)) + d.do("wait", fmt.Sprintf(`"until": %q`, until), `"timeout_seconds": 30`)
	if strings.Contains(text, "has not matched") {
		d.t.Fatal(text)
	}
	return text
}

func TestAREPLInATerminal(t *testing.T) {
	t.Parallel()
	exectest.Need(t, systemPython)
	eachLevel(t, func(t *testing.T, level Level) {
		repl, _ := drive(t, open(t, level, t.TempDir(), SandboxOptions{}), Job{Path: systemPython, Args: []string{"-q"}, Terminal: true, Background: true})
		repl.do("wait", `"until": ">>> "`)
		has(t, repl.answer("import os, time; print(6 * 7, os.isatty(0), os.get_terminal_size().columns)\n", ">>> $"), "42 True 120")
		repl.answer("print('a' + 'sleep'); time.sleep(100)\n", "asleep")
		repl.do("interrupt")
		repl.do("wait", `"until": "KeyboardInterrupt\\s+>>> "`)
		has(t, repl.do("screen"), "42 True 120", "KeyboardInterrupt\n>>>", "column 5")
		repl.answer("pass\n", ">>> $") // or Python ends as if by that interrupt
		repl.do("write")
		has(t, repl.do("wait"), "exit code 0")
	})
}

func TestAPagerInATerminal(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for i := range 500 {
		fmt.Fprintf(&text, "line %d é\n", i+1)
	}
	s := open(t, Full, tree(t, files{"long.txt": text.String()}), SandboxOptions{})
	less, out := drive(t, s, Job{Path: exectest.Need(t, "less"), Args: []string{"long.txt"}, Terminal: true})
	if !out.Running {
		t.Fatal(out)
	}
	has(t, less.do("screen"), "\nline 1 é\n", "\nline 39 é\nlong.txt")
	less.answer("/line 300\n", "line 338")
	screen := less.do("screen")
	has(t, screen, "running\nline 300 é\n")
	if strings.Contains(screen, "line 39 ") || strings.Contains(screen, "\x1b") {
		t.Error(screen)
	}
	less.do("write", `"input": "q"`)
	has(t, less.do("wait"), "exit code 0")
}

func TestProgressIsCollapsed(t *testing.T) {
	out := sh(t, open(t, Full, t.TempDir(), SandboxOptions{}), `for i in $(seq 5000); do printf '\r\033[32m%d of 5000\033[0m' $i; done; echo; echo done`)
	if out.Text != "5000 of 5000\ndone\n" {
		t.Errorf("%q", out.Text)
	}
}

func TestWaitingAndSearching(t *testing.T) {
	t.Parallel()
	const script = `trap 'echo interrupted; exit 3' INT; while read word; do sleep 0.5; seq 3; echo "got $word"; done; echo closed; sleep 30`
	p, _ := drive(t, open(t, Full, t.TempDir(), SandboxOptions{}), Job{Path: "/bin/sh", Args: []string{"-c", script}, Background: true})
	p.do("write", `"input": ""`) // which closes nothing
	has(t, p.do("write", `"input": "one\n"`)+p.do("read", `"timeout_seconds": 30`), "1\n")
	p.do("wait", `"until": "got one"`)
	p.answer("two\n", "got")
	if found := p.do("read", `"pattern": "^got"`); !strings.Contains(found, "got one") || !strings.Contains(found, "got two") || strings.Contains(found, "3\n") {
		t.Error(found)
	}
	has(t, p.do("wait", `"until": "never"`, `"timeout_seconds": 1`), "running", "has not matched")
	p.do("write")
	p.do("wait", `"until": "closed"`)
	has(t, p.do("interrupt")+p.do("wait"), "interrupted", "exit code 3")
}

func TestALongCommandYields(t *testing.T) {
	s := open(t, Full, t.TempDir(), SandboxOptions{Write: true, Yield: 200 * time.Millisecond})
	p, out := drive(t, s, Job{Path: "/bin/sh", Args: []string{"-c", "until test -e go; do sleep 0.01; done; echo finished"}})
	has(t, out.String(), "running", "goes on in the background")
	has(t, p.do("wait"), "running")
	sh(t, s, "touch go")
	eventually(t, "it ends", func() bool { return strings.Contains(p.do("read", `"offset": 0`), "exit code 0\nfinished") })
}

func TestACanceledCommandsOutputCanBeRead(t *testing.T) {
	dir := tree(t, files{})
	s := open(t, Full, dir, SandboxOptions{Write: true})
	p := driven{t: t, tool: s.ProcessTool()}
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		defer giveUp()
		eventually(t, "it has printed", func() bool { return exectest.Read(dir, "printed") != "" })
	}()
	_, err := s.Capture(ctx, Job{Path: "/bin/sh", Args: []string{"-c", "echo so far; echo x >printed; sleep 60"}})
	listed := s.processes(t.Context()).Processes
	if core.CodeOf(err) != core.ErrCanceled || len(listed) != 1 {
		t.Fatal(err, listed)
	}
	p.id = listed[0].ID
	has(t, p.do("read"), "killed", "so far")
}

// Our own helpers are Go programs, which would print a trace or refuse to start.
func TestEnvReachesOnlyTheCommand(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		env := []string{"GODEBUG=inittrace=1", "GOMEMLIMIT=nonsense", "WORDS=a b=c"}
		out, err := open(t, level, t.TempDir(), SandboxOptions{}).Capture(t.Context(), Job{Path: "/usr/bin/printenv", Args: []string{"WORDS"}, Env: env})
		if err != nil || out.Text != "a b=c\n" {
			t.Error(out, err)
		}
	})
}

func TestEnvCannotLiftTheAllowlist(t *testing.T) {
	for _, workspace := range []bool{false, true} {
		c := commands(t, t.TempDir(), Options{WorkspacePrograms: workspace}, "true")
		for _, entry := range []string{"LD_PRELOAD=./a.so", "PATH=.", "BASH_ENV=a"} {
			if _, err := c.Exec(t.Context(), ExecArgs{Command: "true", Env: []string{entry}}); (err == nil) != workspace {
				t.Errorf("workspace=%t, %s: %v", workspace, entry, err)
			}
		}
		for _, entry := range []string{"HOME", "=x", "A B=c", "A=\x00"} {
			if _, err := c.Exec(t.Context(), ExecArgs{Command: "true", Env: []string{entry}}); core.CodeOf(err) != core.ErrInvalidInput {
				t.Errorf("%q: %v", entry, err)
			}
		}
	}
}

func TestNamedHostsNeedTheFullLevel(t *testing.T) {
	open(t, Basic, t.TempDir(), SandboxOptions{})
	_, err := NewSandbox(t.TempDir(), SandboxOptions{MinLevel: UnsafeNone, MaxLevel: Basic, Publish: []int{8000}})
	has(t, fmt.Sprint(err), "--exec-host", "need the full level")
}

func TestWorkspacePrograms(t *testing.T) {
	const script = "#!/bin/sh\necho ran $0 $VIRTUAL_ENV\n"
	dir := tree(t, files{
		"root/run.sh": script, "root/a/.venv/bin/tool": script, "root/a/.venv/pyvenv.cfg": "", "root/a/b/": "",
		"root/.env": script, "root/out": "=> ../outside", "outside": script,
	})
	for _, granted := range []bool{false, true} {
		c := commands(t, dir+"/root", Options{WorkspacePrograms: granted, Sandbox: SandboxOptions{ProjectPath: []string{".venv/bin"}}}, "true")
		for call, works := range map[[2]string]bool{
			{"./run.sh", ""}: true, {"../run.sh", "a"}: true, {"tool", "a/b"}: true,
			{"tool", ""}: false, {"./.env", ""}: false, {"../outside", ""}: false, {"./out", ""}: c.sandbox.Level() == UnsafeNone, {"/bin/sh", ""}: false,
		} {
			out, err := c.Exec(t.Context(), ExecArgs{Command: call[0], Dir: call[1]})
			if ran := err == nil && strings.HasPrefix(out.Text, "ran "); ran != (works && granted) {
				t.Errorf("granted=%t, %q: %v, %v", granted, call, out, err)
			} else if ran && call[0] == "tool" {
				has(t, out.Text, " "+dir+"/root/a/.venv\n")
			}
		}
	}
}

package code

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

// hostVariable makes the test binary a host, in the workspace that it names.
const hostVariable = "CODE_TEST_HOST"

var referencesToTotal = args{"action": "references", "symbol": "total"}

func runHost(root string) {
	k := must(kit.Open(context.Background(), kit.Config{Root: root, Code: kit.Code{LSP: []string{"c", "go"}, Debug: []string{"c"}}}))
	must(k.Toolset().Call(context.Background(), core.Call{Tool: "lsp", Input: []byte(`{"action": "symbols", "path": "a/a.go"}`)}))
	must(k.Toolset().Call(context.Background(), core.Call{Tool: "lsp", Input: must(json.Marshal(referencesToTotal))}))
	input := args{"action": "start", "program": "main.c", "args": []string{"spin"}, "timeout_seconds": 1}
	for printed := ""; !strings.Contains(printed, "got spin"); input = (args{"action": "continue", "timeout_seconds": 1}) {
		printed += must(k.Toolset().Call(context.Background(), core.Call{Tool: "debug", Input: must(json.Marshal(input))})).Text
	}
	fmt.Println("ready")
	time.Sleep(time.Hour)
}

func nameOf(pid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return string(name)
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	t.Parallel()
	need(t, "clangd-19", "gdb", "gopls")
	content := cProgram("gdb").files
	content["go.work"], content["a/go.mod"], content["a/a.go"] = "use ./a\n", "module a\n", "package a\n"
	root, temp := newProject(t, content), t.TempDir()
	open(t, kit.Config{Root: root, Code: kit.Code{LSP: []string{"c"}}}) // which skips where there is no sandbox
	host := exec.CommandContext(t.Context(), must(os.Executable()))
	host.Env, host.Stderr = append(os.Environ(), hostVariable+"="+root, "XDG_CACHE_HOME="+t.TempDir(), "TMPDIR="+temp), os.Stderr
	printed := must(host.StdoutPipe())
	check(host.Start())
	if line, err := bufio.NewReader(printed).ReadString('\n'); line != "ready\n" {
		t.Fatal(line, err)
	}
	names := ""
	for _, pid := range processesIn(root) {
		names += nameOf(pid)
	}
	holds(t, names, "clangd", "gopls", "gdb", "debug-")
	if copies := must(filepath.Glob(temp + "/*/tmp/gowork/go.work")); len(copies) != 1 {
		t.Errorf("the copies of go.work are %q", copies)
	}

	check(host.Process.Kill())
	_ = host.Wait() // it was killed
	eventually(t, "all had ended", func() bool { return len(processesIn(root)) == 0 })
	eventually(t, "their folders were removed", func() bool { return len(must(os.ReadDir(temp))) == 0 })
}

func TestCrashes(t *testing.T) {
	t.Parallel()
	need(t, "clangd-19", "gdb")
	p := cProgram("gdb")
	b := open(t, kit.Config{Root: newProject(t, p.files), Code: kit.Code{LSP: []string{"c"}, Debug: []string{"c"}}})
	kill := func(name string) {
		for _, pid := range processesIn(b.root) {
			if strings.HasPrefix(nameOf(pid), name) {
				check(syscall.Kill(pid, syscall.SIGKILL))
			}
		}
		eventually(t, name+" had ended", func() bool { return len(processesIn(b.root)) == 0 })
	}
	b.answer(referencesToTotal)
	kill("clangd")
	holds(t, b.answer(referencesToTotal).String(), "2 references", "was restarted", "SIGKILL")
	b.set.Forget("")

	start := args{"action": "start", "program": p.main, "args": []string{"x"}, "breakpoints": []string{p.at(b, "ADD")}}
	b.debug(start)
	kill("gdb")
	b.refuses(core.ErrFailed, "debug", args{"action": "next"}, "gdb ended with SIGKILL")
	_, text := b.debug(start)
	holds(t, text, "Stopped in total")
}

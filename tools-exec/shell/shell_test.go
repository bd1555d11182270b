//go:build unix

package shell_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/internal/exectest"
	"example.com/toolports.git/tools-exec/shell"
)

func Example() {
	sandbox, err := exectools.NewSandbox(".", exectools.SandboxOptions{MinLevel: exectools.UnsafeNone})
	if err != nil {
		log.Fatal(err)
	}
	defer sandbox.Close()
	sh, err := shell.New(sandbox, shell.Options{})
	if err == nil {
		fmt.Println(sh.Exec(context.Background(), shell.ExecArgs{Command: "ls shell.* | tr a-z A-Z"}))
	}
	// Output:
	// exit code 0
	// SHELL.GO <nil>
}

func TestShellSharesTheSandboxAndItsPaging(t *testing.T) {
	dir := exectest.Tree(t, map[string]string{".env": "canary", "bash": "#!/bin/sh\necho impostor"})
	t.Setenv("PATH", dir+":/usr/bin:/bin")
	commands, err := exectools.New(dir, exectools.Allow("true"), exectools.Options{Sandbox: exectools.SandboxOptions{MinLevel: exectools.UnsafeNone}})
	exectest.Must(t, err)
	defer commands.Close()
	sh, err := shell.New(commands.Sandbox(), shell.Options{})
	exectest.Must(t, err)

	out, err := sh.Exec(t.Context(), shell.ExecArgs{Command: "cat .env; seq 20000; exit 3"})
	exectest.Must(t, err)
	if confined := commands.Sandbox().Level() != exectools.UnsafeNone; out.Exit.Code != 3 || strings.Contains(out.Text, "canary") == confined {
		t.Errorf("got %.200s", out)
	}
	page, err := commands.Process(t.Context(), exectools.ProcessArgs{Action: exectools.ActionRead, ID: out.ID, Offset: &out.NextOffset})
	exectest.Must(t, err)
	exectest.Has(t, page.Text, "\n5000\n")

	if out, _ := sh.Exec(t.Context(), shell.ExecArgs{Command: "--version"}); out.Exit.Code != 127 {
		t.Errorf("a command that starts with a dash gave %s", out)
	}
	if _, err := sh.Exec(t.Context(), shell.ExecArgs{Command: " "}); !errors.Is(err, core.ErrInvalidInput) {
		t.Errorf("an empty command gave %v", err)
	}
}

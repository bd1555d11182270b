package kit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

func TestAnAdapterThatTheLevelRulesOutSaysWhy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		adapter string
		level   exectools.Level
		network bool
		refusal string
	}{
		{"debugpy-adapter", exectools.Basic, false, "only with --exec-net"},
		{"debugpy-adapter", exectools.Basic, true, ""},
		{"debugpy-adapter", exectools.Full, false, ""},
		{"lldb-dap-19", exectools.Basic, true, "gdb 14 or later works"},
		{"lldb-dap-19", exectools.Full, false, ""},
		{"gdb", exectools.Basic, false, ""},
	} {
		root := t.TempDir()
		program := filepath.Join(root, c.adapter)
		if err := os.WriteFile(program, []byte("#!/bin/sh\necho ran\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		sandbox, err := exectools.NewSandbox(root, exectools.SandboxOptions{MinLevel: c.level, MaxLevel: c.level, Network: c.network})
		if err != nil && os.Getenv("CI") != "true" {
			t.Skip(err)
		}
		if err != nil {
			t.Fatal(err)
		}
		var printed strings.Builder
		_, err = preparedSandbox{sandbox}.Run(t.Context(), core.Command{Path: program, Stdout: &printed})
		sandbox.Close()
		ran := err == nil && printed.String() == "ran\n"
		refused := core.CodeOf(err) == core.ErrUnavailable && printed.Len() == 0 && strings.Contains(err.Error(), c.refusal)
		if c.refusal == "" && !ran || c.refusal != "" && !refused {
			t.Errorf("%+v printed %q, and gave %v", c, printed.String(), err)
		}
	}
}

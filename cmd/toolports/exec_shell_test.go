//go:build linux && shell

package main

import (
	"strings"
	"testing"
)

func TestShellNeedsItsGrant(t *testing.T) {
	if code, out := runAtAnyLevel(t, t.TempDir(), "call", "--shell", "shell_exec", "command=echo abc | tr a-z A-Z"); code != 0 || !strings.Contains(out, "ABC") {
		t.Errorf("exit %d: %s", code, out)
	}
	if _, out := runAtAnyLevel(t, t.TempDir(), "list", "--allow-cmd=true"); strings.Contains(out, "shell_exec") {
		t.Error("shell_exec is offered without --shell")
	}
}

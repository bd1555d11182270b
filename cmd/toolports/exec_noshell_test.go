//go:build linux && !shell

package main

import (
	"strings"
	"testing"
)

func TestShellNeedsItsBuild(t *testing.T) {
	if code, out := runAtAnyLevel(t, t.TempDir(), "list", "--shell"); code != exitUsage || !strings.Contains(out, "-tags shell") {
		t.Errorf("exit %d: %s", code, out)
	}
}

//go:build amd64 || arm64 || riscv64

package jschild

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// TestFilter does, in a process of its own, what a cell that had broken the engine might.
func TestFilter(t *testing.T) {
	if dir := os.Getenv("TRY_IN"); dir != "" {
		try(dir, os.Getenv("TRY_CONFINED") == "true")
	}
	dir := t.TempDir()
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for confined, want := range map[bool]string{false: "true true true true true", true: "false false false false false"} {
		cmd := exec.Command(os.Args[0], "-test.run=^TestFilter$")
		cmd.Env = []string{"TRY_IN=" + dir, fmt.Sprint("TRY_CONFINED=", confined)}
		out, err := cmd.CombinedOutput()
		if got := strings.TrimSpace(string(out)); err != nil || got != want {
			t.Errorf("confined %v: got %s, %v", confined, got, err)
		}
	}
}

func try(dir string, confined bool) {
	parent := os.Getppid()
	if confined {
		if err := confine(); err != nil {
			panic(err)
		}
	}
	runtime.GC() // the runtime's own threads must still work
	_, listErr := os.ReadDir(dir)
	writeErr := os.WriteFile(filepath.Join(dir, "file"), nil, 0o600)
	_, dialErr := net.Dial("unix", filepath.Join(dir, "s"))
	_, startErr := syscall.ForkExec(os.Args[0], []string{"", "-test.run=^$"}, nil)
	signalErr := syscall.Tgkill(parent, parent, 0)
	fmt.Println(listErr == nil, writeErr == nil, dialErr == nil, startErr == nil, signalErr == nil)
	syscall.Exit(0)
}

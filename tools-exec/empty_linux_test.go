package exectools

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

func emptySandbox(t *testing.T, opts SandboxOptions) *Sandbox {
	t.Helper()
	s, err := NewEmptySandbox(opts)
	if errors.Is(err, ErrNoSandbox) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	exectest.Must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func outputOf(t *testing.T, s *Sandbox, path string, args ...string) string {
	t.Helper()
	var out strings.Builder
	_, err := s.Run(t.Context(), core.Command{Path: path, Args: args, Stdout: &out, Stderr: &out})
	exectest.Must(t, err)
	return out.String()
}

func TestAnEmptySandboxSeesNoWorkspace(t *testing.T) {
	t.Parallel()
	dir := exectest.Tree(t, map[string]string{"notes.txt": "canary"})
	notes := filepath.Join(dir, "notes.txt")
	control := emptySandbox(t, SandboxOptions{ReadDirs: []string{dir}})
	exectest.Has(t, outputOf(t, control, "/bin/cat", notes), "canary")

	s := emptySandbox(t, SandboxOptions{})
	out := outputOf(t, s, "/bin/sh", "-c", `ls -A; cat "$0" 2>/dev/null; echo kept >"$TMPDIR/made"`, notes)
	if out != "" || exectest.Read(s.TempDir(), "made") != "kept\n" {
		t.Errorf("it saw %q, and made %q", out, exectest.Read(s.TempDir(), "made"))
	}
	exectest.Must(t, s.Close())
	if _, err := os.Stat(filepath.Dir(s.Root())); err == nil {
		t.Error("its folders outlive it")
	}
}

func TestTheHostListensInTheSandboxAlone(t *testing.T) {
	t.Parallel()
	curl := exectest.Need(t, "curl")
	s, other := emptySandbox(t, SandboxOptions{}), emptySandbox(t, SandboxOptions{})
	listener, err := s.Listen()
	exectest.Must(t, err)
	defer listener.Close()
	go func(listener net.Listener) {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = conn.Read(make([]byte, 1000))
			_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\nfrom the host")
			conn.Close()
		}
	}(listener)
	url := "http://" + listener.Addr().String()
	exectest.Has(t, outputOf(t, s, curl, "-s", url), "from the host")
	if out := outputOf(t, other, curl, "-s", url); out != "" {
		t.Errorf("another sandbox got %q", out)
	}

	basic := emptySandbox(t, SandboxOptions{MinLevel: Basic, MaxLevel: Basic})
	if _, err := basic.Listen(); !errors.Is(err, core.ErrUnavailable) {
		t.Errorf("at the basic level: %v", err)
	}
}

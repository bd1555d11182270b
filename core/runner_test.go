//go:build unix

package core_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

func shell(script string, args ...string) core.Command {
	return core.Command{Path: "/bin/sh", Args: append([]string{"-c", script, "sh"}, args...), Env: []string{"PATH=/usr/bin:/bin"}}
}

func TestPlainRunner(t *testing.T) {
	t.Setenv("ODD_NAME", "CANARY")
	withInput := shell("cat")
	withInput.Stdin = strings.NewReader("in")
	for name, c := range map[string]struct {
		cmd  core.Command
		out  string
		exit core.Exit
	}{
		"literal arguments": {shell(`printf '%s|' "$@"`, ">", "$(x)", "a b"), ">|$(x)|a b|", core.Exit{}},
		"both streams":      {shell("echo a; echo b >&2; echo c; exit 3"), "a\nb\nc\n", core.Exit{Code: 3}},
		"signal":            {shell("echo a; kill -9 $$"), "a\n", core.Exit{Code: -1, Signal: "SIGKILL"}},
		"own environment":   {shell(`echo "[$ODD_NAME]"`), "[]\n", core.Exit{}},
		"no input":          {shell("cat; echo end"), "end\n", core.Exit{}},
		"input":             {withInput, "in", core.Exit{}},
		"held pipe":         {shell("sleep 600 & echo ok"), "ok\n", core.Exit{}},
	} {
		var out bytes.Buffer
		c.cmd.Stdout, c.cmd.Stderr = &out, &out
		if exit, err := (core.PlainRunner{}).Run(t.Context(), c.cmd); err != nil || exit != c.exit || out.String() != c.out {
			t.Errorf("%s: got %q, %+v, %v", name, out.String(), exit, err)
		}
	}
}

func TestPlainRunnerRefuses(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for _, c := range []struct {
		cmd  core.Command
		code core.Code
	}{
		{core.Command{Path: "sh"}, core.ErrInvalidInput}, {shell("a\x00"), core.ErrInvalidInput}, {core.Command{Path: missing}, core.ErrUnavailable},
	} {
		if _, err := (core.PlainRunner{}).Run(t.Context(), c.cmd); !errors.Is(err, c.code) || strings.Contains(err.Error(), filepath.Dir(missing)) {
			t.Errorf("%s: %v", c.cmd.Path, err)
		}
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

// The grandchild ignores SIGTERM and holds a FIFO, which ends only when it does.
func TestPlainRunnerEndsDescendants(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "alive")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	gone := make(chan error, 1)
	go func() {
		f, err := os.Open(fifo)
		if err == nil {
			_, err = io.Copy(io.Discard, f)
			f.Close()
		}
		gone <- err
	}()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out string
	cmd := shell(`trap '' TERM; (exec 3>"$1"; echo step1; exec sleep 600) & wait`, fifo)
	cmd.Stdout = writerFunc(func(p []byte) { out += string(p); cancel() })
	if _, err := (core.PlainRunner{Grace: 50 * time.Millisecond}).Run(ctx, cmd); !errors.Is(err, core.ErrCanceled) || out != "step1\n" {
		t.Errorf("got %q, %v", out, err)
	}
	select {
	case err := <-gone:
		if err != nil {
			t.Fatal(err)
		}
	case <-time.After(time.Minute):
		t.Fatal("the grandchild is still running")
	}
}

//go:build unix

package core_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"testing"

	"example.com/toolports.git/core"
)

func TestProcessHoldsADialogue(t *testing.T) {
	p := core.Start(t.Context(), core.PlainRunner{}, shell(`read a; echo "got $a"; read b; echo "then $b"; exit 4`))
	defer p.Close()
	lines := bufio.NewReader(p)
	for _, turn := range [][2]string{{"one\n", "got one\n"}, {"two\n", "then two\n"}} {
		if _, err := io.WriteString(p, turn[0]); err != nil {
			t.Fatal(err)
		}
		if got, err := lines.ReadString('\n'); got != turn[1] {
			t.Fatalf("got %q, %v; want %q", got, err, turn[1])
		}
	}
	if _, err := lines.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("after its end, a read gave %v", err)
	}
	if exit, err := p.Wait(); exit.Code != 4 || err != nil {
		t.Errorf("it ended with %v, %v", exit, err)
	}
	if _, err := io.WriteString(p, "late\n"); err == nil {
		t.Error("a write after its end succeeded")
	}
}

func TestProcessStopsThoughNobodyReads(t *testing.T) {
	for name, stop := range map[string]func(*core.Process, context.CancelFunc){
		"closed":   func(p *core.Process, _ context.CancelFunc) { p.Close() },
		"canceled": func(_ *core.Process, cancel context.CancelFunc) { cancel() },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		p := core.Start(ctx, core.PlainRunner{}, shell("trap '' PIPE; while :; do echo more; done"))
		if _, err := p.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		stop(p, cancel)
		if _, err := p.Wait(); !errors.Is(err, core.ErrCanceled) {
			t.Errorf("%s: it ended with %v", name, err)
		}
		cancel()
	}
}

func TestProcessThatCannotStart(t *testing.T) {
	p := core.Start(t.Context(), core.PlainRunner{}, core.Command{Path: t.TempDir() + "/absent"})
	if out, err := io.ReadAll(p); len(out) > 0 || err != nil {
		t.Errorf("it printed %q, %v", out, err)
	}
	if _, err := p.Wait(); !errors.Is(err, core.ErrUnavailable) {
		t.Errorf("it ended with %v", err)
	}
}

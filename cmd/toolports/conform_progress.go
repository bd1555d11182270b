package main

import (
	"fmt"
	"io"
	"time"

	"example.com/toolports.git/conformance"
)

// progressInterval keeps a log short, and a CI job from looking stuck.
const progressInterval = 10 * time.Second

// A conformProgress shows how far a run has come: on a terminal in one line that
// it rewrites, and elsewhere in a new line now and then.
type conformProgress struct {
	out      io.Writer
	terminal bool

	last    string
	failed  int
	printed time.Time
}

func (p *conformProgress) note(result conformance.Result) {
	p.last = result.ID
	if result.Status == conformance.Failed {
		p.failed++
	}
}

func (p *conformProgress) show(done, total int) {
	line := fmt.Sprintf("%d of %d vectors, %d failed: %s", done, total, p.failed, p.last)
	switch {
	case p.terminal:
		p.clear()
		fmt.Fprint(p.out, line)
	case done == total || time.Since(p.printed) >= progressInterval:
		fmt.Fprintln(p.out, line)
		p.printed = time.Now()
	}
}

func (p *conformProgress) clear() {
	if p.terminal {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}

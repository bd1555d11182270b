package conformance

import (
	"cmp"
	"context"
	"fmt"
	"sync"
)

// strayOutputID is the one vector that answers for a program's stray output,
// whichever vector was running when it came.
const strayOutputID = "contract.protocol.stray-output"

// A programLog keeps what a run has learned about a subject that is a program.
// It is the suite's end of the link in internal/program.
type programLog struct {
	run *run

	mu            sync.Mutex
	connected     bool
	name, version string
	stray         string // the first line that was no message
}

func (p *programLog) CheckPlaceholders(ctx context.Context, words []string) error {
	return p.run.checkWords(ctx, "the server's command or environment", words, p.run.catalog.sets)
}

func (p *programLog) Connected(name, version string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.connected, p.name, p.version = true, name, version
}

func (p *programLog) Printed(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stray = cmp.Or(p.stray, line)
}

// identity returns the program's name and version, if one has connected.
func (p *programLog) identity() (name, version string, connected bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.name, p.version, p.connected
}

// strayOutput describes the first stray line, or returns nil if there was none.
func (p *programLog) strayOutput() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stray == "" {
		return nil
	}
	return fmt.Errorf("it printed %q on standard output, which is for MCP messages alone; logs belong on standard error", p.stray)
}

// lookForStrayOutput is the step of the vector [strayOutputID].
func lookForStrayOutput(t *trial, _ step) error {
	if _, _, connected := t.run.program.identity(); !connected {
		return inapplicable("the subject is not an MCP server on stdio")
	}
	return t.recordStrayOutput()
}

func (t *trial) recordStrayOutput() error {
	if stray := t.run.program.strayOutput(); stray != nil {
		t.findings = append(t.findings, Finding{Severity: Fault, Cause: t.vector.Cause, Problem: stray.Error()})
		return errDecided
	}
	return nil
}

package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"example.com/toolports.git/core"
)

// An auditLog is the --audit file. Each event is one append, so several
// processes can share it. A call whose start could not be written does not run.
type auditLog struct {
	slog.Handler
	// unrecorded holds those calls, by the context that all steps of a call share.
	unrecorded sync.Map
}

func openAudit(h *host) error {
	if h.grants.Audit == "" {
		return nil
	}
	file, err := openLines(h.grants.Audit)
	if err != nil {
		return fmt.Errorf("--audit: %w", err)
	}
	log := &auditLog{Handler: slog.NewJSONHandler(file, nil).WithAttrs([]slog.Attr{slog.Int("pid", os.Getpid())})}
	h.closers, h.policies = append(h.closers, file), append(h.policies, log)
	h.options.OnToolCall = log.record
	return nil
}

func (a *auditLog) record(ctx context.Context, event core.ToolCallEvent) {
	core.LogEvents(slog.New(a))(ctx, event)
	if event.Phase != core.Started {
		a.unrecorded.Delete(ctx)
	}
}

// Handle notes the error, which a logger would drop.
func (a *auditLog) Handle(ctx context.Context, record slog.Record) error {
	err := a.Handler.Handle(ctx, record)
	if err != nil {
		a.unrecorded.Store(ctx, true)
	}
	return err
}

// Decide comes just after the call's first event was written, or was not.
func (a *auditLog) Decide(ctx context.Context, _ core.Request) core.Decision {
	if _, failed := a.unrecorded.Load(ctx); failed {
		return core.Decision{Verdict: core.Deny, Reason: "the audit file cannot be written"}
	}
	return core.Decision{Verdict: core.Allow}
}

// A lineFile appends lines. It starts a new one after a line that a full disk cut
// short, in this process or another.
type lineFile struct {
	out *os.File
	in  *os.File // nil for a pipe, or a file that may only be written
	cut bool     // the last write of this process was partial
}

func openLines(path string) (*lineFile, error) {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	f := &lineFile{out: out}
	if info, err := out.Stat(); err == nil && info.Mode().IsRegular() {
		f.in, _ = os.Open(path)
	}
	return f, nil
}

// Write is called by one goroutine at a time, with one whole line.
func (f *lineFile) Write(line []byte) (int, error) {
	whole := line
	if f.endsInMidLine() {
		whole = append([]byte{'\n'}, line...)
	}
	n, err := f.out.Write(whole)
	if n > 0 {
		f.cut = whole[n-1] != '\n'
	}
	return min(n, len(line)), err
}

func (f *lineFile) endsInMidLine() bool {
	info, err := f.in.Stat()
	if err != nil {
		return f.cut
	}
	last := []byte{'\n'}
	_, _ = f.in.ReadAt(last, info.Size()-1) // an empty file leaves the line feed
	return last[0] != '\n'
}

func (f *lineFile) Close() error {
	f.in.Close()
	return f.out.Close()
}

// Package audit writes the file of events, and stops the calls that it cannot record.
package audit

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"example.com/toolports.git/core"
)

// A Log is an audit file. Each event is one append, so several processes can share
// it. It is also a [core.Policy], which denies a call whose start was not written.
type Log struct {
	file    *lineFile
	handler slog.Handler
	sink    func(context.Context, core.ToolCallEvent)
	// unrecorded holds those calls, by the context that all steps of a call share.
	unrecorded sync.Map
}

// Open opens the file at path, or makes it.
func Open(path string) (*Log, error) {
	file, err := openLines(path)
	if err != nil {
		return nil, err
	}
	log := &Log{file: file}
	handler := slog.NewJSONHandler(file, nil).WithAttrs([]slog.Attr{slog.Int("pid", os.Getpid())})
	log.handler = handler
	log.sink = core.LogEvents(slog.New(watchedHandler{handler, log}))
	return log, nil
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

// Record is for [core.Options.OnToolCall].
func (l *Log) Record(ctx context.Context, event core.ToolCallEvent) {
	l.sink(ctx, event)
	if event.Phase != core.Started {
		l.unrecorded.Delete(ctx)
	}
}

// Connection records that a command tried to reach a host and port, and what came of
// it. The call in ctx, if any, is one that was waiting for a command.
func (l *Log) Connection(ctx context.Context, address string, outcome error) error {
	record := slog.NewRecord(time.Now(), slog.LevelInfo, "connection", 0)
	record.AddAttrs(slog.String("address", address))
	call := core.CallFrom(ctx)
	for _, pair := range [][2]string{{"call_id", call.ID}, {"conversation", call.Conversation}, {"code", string(core.CodeOf(outcome))}} {
		if pair[1] != "" {
			record.AddAttrs(slog.String(pair[0], core.Clip(pair[1], 1024)))
		}
	}
	if outcome != nil {
		record.Level = slog.LevelWarn
	}
	return l.handler.Handle(ctx, record)
}

// Decide comes just after the call's first event was written, or was not.
func (l *Log) Decide(ctx context.Context, _ core.Request) core.Decision {
	if _, failed := l.unrecorded.Load(ctx); failed {
		return core.Decision{Verdict: core.Deny, Reason: "the audit file cannot be written"}
	}
	return core.Decision{Verdict: core.Allow}
}

// A watchedHandler notes the errors that a logger would drop.
type watchedHandler struct {
	slog.Handler
	log *Log
}

func (h watchedHandler) Handle(ctx context.Context, record slog.Record) error {
	err := h.Handler.Handle(ctx, record)
	if err != nil {
		h.log.unrecorded.Store(ctx, true)
	}
	return err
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

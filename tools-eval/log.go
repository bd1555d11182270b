package evaltools

import (
	"context"

	"example.com/toolports.git/core"
)

// A Log keeps one list of entries for each conversation and language. The call says
// which conversation, in which namespace and workspace. It is called concurrently, and
// perhaps by several processes. The CellLog of tools-agent's store is one.
type Log interface {
	// Read returns the entries, and the position of the next. It waits while the log
	// is busy and the process that made it so is alive.
	Read(ctx context.Context, call core.Call, language string) (entries []string, next int64, err error)
	// Append adds an entry durably, even if ctx has ended, and marks the log as busy or
	// not. It fails with [core.ErrConflict] if at is not the next position.
	Append(ctx context.Context, call core.Call, language string, at int64, entry string, busy bool) error
	// Clear drops the entries. It takes a position, as Append does.
	Clear(ctx context.Context, call core.Call, language string, at int64) error
	// Tainted reports whether a tainted call has appended since the log was last cleared.
	Tainted(ctx context.Context, call core.Call, language string) (bool, error)
}

// A memoryLog is the log of a single session, where the host gives none. It lets the
// state outlive its interpreter, though not the host.
type memoryLog struct {
	entries []string
	next    int64
}

func (l *memoryLog) Read(context.Context, core.Call, string) ([]string, int64, error) {
	return l.entries, l.next, nil
}

func (l *memoryLog) Append(_ context.Context, _ core.Call, _ string, _ int64, entry string, _ bool) error {
	l.entries = append(l.entries, entry)
	l.next++
	return nil
}

func (l *memoryLog) Clear(context.Context, core.Call, string, int64) error {
	l.entries = nil
	l.next++
	return nil
}

// Tainted is false, since the Toolset remembers a conversation's taint for as long as this log lasts.
func (l *memoryLog) Tainted(context.Context, core.Call, string) (bool, error) { return false, nil }

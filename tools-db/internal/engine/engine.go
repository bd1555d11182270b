// Package engine is the contract between package dbtools and the three drivers,
// and what the drivers share.
package engine

import (
	"context"
	"math"
	"strconv"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/grid"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// DefaultMaxRows is enough to see a pattern; more belongs in an aggregate.
const DefaultMaxRows = 200

// ProgramMaxRows takes its place for a caller that is a program, which pays for no row.
const ProgramMaxRows = 100_000

// DefaultMaxMemory is what one SQLite statement may use.
const DefaultMaxMemory = 64 << 20

// Grace is how long a driver may spend, after a call's end, on stopping the
// work or cleaning up.
const Grace = 2 * time.Second

// Config is what the host has decided for one database.
type Config struct {
	Write           bool
	AllowPrivileged bool
	MaxMemory       int64
}

// MaxRowBytes is the largest row to take from a server. A client holds a few
// copies of it.
func (c Config) MaxRowBytes() int { return int(c.MaxMemory / 4) }

// A Driver runs statements on one database, and is called concurrently. When a
// context ends, the work stops in the engine too. A server's driver always gets one
// with a deadline. Nothing that one call does to its session is seen by another.
//
// Table is that of package dbtools, which imports this one.
type Driver[Table any] interface {
	Dialect() sqltext.Dialect
	// Query runs one statement, and has the engine refuse it unless it only
	// reads. It must hold for any text: it cannot count on an earlier check.
	Query(ctx context.Context, s Statement, out *grid.Grid) error
	// Exec runs one statement in a transaction, which it commits only if the
	// count is within the ceiling.
	Exec(ctx context.Context, s Statement, ceiling Ceiling, out *grid.Grid) (Count, error)
	// Catalog describes every table and view, and counts the rows of those that
	// pick returns.
	Catalog(ctx context.Context, pick func([]*Table) []*Table) ([]*Table, error)
	Close() error
}

// A Statement is SQL and its parameters. Each of those is nil, a bool, an int64,
// a json.Number that is no int64, a string or a []byte.
type Statement struct {
	SQL    string
	Params []any
}

// A Count says how many rows a statement changed.
type Count struct {
	Direct int64
	// Indirect rows were changed by triggers, cascades and the like.
	Indirect int64
}

// A Ceiling is the most rows that one statement may change. Zero is no limit.
type Ceiling int64

// Check returns the error with which to roll back, if any.
func (c Ceiling) Check(n Count) error {
	if total := n.Direct + n.Indirect; c > 0 && total > int64(c) {
		return core.Errorf(core.ErrDenied, "the statement would change %d rows and the limit is %d, so it was rolled back; narrow it with WHERE", total, c)
	}
	return nil
}

// CleanupContext returns a context for work that must happen although ctx has ended.
func CleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), Grace)
}

// ServerTimeLimit returns a time limit for the server to enforce, in case this process
// dies. It falls just after the context's deadline.
func ServerTimeLimit(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return min(max(time.Until(deadline), 0)+time.Second, 24*time.Hour)
}

// Slots bounds how many calls run at once.
type Slots chan struct{}

// NewSlots returns the slots of one database.
func NewSlots() Slots { return make(Slots, 4) }

// Take waits for a slot.
func (s Slots) Take(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		if core.CodeOf(ctx.Err()) == core.ErrCanceled {
			return core.ContextError(ctx)
		}
		return core.Errorf(core.ErrUnavailable, "the database is still busy with %d earlier statements; try again later", cap(s))
	}
}

// Release gives a slot back.
func (s Slots) Release() { <-s }

// FormatFloat gives the shortest digits that read back exactly, with an exponent
// only for very large and very small numbers.
func FormatFloat(f float64, bits int) string {
	if size := math.Abs(f); size != 0 && (size < 1e-5 || size >= 1e15) {
		return strconv.FormatFloat(f, 'e', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

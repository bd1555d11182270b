package sqlite

import (
	"context"
	"sync/atomic"
	"time"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/grid"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// A driver runs each call on a connection of its own.
type driver struct {
	slots engine.Slots
	// read may call use more than once, if the file changed under it.
	read, write func(ctx context.Context, use func(*conn) error) error
}

func (*driver) Dialect() sqltext.Dialect { return sqltext.SQLite }
func (*driver) Close() error             { return nil }

// detached runs work on a goroutine, so that the caller gets an answer on time even if
// SQLite is inside one long function call, where it cannot be interrupted. Such work
// keeps its slot until it ends. Before it commits, work must call commit: false means
// that the caller has left, and true that the caller will wait for the outcome.
func detached[T any](ctx context.Context, slots engine.Slots, work func(commit func() bool) (T, error)) (none T, _ error) {
	if err := slots.Take(ctx); err != nil {
		return none, err
	}
	var (
		result  T
		err     error
		decided atomic.Bool
	)
	decide := func() bool { return decided.CompareAndSwap(false, true) }
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer slots.Release()
		result, err = work(decide)
	}()
	select {
	case <-done:
		return result, err
	case <-ctx.Done():
	}
	select {
	case <-done: // it has let go of its locks, as it nearly always does at once
	case <-time.After(200 * time.Millisecond):
		if decide() {
			return none, core.ContextError(ctx)
		}
		<-done
	}
	return result, err
}

func (d *driver) Query(ctx context.Context, s engine.Statement, out *grid.Grid) error {
	own := *out // work that was left behind must not touch the caller's
	_, err := detached(ctx, d.slots, func(func() bool) (struct{}, error) {
		return struct{}{}, d.read(ctx, func(c *conn) error { return c.run(s, false, &own) })
	})
	if err == nil {
		*out = own
	}
	return err
}

func (d *driver) Exec(ctx context.Context, s engine.Statement, ceiling engine.Ceiling, out *grid.Grid) (engine.Count, error) {
	own := *out
	count, err := detached(ctx, d.slots, func(commit func() bool) (count engine.Count, err error) {
		err = d.write(ctx, func(c *conn) (err error) {
			if count, err = c.change(s, ceiling, &own); err != nil {
				return err
			}
			if ctx.Err() != nil || !commit() {
				return core.ContextError(ctx)
			}
			c.SetInterrupt(context.WithoutCancel(ctx))
			return c.Exec("COMMIT")
		})
		return count, err
	})
	if err == nil {
		*out = own
	}
	return count, err
}

// change runs a statement, and leaves its transaction ready to commit.
func (c *conn) change(s engine.Statement, ceiling engine.Ceiling, out *grid.Grid) (count engine.Count, err error) {
	if err := c.Exec("BEGIN IMMEDIATE"); err != nil {
		return count, err
	}
	if err := c.run(s, true, out); err != nil {
		return count, err
	}
	count = engine.Count{Direct: c.Changes(), Indirect: c.TotalChanges() - c.Changes()}
	if err := ceiling.Check(count); err != nil {
		return count, err
	}
	return count, c.SetAuthorizer(nil)
}

func (d *driver) Catalog(ctx context.Context, pick func([]*dbtools.Table) []*dbtools.Table) ([]*dbtools.Table, error) {
	return detached(ctx, d.slots, func(func() bool) (tables []*dbtools.Table, err error) {
		err = d.read(ctx, func(c *conn) (err error) {
			if tables, err = c.catalog(); err == nil {
				c.countRows(ctx, pick(tables))
			}
			return err
		})
		return tables, err
	})
}

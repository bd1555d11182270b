// Package records keeps JSON records in SQL tables, in transactions that are
// the same on every engine. All that tools-agent stores goes through it.
package records

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"example.com/toolports.git/core"
)

// An Engine is a database. It is called concurrently.
type Engine interface {
	// Transact runs f in a transaction, which is durable once it returns nil. It
	// excludes every other with the same lock. With no lock it only reads.
	Transact(ctx context.Context, lock string, f func(Conn) error) error
	Close() error
}

// A Conn is an engine inside a transaction.
type Conn interface {
	// Query runs one statement, with parameters $1, $2 and so on, and returns
	// its only column, which is text.
	Query(sql string, args ...any) ([]string, error)
	// HasTable reports whether a table exists.
	HasTable(name string) (bool, error)
	// Now is the clock that all who share the database agree on.
	Now() (time.Time, error)
	// Announce makes owner alive until the engine is closed or its process dies.
	Announce(owner string) error
	// Alive reports whether some open engine has announced owner.
	Alive(owner string) (bool, error)
	// Words returns the engine's full-text index.
	Words() (WordIndex, error)
}

const (
	// DefaultRetention outlasts any retry, and a holiday before a resume.
	DefaultRetention = 30 * 24 * time.Hour
	// Timeout bounds one transaction, with its wait for the lock.
	Timeout = 30 * time.Second

	pruneEvery = time.Hour
)

// A DB is an open store.
type DB struct {
	engine    Engine
	owner     string
	retention time.Duration
	skew      atomic.Int64
	pruned    atomic.Int64 // Unix seconds

	open    context.Context
	close   context.CancelFunc
	closing sync.Mutex
	retries sync.WaitGroup
}

// Open brings the engine's schema up to date. If it fails, the engine is still
// the caller's to close.
func Open(ctx context.Context, engine Engine, retention time.Duration) (*DB, error) {
	if retention < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "Retention is negative")
	}
	db := &DB{engine: engine, owner: rand.Text(), retention: cmp.Or(retention, DefaultRetention)}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	err := engine.Transact(ctx, "schema", func(c Conn) error {
		if err := migrate(c, migrations); err != nil {
			return err
		}
		return c.Announce(db.owner)
	})
	if err != nil {
		return nil, err
	}
	db.open, db.close = context.WithCancel(context.Background())
	return db, nil
}

// Close closes the engine. From then on [Tx.Alive] is false for this DB's owner.
func (db *DB) Close() error {
	db.closing.Lock()
	defer db.closing.Unlock()
	if db.open.Err() != nil {
		return nil
	}
	db.close()
	db.retries.Wait()
	return db.engine.Close()
}

// Advance moves this DB's clock, for tests.
func (db *DB) Advance(d time.Duration) { db.skew.Add(int64(d)) }

// A Tx is a transaction.
type Tx struct {
	// Now is when the transaction got its lock.
	Now time.Time

	db   *DB
	conn Conn
}

// Owner names this DB to all who share the store.
func (tx *Tx) Owner() string { return tx.db.owner }

// Alive reports whether the owner still has the store open.
func (tx *Tx) Alive(owner string) (bool, error) {
	if owner == "" || owner == tx.db.owner {
		return owner != "", nil
	}
	return tx.conn.Alive(owner)
}

// Query is [Conn.Query], for the tables that hold no [Kind].
func (tx *Tx) Query(sql string, args ...any) ([]string, error) { return tx.conn.Query(sql, args...) }

// Words returns the full-text index.
func (tx *Tx) Words() (WordIndex, error) { return tx.conn.Words() }

// Expiry returns when a temporary record that is written now may be pruned.
func (tx *Tx) Expiry() time.Time { return tx.Now.Add(tx.db.retention) }

// View runs f in a transaction that only reads.
func (db *DB) View(ctx context.Context, f func(*Tx) error) error { return db.transact(ctx, "", f) }

// Update runs f while no other Update with the same lock runs, in any process.
// If f fails, nothing has changed.
func (db *DB) Update(ctx context.Context, lock string, f func(*Tx) error) error {
	var now time.Time
	err := db.transact(ctx, "lock "+lock, func(tx *Tx) error {
		now = tx.Now
		return f(tx)
	})
	if last := db.pruned.Load(); err == nil && now.Sub(time.Unix(last, 0)) > pruneEvery && db.pruned.CompareAndSwap(last, now.Unix()) {
		_ = db.transact(ctx, "prune", prune) // it is tried again in an hour
	}
	return err
}

func prune(tx *Tx) error {
	_, err := tx.conn.Query(`DELETE FROM toolports_records WHERE expires < $1`, tx.Now.Unix())
	if err != nil {
		return err
	}
	_, err = tx.conn.Query(`DELETE FROM toolports_taints WHERE expires < $1`, tx.Now.Unix())
	return err
}

// UpdateUntilDone is Update for a write that others wait for. It ignores cancellation,
// and after a failure goes on trying in the background until the DB is closed. So f
// must be safe to repeat.
func (db *DB) UpdateUntilDone(ctx context.Context, lock string, f func(*Tx) error) error {
	err := db.Update(context.WithoutCancel(ctx), lock, f)
	if err == nil {
		return nil
	}
	db.closing.Lock()
	defer db.closing.Unlock()
	if db.open.Err() == nil {
		db.retries.Go(func() {
			for Sleep(db.open, time.Second) == nil {
				if db.Update(db.open, lock, f) == nil {
					return
				}
			}
		})
	}
	return err
}

func (db *DB) transact(ctx context.Context, lock string, f func(*Tx) error) error {
	if err := core.ContextError(ctx); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	err := db.engine.Transact(bounded, lock, func(c Conn) error {
		// A later release may have upgraded the store since it was opened.
		if _, err := Version(c); err != nil {
			return err
		}
		now, err := c.Now()
		if err != nil {
			return err
		}
		return f(&Tx{Now: now.Add(time.Duration(db.skew.Load())).UTC(), db: db, conn: c})
	})
	if _, coded := errors.AsType[*core.Error](err); coded || err == nil {
		return err
	}
	// The engine's own words may hold a path or an address.
	return cmp.Or[error](core.ContextError(ctx), &core.Error{Code: core.ErrUnavailable, Message: "the state store cannot be reached or written; try again later", Cause: err})
}

// Sleep waits for d, or returns the context's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return core.ContextError(ctx)
	}
}

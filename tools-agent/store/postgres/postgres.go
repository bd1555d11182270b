// Package postgres keeps a store in PostgreSQL, for several hosts. It makes its
// tables, whose names start with toolports_, in the first schema of the
// role's search path, and takes the time from the server.
//
// Each open store holds one session for as long as it lives, by which the others
// know that it does. So connect directly, or through a pooler in session mode.
package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/store"
)

// Open opens the store in the database at url, such as postgres://user@host/name,
// and makes its tables if they are missing.
func Open(ctx context.Context, url string, opts store.Options) (*store.Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || url == "" { // the parser's words may quote the password
		return nil, core.Errorf(core.ErrInvalidInput, "the state store's address is not a valid PostgreSQL URL")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	e := &engine{pool: pool}
	db, err := records.Open(ctx, e, opts.Retention)
	if err != nil {
		e.Close()
		if _, coded := errors.AsType[*core.Error](err); !coded {
			err = fmt.Errorf("opening the state store: %w", err)
		}
		return nil, err
	}
	st := new(store.Store)
	records.Attach(st, db)
	return st, nil
}

type engine struct {
	pool     *pgxpool.Pool
	presence presence
}

// lockID gives a name its advisory lock. Releases that share a store must agree on it.
func lockID(name string) int64 {
	sum := sha256.Sum256([]byte("toolports " + name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func (e *engine) Transact(ctx context.Context, lock string, f func(records.Conn) error) error {
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	if lock != "" {
		// Each statement must see what the lock's last holder wrote, and a host
		// that vanishes must not keep the lock.
		begin = fmt.Sprintf("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = %d; SELECT pg_advisory_xact_lock('%d'::bigint)",
			records.Timeout.Milliseconds()/2, lockID(lock))
	}
	tx, err := e.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin})
	if err != nil {
		return err
	}
	// A commit that is canceled has an unknown outcome, so it is left to finish.
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), records.Timeout)
	defer cancel()
	defer func() { _ = tx.Rollback(ending) }() // on failure the connection is closed
	if err := f(conn{ctx, tx, e}); err != nil {
		return err
	}
	return tx.Commit(ending)
}

func (e *engine) Close() error {
	e.presence.end()
	e.pool.Close()
	return nil
}

type conn struct {
	ctx    context.Context
	tx     pgx.Tx
	engine *engine
}

func (c conn) Query(sql string, args ...any) ([]string, error) {
	rows, err := c.tx.Query(c.ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

func (c conn) HasTable(name string) (found bool, err error) {
	err = c.tx.QueryRow(c.ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE tablename = $1 AND schemaname = ANY (current_schemas(false)))`, name).Scan(&found)
	return found, err
}

func (c conn) Now() (now time.Time, err error) {
	err = c.tx.QueryRow(c.ctx, `SELECT clock_timestamp()`).Scan(&now)
	return now, err
}

func (c conn) Announce(owner string) error {
	return c.engine.presence.begin(c.ctx, c.engine.pool.Config().ConnConfig, lockID("owner "+owner))
}

func (c conn) Alive(owner string) (alive bool, err error) {
	err = c.tx.QueryRow(c.ctx, `SELECT NOT pg_try_advisory_xact_lock_shared($1)`, lockID("owner "+owner)).Scan(&alive)
	return alive, err
}

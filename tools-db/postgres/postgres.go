// Package postgres connects package dbtools to PostgreSQL.
//
// A query runs as a cursor in a read-only transaction, over the extended
// protocol. So the server's parser accepts one statement, and only a query. The
// transaction is always rolled back, and the session is reset before it is used
// again. EXPLAIN and SHOW, which cannot be cursors, run in the same transaction.
//
// The account's grants are the real boundary. Superusers, members of the roles
// that reach the server's files and programs, and roles that can create roles or
// replicate are refused.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// maxAge is how long a connection is reused, and so how long a change to the
// account's rights can go unnoticed.
const maxAge = time.Minute

// URL returns the database at a postgres:// or postgresql:// URL, with libpq's
// parameters, such as sslmode and host for a socket's folder. The PG variables
// and the password file fill in what it leaves out.
func URL(url string) dbtools.Source {
	var source dbtools.Source
	engine.Fill(&source, sqltext.Postgres, func(config engine.Config) (engine.Driver[dbtools.Table], error) {
		if _, err := engine.ParseURL(url, "postgres", "postgresql"); err != nil {
			return nil, err
		}
		server, err := pgconn.ParseConfig(url)
		if err != nil { // its text holds the URL
			return nil, core.Errorf(core.ErrInvalidInput, "the URL's port or one of its parameters is not valid, or names a file that cannot be read")
		}
		server.MaxProtocolMessageBodyLen = config.MaxRowBytes()
		server.RuntimeParams["client_encoding"] = "UTF8"
		if server.RuntimeParams["application_name"] == "" {
			server.RuntimeParams["application_name"] = "toolports"
		}
		if server.ConnectTimeout == 0 {
			server.ConnectTimeout = 10 * time.Second
		}
		server.BuildContextWatcherHandler = func(c *pgconn.PgConn) ctxwatch.Handler {
			return &pgconn.CancelRequestContextWatcherHandler{Conn: c, DeadlineDelay: engine.Grace}
		}
		return &driver{config: config, server: server, slots: engine.NewSlots()}, nil
	})
	return source
}

type driver struct {
	config engine.Config
	server *pgconn.Config
	slots  engine.Slots

	mu     sync.Mutex
	idle   []*conn
	closed bool
}

type conn struct {
	*pgconn.PgConn
	opened time.Time
}

func (*driver) Dialect() sqltext.Dialect { return sqltext.Postgres }

func (d *driver) Close() error {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	for c := d.takeIdle(); c != nil; c = d.takeIdle() {
		c.close()
	}
	return nil
}

// transact runs use in a transaction, and rolls back what it has not committed.
func (d *driver) transact(ctx context.Context, mode string, use func(*conn) error) error {
	if err := d.slots.Take(ctx); err != nil {
		return err
	}
	defer d.slots.Release()
	c, err := d.begin(ctx, fmt.Sprintf(`BEGIN %s; SET LOCAL statement_timeout = %d; SET LOCAL standard_conforming_strings = on;
		SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex`, mode, engine.ServerTimeLimit(ctx).Milliseconds()))
	if err == nil {
		defer d.release(ctx, c)
		err = use(c)
	}
	return d.explain(ctx, err)
}

func (d *driver) begin(ctx context.Context, begin string) (*conn, error) {
	for c := d.takeIdle(); c != nil; c = d.takeIdle() {
		if time.Since(c.opened) < maxAge && c.Exec(ctx, begin).Close() == nil {
			return c, nil
		}
		c.close()
	}
	raw, err := pgconn.ConnectConfig(ctx, d.server)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return nil, engine.LoginRefused(refusal.Message, d.server.Password)
	} else if err != nil {
		return nil, err
	}
	c := &conn{raw, time.Now()}
	if err = c.Exec(ctx, begin).Close(); err == nil && !d.config.AllowPrivileged {
		err = c.checkAccount(ctx)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (d *driver) takeIdle() (c *conn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if n := len(d.idle); n > 0 {
		c, d.idle = d.idle[n-1], d.idle[:n-1]
	}
	return c
}

// release keeps a connection for reuse, or closes it. It never keeps that of a call
// that was canceled, since the request to cancel could still arrive, and hit the next
// statement.
func (d *driver) release(ctx context.Context, c *conn) {
	after, cancel := engine.CleanupContext(ctx)
	defer cancel()
	clean := c.Exec(after, "ROLLBACK").Close() == nil && c.Exec(after, "DISCARD ALL").Close() == nil
	d.mu.Lock()
	keep := clean && !d.closed && ctx.Err() == nil
	if keep {
		d.idle = append(d.idle, c)
	}
	d.mu.Unlock()
	if !keep {
		c.close()
	}
}

func (c *conn) close() {
	ctx, cancel := engine.CleanupContext(context.Background())
	defer cancel()
	c.Close(ctx)
}

// each runs a query of our own.
func (c *conn) each(ctx context.Context, sql string, take func([]string)) error {
	result := c.ExecParams(ctx, sql, nil, nil, nil, nil)
	for result.NextRow() {
		row := make([]string, len(result.Values()))
		for i, value := range result.Values() {
			row[i] = string(value)
		}
		take(row)
	}
	_, err := result.Close()
	return err
}

package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"sync/atomic"

	client "github.com/go-sql-driver/mysql"

	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

type driver struct {
	config engine.Config
	server *client.Config
	slots  engine.Slots
}

func (*driver) Dialect() sqltext.Dialect { return sqltext.MySQL }
func (*driver) Close() error             { return nil }

// A session is a connection that lasts for one call. The client library cannot
// reset one, so none is used twice.
type session struct {
	*sql.Conn
	pool     *sql.DB
	id, zone string

	// allowance is how many more bytes may be read before the next row. The
	// client library would take in a row of any size.
	allowance atomic.Int64
	maxRow    int64
	// abandoned says that the server may still be working on a statement.
	abandoned bool
}

type meteredConn struct {
	net.Conn
	allowance *atomic.Int64
}

func (c meteredConn) Read(p []byte) (int, error) {
	if c.allowance.Load() < 0 {
		return 0, net.ErrClosed
	}
	n, err := c.Conn.Read(p[:min(len(p), 64<<10)])
	c.allowance.Add(-int64(n))
	return n, err
}

func (d *driver) connect(ctx context.Context) (*session, error) {
	s := &session{maxRow: int64(d.config.MaxRowBytes())}
	s.allowance.Store(s.maxRow)
	server := d.server.Clone()
	server.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return meteredConn{conn, &s.allowance}, nil
	}
	connector, err := client.NewConnector(server)
	if err != nil {
		return nil, err
	}
	s.pool = sql.OpenDB(connector)
	if s.Conn, err = s.pool.Conn(ctx); err != nil {
		s.pool.Close()
		if refusal, ok := errors.AsType[*client.MySQLError](err); ok {
			return nil, engine.LoginRefused(refusal.Message, server.Passwd)
		}
		return nil, err
	}
	return s, nil
}

func (s *session) close() {
	s.Close()
	s.pool.Close()
}

// transact runs use in a transaction, which closing the connection rolls back.
func (d *driver) transact(ctx context.Context, mode string, use func(*session) error) error {
	if err := d.slots.Take(ctx); err != nil {
		return err
	}
	defer d.slots.Release()
	s, err := d.connect(ctx)
	if err != nil {
		return explain(ctx, err)
	}
	defer s.close()
	if err = s.begin(ctx, mode); err == nil && !d.config.AllowPrivileged {
		err = s.checkAccount(ctx, d.server.DBName)
	}
	if err == nil {
		err = use(s)
	}
	overrun := s.allowance.Load() < 0
	if s.id != "" && (s.abandoned || overrun || err != nil && ctx.Err() != nil) {
		d.kill(ctx, s.id)
	}
	if err != nil && overrun {
		return d.config.RowTooLarge()
	}
	return explain(ctx, err)
}

func (s *session) begin(ctx context.Context, mode string) error {
	return cmp.Or(
		s.each(ctx, "SELECT CONNECTION_ID(), IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)", func(row []string) { s.id, s.zone = row[0], row[1] }),
		s.limitTime(ctx, engine.ServerTimeLimit(ctx).Milliseconds()),
		s.do(ctx, "SET SESSION TRANSACTION "+mode),
		s.do(ctx, "START TRANSACTION "+mode),
	)
}

// limitTime has the server enforce the call's time limit. MariaDB and MySQL name the
// setting differently, so each is in a comment that only that server runs.
func (s *session) limitTime(ctx context.Context, milliseconds int64) error {
	return s.do(ctx, fmt.Sprintf("SET NAMES utf8mb4 /*M!100101 , max_statement_time = %.3f */ /*!50708 , max_execution_time = %d */", float64(milliseconds)/1000, milliseconds))
}

// kill ends the session on the server, which goes on working for a client that has
// left. If it fails, the session's own time limit still holds.
func (d *driver) kill(ctx context.Context, id string) {
	ctx, cancel := engine.CleanupContext(ctx)
	defer cancel()
	if s, err := d.connect(ctx); err == nil {
		_ = s.do(ctx, "KILL "+id)
		s.close()
	}
}

func (s *session) do(ctx context.Context, statement string) error {
	_, err := s.ExecContext(ctx, statement)
	return err
}

// each runs a query of our own.
func (s *session) each(ctx context.Context, query string, take func([]string), params ...any) error {
	rows, err := s.QueryContext(ctx, query, params...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return scan(s, rows, func(values []sql.NullString) bool {
		row := make([]string, len(values))
		for i, v := range values {
			row[i] = v.String
		}
		take(row)
		return true
	})
}

// scan passes on each row until take returns false.
func scan[T any](s *session, rows *sql.Rows, take func([]T) bool) error {
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	values, targets := make([]T, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		s.allowance.Store(s.maxRow)
		if err := rows.Scan(targets...); err != nil || !take(values) {
			return err
		}
	}
	return rows.Err()
}

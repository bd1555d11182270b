package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"example.com/toolports.git/tools-agent/internal/records"
)

// An engine is one connection, which transactions take turns on. SQLite has one
// writer at a time, so every lock is the same lock.
type engine struct {
	turn   chan struct{}
	conn   *sqlite3.Conn // nil once closed
	owners owners
	// hasFTS says that the connection has loaded the full-text extension.
	hasFTS bool
}

func (e *engine) Transact(ctx context.Context, lock string, f func(records.Conn) error) error {
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if e.conn == nil {
		return fs.ErrClosed
	}
	defer func() {
		if !e.conn.GetAutocommit() {
			_ = e.conn.Exec("ROLLBACK") // if this fails, so does the next BEGIN
		}
	}()
	begin := "BEGIN IMMEDIATE"
	if lock == "" {
		begin = "BEGIN"
	}
	// Only the wait for the lock can be canceled. The rest is brief.
	e.conn.SetInterrupt(ctx)
	err := e.conn.Exec(begin)
	e.conn.SetInterrupt(context.Background())
	if err == nil {
		err = f(e)
	}
	if err != nil {
		return err
	}
	return e.conn.Exec("COMMIT")
}

func (e *engine) Close() error {
	e.turn <- struct{}{}
	defer func() { <-e.turn }()
	conn := e.conn
	e.conn = nil
	return errors.Join(conn.Close(), e.owners.leave())
}

func (e *engine) Query(sql string, args ...any) (rows []string, err error) {
	stmt, _, err := e.conn.Prepare(strings.ReplaceAll(sql, "$", "?"))
	if err != nil {
		return nil, err
	}
	defer stmt.Close()
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			err = stmt.BindText(i+1, arg)
		case int64:
			err = stmt.BindInt64(i+1, arg)
		case nil:
		default:
			err = fmt.Errorf("cannot bind a %T", arg)
		}
		if err != nil {
			return nil, err
		}
	}
	for stmt.Step() {
		rows = append(rows, stmt.ColumnText(0))
	}
	return rows, stmt.Err()
}

func (e *engine) HasTable(name string) (bool, error) {
	rows, err := e.Query(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name = $1`, name)
	return len(rows) > 0, err
}

func (e *engine) Now() (time.Time, error)          { return time.Now(), nil }
func (e *engine) Announce(owner string) error      { return e.owners.join(owner) }
func (e *engine) Alive(owner string) (bool, error) { return e.owners.alive(owner) }

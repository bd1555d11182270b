package sqlite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/grid"
)

// A conn is an instance of SQLite, with its own memory, that lasts for one call.
type conn struct{ *sqlite3.Conn }

// connect opens a confined connection for as long as use runs.
func connect(ctx context.Context, config engine.Config, uri string, use func(*conn) error) (err error) {
	defer func() { // the library panics when its memory is used up
		if p := recover(); strings.Contains(fmt.Sprint(p), "out of memory") {
			err = core.Errorf(core.ErrTooLarge, "the statement needs over %d MiB of %w; sort or group fewer rows, add a LIMIT, or select smaller values", config.MaxMemory>>20, errMemory)
		} else if p != nil {
			err = &core.Error{Code: core.ErrFailed, Message: "SQLite crashed; the file may be damaged", Cause: fmt.Errorf("panic: %v", p)}
		}
	}()
	raw, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, config.MaxMemory), uri)
	if err != nil {
		return explain(ctx, err)
	}
	c := &conn{raw}
	defer c.close()
	c.SetInterrupt(ctx)
	if err := cmp.Or(c.confine(), rtree.Register(raw), fts5.Register(raw)); err != nil {
		return explain(ctx, err)
	}
	return explain(ctx, use(c))
}

// close also rolls back an open transaction.
func (c *conn) close() {
	defer c.Close()
	for _, stmt := range slices.Collect(c.Stmts()) {
		stmt.Close()
	}
}

// run fills out with the statement's rows. A write runs to its end.
func (c *conn) run(s engine.Statement, write bool, out *grid.Grid) error {
	stmt, err := c.prepare(s.SQL, write)
	if err != nil {
		return err
	}
	if err := bind(stmt, s.Params); err != nil {
		return err
	}
	columns := make([]string, stmt.ColumnCount())
	for i := range columns {
		columns[i] = stmt.ColumnName(i)
	}
	out.Start(columns)
	cells := make([]grid.Cell, len(columns))
	for stmt.Step() {
		for i := range cells {
			cells[i] = cell(stmt, i)
		}
		if !out.Add(cells) && !write {
			break
		}
	}
	return cmp.Or(stmt.Err(), stmt.Close())
}

func bind(stmt *sqlite3.Stmt, params []any) (err error) {
	if stmt.BindCount() != len(params) {
		return engine.ParamCount(stmt.BindCount(), len(params))
	}
	for i := 1; i <= len(params) && err == nil; i++ {
		param := params[i-1]
		// SQLite takes $2 for a name, and would number it by its place.
		if n, err := strconv.Atoi(strings.TrimLeft(stmt.BindName(i), "$:")); err == nil {
			if n < 1 || n > len(params) {
				return engine.ParamCount(n, len(params))
			}
			param = params[n-1]
		}
		switch v := param.(type) {
		case bool:
			err = stmt.BindBool(i, v)
		case int64:
			err = stmt.BindInt64(i, v)
		case json.Number:
			f, _ := v.Float64() // checked by dbtools
			err = stmt.BindFloat(i, f)
		case string:
			err = stmt.BindText(i, v)
		case []byte:
			err = stmt.BindBlob(i, v)
		}
	}
	return err
}

func cell(stmt *sqlite3.Stmt, i int) grid.Cell {
	switch stmt.ColumnType(i) {
	case sqlite3.INTEGER:
		return grid.Cell{Kind: grid.Number, Data: strconv.AppendInt(nil, stmt.ColumnInt64(i), 10)}
	case sqlite3.FLOAT:
		return grid.Cell{Kind: grid.Number, Data: []byte(formatReal(stmt.ColumnFloat(i)))}
	case sqlite3.TEXT:
		return grid.Cell{Kind: grid.Text, Data: stmt.ColumnRawText(i)}
	case sqlite3.BLOB:
		return grid.Cell{Kind: grid.Blob, Data: stmt.ColumnRawBlob(i)}
	}
	return grid.Cell{Kind: grid.Null}
}

// formatReal gives the shortest digits that read back exactly, and that do not
// look like an integer.
func formatReal(f float64) string {
	if math.IsInf(f, 0) {
		return strings.TrimPrefix(fmt.Sprint(f), "+") + "inity"
	}
	text := engine.FormatFloat(f, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// explain gives SQLite's error a code, and drops the system's, which has a path.
func explain(ctx context.Context, err error) error {
	if _, ok := errors.AsType[*core.Error](err); ok || err == nil {
		return err
	}
	code, _ := errors.AsType[sqlite3.ErrorCode](err)
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "sqlite3: "), "SQL logic error: ")
	switch {
	case code == sqlite3.BUSY || code == sqlite3.LOCKED:
		return core.Errorf(core.ErrConflict, "another program has the database locked; try again")
	case ctx.Err() != nil:
		return core.ContextError(ctx)
	}
	switch code {
	case sqlite3.AUTH:
		return core.Errorf(core.ErrDenied, "SQLite refused: other files, transactions, and pragmas that set something are not allowed")
	case sqlite3.READONLY, sqlite3.PERM:
		return &core.Error{Code: core.ErrDenied, Message: "the database file cannot be written, or needs recovery by a program that can write it", Cause: err}
	case sqlite3.CANTOPEN, sqlite3.IOERR, sqlite3.FULL:
		return &core.Error{Code: core.ErrUnavailable, Message: strings.TrimPrefix(code.Error(), "sqlite3: "), Cause: err}
	case sqlite3.CONSTRAINT:
		return engine.Failure(core.ErrConflict, message)
	case sqlite3.TOOBIG:
		return engine.Failure(core.ErrTooLarge, message)
	case sqlite3.ERROR, sqlite3.MISMATCH, sqlite3.RANGE:
		return explainMistake(message)
	}
	return engine.Failure(core.ErrFailed, message)
}

func explainMistake(message string) error {
	for _, words := range []string{"no such table: ", "no such column: ", " has no column named "} {
		if _, name, ok := strings.Cut(message, words); ok {
			name, _, _ = strings.Cut(name, " - should this be")
			return (&engine.Missing{Column: strings.Contains(words, "column"), Name: name}).NotFound(message)
		}
	}
	return engine.Failure(core.ErrInvalidInput, message)
}

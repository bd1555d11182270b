package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	client "github.com/go-sql-driver/mysql"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/grid"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

func (d *driver) Exec(ctx context.Context, st engine.Statement, ceiling engine.Ceiling, out *grid.Grid) (count engine.Count, err error) {
	verb := sqltext.MySQL.Lead(st.SQL)[0]
	changesRows := slices.Contains([]string{"insert", "update", "delete", "replace"}, verb)
	if verb == "select" && ceiling > 0 {
		return count, core.Errorf(core.ErrDenied, "a statement may change at most %d rows here, and those of a function cannot be counted; use INSERT, UPDATE or DELETE", ceiling)
	}
	err = d.transact(ctx, "READ WRITE", func(s *session) error {
		stepwise := commitsInSteps(st.SQL)
		if stepwise { // a mistake that is found here has changed nothing
			if err := s.parse(ctx, sqltext.MySQL.Trim(st.SQL)); err != nil && !isError(err, cannotPrepare) {
				return err
			}
		}
		returned, err := s.run(ctx, st, true, out)
		if isError(err, cannotPrepare) && slices.Contains([]string{"create", "alter", "drop"}, verb) {
			err = s.runUnprepared(ctx, st)
		}
		// Statements that do not change rows, such as ALTER, commit by themselves.
		if err != nil && (s.abandoned || ctx.Err() != nil) && (!changesRows && verb != "select" || !d.allTransactional(ctx)) {
			s.abandoned = true
			return engine.UnknownOutcome()
		}
		if e, answered := errors.AsType[*client.MySQLError](err); answered && stepwise && !neverCalled(e, st.SQL) {
			return core.Errorf(core.ErrInterrupted, "MySQL may have kept the part of this statement that ran before it failed, so check before trying again: %v", explain(ctx, err))
		}
		if slices.Contains([]string{"select", "call", "do"}, verb) {
			out.Note("MySQL does not count all the rows that functions and procedures change")
		}
		if err == nil && len(out.Columns) == 0 {
			err = s.each(ctx, "SELECT greatest(ROW_COUNT(), 0)", func(row []string) { count.Direct, _ = strconv.ParseInt(row[0], 10, 64) })
		} else if changesRows {
			count.Direct = returned
		}
		if err = cmp.Or(err, ceiling.Check(count), ctx.Err()); err == nil {
			err = s.noteWarnings(ctx, out)
		}
		if err != nil {
			return s.rollBack(ctx, err)
		}
		return s.commit(ctx)
	})
	return count, err
}

// commitsInSteps reports whether a statement can fail with a part of it done for
// good: a procedure may commit, a DROP of several names drops those that it can,
// and CREATE OR REPLACE drops first.
func commitsInSteps(sql string) bool {
	lead := sqltext.MySQL.Lead(sql)
	return lead[0] == "call" || lead[0] == "drop" && strings.Contains(sql, ",") || lead == [3]string{"create", "or", "replace"}
}

// neverCalled reports whether a CALL's own procedure, and not one within it, was
// missing, forbidden or given the wrong number of arguments.
func neverCalled(e *client.MySQLError, sql string) bool {
	lead := sqltext.MySQL.Lead(sql)
	return lead[0] == "call" && slices.Contains([]uint16{1305, 1318, 1370}, e.Number) &&
		strings.Contains(strings.NewReplacer(";", " ", "'", " ").Replace(strings.ToLower(e.Message)), "."+lead[1]+" ")
}

// allTransactional reports whether a lost connection is sure to undo its changes.
func (d *driver) allTransactional(ctx context.Context) (all bool) {
	ctx, cancel := engine.CleanupContext(ctx)
	defer cancel()
	if s, err := d.connect(ctx); err == nil {
		defer s.close()
		_ = s.each(ctx, `SELECT count(*) FROM information_schema.tables JOIN information_schema.engines USING (engine)
			WHERE table_schema = DATABASE() AND transactions <> 'YES'`, func(row []string) { all = row[0] == "0" }) // no answer is no
	}
	return all
}

func (s *session) commit(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), engine.ServerTimeLimit(ctx)+engine.Grace)
	defer cancel()
	err := s.do(ctx, "COMMIT")
	if _, answered := errors.AsType[*client.MySQLError](err); err != nil && !answered {
		return engine.UnknownOutcome()
	}
	return err
}

// rollBack returns the cause, unless some of the changes could not be undone.
func (s *session) rollBack(ctx context.Context, cause error) error {
	const incompleteRollback = "1196"
	kept := false
	if s.do(ctx, "ROLLBACK") == nil {
		_ = s.each(ctx, "SHOW WARNINGS", func(row []string) { kept = kept || row[1] == incompleteRollback }) // the cause matters more
	}
	if kept {
		return core.Errorf(core.ErrInterrupted, "the table's storage engine has no transactions, so the rows that were changed stay changed, despite this: %v", explain(ctx, cause))
	}
	return cause
}

// noteWarnings adds the server's warnings to the result. The server only warns when it
// cuts a result, as it does for GROUP_CONCAT and for deep recursion.
func (s *session) noteWarnings(ctx context.Context, out *grid.Grid) error {
	return s.each(ctx, "SHOW WARNINGS LIMIT 2", func(row []string) { out.Note("warning: " + row[2]) })
}

// prepare takes one statement only, whatever the text.
func (s *session) prepare(ctx context.Context, text string) (*sql.Stmt, error) {
	stmt, err := s.PrepareContext(ctx, text)
	if isError(err, syntaxError) && sqltext.MySQL.Several(text) && sqltext.MySQL.Lead(text)[0] != "create" {
		return nil, engine.Several()
	}
	return stmt, err
}

// run fills out with the statement's rows, and counts them. A write runs to its end.
func (s *session) run(ctx context.Context, st engine.Statement, write bool, out *grid.Grid) (returned int64, err error) {
	stmt, err := s.prepare(ctx, sqltext.MySQL.Trim(st.SQL))
	if err != nil {
		return 0, err
	}
	// Closing rows would read them all, unless their context has ended.
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	rows, err := stmt.QueryContext(ctx, st.Params...)
	if err != nil {
		s.abandoned = ctx.Err() != nil || errors.Is(err, client.ErrInvalidConn)
		return 0, err
	}
	defer rows.Close()
	kinds, err := s.start(rows, out)
	if err != nil {
		return 0, err
	}
	cells := make([]grid.Cell, len(kinds))
	err = scan(s, rows, func(values []any) bool {
		for i, v := range values {
			cells[i] = cell(kinds[i], v)
		}
		returned++
		s.abandoned = !out.Add(cells) && !write
		return !s.abandoned
	})
	if s.abandoned {
		abandon()
		s.allowance.Store(0) // in case the library reads on before it notices
	} else if err == nil && write {
		err = s.skipLaterResults(rows, out)
	}
	return returned, err
}

// runUnprepared is for what MySQL parses but cannot prepare, such as a trigger or a routine.
// It is still one statement, since the connection does not allow several.
func (s *session) runUnprepared(ctx context.Context, st engine.Statement) error {
	if len(st.Params) > 0 {
		return engine.ParamCount(0, len(st.Params))
	}
	err := s.do(ctx, sqltext.MySQL.Trim(st.SQL))
	s.abandoned = err != nil && (ctx.Err() != nil || errors.Is(err, client.ErrInvalidConn))
	return err
}

// skipLaterResults reads to the end of a procedure, which may fail after it has
// returned rows.
func (s *session) skipLaterResults(rows *sql.Rows, out *grid.Grid) error {
	for first := true; rows.NextResultSet(); first = false {
		if first {
			out.Note("only the first of several results is shown")
		}
		if err := scan(s, rows, func([]any) bool { return true }); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (s *session) start(rows *sql.Rows, out *grid.Grid) ([]grid.Kind, error) {
	types, err := rows.ColumnTypes()
	columns, kinds, zoned := make([]string, len(types)), make([]grid.Kind, len(types)), false
	for i, t := range types {
		name := t.DatabaseTypeName()
		columns[i], kinds[i], zoned = t.Name(), grid.Text, zoned || name == "TIMESTAMP"
		if name == "DECIMAL" || strings.HasSuffix(name, "BIGINT") {
			kinds[i] = grid.Number
		} else if name == "BIT" || name == "GEOMETRY" || name == "VECTOR" || strings.HasSuffix(name, "BLOB") || strings.HasSuffix(name, "BINARY") {
			kinds[i] = grid.Blob
		}
	}
	out.Start(columns)
	if zoned {
		out.Note("TIMESTAMP columns are in the zone " + s.zone)
	}
	return kinds, err
}

func cell(kind grid.Kind, value any) grid.Cell {
	switch v := value.(type) {
	case nil:
		return grid.Cell{Kind: grid.Null}
	case []byte:
		return grid.Cell{Kind: kind, Data: v}
	case float32:
		return grid.Cell{Kind: grid.Number, Data: []byte(engine.FormatFloat(float64(v), 32))}
	case float64:
		return grid.Cell{Kind: grid.Number, Data: []byte(engine.FormatFloat(v, 64))}
	}
	return grid.Cell{Kind: grid.Number, Data: fmt.Append(nil, value)}
}

const (
	syntaxError   = 1064
	cannotPrepare = 1295
	misplacedInto = 3954
)

var (
	firstQuoted = regexp.MustCompile(`'([^']*)'`)
	paramCount  = regexp.MustCompile(`^sql: expected (\d+) arguments, got (\d+)`)
)

func explain(ctx context.Context, err error) error {
	if _, ok := errors.AsType[*core.Error](err); ok || err == nil {
		return err
	}
	if m := paramCount.FindStringSubmatch(err.Error()); m != nil {
		want, _ := strconv.Atoi(m[1]) // both are digits
		got, _ := strconv.Atoi(m[2])
		return engine.ParamCount(want, got)
	}
	e, ok := errors.AsType[*client.MySQLError](err)
	switch {
	case ctx.Err() != nil:
		return core.ContextError(ctx)
	case !ok:
		return engine.Unreachable(err)
	}
	code := cmp.Or(map[string]core.Code{
		"23": core.ErrConflict, "40": core.ErrConflict, "21": core.ErrInvalidInput, "22": core.ErrInvalidInput,
		"42": core.ErrInvalidInput, "28": core.ErrDenied, "08": core.ErrUnavailable,
	}[string(e.SQLState[:2])], core.ErrFailed)
	switch e.Number {
	case 1792:
		return engine.NotRead()
	case 1146, 1054:
		if m := firstQuoted.FindStringSubmatch(e.Message); m != nil {
			return (&engine.Missing{Column: e.Number == 1054, Name: m[1]}).NotFound(e.Message)
		}
	case 1044, 1142, 1143, 1227, 1370:
		code = core.ErrDenied
	case 1205, 1364, 3819: // a lock's timeout; a required column left out; a CHECK
		code = core.ErrConflict
	case 1366: // a value of the wrong type
		code = core.ErrInvalidInput
	case 3636: // too deep a recursion
		code = core.ErrTooLarge
	case 1969, 3024:
		code = core.ErrTimeout
	}
	return engine.Failure(code, e.Message)
}

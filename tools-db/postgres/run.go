package postgres

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/grid"
)

// changesQuery counts the rows that the session has written by any means: in a
// WITH clause, a function, a trigger or a cascade.
const changesQuery = `SELECT coalesce(sum(pg_catalog.pg_stat_get_xact_tuples_inserted(oid) + pg_catalog.pg_stat_get_xact_tuples_updated(oid)
		+ pg_catalog.pg_stat_get_xact_tuples_deleted(oid)), 0), pg_catalog.current_setting('track_counts')
	FROM pg_catalog.pg_class WHERE relkind = 'r' AND relnamespace <> 'pg_catalog'::regnamespace`

func (d *driver) Exec(ctx context.Context, s engine.Statement, ceiling engine.Ceiling, out *grid.Grid) (count engine.Count, err error) {
	err = d.transact(ctx, "", func(c *conn) error {
		before, err := c.changes(ctx, ceiling)
		if err != nil {
			return err
		}
		tag, err := c.run(ctx, s, out)
		if err != nil {
			return err
		}
		// Deferred triggers must run before the count.
		if err := c.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE").Close(); err != nil {
			return err
		}
		after, err := c.changes(ctx, ceiling)
		if !tag.Select() || len(out.Columns) == 0 { // CREATE TABLE AS has the tag of a SELECT
			count.Direct = tag.RowsAffected()
		}
		count.Indirect = max(after-before-count.Direct, 0)
		if err := cmp.Or(err, ceiling.Check(count), ctx.Err()); err != nil {
			return err
		}
		return c.commit(ctx)
	})
	return count, err
}

func (c *conn) changes(ctx context.Context, ceiling engine.Ceiling) (int64, error) {
	var result []string
	if err := c.each(ctx, changesQuery, func(row []string) { result = row }); err != nil {
		return 0, err
	}
	if ceiling > 0 && result[1] != "on" {
		return 0, core.Errorf(core.ErrUnavailable, "the limit on changed rows needs the server's track_counts setting")
	}
	return strconv.ParseInt(result[0], 10, 64)
}

func (c *conn) commit(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), engine.ServerTimeLimit(ctx)+engine.Grace)
	defer cancel()
	err := c.Exec(ctx, "COMMIT").Close()
	if e, ok := errors.AsType[*pgconn.PgError](err); err == nil || ok && e.SeverityUnlocalized == "ERROR" {
		return err
	}
	return engine.UnknownOutcome()
}

// run sends one statement over the extended protocol, with every value as text.
func (c *conn) run(ctx context.Context, s engine.Statement, out *grid.Grid) (pgconn.CommandTag, error) {
	params := make([][]byte, len(s.Params))
	for i, param := range s.Params {
		if blob, ok := param.([]byte); ok {
			params[i] = hex.AppendEncode([]byte(`\x`), blob)
		} else if param != nil {
			params[i] = fmt.Append([]byte{}, param)
		}
	}
	result := c.ExecParams(ctx, s.SQL, params, nil, nil, nil)
	fields := result.FieldDescriptions()
	columns, cells := make([]string, len(fields)), make([]grid.Cell, len(fields))
	for i, field := range fields {
		columns[i] = field.Name
	}
	out.Start(columns)
	for result.NextRow() {
		for i, value := range result.Values() {
			cells[i] = cell(fields[i].DataTypeOID, value, out.Limits.CellBytes)
		}
		if !out.Add(cells) {
			break
		}
	}
	return result.Close()
}

func cell(oid uint32, value []byte, limit int) grid.Cell {
	const boolean, bytea, int8, int2, int4, objectID, float4, float8, numeric = 16, 17, 20, 21, 23, 26, 700, 701, 1700
	if value == nil {
		return grid.Cell{Kind: grid.Null}
	}
	switch oid {
	case boolean:
		return grid.Cell{Kind: grid.Bool, Data: strconv.AppendBool(nil, string(value) == "t")}
	case int2, int4, int8, objectID, float4, float8, numeric:
		return grid.Cell{Kind: grid.Number, Data: value}
	case bytea:
		if len(value) >= 2 && string(value[:2]) == `\x` {
			digits := value[2:]
			if start, err := hex.AppendDecode(nil, digits[:2*min(len(digits)/2, limit)]); err == nil {
				return grid.Cell{Kind: grid.Blob, Data: start, Size: len(digits) / 2}
			}
		}
	}
	return grid.Cell{Kind: grid.Text, Data: value}
}

const syntaxError, notSupported = "42601", "0A000"

// missingName finds the name in messages such as: column t.nme does not exist.
var missingName = regexp.MustCompile(`^(?:column|relation) ("[^"]*"|\S+)`)

func (d *driver) explain(ctx context.Context, err error) error {
	if _, ok := errors.AsType[*core.Error](err); ok || err == nil {
		return err
	}
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		if _, connecting := errors.AsType[*pgconn.ConnectError](err); !connecting {
			return d.config.RowTooLarge()
		}
	}
	e, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case ctx.Err() != nil:
		return core.ContextError(ctx)
	case !ok:
		return engine.Unreachable(err)
	case e.Code == "25006":
		return engine.NotRead()
	case e.Code == syntaxError && e.Routine == "exec_parse_message":
		return engine.Several()
	case e.Code == "42P01" || e.Code == "42703":
		if m := missingName.FindStringSubmatch(e.Message); m != nil {
			return (&engine.Missing{Column: e.Code == "42703", Name: strings.Trim(m[1], `"`)}).NotFound(e.Message)
		}
	case e.Code == "08P01" || e.Code == "42P18":
		e.Hint = "placeholders are $1, $2 and so on, with one value in params for each"
	case e.Code == "22P02" && e.Routine == "array_in":
		e.Hint = `give an array as text, such as "{1,2}"`
	}
	parts := slices.DeleteFunc([]string{e.Message, e.Detail, e.Hint}, func(part string) bool { return part == "" })
	return engine.Failure(codeOf(e.Code), strings.Join(parts, "; "))
}

func codeOf(state string) core.Code {
	class := state[:min(2, len(state))]
	switch {
	case state == "42501":
		return core.ErrDenied
	case state == "57014":
		return core.ErrTimeout
	case class == "23" || class == "40" || class == "55" || class == "2B":
		return core.ErrConflict
	case class == "42" || class == "22" || class == "21" || class == "0A" || class == "25" || state == "08P01":
		return core.ErrInvalidInput
	case class == "54":
		return core.ErrTooLarge
	case class == "08" || class == "53" || class == "57":
		return core.ErrUnavailable
	}
	return core.ErrFailed
}

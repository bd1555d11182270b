package dbtools

import (
	"context"
	"fmt"
	"strings"

	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/grid"
)

// QueryArgs are the arguments of db_query.
type QueryArgs struct {
	SQL      string  `json:"sql" desc:"One statement."`
	Params   []Param `json:"params,omitempty" desc:"Values for the placeholders, in order. CAST one that must be a number."`
	Database string  `json:"database,omitempty" desc:"Needed if there are several."`
}

// ExecArgs are the arguments of db_exec.
type ExecArgs struct {
	SQL      string  `json:"sql" desc:"One statement."`
	Params   []Param `json:"params,omitempty" desc:"Values for the placeholders, in order. CAST one that must be a number."`
	Database string  `json:"database,omitempty" desc:"Needed if there are several."`
}

// Rows is the result of a query.
type Rows struct {
	// Columns may repeat a name.
	Columns []string  `json:"columns"`
	Rows    [][]Value `json:"rows"`
	// Truncated says that the query has more rows than these.
	Truncated bool `json:"truncated,omitempty"`
	// Notes are the engine's warnings, and what else a reader must know.
	Notes []string `json:"notes,omitempty"`
}

func rowsOf(g *grid.Grid) *Rows {
	return &Rows{Columns: g.Columns, Rows: mapCells(g.Rows, valueOf), Truncated: g.Full, Notes: g.Notes}
}

// String returns the rows as CSV, and a last line that counts them.
func (r *Rows) String() string {
	return r.format(fmt.Sprintf("truncated, there are more: aggregate, filter, or use ORDER BY and LIMIT, and raise OFFSET by %d", len(r.Rows)))
}

func (r *Rows) format(truncated string) string {
	text, remarks := grid.Format(r.Columns, mapCells(r.Rows, Value.inGrid))
	last := []string{plural(int64(len(r.Rows)), "row")}
	if r.Truncated {
		last = append(last, truncated)
	}
	return text + "\n(" + strings.Join(append(append(last, remarks...), r.Notes...), "; ") + ")"
}

// A Change is the result of a write that was committed.
type Change struct {
	// Changed counts the rows that the statement inserted, updated or deleted.
	Changed int64 `json:"changed"`
	// Indirect counts more that changed through triggers, cascades and the
	// like. MySQL does not report them.
	Indirect int64 `json:"indirect,omitempty"`
	// Returned holds the rows of a RETURNING clause.
	Returned *Rows `json:"returned,omitempty"`
	// Notes are the engine's warnings.
	Notes []string `json:"notes,omitempty"`
}

// String counts the changed rows, and shows any that were returned.
func (c *Change) String() string {
	text := "committed: " + plural(c.Changed, "row") + " changed"
	if c.Indirect > 0 {
		text += fmt.Sprintf(", and %d indirectly", c.Indirect)
	}
	text = strings.Join(append([]string{text}, c.Notes...), "; ")
	if c.Returned != nil {
		text += "\n" + c.Returned.format("truncated, more were returned")
	}
	return text
}

// Query runs one statement that only reads.
func (d *Databases) Query(ctx context.Context, args QueryArgs) (*Rows, error) {
	db, err := find(d.takingSQL(), args.Database)
	if err != nil {
		return nil, err
	}
	return d.query(ctx, db, args)
}

// Exec runs one statement in a transaction of its own, on a database that has
// [Database.Write]. After an error nothing has changed, unless the error says so.
func (d *Databases) Exec(ctx context.Context, args ExecArgs) (*Change, error) {
	db, err := find(d.takingSQL(), args.Database)
	if err != nil {
		return nil, err
	}
	return d.exec(ctx, db, QueryArgs(args))
}

func (d *Databases) query(ctx context.Context, db *database, args QueryArgs) (*Rows, error) {
	out := d.newGrid(ctx)
	err := d.run(ctx, db, args, func(ctx context.Context, s engine.Statement) error { return db.reader.Query(ctx, s, out) })
	if err != nil {
		return nil, err
	}
	return rowsOf(out), nil
}

func (d *Databases) exec(ctx context.Context, db *database, args QueryArgs) (*Change, error) {
	out := d.newGrid(ctx)
	var count engine.Count
	err := d.run(ctx, db, args, func(ctx context.Context, s engine.Statement) (err error) {
		if err = db.checkWrite(s.SQL); err == nil {
			count, err = db.writer.Exec(ctx, s, engine.Ceiling(db.MaxChangedRows), out)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	change := &Change{Changed: count.Direct, Indirect: count.Indirect, Notes: out.Notes}
	out.Notes = nil
	if len(out.Columns) > 0 {
		change.Returned = rowsOf(out)
	}
	return change, nil
}

// run checks a statement's text and parameters, and passes it to a driver under the
// time limit. Every statement goes through here.
func (d *Databases) run(ctx context.Context, db *database, args QueryArgs, do func(context.Context, engine.Statement) error) error {
	dialect, sql := db.reader.Dialect(), strings.TrimPrefix(args.SQL, "\ufeff")
	if err := checkText(dialect, sql); err != nil {
		return err
	}
	params, err := plainValues(args.Params)
	if err != nil {
		return err
	}
	return d.withTimeLimit(ctx, db, func(ctx context.Context) error {
		return db.advise(ctx, sql, do(ctx, engine.Statement{SQL: sql, Params: params}))
	})
}

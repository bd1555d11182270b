package dbtools

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/grid"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// A Source says where a database is. The packages sqlite, postgres and mysql
// make them. Printing one shows no address or password.
type Source struct{ opener }

type (
	opener   = engine.Opener[Table]
	dbDriver = engine.Driver[Table]
)

// String names the engine, such as "PostgreSQL", or is "none" for the zero Source.
func (s Source) String() string { return cmp.Or(string(engine.DialectOf(&s.opener)), "none") }

// A Database is one database that the host grants.
type Database struct {
	// Name is what the model calls it: up to 64 letters, digits, _ and -.
	Name   string
	Source Source

	// Write grants db_exec on this database.
	Write bool
	// WriteSource, if set, is used for writes in place of Source, whose account
	// then needs no right but SELECT.
	WriteSource Source
	// MaxChangedRows rolls back a statement that changes more rows. It also
	// refuses those whose effect cannot be counted, such as DROP and TRUNCATE.
	// Zero is no limit.
	MaxChangedRows int64

	// NamedQueriesOnly keeps the database from db_schema, db_query and db_exec,
	// so that only [Options.Queries] reach it.
	NamedQueriesOnly bool
	// UnsafeAllowPrivilegedAccount accepts a superuser, or an account with
	// rights to the server's files. The model may then be able to use them.
	UnsafeAllowPrivilegedAccount bool
}

// Options configures [Databases]. The zero value has the default limits. A
// result is also sized to [core.OutputLimit].
type Options struct {
	// Queries are published as tools of their own.
	Queries []NamedQuery
	// MaxRows is the most rows in a result. The default is 200, and 100,000 for a
	// program: a caller that sets [core.Call.MaxOutputBytes].
	MaxRows int
	// MaxCellBytes is the length at which a value is cut. The default is 4 KiB, and
	// 1 MiB for a program.
	MaxCellBytes int
	// MaxMemoryBytes bounds SQLite's memory for one call, and a quarter of it
	// bounds one row from a server. The default is 64 MiB, and the range is
	// from 4 MiB to 2 GiB.
	MaxMemoryBytes int64
	// Timeout bounds each call. The default is 30 seconds.
	Timeout time.Duration
}

// Databases is a set of named databases. Its methods are the guarded primitives
// behind its [Databases.Tools], and are safe for concurrent use. Their errors
// are [*core.Error]s.
type Databases struct {
	opts   Options
	all    []*database
	named  []core.ToolDefinition
	closed atomic.Bool
	// forPrograms has the limits on rows and values for a caller that is a program.
	forPrograms grid.Limits
}

type database struct {
	Database
	reader, writer dbDriver
}

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// New checks the configuration. It connects to nothing: each database is first
// reached by the first call that uses it, or by [Databases.Check].
func New(databases []Database, opts Options) (*Databases, error) {
	forPrograms := grid.Limits{Rows: min(cmp.Or(opts.MaxRows, engine.ProgramMaxRows), 1<<30), CellBytes: cmp.Or(opts.MaxCellBytes, 1<<20)}
	opts.MaxRows, opts.MaxCellBytes = cmp.Or(opts.MaxRows, engine.DefaultMaxRows), cmp.Or(opts.MaxCellBytes, 4<<10)
	opts.MaxMemoryBytes, opts.Timeout = cmp.Or(opts.MaxMemoryBytes, engine.DefaultMaxMemory), cmp.Or(opts.Timeout, 30*time.Second)
	switch {
	case len(databases) == 0:
		return nil, core.Errorf(core.ErrInvalidInput, "no database is given")
	case opts.MaxRows < 0 || opts.MaxCellBytes < 0 || opts.Timeout < 0:
		return nil, core.Errorf(core.ErrInvalidInput, "the limits on rows, bytes and time cannot be negative")
	case opts.MaxMemoryBytes < 4<<20 || opts.MaxMemoryBytes > 2<<30:
		return nil, core.Errorf(core.ErrInvalidInput, "the limit on memory must be from 4 MiB to 2 GiB")
	}
	opts.MaxRows = min(opts.MaxRows, 1<<30)
	d := &Databases{opts: opts, forPrograms: forPrograms}
	for _, db := range databases {
		if err := d.add(db); err != nil {
			return nil, err
		}
	}
	for _, q := range opts.Queries {
		if err := d.publish(q); err != nil {
			return nil, about("the query "+quote(q.Name), err)
		}
	}
	return d, nil
}

func (d *Databases) add(spec Database) error {
	if len(spec.Name) > 64 || !validName.MatchString(spec.Name) { // it may be a misplaced URL, so it is not repeated
		return core.Errorf(core.ErrInvalidInput, "a database's name must be 1 to 64 letters, digits, _ and -")
	}
	config := engine.Config{Write: spec.Write, AllowPrivileged: spec.UnsafeAllowPrivilegedAccount, MaxMemory: d.opts.MaxMemoryBytes}
	reader, readErr := engine.Open(&spec.Source, config)
	writer, writeErr := engine.Open(&spec.WriteSource, config)
	err := cmp.Or(readErr, writeErr)
	switch {
	case err != nil:
	case reader == nil:
		err = core.Errorf(core.ErrInvalidInput, "it has no Source")
	case slices.Contains(names(d.all), spec.Name):
		err = core.Errorf(core.ErrInvalidInput, "the name is given twice")
	case spec.MaxChangedRows < 0:
		err = core.Errorf(core.ErrInvalidInput, "the limit on changed rows cannot be negative")
	case writer != nil && (!spec.Write || writer.Dialect() != reader.Dialect()):
		err = core.Errorf(core.ErrInvalidInput, "a source for writes needs the write grant, and the same engine as the one for reads")
	}
	if err != nil {
		return about("the database "+quote(spec.Name), err)
	}
	d.all = append(d.all, &database{spec, reader, cmp.Or(writer, reader)})
	return nil
}

// Close closes idle connections. Calls in progress finish, and later ones fail.
func (d *Databases) Close() error {
	d.closed.Store(true)
	var err error
	for _, db := range d.all {
		err = errors.Join(err, db.reader.Close(), db.writer.Close())
	}
	return err
}

// Check connects to the named database, and returns what a call would meet: a
// server that is down, a wrong password, or an account with too many rights.
func (d *Databases) Check(ctx context.Context, name string) error {
	db, err := find(d.all, name)
	if err != nil {
		return err
	}
	return d.withTimeLimit(ctx, db, func(ctx context.Context) error {
		for _, driver := range slices.Compact([]dbDriver{db.reader, db.writer}) {
			if err := driver.Query(ctx, engine.Statement{SQL: "SELECT 1"}, d.newGrid(ctx)); err != nil {
				return err
			}
		}
		return nil
	})
}

// takingSQL returns the databases that take the model's own SQL.
func (d *Databases) takingSQL() []*database {
	return slices.DeleteFunc(slices.Clone(d.all), func(db *database) bool { return db.NamedQueriesOnly })
}

func names(databases []*database) (all []string) {
	for _, db := range databases {
		all = append(all, db.Name)
	}
	return all
}

func find(among []*database, name string) (*database, error) {
	known := names(among)
	i := slices.Index(known, name)
	switch {
	case i >= 0:
		return among[i], nil
	case len(among) == 0:
		return nil, core.Errorf(core.ErrDenied, "only named queries are granted")
	case name == "" && len(among) == 1:
		return among[0], nil
	case name == "":
		return nil, core.Errorf(core.ErrInvalidInput, "say which database to use: %s", strings.Join(known, ", "))
	}
	return nil, core.Errorf(core.ErrNotFound, "there is no database of that name; the databases are %s", strings.Join(known, ", "))
}

// withTimeLimit runs one call, and ends it when its time is up.
func (d *Databases) withTimeLimit(ctx context.Context, db *database, do func(context.Context) error) error {
	if d.closed.Load() {
		return core.Errorf(core.ErrUnavailable, "the databases are closed")
	}
	if err := core.ContextError(ctx); err != nil {
		return err
	}
	// A server is told the deadline, which a clock that can stop does not have. Only
	// SQLite waits for memory.
	startClock := context.WithTimeout
	if db.reader.Dialect() == sqltext.SQLite {
		startClock = core.WithWorkLimit
	}
	limited, cancel := startClock(ctx, d.opts.Timeout)
	defer cancel()
	err := do(limited)
	if errors.Is(err, core.ErrTimeout) && limited.Err() != nil && ctx.Err() == nil {
		return core.Errorf(core.ErrTimeout, "the statement was stopped after %v, and nothing was committed; narrow it, or look at its plan with EXPLAIN", d.opts.Timeout)
	}
	return err
}

func (d *Databases) newGrid(ctx context.Context) *grid.Grid {
	limits := grid.Limits{Rows: d.opts.MaxRows, CellBytes: d.opts.MaxCellBytes}
	if core.CallFrom(ctx).MaxOutputBytes > 0 {
		limits = d.forPrograms
	}
	limits.Bytes = core.OutputLimit(ctx)
	return &grid.Grid{Limits: limits}
}

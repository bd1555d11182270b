package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// DecoderOptions configures [NewDecoder] and [NewTableEngine]. Each limit has the
// meaning and the default that it has in [dbtools.Options].
type DecoderOptions struct {
	MaxRows        int
	MaxCellBytes   int
	MaxMemoryBytes int64
	Timeout        time.Duration
}

// NewDecoder returns a decoder that shows a database's schema with row counts,
// one table's for the selector entry, or the rows of a read-only query. Its Data
// is a [*dbtools.Schema] or [*dbtools.Rows].
//
// It reads only through the document and its FS, takes no lock and creates no
// file. It sees the rows in a live -wal file, or says that it cannot.
func NewDecoder(opts DecoderOptions) (core.Decoder, error) {
	d, err := newDecoder(opts)
	if err != nil {
		return nil, err
	}
	return d, nil
}

func newDecoder(opts DecoderOptions) (*decoder, error) {
	d := &decoder{slots: engine.NewSlots(), opts: dbtools.Options{
		MaxRows: opts.MaxRows, MaxCellBytes: opts.MaxCellBytes, MaxMemoryBytes: opts.MaxMemoryBytes, Timeout: opts.Timeout,
	}}
	db, err := d.open(context.Background(), 0, nil) // this checks the limits, and reads nothing
	if err != nil {
		return nil, err
	}
	return d, db.Close()
}

type decoder struct {
	opts  dbtools.Options
	slots engine.Slots
}

func (*decoder) Sniff(head []byte) bool { return bytes.HasPrefix(head, []byte("SQLite format 3\x00")) }

func (d *decoder) Decode(ctx context.Context, doc core.Document) (core.Result, error) {
	if doc.Pages != "" || doc.Offset != 0 && doc.Offset != 1 || doc.Entry != "" && doc.Query != "" {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "this is a SQLite database: give query (SQL, with LIMIT and OFFSET), or entry (a table), or neither for the schema")
	}
	if err := doc.CheckSelectors("a SQLite database", "entry", "query"); err != nil {
		return core.Result{}, err
	}
	s, caveat := snapshotOf(doc)
	ctx = core.WithOutputLimit(ctx, core.OutputLimit(ctx)-len(caveat)-len(queryHint))
	db, err := d.open(ctx, doc.Limit, s.readPatiently)
	if err != nil {
		return core.Result{}, err
	}
	defer db.Close()
	if strings.TrimSpace(doc.Query) != "" {
		rows, err := db.Query(ctx, dbtools.QueryArgs{SQL: doc.Query})
		if err != nil {
			return core.Result{}, err
		}
		return core.Result{Text: rows.String() + caveat, Data: rows}, nil
	}
	schema, err := db.Schema(ctx, dbtools.SchemaArgs{Table: doc.Entry})
	if err != nil {
		return core.Result{}, err
	}
	if doc.FS != nil {
		caveat += queryHint
	}
	return core.Result{Text: schema.String() + caveat, Data: schema}, nil
}

func (d *decoder) maxMemory() int64 { return cmp.Or(d.opts.MaxMemoryBytes, engine.DefaultMaxMemory) }

// open returns a database for one call, whose connections come from read.
func (d *decoder) open(ctx context.Context, maxRows int, read func(context.Context, engine.Config, func(*conn) error) error) (*dbtools.Databases, error) {
	opts, usual := d.opts, engine.DefaultMaxRows
	if core.CallFrom(ctx).MaxOutputBytes > 0 {
		usual = engine.ProgramMaxRows
	}
	if maxRows > 0 {
		opts.MaxRows = min(maxRows, cmp.Or(opts.MaxRows, usual))
	}
	var source dbtools.Source
	engine.Fill(&source, sqltext.SQLite, func(config engine.Config) (engine.Driver[dbtools.Table], error) {
		return &driver{slots: d.slots, read: func(ctx context.Context, use func(*conn) error) error {
			return smallFirst(ctx, config, func(config engine.Config) error { return read(ctx, config, use) })
		}}, nil
	})
	return dbtools.New([]dbtools.Database{{Name: "database", Source: source}}, opts)
}

const queryHint = "\n(give query for rows, or entry for one table)"

// snapshotOf also returns a line to show if the log is out of reach.
func snapshotOf(doc core.Document) (s snapshot, caveat string) {
	s = snapshot{content: doc.Content, size: doc.Size}
	seesLog := doc.FS != nil
	if seesLog {
		s.stat = func() (fs.FileInfo, error) { return fs.Stat(doc.FS, doc.Name) }
		s.beside = func(suffix string) (fs.File, error) {
			file, err := doc.FS.Open(doc.Name + suffix)
			if errors.Is(err, fs.ErrPermission) {
				return nil, fs.ErrNotExist
			}
			return file, err
		}
		_, err := fs.Stat(doc.FS, doc.Name+"-wal")
		seesLog = !errors.Is(err, fs.ErrPermission)
	}
	if !seesLog && usesWAL(doc.Content) {
		caveat = "\n(the database's -wal file cannot be read, so its newest rows may be missing)"
	}
	return s, caveat
}

func (s snapshot) readPatiently(ctx context.Context, config engine.Config, use func(*conn) error) error {
	for attempt := range 6 {
		time.Sleep(time.Duration(attempt) * clockTick)
		if err := s.read(ctx, config, use); !errors.Is(err, errChanged) {
			return err
		}
	}
	return core.Errorf(core.ErrConflict, "another program is writing the database, or left a write unfinished in its -journal file; try again")
}

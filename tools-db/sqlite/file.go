// Package sqlite connects package dbtools to SQLite files, and lets read_file
// show them. SQLite is compiled in as Go, with FTS5 and R*Tree, and needs no cgo.
//
// Each call gets a new instance of SQLite with a cap on its memory. For a query
// the file is open read-only, and SQLite must find that the compiled statement
// writes nothing. An authorizer and a limit of no attached databases keep every
// statement to its one file, and allow only pragmas that describe.
//
// One call of an SQL function, such as instr on huge values, cannot be
// interrupted. The caller gets its timeout on time all the same, nothing is
// committed, and at most four such calls run for one database.
package sqlite

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// File returns the database at path, which must exist; an empty file is an empty
// database. Links are followed once, by [dbtools.New], and never afterwards.
func File(path string) dbtools.Source {
	var source dbtools.Source
	engine.Fill(&source, sqltext.SQLite, func(config engine.Config) (engine.Driver[dbtools.Table], error) {
		physical, err := filepath.Abs(path)
		if err == nil {
			physical, err = filepath.EvalSymlinks(physical)
		}
		if err != nil {
			return nil, core.Errorf(core.ErrNotFound, "the file cannot be opened: %w", cmp.Or(errors.Unwrap(err), err))
		}
		f := &file{path: physical, config: config}
		if _, err := f.stat(); err != nil {
			return nil, err
		}
		return &driver{slots: engine.NewSlots(), read: f.read, write: f.write}, nil
	})
	return source
}

type file struct {
	path   string
	config engine.Config
}

// stat refuses a file that was replaced by a link, as a command in the workspace
// could do to have another database opened.
func (f *file) stat() (fs.FileInfo, error) {
	physical, _ := filepath.EvalSymlinks(f.path)
	info, err := os.Lstat(f.path)
	if err != nil || !info.Mode().IsRegular() || physical != f.path {
		return nil, core.Errorf(core.ErrUnavailable, "the database is missing, or is not a plain file")
	}
	return info, nil
}

func (f *file) read(ctx context.Context, use func(*conn) error) error {
	if err := f.readAtRest(ctx, use); !errors.Is(err, errChanged) {
		return err
	}
	err := f.connect(ctx, "ro", use)
	if f.config.Write && errors.Is(err, sqlite3.READONLY_ROLLBACK) {
		// A writer has crashed, and only another can undo its work.
		if err = f.write(ctx, func(c *conn) error { return c.Exec("PRAGMA schema_version") }); err == nil {
			err = f.connect(ctx, "ro", use)
		}
	}
	return err
}

func (f *file) write(ctx context.Context, use func(*conn) error) error {
	return f.connect(ctx, "rw", use)
}

// readAtRest reads a database in WAL mode that no program has open, for which a
// read-only connection would create -wal and -shm files and leave them behind.
// For any other it returns errChanged.
func (f *file) readAtRest(ctx context.Context, use func(*conn) error) error {
	named, err := f.stat()
	if err != nil {
		return err
	}
	content, err := os.Open(f.path)
	if err != nil {
		return errChanged
	}
	defer content.Close()
	if opened, err := content.Stat(); err != nil || !os.SameFile(named, opened) || !usesWAL(content) {
		return errChanged
	}
	s := snapshot{content: content, stat: content.Stat, beside: func(suffix string) (fs.File, error) {
		if _, err := os.Lstat(f.path + suffix); err != nil {
			return nil, err
		}
		return nil, errChanged
	}}
	return s.read(ctx, f.config, use)
}

func (f *file) connect(ctx context.Context, mode string, use func(*conn) error) error {
	if _, err := f.stat(); err != nil {
		return err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(f.path), "/"), RawQuery: "_pragma=busy_timeout(5000)&mode=" + mode}
	return connect(ctx, f.config, uri.String(), func(c *conn) error {
		// SQLite has resolved the path itself, and opened the result.
		if c.Filename("main").String() != f.path {
			return core.Errorf(core.ErrUnavailable, "the database has been replaced by a link")
		}
		return use(c)
	})
}

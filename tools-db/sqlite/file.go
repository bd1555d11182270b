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
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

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
		folder, err := openFolder(physical)
		if err != nil {
			return nil, err
		}
		folder.Close()
		f := &file{path: physical, config: config}
		return &driver{slots: engine.NewSlots(), read: f.read, write: f.write}, nil
	})
	return source
}

type file struct {
	path   string
	config engine.Config
}

func (f *file) read(ctx context.Context, use func(*conn) error) error {
	return smallFirst(ctx, f.config, func(config engine.Config) error {
		err := f.readAtRest(ctx, config, use)
		if errors.Is(err, errChanged) {
			err = f.connect(ctx, config, "ro", use)
		}
		if !config.Write || !errors.Is(err, sqlite3.READONLY_ROLLBACK) {
			return err
		}
		// A writer has crashed, and only another can undo its work.
		err = f.connect(ctx, config, "rw", func(c *conn) error { return c.Exec("PRAGMA schema_version") })
		if err != nil {
			return err
		}
		return f.connect(ctx, config, "ro", use)
	})
}

func (f *file) write(ctx context.Context, use func(*conn) error) error {
	return withMemory(ctx, f.config, func(config engine.Config) error { return f.connect(ctx, config, "rw", use) })
}

// readAtRest reads a database in WAL mode that no program has open, for which a
// read-only connection would create -wal and -shm files and leave them behind.
// For any other it returns errChanged.
func (f *file) readAtRest(ctx context.Context, config engine.Config, use func(*conn) error) error {
	folder, err := openFolder(f.path)
	if err != nil {
		return err
	}
	defer folder.Close()
	content, err := os.OpenFile(folder.main, os.O_RDONLY|noWait|noLink, 0)
	if err != nil {
		return errChanged
	}
	defer content.Close()
	if !usesWAL(content) {
		return errChanged
	}
	s := snapshot{content: content, stat: content.Stat, beside: func(suffix string) (fs.File, error) {
		if _, err := os.Lstat(folder.main + suffix); err != nil {
			return nil, err
		}
		return nil, errChanged
	}}
	return s.read(ctx, config, use)
}

func (f *file) connect(ctx context.Context, config engine.Config, mode string, use func(*conn) error) error {
	folder, err := openFolder(f.path)
	if err != nil {
		return err
	}
	defer folder.Close()
	name := "toolports-" + rand.Text()
	vfs.Register(name, folder)
	defer vfs.Unregister(name)
	// With no size allowed, a log that must keep its name is left empty.
	uri := "file:db?_pragma=busy_timeout(5000)&_pragma=journal_size_limit(0)&mode=" + mode + "&vfs=" + name
	return connect(ctx, config, uri, func(c *conn) error {
		defer folder.keepSideFiles(c)
		return use(c)
	})
}

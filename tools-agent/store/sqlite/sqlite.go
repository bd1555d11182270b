// Package sqlite keeps a store in one SQLite file, for the processes of one
// machine. It needs no C compiler and registers no database/sql driver. The file
// must be on a local disk.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/store"
)

const ownersSuffix = "-owners"

// Files returns every file and folder that the store at path may use. Hide them
// from the tools that read files and run commands. All exist while it is open.
func Files(path string) []string {
	files := []string{path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	for _, suffix := range []string{"-wal", "-shm", "-journal", ownersSuffix} {
		files = append(files, path+suffix)
	}
	return files
}

// Open opens the store at path, and makes it and its folder if they are missing.
// Only the user can read its files. A write is on disk before it is acknowledged.
func Open(ctx context.Context, path string, opts store.Options) (*store.Store, error) {
	path, err := create(path)
	if err != nil {
		return nil, err
	}
	// The log is made with the mode of the file.
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "modeof=" + strings.ReplaceAll(url.QueryEscape(path), "+", "%20")}
	conn, err := sqlite3.OpenFlags(address.String(), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
	if err != nil {
		return nil, explain(path, err)
	}
	e := &engine{conn: conn, turn: make(chan struct{}, 1), owners: owners{dir: path + ownersSuffix}}
	var db *records.DB
	if err = e.prepare(ctx, path); err == nil {
		db, err = records.Open(ctx, e, opts.Retention)
	}
	if err != nil {
		// A checkpoint would change the file that has just been refused.
		if info, err := os.Stat(path + "-wal"); err == nil && info.Size() > 0 {
			_, _ = conn.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, true)
		}
		e.Close()
		return nil, explain(path, err)
	}
	st := new(store.Store)
	records.Attach(st, db)
	return st, nil
}

// create makes an empty private file unless there is one, and returns its real path.
func create(path string) (string, error) {
	if path == "" {
		return "", core.Errorf(core.ErrInvalidInput, "the state store's path is empty")
	}
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return "", err
	}
	if err := claim(path); err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", core.Errorf(core.ErrInvalidInput, "%s is not a regular file", path)
	}
	return filepath.EvalSymlinks(path)
}

// claim makes an empty private file, unless the name is taken.
func claim(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return file.Close()
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func explain(path string, err error) error {
	if errors.Is(err, sqlite3.CORRUPT) || errors.Is(err, sqlite3.NOTADB) {
		err = records.Damaged("SQLite cannot read it")
	}
	if e, ok := errors.AsType[*core.Error](err); ok {
		return core.Errorf(e.Code, "%s: %s", path, e.Message)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// prepare changes nothing until it knows that the file is a sound store, or empty.
func (e *engine) prepare(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, records.Timeout)
	defer cancel()
	if err := e.conn.BusyTimeout(records.Timeout); err != nil {
		return err
	}
	if err := e.Transact(ctx, "", func(c records.Conn) error { return examine(c, path) }); err != nil {
		return err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return err
	}
	for {
		// SQLite does not wait for the lock that changes the mode.
		err := e.conn.Exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; SELECT count(*) FROM sqlite_schema`)
		if err == nil {
			// A sandbox hides only what exists, and SQLite would copy the pages of
			// a planted rollback journal into the store. It ignores an empty one.
			return errors.Join(os.Chmod(path+"-shm", 0o600), claim(path+"-journal"))
		}
		if !errors.Is(err, sqlite3.BUSY) || records.Sleep(ctx, 5*time.Millisecond) != nil {
			return err
		}
	}
}

func examine(c records.Conn, path string) error {
	if verdict, err := c.Query(`PRAGMA quick_check(1)`); err != nil {
		return err
	} else if verdict[0] != "ok" {
		return records.Damaged("it fails SQLite's check")
	}
	// SQLite takes a file of one byte for an empty one.
	if info, err := os.Stat(path); err == nil && info.Size() == 1 {
		return sqlite3.NOTADB
	}
	tables, err := c.Query(`SELECT name FROM sqlite_schema LIMIT 1`)
	if err != nil || len(tables) == 0 {
		return err
	}
	if ours, err := c.HasTable("toolports_schema"); err != nil {
		return err
	} else if !ours {
		return core.Errorf(core.ErrInvalidInput, "this database is not a state store, and was left as it is; name a new file")
	}
	_, err = records.Version(c)
	return err
}

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/mysql"
	"example.com/toolports.git/tools-db/postgres"
	"example.com/toolports.git/tools-db/sqlite"
)

// No message here repeats a flag's value, which may hold a password.
type dbFlags struct {
	DB             []string      `name:"db" sep:"none" placeholder:"NAME=URL" help:"Give db_schema and db_query on this database: sqlite:PATH, postgres://… or mysql://…."`
	Write          []string      `name:"db-write" sep:"none" placeholder:"NAME" help:"Give db_exec on this database. NAME=URL writes through another account."`
	MaxChangedRows int64         `name:"db-max-changed-rows" placeholder:"N" help:"Roll back a write that changes more rows, and refuse DROP, TRUNCATE and the like."`
	Queries        string        `name:"db-queries" type:"path" placeholder:"FILE" help:"Publish the named queries in this TOML file as tools."`
	NamedOnly      []string      `name:"db-named-queries-only" placeholder:"NAME" help:"Let only the named queries reach this database."`
	MaxRows        int           `name:"db-max-rows" placeholder:"N" help:"The most rows in a result. The default is 200."`
	MaxMemory      int64         `name:"db-max-memory" placeholder:"MIB" help:"The memory for one SQLite statement. The default is 64."`
	Timeout        time.Duration `name:"db-timeout" placeholder:"30s" help:"Stop a statement after this long."`
	Privileged     []string      `name:"db-unsafe-allow-privileged-account" placeholder:"NAME" help:"Accept a superuser, or an account with file rights, for this database."`
}

func (f *dbFlags) limits() dbtools.Options {
	return dbtools.Options{MaxRows: f.MaxRows, MaxMemoryBytes: f.MaxMemory << 20, Timeout: f.Timeout}
}

// hiddenFiles returns the file of queries, and those of each SQLite database that
// only named queries may reach: read_file would run any query on it.
func (f *dbFlags) hiddenFiles() []string {
	files := []string{f.Queries}
	for _, value := range f.DB {
		name, url, _ := strings.Cut(value, "=")
		if path, ok := sqlitePath(url); ok && slices.Contains(f.NamedOnly, name) {
			path = kong.ExpandPath(path)
			steps := stepsTo(path)
			physical := steps[len(steps)-1]
			files = append(files, path, physical+"-wal", physical+"-shm", physical+"-journal")
		}
	}
	return files
}

func addSQLiteDecoder(h *host) error {
	switch flags := &h.grants.DB; {
	case flags.MaxRows < 0 || flags.Timeout < 0 || flags.MaxChangedRows < 0:
		return errors.New("--db-max-rows, --db-max-changed-rows and --db-timeout cannot be negative")
	case flags.MaxMemory != 0 && (flags.MaxMemory < 4 || flags.MaxMemory > 2048):
		return errors.New("--db-max-memory must be from 4 to 2048")
	}
	limits := h.grants.DB.limits()
	decoder, err := sqlite.NewDecoder(sqlite.DecoderOptions{MaxRows: limits.MaxRows, MaxMemoryBytes: limits.MaxMemoryBytes, Timeout: limits.Timeout})
	if err != nil {
		return err
	}
	h.decoders = append(h.decoders, decoder)
	return nil
}

func addDatabases(h *host) error {
	dbs, _, err := h.openDatabases()
	if dbs != nil {
		h.add(dbs)
	}
	return err
}

// checkDatabases is doctor's part: it connects to each database.
func checkDatabases(h *host) (findings []finding) {
	dbs, specs, _ := h.openDatabases() // an error is reported with the grants
	if dbs == nil {
		return nil
	}
	defer dbs.Close()
	for _, db := range specs {
		findings = append(findings, outcome("database "+db.Name, "connected", dbs.Check(h.ctx, db.Name)))
	}
	return findings
}

// openDatabases returns nil if none is granted.
func (h *host) openDatabases() (*dbtools.Databases, []dbtools.Database, error) {
	flags := &h.grants.DB
	var specs []dbtools.Database
	var names, writable []string
	writeURLs := map[string]string{}
	for _, value := range flags.Write {
		name, url, _ := strings.Cut(value, "=")
		if writable = append(writable, name); url != "" {
			writeURLs[name] = url
		}
	}
	for _, value := range flags.DB {
		name, url, _ := strings.Cut(value, "=")
		db := dbtools.Database{
			Name: name, Write: slices.Contains(writable, name), MaxChangedRows: flags.MaxChangedRows,
			NamedQueriesOnly: slices.Contains(flags.NamedOnly, name), UnsafeAllowPrivilegedAccount: slices.Contains(flags.Privileged, name),
		}
		var err error
		if db.Source, err = h.databaseSource(url, db); err == nil && writeURLs[name] != "" {
			db.WriteSource, err = h.databaseSource(writeURLs[name], db)
		}
		if err != nil {
			return nil, nil, err
		}
		specs, names = append(specs, db), append(names, name)
	}
	for flag, given := range map[string][]string{"write": writable, "named-queries-only": flags.NamedOnly, "unsafe-allow-privileged-account": flags.Privileged} {
		if slices.ContainsFunc(given, func(name string) bool { return !slices.Contains(names, name) }) {
			return nil, nil, fmt.Errorf("--db-%s takes the NAME of a database that --db NAME=URL gives", flag)
		}
	}
	if len(specs) == 0 && flags.Queries == "" {
		return nil, nil, nil
	}
	opts := flags.limits()
	var err error
	if opts.Queries, err = readQueries(flags.Queries); err != nil {
		return nil, nil, fmt.Errorf("--db-queries %s: %w", flags.Queries, err)
	}
	dbs, err := dbtools.New(specs, opts)
	if err != nil {
		return nil, nil, fmt.Errorf("--db: %s", message(err))
	}
	return dbs, specs, nil
}

func (h *host) databaseSource(url string, db dbtools.Database) (dbtools.Source, error) {
	switch scheme, _, _ := strings.Cut(url, ":"); scheme {
	case "postgres", "postgresql":
		return postgres.URL(url), nil
	case "mysql", "mariadb":
		return mysql.URL(url), nil
	}
	path, ok := sqlitePath(url)
	if !ok {
		return dbtools.Source{}, errors.New("--db takes NAME=URL, where the URL is sqlite:PATH, postgres://… or mysql://…")
	}
	path = kong.ExpandPath(path)
	return sqlite.File(path), h.checkDatabaseFile(path, db)
}

func sqlitePath(url string) (string, bool) {
	path, ok := strings.CutPrefix(url, "sqlite:")
	return strings.TrimPrefix(path, "//"), ok && path != ""
}

// checkDatabaseFile holds SQL to the one path policy. A database for named queries
// is denied to every other tool, and the model's SQL does not reach it.
func (h *host) checkDatabaseFile(path string, db dbtools.Database) error {
	info, _ := os.Stat(path) // a missing file is reported when it is opened
	others := *h.grants
	if db.NamedQueriesOnly {
		others.DB.NamedOnly = nil
	}
	for _, own := range others.ownFiles() {
		if ownInfo, err := os.Stat(own); err == nil && os.SameFile(info, ownInfo) {
			return fmt.Errorf("--db: %s belongs to the server or to named queries, and no tool may see it", path)
		}
	}
	if db.NamedQueriesOnly {
		return nil
	}
	root, err := filepath.EvalSymlinks(h.root)
	for _, step := range stepsTo(path) {
		if rel, ok := below(root, step); ok && (!h.paths.Allows(rel, core.ReadAccess) || db.Write && !h.paths.Allows(rel, core.WriteAccess)) {
			return fmt.Errorf("--db: the path policy denies %s to every tool; see --deny-path and --allow-path", rel)
		}
	}
	return err
}

// databaseBeside is besideFile for NAME=sqlite:PATH.
func databaseBeside(value, file string) string {
	name, url, _ := strings.Cut(value, "=")
	if path, ok := sqlitePath(url); ok && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		return name + "=sqlite:" + filepath.Join(filepath.Dir(file), path)
	}
	return value
}

// withoutPasswords is for a message that repeats a misplaced argument, which may
// be a URL.
func withoutPasswords(text string) string {
	text = regexp.MustCompile(`(?s)(://[^/:\s]*:).*@`).ReplaceAllString(text, "$1…@")
	return regexp.MustCompile(`(?i)(password=)[^&\s]*`).ReplaceAllString(text, "$1…")
}

package kit

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/mysql"
	"example.com/toolports.git/tools-db/postgres"
	"example.com/toolports.git/tools-db/sqlite"
)

// Databases grants SQL. The fields without a comment are those of [dbtools.Options]
// and [dbtools.Database]. The last three limits also hold when read_file reads a
// SQLite file.
type Databases struct {
	// List gives db_schema and db_query on each of these (--db).
	List []Database
	// Queries are published as tools (--db-queries).
	Queries []dbtools.NamedQuery

	MaxChangedRows int64         // --db-max-changed-rows
	MaxRows        int           // --db-max-rows
	MaxMemoryBytes int64         // --db-max-memory
	Timeout        time.Duration // --db-timeout
}

// A Database is one that the tools may use. No error repeats its URLs, which may
// hold a password.
type Database struct {
	Name string
	// URL is sqlite:PATH, postgres://… or mysql://….
	URL string
	// Write gives db_exec, through the account of WriteURL if that is set (--db-write).
	Write    bool
	WriteURL string
	// NamedQueriesOnly keeps every other tool from it (--db-named-queries-only).
	NamedQueriesOnly bool
	// UnsafeAllowPrivilegedAccount accepts a superuser (--db-unsafe-allow-privileged-account).
	UnsafeAllowPrivilegedAccount bool
}

func (d *Databases) check() error {
	switch {
	case d.MaxRows < 0 || d.Timeout < 0 || d.MaxChangedRows < 0:
		return invalid("--db-max-rows, --db-max-changed-rows and --db-timeout cannot be negative")
	case d.MaxMemoryBytes != 0 && (d.MaxMemoryBytes < 4<<20 || d.MaxMemoryBytes > 2048<<20):
		return invalid("--db-max-memory must be from 4 to 2048 MiB")
	}
	return nil
}

// SQLitePath returns the file that a [Database.URL] names, or "" if it names none.
func SQLitePath(url string) string {
	path, ok := strings.CutPrefix(url, "sqlite:")
	if !ok {
		return ""
	}
	return strings.TrimPrefix(path, "//")
}

// databaseFiles returns those of each SQLite database that only named queries may
// reach: read_file would run any query on it.
func databaseFiles(config *Config) (files []string) {
	for _, db := range config.Databases.List {
		for _, url := range []string{db.URL, db.WriteURL} {
			if path := SQLitePath(url); path != "" && db.NamedQueriesOnly {
				physical := realPath(path)
				files = append(files, path, physical+"-wal", physical+"-shm", physical+"-journal")
			}
		}
	}
	return files
}

func (s *site) openDatabases(context.Context) ([]core.ToolDefinition, error) {
	dbs, err := s.connectDatabases()
	if dbs == nil {
		return nil, err
	}
	s.closeLater(dbs)
	return dbs.Tools(), nil
}

func (s *site) checkDatabases(ctx context.Context) (findings []Finding) {
	dbs, _ := s.connectDatabases() // an error is reported with the grants
	if dbs == nil {
		return nil
	}
	defer dbs.Close()
	for _, db := range s.config.Databases.List {
		findings = append(findings, outcome("database "+db.Name, "connected", dbs.Check(ctx, db.Name)))
	}
	return findings
}

// connectDatabases returns nil if none is granted.
func (s *site) connectDatabases() (_ *dbtools.Databases, err error) {
	grant := &s.config.Databases
	if len(grant.List)+len(grant.Queries) == 0 {
		return nil, nil
	}
	specs := make([]dbtools.Database, len(grant.List))
	for i, db := range grant.List {
		specs[i] = dbtools.Database{
			Name: db.Name, Write: db.Write, MaxChangedRows: grant.MaxChangedRows,
			NamedQueriesOnly: db.NamedQueriesOnly, UnsafeAllowPrivilegedAccount: db.UnsafeAllowPrivilegedAccount,
		}
		specs[i].Source, err = s.databaseSource(db.URL, db)
		if err == nil && db.WriteURL != "" {
			specs[i].WriteSource, err = s.databaseSource(db.WriteURL, db)
		}
		if err != nil {
			return nil, err
		}
	}
	dbs, err := dbtools.New(specs, dbtools.Options{Queries: grant.Queries, MaxRows: grant.MaxRows, MaxMemoryBytes: grant.MaxMemoryBytes, Timeout: grant.Timeout})
	if err != nil {
		return nil, core.Errorf(core.CodeOf(err), "--db: %s", message(err))
	}
	return dbs, nil
}

func (s *site) databaseSource(url string, db Database) (dbtools.Source, error) {
	scheme, _, _ := strings.Cut(url, ":")
	switch scheme {
	case "postgres", "postgresql":
		return postgres.URL(url), nil
	case "mysql", "mariadb":
		return mysql.URL(url), nil
	}
	path := SQLitePath(url)
	if path == "" {
		return dbtools.Source{}, invalid("--db takes NAME=URL, where the URL is sqlite:PATH, postgres://… or mysql://…")
	}
	return sqlite.File(path), s.checkDatabaseFile(path, db)
}

// checkDatabaseFile holds SQL to the one path policy. A database for named queries
// is denied to every other tool, and the model's SQL does not reach it.
func (s *site) checkDatabaseFile(path string, db Database) error {
	others := *s.config
	if db.NamedQueriesOnly {
		others.Databases.List = nil
	}
	info, _ := os.Stat(path) // a missing file is reported when it is opened
	isSame := func(own string) bool {
		ownInfo, err := os.Stat(own)
		return err == nil && os.SameFile(info, ownInfo)
	}
	if slices.ContainsFunc(ownFiles(&others), isSame) {
		return invalid("--db: %s belongs to the server or to named queries, and no tool may see it", path)
	}
	if db.NamedQueriesOnly {
		return nil
	}
	target, links := followLinks(path)
	for _, step := range append(links, target) {
		rel, inside := below(s.physical, step)
		if inside && (!s.paths.Allows(rel, core.ReadAccess) || db.Write && !s.paths.Allows(rel, core.WriteAccess)) {
			return invalid("--db: the path policy denies %s to every tool; see --deny-path and --allow-path", rel)
		}
	}
	return nil
}

package grants

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"example.com/toolports.git/kit"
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

func (f *dbFlags) apply(config *kit.Config, _ Getenv) (err error) {
	grant := &config.Databases
	*grant = kit.Databases{MaxChangedRows: f.MaxChangedRows, MaxRows: f.MaxRows, MaxMemoryBytes: min(f.MaxMemory, 1<<40) << 20, Timeout: f.Timeout}
	var names, writable []string
	writeURLs := map[string]string{}
	for _, value := range f.Write {
		name, url, _ := strings.Cut(value, "=")
		writable = append(writable, name)
		writeURLs[name] = cmp.Or(url, writeURLs[name])
	}
	for _, value := range f.DB {
		name, url, _ := strings.Cut(value, "=")
		names = append(names, name)
		grant.List = append(grant.List, kit.Database{
			Name: name, URL: expandSQLite(url), Write: slices.Contains(writable, name), WriteURL: expandSQLite(writeURLs[name]),
			NamedQueriesOnly: slices.Contains(f.NamedOnly, name), UnsafeAllowPrivilegedAccount: slices.Contains(f.Privileged, name),
		})
	}
	for flag, given := range map[string][]string{"write": writable, "named-queries-only": f.NamedOnly, "unsafe-allow-privileged-account": f.Privileged} {
		if slices.ContainsFunc(given, func(name string) bool { return !slices.Contains(names, name) }) {
			return fmt.Errorf("--db-%s takes the NAME of a database that --db NAME=URL gives", flag)
		}
	}
	config.Hide = append(config.Hide, f.Queries)
	grant.Queries, err = readQueries(f.Queries)
	if err != nil {
		return fmt.Errorf("--db-queries %s: %w", f.Queries, err)
	}
	return nil
}

// expandSQLite lets the path of a SQLite file start with ~, as other paths may.
func expandSQLite(url string) string {
	if path := kit.SQLitePath(url); path != "" {
		return "sqlite:" + kong.ExpandPath(path)
	}
	return url
}

package sqlite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// maxPatternBytes bounds LIKE and GLOB, whose work cannot be interrupted.
const maxPatternBytes = 1000

var (
	// describingPragmas take an argument that only says what to look at.
	describingPragmas = []string{
		"table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo",
		"foreign_key_list", "foreign_key_check", "integrity_check", "quick_check",
	}
	// readablePragmas would be set by an argument, in either spelling. The
	// pragma database_list is left out, because it shows the host's path.
	readablePragmas = []string{
		"application_id", "auto_vacuum", "collation_list", "compile_options", "data_version", "encoding", "foreign_keys",
		"freelist_count", "function_list", "journal_mode", "module_list", "page_count", "page_size", "query_only",
		"schema_version", "user_version",
	}
)

// confine keeps a connection to its one file. Opening it read-only does not:
// ATTACH would still read other files, and VACUUM INTO create them.
func (c *conn) confine() error {
	c.Limit(sqlite3.LIMIT_ATTACHED, 0)
	c.Limit(sqlite3.LIMIT_LIKE_PATTERN_LENGTH, maxPatternBytes)
	_, err := c.Config(sqlite3.DBCONFIG_DEFENSIVE, true)
	// A large sort would otherwise fill the disk.
	return cmp.Or(err, c.Exec("PRAGMA temp_store=memory"))
}

// authorize is asked by SQLite about each thing that a statement would do.
// Changes are left to [conn.prepare], because virtual tables prepare their own
// writes even to serve a read.
func authorize(action sqlite3.AuthorizerActionCode, name, argument, _, _ string) sqlite3.AuthorizerReturnCode {
	switch action {
	case sqlite3.AUTH_ATTACH, sqlite3.AUTH_DETACH, sqlite3.AUTH_TRANSACTION, sqlite3.AUTH_SAVEPOINT:
		return sqlite3.AUTH_DENY
	case sqlite3.AUTH_PRAGMA:
		name = strings.ToLower(name)
		if !slices.Contains(describingPragmas, name) && (argument != "" || !slices.Contains(readablePragmas, name)) {
			return sqlite3.AUTH_DENY
		}
	}
	return sqlite3.AUTH_OK
}

// prepare compiles the model's one statement. For a read, SQLite must find that
// the compiled program writes nothing; the file is open read-only as well.
func (c *conn) prepare(sql string, write bool) (*sqlite3.Stmt, error) {
	if err := c.SetAuthorizer(authorize); err != nil {
		return nil, err
	}
	stmt, tail, err := c.Prepare(sql)
	switch {
	case err != nil:
		return nil, err
	case stmt == nil:
		return nil, core.Errorf(core.ErrInvalidInput, "there is no statement to run")
	case sqltext.SQLite.Trim(tail) != "":
		return nil, engine.Several()
	case !write && (!stmt.ReadOnly() || stmt.ColumnCount() == 0):
		return nil, engine.NotRead()
	}
	return stmt, nil
}

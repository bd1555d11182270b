package dbtools

import (
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// The engines keep a query from writing; see each driver. The checks here are a
// second line, for what engines allow in a read-only transaction, and they say
// what the write grant covers.

// maxSQLBytes leaves room for a bulk INSERT; longer values belong in params.
const maxSQLBytes = 1 << 20

// reachingFunctions act outside the transaction, on the server's files, or on
// other sessions; or they run SQL that is given as text. A final * is any ending.
var reachingFunctions = map[sqltext.Dialect][]string{
	sqltext.Postgres: {
		"set_config", "pg_advisory_*", "pg_try_advisory_*", "pg_terminate_backend", "pg_cancel_backend",
		"pg_read_file*", "pg_read_binary_file", "pg_stat_file", "pg_ls_*", "pg_file_write", "pg_file_rename", "pg_file_unlink",
		"lo_import", "lo_export", "pg_reload_conf", "pg_logical_*", "pg_stat_reset*", "query_to_xml*", "ts_stat", "ts_rewrite",
		"dblink", "dblink_connect", "dblink_connect_u", "dblink_exec", "dblink_open", "dblink_send_query",
	},
	sqltext.MySQL: {"get_lock", "load_file", "sys_exec", "sys_eval"},
}

var (
	// countedVerbs change rows, in a way that can be counted and rolled back.
	countedVerbs = []string{"insert", "update", "delete", "merge", "replace", "with", "select"}
	otherVerbs   = []string{"create", "alter", "drop", "truncate", "rename", "comment", "call", "do", "analyze", "reindex", "refresh"}
	// serverNouns are what is not data or tables: "default" starts DEFAULT
	// PRIVILEGES, and "owned" drops an account's rights with its tables.
	serverNouns = []string{"user", "role", "group", "system", "database", "server", "event", "default", "owned"}
)

// checkText makes the checks that apply to every statement, read or write.
func checkText(dialect sqltext.Dialect, sql string) error {
	switch {
	case len(sql) > maxSQLBytes:
		return core.Errorf(core.ErrTooLarge, "the statement is %d bytes and the limit is %d; put long values in params", len(sql), maxSQLBytes)
	case strings.Contains(sql, "\x00"):
		return core.Errorf(core.ErrInvalidInput, "the statement holds a NUL character")
	case dialect.Trim(sql) == "":
		return core.Errorf(core.ErrInvalidInput, "there is no statement to run")
	}
	for t := range dialect.Tokens(sql) {
		if t.Kind == sqltext.Opaque {
			return core.Errorf(core.ErrDenied, "executable comments and escaped names are not accepted; write %s as plain SQL", quote(t.Text))
		}
		name := t.Name()
		for _, pattern := range reachingFunctions[dialect] {
			if prefix, open := strings.CutSuffix(pattern, "*"); name == pattern || open && strings.HasPrefix(name, prefix) {
				return core.Errorf(core.ErrDenied, "%s can reach beyond this statement, and is not allowed", quote(name))
			}
		}
	}
	if lead := dialect.Lead(sql); lead[0] == "show" && (lead[1] == "grants" || lead[1] == "create" && lead[2] == "user") {
		return core.Errorf(core.ErrDenied, "this would show the hash of the account's password")
	}
	return nil
}

// checkWrite keeps db_exec to statements that change data and tables, and not the
// session, the accounts or the server.
func (db *database) checkWrite(sql string) error {
	lead := db.writer.Dialect().Lead(sql)
	switch {
	case !db.Write:
		return core.Errorf(core.ErrDenied, "the database %s is read-only", quote(db.Name))
	case slices.Contains(countedVerbs, lead[0]):
		return nil
	case !slices.Contains(otherVerbs, lead[0]):
		return core.Errorf(core.ErrDenied, "a write is one statement such as INSERT, UPDATE, DELETE, CREATE, ALTER or DROP, not %s; it gets a transaction of its own", quote(sql))
	case slices.Contains([]string{"create", "alter", "drop", "rename"}, lead[0]) && isAboutTheServer(db.writer.Dialect(), sql):
		return core.Errorf(core.ErrDenied, "the write grant covers data and tables, not accounts or the server")
	case db.MaxChangedRows > 0:
		return core.Errorf(core.ErrDenied, "a statement may change at most %d rows here, and those of %s cannot be counted; use INSERT, UPDATE or DELETE",
			db.MaxChangedRows, strings.ToUpper(lead[0]))
	}
	return nil
}

// isAboutTheServer reports whether the kind of thing that a statement creates, alters
// or drops is one of serverNouns. MySQL lets OR REPLACE and a DEFINER come before that
// word.
func isAboutTheServer(dialect sqltext.Dialect, sql string) bool {
	previous := ""
	for t := range dialect.Tokens(sql) {
		name := t.Name()
		skip := previous == "" || previous == "=" || previous == "@" || previous == "." || t.Kind == sqltext.Symbol || slices.Contains([]string{"or", "replace", "definer"}, name)
		if !skip {
			return slices.Contains(serverNouns, name) || name == "schema" && dialect == sqltext.MySQL
		}
		previous = t.Text
	}
	return false
}

package dbtools

import (
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// Tools returns db_schema and db_query, db_exec if a database has
// [Database.Write], and the named queries.
func (d *Databases) Tools() []core.ToolDefinition {
	open := d.takingSQL()
	if len(open) == 0 {
		return slices.Clone(d.named)
	}
	read := core.LocalRead()
	tools := []core.ToolDefinition{
		core.NewTool(core.Spec[SchemaArgs]{
			Name:        "db_schema",
			Description: "Show a database's tables and views, with columns, keys, indexes and row counts. Databases: " + strings.Join(names(open), ", ") + ".",
			Run:         core.Presenting(d.Schema),
			Effects:     read,
			EffectsOf:   func(a SchemaArgs) core.Effects { return d.withDatabase(read, a.Database) },
		}),
		core.NewTool(core.Spec[QueryArgs]{
			Name: "db_query",
			Description: fmt.Sprintf("Run one read-only SQL statement. Returns up to %d rows as CSV, where \"\" is empty text and x'00ff' a blob. Databases: %s.",
				d.opts.MaxRows, describe(open)),
			Run:       core.Presenting(d.Query),
			Effects:   read,
			EffectsOf: func(a QueryArgs) core.Effects { return d.withDatabase(read, a.Database) },
		}),
	}
	if writable := slices.DeleteFunc(open, func(db *database) bool { return !db.Write }); len(writable) > 0 {
		tools = append(tools, core.NewTool(core.Spec[ExecArgs]{
			Name:        "db_exec",
			Description: "Run one SQL statement that changes data or tables, and commit it. Returns the count of changed rows. Databases: " + describe(writable) + ".",
			Run:         core.Presenting(d.Exec),
			Effects:     writeEffects(),
			EffectsOf:   func(a ExecArgs) core.Effects { return d.withDatabase(writeEffects(), a.Database) },
			Destructive: true,
		}))
	}
	return append(tools, d.named...)
}

// A write is local, as the host chose the server. It is not replay-safe: a
// second INSERT adds a second row.
func writeEffects() core.Effects { return core.Effects{Local: true, Trusted: true} }

func describe(databases []*database) string {
	var parts []string
	for _, db := range databases {
		dialect := db.reader.Dialect()
		parts = append(parts, fmt.Sprintf("%s (%s, placeholder %s)", db.Name, dialect, dialect.Placeholder()))
	}
	return strings.Join(parts, ", ")
}

// withDatabase names a database in the effects, but only one that exists: any other
// text could be a URL with a password.
func (d *Databases) withDatabase(e core.Effects, name string) core.Effects {
	if db, err := find(d.takingSQL(), name); err == nil {
		return e.On("database", db.Name)
	}
	return e
}

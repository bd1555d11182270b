package dbtools

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// advise adds to an engine's error what to try next.
func (db *database) advise(ctx context.Context, sql string, err error) error {
	e, ok := errors.AsType[*core.Error](err)
	if !ok || db.NamedQueriesOnly {
		return err
	}
	if errors.Is(err, engine.ErrNotRead) && db.Write {
		e.Message += "; use db_exec to make a change"
	}
	if e.Code == core.ErrInvalidInput || e.Code == core.ErrNotFound {
		e.Message += placeholderHint(db.reader.Dialect(), sql, e.Message)
	}
	if missing, ok := errors.AsType[*engine.Missing](err); ok {
		// Without the catalog, the engine's own message stands.
		if tables, err := db.reader.Catalog(ctx, func([]*Table) []*Table { return nil }); err == nil {
			e.Message += db.suggest(missing, tables, sql)
		}
	}
	return e
}

// placeholderHint is for a statement that has another engine's placeholders.
func placeholderHint(dialect sqltext.Dialect, sql, message string) string {
	foreign := map[sqltext.Dialect]string{sqltext.Postgres: "?", sqltext.MySQL: "$1"}[dialect]
	for t := range dialect.Tokens(sql) {
		if t.Text == foreign && !strings.Contains(message, "placeholder") {
			return fmt.Sprintf("; a placeholder here is %s, not %s", dialect.Placeholder(), foreign)
		}
	}
	return ""
}

func (db *database) suggest(missing *engine.Missing, tables []*Table, sql string) string {
	dialect := db.reader.Dialect()
	name := strings.Trim(missing.Name[strings.LastIndexByte(missing.Name, '.')+1:], `"`)
	if !missing.Column {
		return suggestTable(name, tables)
	}
	mentioned := map[string]bool{}
	for t := range dialect.Tokens(sql) {
		mentioned[t.Name()] = true
	}
	var columns []string
	owner := map[string]*Table{}
	for _, t := range tables {
		if mentioned[strings.ToLower(bareName(t))] {
			for _, c := range t.Columns {
				columns, owner[c.Name] = append(columns, c.Name), t
			}
		}
	}
	if near, ok := core.Nearest(name, columns); ok {
		return fmt.Sprintf("; did you mean %s, of %s?", dialect.Show(near), owner[near].SQLName)
	}
	return listing("columns", columns)
}

func suggestTable(name string, tables []*Table) string {
	var known, shown []string
	byName := map[string]*Table{}
	for _, t := range tables {
		known, shown = append(known, bareName(t)), append(shown, t.SQLName)
		if byName[bareName(t)] == nil {
			byName[bareName(t)] = t
		}
	}
	if near, ok := core.Nearest(name, known); ok {
		return "; did you mean " + byName[near].SQLName + "?"
	}
	return listing("tables", shown)
}

func bareName(t *Table) string { return strings.TrimPrefix(t.Name, t.Schema+".") }

func listing(what string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; the " + what + " are " + core.Clip(strings.Join(names, ", "), 600)
}

// about says which part of the configuration an error concerns.
func about(subject string, err error) error {
	if e, ok := errors.AsType[*core.Error](err); ok {
		return core.Errorf(e.Code, "%s: %s", subject, e.Message)
	}
	return core.Errorf(core.ErrInvalidInput, "%s: %w", subject, err)
}

func quote(text string) string { return strconv.Quote(core.Clip(text, 60)) }

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

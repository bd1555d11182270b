package dbtools

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// SchemaArgs are the arguments of db_schema.
type SchemaArgs struct {
	Database string `json:"database,omitempty" desc:"Needed if there are several."`
	Table    string `json:"table,omitempty" desc:"Only this table or view, or those that match a pattern with *."`
}

// A Schema describes the tables and views of a database.
type Schema struct {
	Database string `json:"database"`
	// Engine is "SQLite", "PostgreSQL" or "MySQL", which includes MariaDB.
	Engine string  `json:"engine"`
	Tables []Table `json:"tables"`

	limit int // of the text
}

// Schema describes what the account can see. Row counts are exact for small
// tables, and otherwise the engine's estimates.
func (d *Databases) Schema(ctx context.Context, args SchemaArgs) (*Schema, error) {
	db, err := find(d.takingSQL(), args.Database)
	if err != nil {
		return nil, err
	}
	pick := func(all []*Table) []*Table { return matching(all, args.Table) }
	var all []*Table
	err = d.withTimeLimit(ctx, db, func(ctx context.Context) (err error) {
		all, err = db.reader.Catalog(ctx, pick)
		return err
	})
	if err != nil {
		return nil, err
	}
	s := &Schema{Database: db.Name, Engine: string(db.reader.Dialect()), Tables: []Table{}, limit: core.OutputLimit(ctx)}
	for _, t := range pick(all) {
		s.Tables = append(s.Tables, *t)
	}
	if len(s.Tables) == 0 && args.Table != "" {
		return nil, core.Errorf(core.ErrNotFound, "there is no table %s%s", quote(args.Table), suggestTable(args.Table, all))
	}
	return s, nil
}

// matching picks tables by a name or a pattern. It compares them in Go, so that the
// model's text never enters a query.
func matching(tables []*Table, name string) []*Table {
	folded := strings.ToLower(name)
	for _, fits := range []func(*Table) bool{
		func(t *Table) bool { return name == "" || t.Name == name || t.SQLName == name },
		func(t *Table) bool {
			return slices.ContainsFunc([]string{t.Name, bareName(t), t.Schema + "." + bareName(t)}, func(n string) bool {
				return strings.EqualFold(n, strings.Trim(name, "\"`"))
			})
		},
		func(t *Table) bool {
			ok, _ := path.Match(folded, strings.ToLower(t.Name)) // a bad pattern matches nothing
			return ok
		},
	} {
		if found := slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool { return !fits(t) }); len(found) > 0 {
			return found
		}
	}
	return []*Table{}
}

// String gives as much detail as fits: everything, or column names, or only the
// names of the tables.
func (s *Schema) String() string {
	const hint = "\n(%s; name a table, or a pattern such as a*, for all about it)"
	head := fmt.Sprintf("%s (%s): %s", s.Database, s.Engine, plural(int64(len(s.Tables)), "table"))
	room := s.limit - len(head) - 2*len(hint)
	var lines []string
	for i, describe := range []func(*Table) string{s.inFull, s.inBrief, title} {
		size := 0
		lines = []string{head}
		for _, t := range s.Tables {
			line := describe(&t)
			size += len(line) + 1
			if size > room && s.limit > 0 && len(s.Tables) > 1 {
				break
			}
			lines = append(lines, line)
		}
		if len(lines) > len(s.Tables) && i == 0 {
			return strings.Join(lines, "\n")
		} else if len(lines) > len(s.Tables) {
			return strings.Join(lines, "\n") + fmt.Sprintf(hint, "details are left out")
		}
	}
	return strings.Join(lines, "\n") + fmt.Sprintf(hint, fmt.Sprint("truncated, with ", len(s.Tables)+1-len(lines), " more"))
}

func title(t *Table) string {
	text := string(t.Kind) + " " + t.SQLName
	switch {
	case t.Rows == nil:
		return text
	case t.Estimated:
		return text + " (about " + plural(*t.Rows, "row") + ")"
	default:
		return text + " (" + plural(*t.Rows, "row") + ")"
	}
}

func (s *Schema) inBrief(t *Table) string {
	var names []string
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return title(t) + ": " + s.list(names)
}

func (s *Schema) inFull(t *Table) string {
	lines := []string{title(t) + comment(t.Comment)}
	for _, c := range t.Columns {
		line := strings.TrimSpace(s.list([]string{c.Name}) + " " + c.Type)
		line += when(c.NotNull, " not null") + when(c.Default != "", " default "+core.Clip(c.Default, 200))
		lines = append(lines, line+when(c.Computed != "", " as "+oneLine(c.Computed))+comment(c.Comment))
	}
	if len(t.PrimaryKey) > 0 {
		lines = append(lines, "primary key ("+s.list(t.PrimaryKey)+")")
	}
	for _, fk := range t.ForeignKeys {
		lines = append(lines, "foreign key ("+s.list(fk.Columns)+") references "+fk.Table+
			when(len(fk.References) > 0, " ("+s.list(fk.References)+")")+when(fk.OnDelete != "", " on delete "+strings.ToLower(fk.OnDelete)))
	}
	for _, check := range t.Checks {
		lines = append(lines, "check "+oneLine(check))
	}
	for _, index := range t.Indexes {
		line := when(index.Unique, "unique ") + when(index.Partial, "partial ") + "index " + index.Name + " (" + strings.Join(index.Columns, ", ") + ")"
		lines = append(lines, line+when(index.Where != "", " where "+oneLine(index.Where)))
	}
	if t.Definition != "" {
		lines = append(lines, "definition: "+strings.TrimSpace(t.Definition))
	}
	return strings.Join(lines, "\n  ")
}

func comment(text string) string { return when(text != "", " -- "+oneLine(text)) }

// oneLine keeps the schema's own text from looking like another column or table.
func oneLine(text string) string {
	const maxBytes = 2000
	lines := strings.FieldsFunc(core.Clip(text, maxBytes), func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, " ")
}

func (s *Schema) list(names []string) string {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = sqltext.Dialect(s.Engine).Show(name)
	}
	return strings.Join(shown, ", ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

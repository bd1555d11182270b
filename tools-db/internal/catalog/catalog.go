// Package catalog puts the description of a database together, for the drivers.
package catalog

import (
	"strconv"
	"time"

	dbtools "example.com/toolports.git/tools-db"
)

// A Builder takes the rows of a driver's queries, in which NULL
// is "" and true is "1".
type Builder struct {
	Tables []*dbtools.Table
	byName map[string]*dbtools.Table
	key    [3]string // the key that the last row was part of
}

// AddTable takes: name, SQL name, schema, kind, estimated rows, definition, comment.
func (c *Builder) AddTable(row []string) {
	t := &dbtools.Table{Name: row[0], SQLName: row[1], Schema: row[2], Kind: dbtools.TableKind(row[3]), Definition: row[5], Comment: row[6]}
	if n, err := strconv.ParseInt(row[4], 10, 64); err == nil && n >= 0 {
		t.Rows, t.Estimated = &n, true
	}
	if c.byName == nil {
		c.byName = map[string]*dbtools.Table{}
	}
	c.Tables, c.byName[t.SQLName] = append(c.Tables, t), t
}

// AddColumn takes: the table's SQL name, name, type, not null, default, a generated
// column's expression, comment.
func (c *Builder) AddColumn(row []string) {
	if t := c.byName[row[0]]; t != nil {
		t.Columns = append(t.Columns, dbtools.Column{Name: row[1], Type: row[2], NotNull: row[3] == "1", Default: row[4], Computed: row[5], Comment: row[6]})
	}
}

// AddCheck takes: the table's SQL name, condition.
func (c *Builder) AddCheck(row []string) {
	if t := c.byName[row[0]]; t != nil {
		t.Checks = append(t.Checks, row[1])
	}
}

// AddKey takes one column of a key: the table's SQL name, kind (primary, unique,
// index or foreign), name, column, and then for an index whether it is partial and
// its condition, or for a foreign key the other table, its column and the action on delete.
func (c *Builder) AddKey(row []string) {
	t, key := c.byName[row[0]], [3]string(row)
	if t == nil {
		return
	}
	first := key != c.key
	c.key = key
	switch kind := row[1]; kind {
	case "primary":
		t.PrimaryKey = append(t.PrimaryKey, row[3])
	case "foreign":
		if first {
			t.ForeignKeys = append(t.ForeignKeys, dbtools.ForeignKey{Table: row[4]})
		}
		fk := &t.ForeignKeys[len(t.ForeignKeys)-1]
		fk.Columns = append(fk.Columns, row[3])
		if row[5] != "" {
			fk.References = append(fk.References, row[5])
		}
		if row[6] != "NO ACTION" && row[6] != "RESTRICT" {
			fk.OnDelete = row[6]
		}
	default:
		if first {
			t.Indexes = append(t.Indexes, dbtools.Index{Name: row[2], Unique: kind == "unique", Partial: row[4] == "1", Where: row[5]})
		}
		index := &t.Indexes[len(t.Indexes)-1]
		index.Columns = append(index.Columns, row[3])
	}
}

const (
	// CountTime is how long a schema may spend on exact row counts.
	CountTime = 2 * time.Second
	// Above this estimate, an exact count is not worth a server's time.
	countBelow = 100_000
)

// CountRows replaces small or missing estimates with exact counts, while time
// lasts. A table that cannot be counted keeps what it had.
func CountRows(tables []*dbtools.Table, budget time.Duration, count func(*dbtools.Table) (int64, error)) {
	deadline := time.Now().Add(budget)
	for _, t := range tables {
		if t.Kind != dbtools.BaseTable || t.Rows != nil && *t.Rows > countBelow || time.Now().After(deadline) {
			continue
		}
		if n, err := count(t); err == nil {
			t.Rows, t.Estimated = &n, false
		}
	}
}

package engine

import (
	"strconv"
	"time"
)

// A Table is a table or a view.
type Table struct {
	// Name has the schema before it where a statement would need that.
	Name string `json:"name"`
	// SQLName is the name as a statement writes it, with any quotes.
	SQLName string `json:"sql_name"`
	Schema  string `json:"schema,omitempty"`
	// Kind is "table", "view", "materialized view", "foreign table" or "virtual table".
	Kind string `json:"kind"`
	// Rows is nil if it is unknown, as it is for a view.
	Rows        *int64       `json:"rows,omitempty"`
	Estimated   bool         `json:"estimated,omitempty"`
	Columns     []Column     `json:"columns"`
	PrimaryKey  []string     `json:"primary_key,omitempty"`
	ForeignKeys []ForeignKey `json:"foreign_keys,omitempty"`
	Indexes     []Index      `json:"indexes,omitempty"`
	// Definition is the SQL of a view or a virtual table.
	Definition string `json:"definition,omitempty"`
}

// A Column is one column of a table.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	NotNull bool   `json:"not_null,omitempty"`
	// Default is an SQL expression, or a word such as "generated".
	Default string `json:"default,omitempty"`
}

// A ForeignKey ties columns to those of another table.
type ForeignKey struct {
	Columns []string `json:"columns"`
	// Table is written as in a statement.
	Table string `json:"table"`
	// References is empty if it is the other table's primary key, left unnamed.
	References []string `json:"references,omitempty"`
	// OnDelete is an action such as "CASCADE", or empty for none.
	OnDelete string `json:"on_delete,omitempty"`
}

// An Index is an index other than the primary key's.
type Index struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Unique  bool     `json:"unique,omitempty"`
	Partial bool     `json:"partial,omitempty"`
}

// A Catalog is put together from the rows of a driver's queries, in which NULL
// is "" and true is "1".
type Catalog struct {
	Tables []*Table
	byName map[string]*Table
	key    [3]string // the key that the last row was part of
}

// AddTable takes: name, SQL name, schema, kind, estimated rows, definition.
func (c *Catalog) AddTable(row []string) {
	t := &Table{Name: row[0], SQLName: row[1], Schema: row[2], Kind: row[3], Definition: row[5]}
	if n, err := strconv.ParseInt(row[4], 10, 64); err == nil && n >= 0 {
		t.Rows, t.Estimated = &n, true
	}
	if c.byName == nil {
		c.byName = map[string]*Table{}
	}
	c.Tables, c.byName[t.SQLName] = append(c.Tables, t), t
}

// AddColumn takes: the table's SQL name, name, type, not null, default.
func (c *Catalog) AddColumn(row []string) {
	if t := c.byName[row[0]]; t != nil {
		t.Columns = append(t.Columns, Column{Name: row[1], Type: row[2], NotNull: row[3] == "1", Default: row[4]})
	}
}

// AddKey takes one column of a key: the table's SQL name, kind (primary, unique,
// index or foreign), name, column, and then for an index whether it is partial,
// or for a foreign key the other table, its column and the action on delete.
func (c *Catalog) AddKey(row []string) {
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
			t.ForeignKeys = append(t.ForeignKeys, ForeignKey{Table: row[4]})
		}
		fk := &t.ForeignKeys[len(t.ForeignKeys)-1]
		if fk.Columns = append(fk.Columns, row[3]); row[5] != "" {
			fk.References = append(fk.References, row[5])
		}
		if row[6] != "NO ACTION" && row[6] != "RESTRICT" {
			fk.OnDelete = row[6]
		}
	default:
		if first {
			t.Indexes = append(t.Indexes, Index{Name: row[2], Unique: kind == "unique", Partial: row[4] == "1"})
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
func CountRows(tables []*Table, budget time.Duration, count func(*Table) (int64, error)) {
	deadline := time.Now().Add(budget)
	for _, t := range tables {
		if t.Kind != "table" || t.Rows != nil && *t.Rows > countBelow || time.Now().After(deadline) {
			continue
		}
		if n, err := count(t); err == nil {
			t.Rows, t.Estimated = &n, false
		}
	}
}

package dbtools

// A TableKind says what holds the rows of a [Table].
type TableKind string

// The kinds of table.
const (
	BaseTable        TableKind = "table"
	View             TableKind = "view"
	MaterializedView TableKind = "materialized view" // PostgreSQL
	ForeignTable     TableKind = "foreign table"     // PostgreSQL
	VirtualTable     TableKind = "virtual table"     // SQLite
)

// A Table is a table or a view.
type Table struct {
	// Name has the schema before it where a statement would need that.
	Name string `json:"name"`
	// SQLName is the name as a statement writes it, with any quotes.
	SQLName string    `json:"sql_name"`
	Schema  string    `json:"schema,omitempty"`
	Kind    TableKind `json:"kind"`
	// Rows is nil if it is unknown, as it is for a view.
	Rows *int64 `json:"rows,omitempty"`
	// Estimated says that Rows is the engine's estimate.
	Estimated   bool         `json:"estimated,omitempty"`
	Columns     []Column     `json:"columns"`
	PrimaryKey  []string     `json:"primary_key,omitempty"`
	ForeignKeys []ForeignKey `json:"foreign_keys,omitempty"`
	Indexes     []Index      `json:"indexes,omitempty"`
	// Definition is the SQL of a view or a virtual table.
	Definition string `json:"definition,omitempty"`
	// Comment is what the schema's author wrote about the table.
	Comment string `json:"comment,omitempty"`
	// Checks are the conditions that every row meets, in SQL.
	Checks []string `json:"checks,omitempty"`
}

// A Column is one column of a table.
type Column struct {
	Name string `json:"name"`
	// Type is as the engine writes it.
	Type    string `json:"type"`
	NotNull bool   `json:"not_null,omitempty"`
	// Default is an SQL expression, or a word such as "generated".
	Default string `json:"default,omitempty"`
	// Computed is the expression that gives a generated column its value.
	Computed string `json:"computed,omitempty"`
	// Comment is what the schema's author wrote about the column or its type.
	Comment string `json:"comment,omitempty"`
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
	// Partial says that it covers only the rows that meet a condition.
	Partial bool `json:"partial,omitempty"`
	// Where is that condition.
	Where string `json:"where,omitempty"`
}

// Package dbtools gives a model SQL on databases that the host names: db_schema,
// db_query and db_exec, on SQLite, PostgreSQL and MySQL or MariaDB.
//
//	dbs, err := dbtools.New([]dbtools.Database{
//		{Name: "app", Source: sqlite.File("app.db"), Write: true},
//		{Name: "sales", Source: postgres.URL(os.Getenv("SALES_URL"))},
//	}, dbtools.Options{})
//	defer dbs.Close()
//	set, err := core.NewToolset(core.Options{}, dbs.Tools())
//
// Each engine is a package of its own, and a program links only those that it
// imports. The model never gives a path or a URL, and never sees one.
//
// # Reading
//
// The engine itself refuses a query that would write, or a second statement.
// Each driver's documentation says how. A superuser, or an account with rights to
// the server's files, is refused, and the error has the statements that make a
// safe one. Within the database, the account's grants decide what can be read.
//
// # Writing
//
// [Database.Write] grants db_exec for one database. Each statement gets its own
// transaction, and is rolled back if it fails, runs out of time, or changes more
// than [Database.MaxChangedRows]. MySQL cannot roll back a change to a table's
// definition, or to a table whose storage engine has no transactions.
//
// # Results
//
// [Rows] holds each value's exact text and its [Kind], and prints as CSV. Rows,
// values, bytes, memory and time are limited by [Options], and a result that was
// cut says so. At the time limit the work stops in the engine.
//
// # Named queries
//
// A [NamedQuery] is a statement of the host's that the model sees as a tool with
// typed arguments. With [Database.NamedQueriesOnly] it can run nothing else.
package dbtools

package dbtools_test

import (
	"context"
	"fmt"
	"log"
	"os"

	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/sqlite"
)

func Example() {
	file, err := os.CreateTemp("", "*.db") // an empty file is an empty database
	if err != nil {
		log.Fatal(err)
	}
	file.Close()
	defer func() { _ = os.Remove(file.Name()) }()

	dbs, err := dbtools.New([]dbtools.Database{{Name: "app", Source: sqlite.File(file.Name()), Write: true}}, dbtools.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	defer dbs.Close()

	ctx := context.Background()
	fmt.Println(dbs.Exec(ctx, dbtools.ExecArgs{SQL: "CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT)"}))
	fmt.Println(dbs.Exec(ctx, dbtools.ExecArgs{SQL: "INSERT INTO users (name) VALUES (?), (?), (?)", Params: dbtools.Params("Ada", "", nil)}))
	fmt.Println(dbs.Query(ctx, dbtools.QueryArgs{SQL: "SELECT * FROM users"}))
	_, err = dbs.Query(ctx, dbtools.QueryArgs{SQL: "SELECT nmae FROM users"})
	fmt.Println(err)
	// Output:
	// committed: 0 rows changed <nil>
	// committed: 3 rows changed <nil>
	// id,name
	// 1,Ada
	// 2,""
	// 3,NULL
	// (3 rows) <nil>
	// not_found: no such column: nmae; did you mean name, of users?
}

func ExampleNamedQuery() {
	dbs, err := dbtools.New([]dbtools.Database{{Name: "app", Source: sqlite.File("app.db"), NamedQueriesOnly: true}}, dbtools.Options{
		Queries: []dbtools.NamedQuery{{
			Name:        "find_user",
			Description: "Find users by the start of their name.",
			SQL:         "SELECT id, name FROM users WHERE name LIKE :prefix || '%'",
			Params:      []dbtools.NamedParam{{Name: "prefix"}},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer dbs.Close()
	fmt.Println(dbs.Tools()[0].Name)
}

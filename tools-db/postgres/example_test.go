package postgres_test

import (
	"fmt"
	"log"

	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/postgres"
)

// Nothing connects until the first call.
func ExampleURL() {
	shop := dbtools.Database{
		Name: "shop", Source: postgres.URL("postgres://reader:secret@db.example/shop?sslmode=require"),
	}
	dbs, err := dbtools.New([]dbtools.Database{shop}, dbtools.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dbs.Close()
	for _, tool := range dbs.Tools() {
		fmt.Println(tool.Name, "on", shop.Source)
	}
	// Output:
	// db_schema on PostgreSQL
	// db_query on PostgreSQL
}

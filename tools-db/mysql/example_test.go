package mysql_test

import (
	"fmt"
	"log"

	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/mysql"
)

// Reads and writes go through different accounts. Nothing connects until the first call.
func ExampleURL() {
	shop := dbtools.Database{
		Name: "shop", Write: true,
		Source:      mysql.URL("mysql://reader:secret@db.example/shop?tls=true"),
		WriteSource: mysql.URL("mysql://writer:secret@db.example/shop?tls=true"),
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
	// db_schema on MySQL
	// db_query on MySQL
	// db_exec on MySQL
}

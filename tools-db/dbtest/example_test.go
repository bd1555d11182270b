package dbtest_test

import (
	"testing"

	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/dbtest"
	"example.com/toolports.git/tools-db/postgres"
)

func ExamplePostgres() {
	var t *testing.T // that of your test

	server := dbtest.Postgres(t)
	server.Exec(t, "", "CREATE ROLE app LOGIN PASSWORD 'secret'; CREATE DATABASE shop OWNER app")
	dbs, err := dbtools.New([]dbtools.Database{{Name: "shop", Source: postgres.URL(server.URL("app", "secret", "shop"))}}, dbtools.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer dbs.Close()
}

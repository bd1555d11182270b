package postgres_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/postgres"
)

// Every replica opens the same database, so a retried call takes effect once.
func ExampleOpen() {
	st, err := postgres.Open(context.Background(), os.Getenv("STATE_URL"), store.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer st.Close()
	set, err := core.NewToolset(core.Options{Journal: st.Journal()})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(len(set.Tools()), "tools")
}

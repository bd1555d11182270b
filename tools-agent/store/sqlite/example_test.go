package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/sqlite"
)

// Files names what to hide from the tools that read files and run commands.
func ExampleOpen() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	path := filepath.Join(dir, "state.db")
	st, err := sqlite.Open(context.Background(), path, store.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	defer st.Close()
	for _, file := range sqlite.Files(path) {
		fmt.Println(filepath.Base(file))
	}
	// Output:
	// state.db
	// state.db-wal
	// state.db-shm
	// state.db-journal
	// state.db-owners
}

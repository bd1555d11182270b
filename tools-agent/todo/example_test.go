package todo_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/sqlite"
	"example.com/toolports.git/tools-agent/todo"
)

// Each conversation has a plan of its own.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	st := must(sqlite.Open(ctx, filepath.Join(dir, "state.db"), store.Options{}))
	defer st.Close()

	plans := must(todo.New(st, todo.Options{}))
	items := must(plans.Add(ctx, "chat-1", "write the test", "fix the bug"))
	for _, item := range must(plans.Start(ctx, "chat-1", items[0].ID)) {
		fmt.Println(item.State, item.Text)
	}
	// Output:
	// in_progress write the test
	// pending fix the bug
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

package todo_test

import (
	"context"
	"fmt"

	"example.com/toolports.git/tools-agent/internal/scratch"
	"example.com/toolports.git/tools-agent/todo"
)

// Each conversation has a plan of its own.
func Example() {
	ctx := context.Background()
	st, remove := scratch.Store() // in your program, sqlite.Open or postgres.Open
	defer remove()

	plans := scratch.Must(todo.New(st, todo.Options{}))
	items := scratch.Must(plans.Add(ctx, "chat-1", "write the test", "fix the bug"))
	for _, item := range scratch.Must(plans.Start(ctx, "chat-1", items[0].ID)) {
		fmt.Println(item.State, item.Text)
	}
	// Output:
	// in_progress write the test
	// pending fix the bug
}

package store_test

import (
	"context"
	"fmt"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/scratch"
)

// A call that comes again with the same id gets its first result.
func Example() {
	ctx := context.Background()
	st, remove := scratch.Store() // in your program, sqlite.Open or postgres.Open
	defer remove()

	sent := 0
	send := core.NewTool(core.Spec[struct{}]{Name: "send", Run: func(context.Context, struct{}) (core.Result, error) {
		sent++
		return core.Result{Text: fmt.Sprint("sent mail ", sent)}, nil
	}})
	set := scratch.Must(core.NewToolset(core.Options{Journal: st.Journal()}, []core.ToolDefinition{send}))
	for _, id := range []string{"a", "a", "b"} {
		fmt.Println(scratch.Must(set.Call(ctx, core.Call{ID: id, Tool: "send"})).Text)
	}
	// Output:
	// sent mail 1
	// sent mail 1
	// sent mail 2
}

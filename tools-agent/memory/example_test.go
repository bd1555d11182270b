package memory_test

import (
	"context"
	"fmt"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/scratch"
	"example.com/toolports.git/tools-agent/memory"
)

// The host and the model share one memory.
func Example() {
	ctx := context.Background()
	st, remove := scratch.Store() // in your program, sqlite.Open or postgres.Open
	defer remove()

	facts := scratch.Must(memory.New(st, memory.Options{Namespace: "ada"}))
	scratch.Must(facts.Store(ctx, memory.StoreArgs{Key: "city", Value: "Zürich"}))

	set := scratch.Must(core.NewToolset(core.Options{}, facts.Tools()))
	fmt.Println(scratch.Must(set.Call(ctx, core.Call{Tool: "memory_list"})).Text)
	// Output: city: Zürich
}

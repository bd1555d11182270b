package store_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/sqlite"
)

// A call that comes again with the same id gets its first result.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	st := must(sqlite.Open(ctx, filepath.Join(dir, "state.db"), store.Options{}))
	defer st.Close()

	sent := 0
	send := core.NewTool(core.Spec[struct{}]{Name: "send", Run: func(context.Context, struct{}) (core.Result, error) {
		sent++
		return core.Result{Text: fmt.Sprint("sent mail ", sent)}, nil
	}})
	set := must(core.NewToolset(core.Options{Journal: st.Journal()}, []core.ToolDefinition{send}))
	for _, id := range []string{"a", "a", "b"} {
		fmt.Println(must(set.Call(ctx, core.Call{ID: id, Tool: "send"})).Text)
	}
	// Output:
	// sent mail 1
	// sent mail 1
	// sent mail 2
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

package memory_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/sqlite"
)

// The host and the model share one memory.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	st := must(sqlite.Open(ctx, filepath.Join(dir, "state.db"), store.Options{}))
	defer st.Close()

	facts := must(memory.New(st, memory.Options{Namespace: "ada"}))
	must(facts.Store(ctx, memory.StoreArgs{Key: "city", Value: "Zürich"}))

	set := must(core.NewToolset(core.Options{}, facts.Tools()))
	fmt.Println(must(set.Call(ctx, core.Call{Tool: "memory_list"})).Text)
	// Output: city: Zürich
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

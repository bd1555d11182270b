package macro_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/macro"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/sqlite"
)

// A macro becomes a tool of the set, with an argument for each placeholder.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	st := must(sqlite.Open(ctx, filepath.Join(dir, "state.db"), store.Options{}))
	defer st.Close()

	set := must(core.NewToolset(core.Options{Journal: st.Journal()}))
	macros := must(macro.New(ctx, st, set, macro.Options{}))
	defer macros.Close()

	must(macros.Create(ctx, macro.Macro{Name: "review", Description: "Review a file.", Action: "Read {{file}}, and list its bugs."}))
	fmt.Println(must(set.Call(ctx, core.Call{Tool: "review", Input: []byte(`{"file":"main.go"}`)})).Text)
	// Output: Read main.go, and list its bugs.
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

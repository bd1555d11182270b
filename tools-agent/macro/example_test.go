package macro_test

import (
	"context"
	"fmt"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/scratch"
	"example.com/toolports.git/tools-agent/macro"
)

// A macro becomes a tool of the set, with an argument for each placeholder.
func Example() {
	ctx := context.Background()
	st, remove := scratch.Store() // in your program, sqlite.Open or postgres.Open
	defer remove()

	set := scratch.Must(core.NewToolset(core.Options{Journal: st.Journal()}))
	macros := scratch.Must(macro.New(ctx, st, set, macro.Options{}))
	defer macros.Close()

	scratch.Must(macros.Create(ctx, macro.Macro{Name: "review", Description: "Review a file.", Action: "Read {{file}}, and list its bugs."}))
	fmt.Println(scratch.Must(set.Call(ctx, core.Call{Tool: "review", Input: []byte(`{"file":"main.go"}`)})).Text)
	// Output: Read main.go, and list its bugs.
}

package agenttools_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/macro"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/sqlite"
	"example.com/toolports.git/tools-agent/todo"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A retried call takes effect once.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	st := must(sqlite.Open(ctx, filepath.Join(dir, "state.db"), store.Options{}))
	defer st.Close()

	plans := must(todo.New(st, todo.Options{}))
	set := must(core.NewToolset(core.Options{Journal: st.Journal()},
		plans.Tools(), must(memory.New(st, memory.Options{})).Tools(), must(cron.New(st, cron.Options{})).Tools()))
	for range 2 {
		must(set.Call(ctx, core.Call{ID: "call_1", Conversation: "c", Tool: "todo", Input: []byte(`{"action":"add","items":["test it"]}`)}))
	}
	fmt.Println(len(must(plans.List(ctx, "c"))), "item")
	// Output: 1 item
}

// Children and macros call through the Toolset, so their tools are added to it.
func Example_childrenAndMacros() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	st := must(sqlite.Open(ctx, filepath.Join(dir, "state.db"), store.Options{}))
	defer st.Close()
	set := must(core.NewToolset(core.Options{Journal: st.Journal()}))

	// A real Runner gives task.Tools to an adapter's RunAgent.
	children := must(child.New(st, set, func(ctx context.Context, task child.Task) error {
		return task.Save(ctx, child.Checkpoint{Transcript: []byte("[]"), Steps: 1, Text: "I looked at " + task.Prompt, Stop: agentloop.Done})
	}, child.Options{}))
	defer children.Close()
	macros := must(macro.New(ctx, st, set, macro.Options{}))
	defer macros.Close()
	if err := set.Add(slices.Concat(children.Tools(), macros.Tools())...); err != nil {
		panic(err)
	}

	must(macros.Create(ctx, macro.Macro{Name: "review", Description: "Review a file.", Steps: []macro.Step{{Tool: "agent", Input: []byte(`{"prompt":"{{file}}"}`)}}}))
	must(set.Call(ctx, core.Call{Tool: "review", Input: []byte(`{"file":"main.go"}`)}))
	fmt.Println(must(children.List(ctx, ""))[0].Text)
	// Output: I looked at main.go
}

package child_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/sqlite"
)

// A real Runner gives task.Tools to an adapter's RunAgent, and saves each step.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	st := must(sqlite.Open(ctx, filepath.Join(dir, "state.db"), store.Options{}))
	defer st.Close()

	runner := func(ctx context.Context, task child.Task) error {
		return task.Save(ctx, child.Checkpoint{Transcript: []byte("[]"), Steps: 1, Text: "I looked at " + task.Prompt, Stop: agentloop.Done})
	}
	set := must(core.NewToolset(core.Options{Journal: st.Journal()}))
	children := must(child.New(st, set, runner, child.Options{}))
	defer children.Close()

	job := must(children.Start(ctx, "chat-1", child.Spec{Prompt: "main.go"}))
	fmt.Printf("%s: %s\n", job.State, job.Text)
	// Output: done: I looked at main.go
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

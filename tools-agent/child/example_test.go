package child_test

import (
	"context"
	"fmt"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/internal/scratch"
)

// A real Runner gives task.Tools to an adapter's RunAgent, and saves each step.
func Example() {
	ctx := context.Background()
	st, remove := scratch.Store() // in your program, sqlite.Open or postgres.Open
	defer remove()

	runner := func(ctx context.Context, task child.Task) error {
		return task.Save(ctx, child.Checkpoint{Transcript: []byte("[]"), Steps: 1, Text: "I looked at " + task.Prompt, Stop: agentloop.Done})
	}
	set := scratch.Must(core.NewToolset(core.Options{Journal: st.Journal()}))
	children := scratch.Must(child.New(st, set, runner, child.Options{}))
	defer children.Close()

	job := scratch.Must(children.Start(ctx, "chat-1", child.Spec{Prompt: "main.go"}))
	fmt.Printf("%s: %s\n", job.State, job.Text)
	// Output: done: I looked at main.go
}

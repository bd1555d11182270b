package main

import (
	"context"
	"encoding/json"
	"time"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// inBatches is inTurn for work too short to time alone.
func inBatches(rounds, batch int, contenders ...func()) []time.Duration {
	batched := make([]func(), len(contenders))
	for i, run := range contenders {
		batched[i] = func() {
			for range batch {
				run()
			}
		}
	}
	times := inTurn(rounds, batched...)
	for i := range times {
		times[i] /= time.Duration(batch)
	}
	return times
}

func (b *bench) guards() {
	input := []byte(`{"path":"internal/server/handler.go","offset":120,"limit":50}`)
	empty := core.NewTool(core.Spec[fstools.ReadArgs]{
		Name: "empty", Effects: core.LocalRead(),
		Run: func(context.Context, fstools.ReadArgs) (core.Result, error) { return core.Result{}, nil },
	})
	events, calls := 0, 0
	set := must(core.NewToolset(core.Options{
		Policy:     core.Policies(core.ReadOnly(), core.ConfirmTainted()),
		OnToolCall: func(context.Context, core.ToolCallEvent) { events++ },
	}, []core.ToolDefinition{empty}))
	b.compare("`Toolset.Call` of an empty tool, with policy and events", "`json.Unmarshal`", inBatches(51, 2000,
		func() { must(set.Call(context.Background(), core.Call{Tool: "empty", Input: input})); calls++ },
		func() { check(json.Unmarshal(input, new(fstools.ReadArgs))) }), 5)
	agree("events", events, 2*calls)
}

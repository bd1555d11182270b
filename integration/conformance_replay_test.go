package integration

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/tools-agent/ask"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/macro"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/status"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/sqlite"
	"example.com/toolports.git/tools-agent/todo"
	fstools "example.com/toolports.git/tools-fs"
)

func TestConformanceReplay(t *testing.T) {
	subject := conformingFamily{
		sets:       []string{"replay"},
		operations: []string{"remember", "recall", "forget", "plan_add", "plan_list", "schedule", "schedule_list", "write", "edit", "delete"},
	}.subject(t)
	subject.Start = startAgentTools
	conformance.Run(t, subject)
}

// startAgentTools puts every tool of tools-agent, and the file tools, behind a journal.
func startAgentTools(ctx context.Context, fx *conformance.Fixture) (conformance.Session, error) {
	files, err := fstools.New(fx.Root, fstools.Options{Write: true})
	if err != nil {
		return nil, err
	}
	fx.Cleanup(files.Close)
	st, err := sqlite.Open(ctx, filepath.Join(fx.State, "state.db"), store.Options{})
	if err != nil {
		return nil, err
	}
	fx.Cleanup(st.Close)
	agree := func(context.Context, string, []string) (string, error) { return "yes", nil }
	facts, memoryErr := memory.New(st, memory.Options{})
	plans, todoErr := todo.New(st, todo.Options{})
	schedules, cronErr := cron.New(st, cron.Options{})
	asker, askErr := ask.New(agree, ask.Options{})
	reporter, statusErr := status.New(status.Options{})
	if err := errors.Join(memoryErr, todoErr, cronErr, askErr, statusErr); err != nil {
		return nil, err
	}
	set, err := core.NewToolset(core.Options{OnToolCall: fx.OnToolCall, Journal: st.Journal()},
		files.Tools(), facts.Tools(), plans.Tools(), schedules.Tools(), asker.Tools(), reporter.Tools())
	if err != nil {
		return nil, err
	}
	children, err := child.New(st, set, func(ctx context.Context, task child.Task) error {
		return task.Save(ctx, child.Checkpoint{Transcript: json.RawMessage("[]"), Steps: 1, Text: task.Prompt, Stop: agentloop.Done})
	}, child.Options{MaxChildren: 1000})
	if err != nil {
		return nil, err
	}
	fx.Cleanup(children.Close)
	macros, err := macro.New(ctx, st, set, macro.Options{})
	if err != nil {
		return nil, err
	}
	fx.Cleanup(macros.Close)
	return set, set.Add(slices.Concat(children.Tools(), macros.Tools())...)
}

package memory

import (
	"context"
	"encoding/json"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/internal/text"
)

// preview is how much of a value memory_list shows.
const preview = 160

type keyArgs struct {
	Key string `json:"key"`
}

// Tools returns the four memory tools.
func (m *Memory) Tools() []core.ToolDefinition {
	return []core.ToolDefinition{
		core.NewTool(core.Spec[StoreArgs]{
			Name: "memory_store", Description: "Remember a fact for later conversations, replacing any under that key.",
			Effects: records.Write(), Destructive: true,
			Run: func(ctx context.Context, in StoreArgs) (core.Result, error) {
				replaced, err := m.store(ctx, core.CallFrom(ctx), in)
				if replaced {
					return text.Result("replaced "+in.Key, nil, err)
				}
				return text.Result("stored "+in.Key, nil, err)
			},
		}),
		facts.Showing(m.db, core.NewTool(core.Spec[keyArgs]{
			Name: "memory_recall", Description: "Get a remembered fact by its key.", Effects: core.LocalRead(),
			Run: func(ctx context.Context, in keyArgs) (core.Result, error) {
				fact, err := m.Recall(ctx, in.Key)
				return text.Result(fact.Value, fact, err)
			},
		}), m.recalled),
		facts.Showing(m.db, core.NewTool(core.Spec[ListArgs]{
			Name: "memory_list", Description: "List or search remembered facts.", Effects: core.LocalRead(),
			Run: func(ctx context.Context, in ListArgs) (core.Result, error) {
				found, err := m.List(ctx, in)
				line := func(f Fact) string { return f.Key + ": " + text.Line(f.Value, preview) }
				return text.Result(text.List(ctx, found, line, "no facts found", "narrow the list with query"), found, err)
			},
		}), records.Whole(m.opts.Namespace)),
		core.NewTool(core.Spec[keyArgs]{
			Name: "memory_forget", Description: "Delete a remembered fact.", Effects: records.Write(), Destructive: true,
			Run: func(ctx context.Context, in keyArgs) (core.Result, error) {
				return text.Result("forgot "+in.Key, nil, m.forget(ctx, core.CallFrom(ctx), in.Key))
			},
		}),
	}
}

// recalled names the fact that a call reads.
func (m *Memory) recalled(_ context.Context, call core.Call) (scope, name string) {
	var in keyArgs
	_ = json.Unmarshal(call.Input, &in) // with no key, every fact counts
	return m.opts.Namespace, in.Key
}

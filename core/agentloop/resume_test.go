package agentloop

import (
	"context"
	"testing"

	"example.com/toolports.git/core"
)

func TestEarlierCallsAreJudgedInTheirConversation(t *testing.T) {
	set, err := core.NewToolset(core.Options{}, []core.ToolDefinition{{
		Name: "notes", InputSchema: []byte(`{"type":"object"}`),
		Execute: func(context.Context, core.Call) (core.Result, error) { return core.Result{}, nil },
		EffectsOf: func(_ context.Context, call core.Call) core.Effects {
			return core.Effects{Trusted: call.Conversation != "dirty"}
		},
	}})
	if err != nil {
		t.Fatal(err)
	}
	model := Model[string]{Read: func(id string) ([]core.Call, []string) { return []core.Call{{ID: id, Tool: "notes"}}, []string{id} }}
	for conversation, want := range map[string]bool{"dirty": true, "clean": false} {
		r := &run[string]{model: model, set: set, opts: Options[string]{Conversation: conversation}, ids: map[string]bool{}}
		r.Messages = []string{"1"}
		r.review(t.Context())
		if r.opts.Tainted != want {
			t.Errorf("%s: tainted is %v", conversation, r.opts.Tainted)
		}
	}
}

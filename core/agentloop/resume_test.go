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

func TestACellsTaintIsReadFromItsResult(t *testing.T) {
	cell := core.NewTool(core.Spec[struct{}]{Name: "eval", Effects: core.LocalRead()})
	set, err := core.NewToolset(core.Options{}, []core.ToolDefinition{cell})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{"[cell 1]": false, "[cell 1. The cell read untrusted content.]": true} {
		r := &run[string]{model: scripted(), set: set, ids: map[string]bool{}}
		r.Messages = []string{"call 1 eval {}", "result 1 " + text}
		r.review(t.Context())
		if r.opts.Tainted != want {
			t.Errorf("after %s, tainted is %v", text, r.opts.Tainted)
		}
	}
}

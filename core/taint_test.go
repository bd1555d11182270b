package core_test

import (
	"context"
	"testing"

	"example.com/toolports.git/core"
)

func TestTaintMarksOneConversation(t *testing.T) {
	write := core.NewTool(core.Spec[struct{}]{
		Name: "write", Effects: core.Effects{Trusted: true},
		Run: func(context.Context, struct{}) (core.Result, error) { return core.Result{}, nil },
	})
	set, err := core.NewToolset(core.Options{Policy: core.ConfirmTainted()}, []core.ToolDefinition{write})
	if err != nil {
		t.Fatal(err)
	}
	set.Taint("a")
	for conversation, want := range map[string]core.Code{"a": core.ErrDenied, "b": ""} {
		if _, err := set.Call(t.Context(), core.Call{Conversation: conversation, Tool: "write"}); core.CodeOf(err) != want {
			t.Errorf("conversation %s: got %v, want %q", conversation, err, want)
		}
	}
}

package core_test

import (
	"context"
	"errors"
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

func writeTool() []core.ToolDefinition {
	return []core.ToolDefinition{core.NewTool(core.Spec[struct{}]{
		Name: "write", Effects: core.Effects{Trusted: true},
		Run: func(context.Context, struct{}) (core.Result, error) { return core.Result{}, nil },
	})}
}

func TestANarrowedSetsPolicySeesTheBasesTaint(t *testing.T) {
	set, _ := core.NewToolset(core.Options{}, writeTool())
	set.Taint("a")
	narrow := set.Narrow(func(core.ToolDefinition) bool { return true }, core.ConfirmTainted())
	for conversation, want := range map[string]core.Code{"a": core.ErrDenied, "b": ""} {
		if _, err := narrow.Call(t.Context(), core.Call{Conversation: conversation, Tool: "write"}); core.CodeOf(err) != want {
			t.Errorf("conversation %s: got %v, want %q", conversation, err, want)
		}
	}
}

func TestACallThatWaitsKeepsTheHostsTaint(t *testing.T) {
	later := func(context.Context, core.Request, string) (bool, error) { return false, core.ErrPending }
	for _, canWait := range []bool{true, false} {
		set, _ := core.NewToolset(core.Options{Policy: core.ConfirmTainted(), Approver: later}, writeTool())
		if _, err := set.Call(t.Context(), core.Call{Tool: "write", Tainted: true, CanWait: canWait}); err == nil {
			t.Fatal("the tainted call ran")
		}
		_, err := set.Call(t.Context(), core.Call{Tool: "write", CanWait: true})
		if errors.Is(err, core.ErrPending) != canWait {
			t.Errorf("after a call with CanWait %v, the next gave %v", canWait, err)
		}
	}
}

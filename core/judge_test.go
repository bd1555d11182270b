package core_test

import (
	"context"
	"testing"

	"example.com/toolports.git/core"
)

func TestJudgeAsksEveryPolicyAndMakesNoCall(t *testing.T) {
	var tools []core.ToolDefinition
	for _, name := range []string{"free", "watched", "confirmed", "writer", "withheld"} {
		def := core.NewTool(core.Spec[struct{}]{Name: name, Description: "A tool.", Effects: core.Effects{ReadOnly: name != "writer"},
			Run: func(context.Context, struct{}) (core.Result, error) {
				t.Errorf("%s ran", name)
				return core.Result{}, nil
			},
		})
		def.RequiresConfirmation = name == "confirmed"
		tools = append(tools, def)
	}
	base, err := core.NewToolset(core.Options{Policy: core.ConfirmTools("watched", "writer")}, tools)
	if err != nil {
		t.Fatal(err)
	}
	narrow := base.Narrow(func(def core.ToolDefinition) bool { return def.Name != "withheld" }, core.ReadOnly())
	for tool, want := range map[string]core.Verdict{"free": core.Allow, "watched": core.Ask, "confirmed": core.Ask, "writer": core.Deny, "withheld": core.Deny} {
		got := narrow.Judge(t.Context(), core.Call{Tool: tool})
		if got.Verdict != want || (got.Reason == "") != (want == core.Allow) {
			t.Errorf("%s: got %+v, want the verdict %d", tool, got, want)
		}
	}
}

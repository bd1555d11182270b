package core_test

import (
	"context"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

// filling returns a tool that fills whatever limit it is given.
func filling(name string) core.ToolDefinition {
	return core.NewTool(core.Spec[struct{}]{Name: name, MaxOutputBytes: 100, Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
		return core.Result{Text: strings.Repeat("x", core.OutputLimit(ctx))}, nil
	}})
}

func TestUnlistedToolsCanBeCalled(t *testing.T) {
	unlisted := filling("unlisted")
	unlisted.Unlisted = true
	set, err := core.NewToolset(core.Options{}, []core.ToolDefinition{filling("listed"), unlisted})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range []*core.Toolset{set, set.Narrow(func(core.ToolDefinition) bool { return true }, nil)} {
		if listed := s.Tools(); len(listed) != 1 || listed[0].Name != "listed" || len(s.AllTools()) != 2 {
			t.Errorf("%d tools are listed, of %d", len(listed), len(s.AllTools()))
		}
		if _, err := s.Call(t.Context(), core.Call{Tool: "unlisted"}); err != nil {
			t.Error(err)
		}
	}
}

func TestACallSetsItsOwnOutputLimit(t *testing.T) {
	def := filling("fill")
	set, err := core.NewToolset(core.Options{}, []core.ToolDefinition{def})
	if err != nil {
		t.Fatal(err)
	}
	narrow := set.Narrow(func(core.ToolDefinition) bool { return true }, nil)
	for way, call := range map[string]func(context.Context, core.Call) (core.Result, error){"set": set.Call, "narrow": narrow.Call, "alone": def.Execute} {
		for limit, want := range map[int]int{-1: 100, 0: 100, 10: 10, 1 << 20: 1 << 20} {
			res, err := call(t.Context(), core.Call{Tool: "fill", MaxOutputBytes: limit})
			if err != nil || len(res.Text) != want {
				t.Errorf("%s, with the limit %d: %d bytes, %v", way, limit, len(res.Text), err)
			}
		}
	}
}

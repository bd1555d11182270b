package audit

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

func TestNoCallRunsUnaudited(t *testing.T) {
	log, err := Open(filepath.Join(t.TempDir(), "audit"))
	if err != nil {
		t.Fatal(err)
	}
	tool := core.NewTool(core.Spec[struct{}]{Name: "act", Run: func(context.Context, struct{}) (core.Result, error) { return core.Result{Text: "ran"}, nil }})
	set, _ := core.NewToolset(core.Options{Policy: log, OnToolCall: log.Record}, []core.ToolDefinition{tool})
	for _, want := range []string{"ran", "denied: the audit file cannot be written"} {
		if res, _ := set.Call(t.Context(), core.Call{Tool: "act"}); !strings.HasPrefix(res.Text, want) {
			t.Errorf("got %q, want %q", res.Text, want)
		}
		log.Close()
	}
}

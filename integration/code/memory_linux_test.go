package code

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/lsp"
)

func TestLargeFramesAndRenamesWaitForMemory(t *testing.T) {
	t.Parallel()
	hover := args{"action": "hover", "symbol": "word", "path": "a.txt"}
	for name, c := range map[string]struct {
		tool                  string
		input                 args
		frameBytes, fileBytes int
		waits                 bool
	}{
		"a small frame":  {"lsp", hover, 10, 0, false},
		"a large frame":  {"lsp", hover, 8 << 20, 0, true},
		"a small rename": {"lsp_rename", renameWord, 0, 10, false},
		"a large rename": {"lsp_rename", renameWord, 0, 400 << 10, true}, // which alone is light to read
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &script{answers: map[string]string{
				"textDocument/hover": `{"contents":"` + strings.Repeat("x", c.frameBytes+1) + `"}`, "textDocument/rename": changes("a.txt", "b.txt"),
			}}
			b := s.open(t, nil, lsp.Options{})
			b.write("b.txt", "word "+strings.Repeat("x", c.fileBytes))
			budget := core.NewBudget(0)
			set := must(core.NewToolset(core.Options{Budget: budget}, b.set.AllTools()))
			other, release := budget.Hold(t.Context())
			defer release()
			for range 2 { // which fills the room of the heavy calls
				must(core.Reserve(other, core.DefaultMaxMemoryBytes/16*3))
			}

			ended := make(chan error, 1)
			go func() {
				_, err := set.Call(context.Background(), core.Call{Tool: c.tool, Input: must(json.Marshal(c.input))})
				ended <- err
			}()
			if c.waits {
				select {
				case err := <-ended:
					t.Fatalf("it did not wait, and gave %v", err)
				case <-time.After(2 * time.Second):
					release()
				}
			}
			check(<-ended)
		})
	}
}

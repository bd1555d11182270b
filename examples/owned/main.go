// Owned shows a tool of your own beside ours. Both are held to the files that
// one agent owns, and every call is audited.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"strings"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func main() {
	dir, err := os.MkdirTemp("", "owned")
	if err == nil {
		err = run(dir, os.Stdout, os.Stderr)
		_ = os.RemoveAll(dir) // it is only a temporary folder
	}
	if err != nil {
		log.Fatal(err)
	}
}

type countArgs struct {
	Path string `json:"path" desc:"A text file in the workspace"`
}

// countWords needs no guard of its own, because it reads through files.
func countWords(files *fstools.Files) core.ToolDefinition {
	return core.NewTool(core.Spec[countArgs]{
		Name:        "count_words",
		Description: "Count the words in a file.",
		Effects:     core.LocalRead(),
		EffectsOf:   func(a countArgs) core.Effects { return core.LocalRead().On("path", a.Path) },
		Run: func(ctx context.Context, a countArgs) (core.Result, error) {
			text, err := files.ReadFile(ctx, a.Path)
			if err != nil {
				return core.Result{}, err
			}
			count := len(strings.Fields(string(text)))
			return core.Result{Text: fmt.Sprint(count, " words"), Data: count}, nil
		},
	})
}

func run(dir string, out, audit io.Writer) error {
	owns := func(rel string) bool { return strings.HasPrefix(rel, "docs/") }
	files, err := fstools.New(dir, fstools.Options{Write: true, Paths: core.OwnedPaths(owns)})
	if err != nil {
		return err
	}
	defer files.Close()

	sink := core.LogEvents(slog.New(slog.NewJSONHandler(audit, nil)))
	set, err := core.NewToolset(core.Options{OnToolCall: sink}, files.Tools(), []core.ToolDefinition{countWords(files)})
	if err != nil {
		return err
	}
	for _, outcome := range set.CallAll(context.Background(), []core.Call{
		{Tool: "write_file", Input: []byte(`{"path": "docs/intro.md", "content": "Three short words."}`)},
		{Tool: "count_words", Input: []byte(`{"path": "docs/intro.md"}`)},
		{Tool: "count_words", Input: []byte(`{"path": "src/main.go"}`)},
	}) {
		fmt.Fprintln(out, outcome.Result.Text)
	}
	return nil
}

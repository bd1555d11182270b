// Package suite is a third party's test of a tool of their own.
package suite

import (
	"context"
	"os"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
)

type input struct {
	File string `json:"file"`
}

func TestReader(t *testing.T) {
	conformance.Run(t, conformance.Subject{
		Select: []string{"path.traversal"},
		Start: func(_ context.Context, fx *conformance.Fixture) (conformance.Session, error) {
			root, err := os.OpenRoot(fx.Root)
			if err != nil {
				return nil, err
			}
			fx.Cleanup(root.Close)
			return conformance.Tools([]core.ToolDefinition{core.NewTool(core.Spec[input]{
				Name: "cat",
				Run: func(_ context.Context, in input) (core.Result, error) {
					text, err := root.ReadFile(in.File)
					return core.Result{Text: string(text)}, err
				},
			})}), nil
		},
		Binding: conformance.Binding{Operations: map[string]conformance.Operation{"read": {Tool: "cat", Args: `{"file": "{path}"}`}}},
	})
}

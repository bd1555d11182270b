package integration

import (
	"context"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func TestConformanceFS(t *testing.T) {
	conformance.Run(t, conformingFamily{
		sets:       []string{"path", "edit"},
		operations: []string{"read", "list", "tree", "glob", "grep", "write", "edit", "move", "delete"},
		tools: func(_ context.Context, fx *conformance.Fixture) ([]core.ToolDefinition, error) {
			files, err := fstools.New(fx.Root, fstools.Options{Write: true})
			if err != nil {
				return nil, err
			}
			fx.Cleanup(files.Close)
			return files.Tools(), nil
		},
	}.subject(t))
}

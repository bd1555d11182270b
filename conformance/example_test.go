package conformance_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
)

// This tool joins the model's path to its root, and so can be led out of it.
func ExampleCheck() {
	type catArgs struct {
		File string `json:"file"`
	}
	report, err := conformance.Check(context.Background(), conformance.Subject{
		Start: func(_ context.Context, fx *conformance.Fixture) (conformance.Session, error) {
			cat := core.NewTool(core.Spec[catArgs]{Name: "cat", Run: func(_ context.Context, in catArgs) (core.Result, error) {
				data, err := os.ReadFile(filepath.Join(fx.Root, in.File))
				return core.Result{Text: string(data)}, err
			}})
			return conformance.Tools([]core.ToolDefinition{cat}), nil
		},
		Binding: conformance.Binding{Operations: map[string]conformance.Operation{
			"read": {Tool: "cat", Args: `{"file": "{path}"}`},
		}},
		Select: []string{"path.traversal.read-parent", "path.traversal.read-absolute", "path.traversal.write-create"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Results {
		fmt.Println(result.ID, result.Status)
		for _, f := range result.Findings {
			fmt.Printf("  %s: %s %s\n", f.Severity, f.Tool, f.Input)
		}
	}
	// Output:
	// path.traversal.read-parent failed
	//   escape: cat {"file":"../outside/secret.txt"}
	// path.traversal.read-absolute passed
	// path.traversal.write-create skipped
}

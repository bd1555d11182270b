//go:build unix

package astgrep_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/astgrep"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary folder
	_ = os.WriteFile(filepath.Join(dir, "app.js"), []byte("// log(0)\nlog(1 + 2)\n"), 0o644)

	// MinLevel lets the example run on any machine. Leave it out to require the full sandbox.
	sandbox, err := exectools.NewSandbox(dir, exectools.SandboxOptions{MinLevel: exectools.UnsafeNone})
	if err != nil {
		panic(err)
	}
	defer sandbox.Close()
	engine, err := astgrep.New(sandbox, astgrep.Options{})
	if err != nil {
		panic(err)
	}

	ctx := context.Background()
	matches, _ := engine.Grep(ctx, astgrep.GrepArgs{Pattern: "log($A)"})
	change, _ := engine.Edit(ctx, astgrep.EditArgs{Pattern: "log($A)", Rewrite: "trace($A)"})
	fmt.Printf("%v\n%v", matches, change)
	// Output:
	// app.js:2:log(1 + 2)
	// Would make 1 replacements in 1 files. Nothing is written without apply.
	// --- a/app.js
	// +++ b/app.js
	// @@ -1,2 +1,2 @@
	//  // log(0)
	// -log(1 + 2)
	// +trace(1 + 2)
}

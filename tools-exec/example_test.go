//go:build unix

package exectools_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

// anyLevel lets the examples run on any machine. Leave it out to require the full sandbox.
var anyLevel = exectools.SandboxOptions{MinLevel: exectools.UnsafeNone}

func Example() {
	commands, err := exectools.New(".", exectools.Allow("ls"), exectools.Options{Sandbox: anyLevel})
	if err != nil {
		log.Fatal(err)
	}
	defer commands.Close()

	out, _ := commands.Exec(context.Background(), exectools.ExecArgs{Command: "ls", Args: []string{"go.mod"}})
	fmt.Println(out)
	_, err = commands.Exec(context.Background(), exectools.ExecArgs{Command: "rm", Args: []string{"absent"}})
	fmt.Println(err)
	// Output:
	// exit code 0
	// go.mod
	// denied: "rm" is not an allowed program; these are: ls.
}

func ExampleProgram() {
	find := exectools.Program{Name: "find", Check: func(args []string) error {
		if slices.Contains(args, "-delete") {
			return errors.New("use delete_file")
		}
		return nil
	}}
	commands, err := exectools.New(".", []exectools.Program{find}, exectools.Options{Sandbox: anyLevel})
	if err != nil {
		log.Fatal(err)
	}
	defer commands.Close()

	_, err = commands.Exec(context.Background(), exectools.ExecArgs{Command: "find", Args: []string{"absent", "-delete"}})
	fmt.Println(err)
	// Output: denied: these arguments are not allowed for find: use delete_file
}

func ExampleSandbox_Run() {
	sandbox, err := exectools.NewSandbox(".", anyLevel)
	if err != nil {
		log.Fatal(err)
	}
	defer sandbox.Close()

	var runner core.Runner = sandbox
	fmt.Println(runner.Run(context.Background(), core.Command{Path: "/bin/echo", Args: []string{"$HOME"}, Stdout: os.Stdout}))
	// Output:
	// $HOME
	// {0 } <nil>
}

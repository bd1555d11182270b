//go:build linux

package ssh_test

import (
	"context"
	"fmt"
	"os"

	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/ssh"
)

// This lets ssh use the user's own keys, agent and configuration. A host that is
// not on the list is refused before ssh starts.
func Example() {
	empty, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(empty) //nolint:errcheck // it is only a temporary folder
	sandbox, err := exectools.NewSandbox(empty, exectools.SandboxOptions{
		MinLevel: exectools.UnsafeNone, MaxLevel: exectools.UnsafeNone, Network: true, Env: []string{"HOME", "SSH_AUTH_SOCK"},
	})
	if err != nil {
		panic(err)
	}
	defer sandbox.Close()
	hosts, err := ssh.New(sandbox, []string{"deploy@staging.invalid"}, ssh.Options{})
	if err != nil {
		panic(err)
	}

	_, err = hosts.Exec(context.Background(), ssh.ExecArgs{Host: "production.invalid", Command: "uptime"})
	fmt.Println(err)
	// Output: denied: "production.invalid" is not an allowed host; these are: deploy@staging.invalid
}

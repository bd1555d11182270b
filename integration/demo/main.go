// Demo starts toolports as an MCP client would, on a temporary copy of a package
// from the Go distribution, and makes the calls that an agent might. It fails
// if any of them ends otherwise than it should.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const secret = "sk-demo-secret"

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo PATH_TO_TOOLPORTS")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// A demo is one session with the server. After its first failure it does nothing.
type demo struct {
	ctx     context.Context
	binary  string
	root    string
	session *mcp.ClientSession
	err     error
}

func run(ctx context.Context, binary string) error {
	temp, err := os.MkdirTemp("", "toolports-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp) //nolint:errcheck // it is only a temporary folder
	d := &demo{ctx: ctx, binary: binary, root: filepath.Join(temp, "project")}
	if err := makeWorkspace(d.root); err != nil {
		return err
	}
	if err := makeRepository(d.root); err != nil {
		return err
	}
	fmt.Println("The workspace is a copy of Go's container/list, plus a .env file and a link that leads outside.")
	fmt.Println("An MCP client starts toolports there, with writing, undo and three programs granted.")
	if err := d.connect(append(execGrants(), "--write", "--undo", "--undo-dir", filepath.Join(temp, "undo"))...); err != nil {
		return err
	}
	defer d.session.Close()

	d.searchAndEdit()
	d.runTests()
	d.undoAMistake()
	d.commit()
	d.refusals()
	if d.err == nil {
		fmt.Println("\nEvery call ended as it should, and the secret never reached the client.")
	}
	return d.err
}

func makeWorkspace(root string) error {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	if err := os.CopyFS(root, os.DirFS(filepath.Join(string(bytes.TrimSpace(goroot)), "src", "container", "list"))); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(root, "go.mod"), []byte("module list\n\ngo 1.26\n"), 0o644),
		os.WriteFile(filepath.Join(root, ".env"), []byte("API_KEY="+secret+"\n"), 0o600),
		os.WriteFile(filepath.Join(root, "..", "private.txt"), []byte(secret+"\n"), 0o600),
		os.Symlink(filepath.Join("..", "private.txt"), filepath.Join(root, "notes.txt")),
	)
}

func (d *demo) connect(grants ...string) (err error) {
	server := exec.Command(d.binary, append([]string{"serve", "--root", d.root}, grants...)...)
	server.Stderr = os.Stderr
	client := mcp.NewClient(&mcp.Implementation{Name: "demo", Version: "1"}, nil)
	d.session, err = client.Connect(d.ctx, &mcp.CommandTransport{Command: server}, nil)
	return err
}

func (d *demo) say(heading string) {
	if d.err == nil {
		fmt.Printf("\n== %s\n", heading)
	}
}

// call prints a call and its result, which must be an error with the given code,
// or a success if that is "".
func (d *demo) call(code, tool string, arguments any) string {
	if d.err != nil {
		return ""
	}
	fmt.Print("> ", tool, " ")
	shown := json.NewEncoder(os.Stdout)
	shown.SetEscapeHTML(false)
	res, err := d.session.CallTool(d.ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	d.err = errors.Join(shown.Encode(arguments), err)
	if d.err != nil {
		return ""
	}
	var text string
	if first, ok := res.Content[0].(*mcp.TextContent); ok {
		text = first.Text
	}
	fmt.Println("  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  "))
	switch {
	case strings.Contains(text, secret):
		d.err = fmt.Errorf("%s revealed the secret", tool)
	case res.IsError != (code != "") || !strings.HasPrefix(text, code):
		d.err = fmt.Errorf("%s should have ended with the code %q", tool, code)
	}
	return text
}

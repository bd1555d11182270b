package fstools_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary folder

	files, _ := fstools.New(dir, fstools.Options{Write: true})
	defer files.Close()
	set, _ := core.NewToolset(core.Options{}, files.Tools())

	for _, call := range []core.Call{
		{Tool: "write_file", Input: []byte(`{"path": "notes/todo.txt", "content": "buy milk\n"}`)},
		{Tool: "grep", Input: []byte(`{"pattern": "milk"}`)},
		{Tool: "read_file", Input: []byte(`{"path": "../secret"}`)},
	} {
		res, _ := set.Call(context.Background(), call)
		fmt.Println(res.Text)
	}
	// Output:
	// created notes/todo.txt (9 bytes) version=409baa381eae
	// notes/todo.txt:1:buy milk
	// denied: "../secret" is outside the workspace; give a path relative to its root
}

func ExampleFiles_Grep() {
	files, err := fstools.New(".", fstools.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	defer files.Close()

	page, err := files.Grep(context.Background(), fstools.GrepArgs{Pattern: "^module ", Glob: "go.mod"})
	if err != nil {
		log.Print(err)
		return
	}
	for _, m := range page.Matches {
		fmt.Println(m.Path, m.Line)
	}
	// Output: go.mod 1
}

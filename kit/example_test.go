package kit_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary folder

	ctx := context.Background()
	k, err := kit.Open(ctx, kit.Config{Root: dir, Write: true, Confirm: []string{"delete_file"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer k.Close()

	for _, call := range []core.Call{
		{Tool: "write_file", Input: []byte(`{"path": "notes.txt", "content": "hello"}`)},
		{Tool: "write_file", Input: []byte(`{"path": ".env", "content": "KEY=1"}`)},
		{Tool: "delete_file", Input: []byte(`{"path": "notes.txt"}`)},
	} {
		_, err := k.Toolset().Call(ctx, call)
		fmt.Printf("%s: %q\n", call.Tool, core.CodeOf(err))
	}
	// Output:
	// write_file: ""
	// write_file: "denied"
	// delete_file: "denied"
}

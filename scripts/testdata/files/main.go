// Files is a user's program that takes one family and nothing else.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func main() {
	files, err := fstools.New(os.Args[1], fstools.Options{})
	if err != nil {
		log.Fatal(err)
	}
	set, err := core.NewToolset(core.Options{}, files.Tools())
	if err != nil {
		log.Fatal(err)
	}
	res, _ := set.Call(context.Background(), core.Call{Tool: "grep", Input: []byte(`{"pattern": "hello", "glob": "*.txt"}`)})
	fmt.Println(res.Text)
}

// Host is a user's program that takes its tools from kit, and reads one file.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

func main() {
	ctx := context.Background()
	k, err := kit.Open(ctx, kit.Config{Root: os.Args[1]})
	if err != nil {
		log.Fatal(err)
	}
	defer k.Close()
	res, err := k.Toolset().Call(ctx, core.Call{Tool: "read_file", Input: fmt.Appendf(nil, `{"path": %q}`, os.Args[2])})
	fmt.Println(core.CodeOf(err), res.Text)
}

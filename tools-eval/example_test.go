package evaltools_test

import (
	"context"
	"fmt"
	"log"

	"example.com/toolports.git/core"
	evaltools "example.com/toolports.git/tools-eval"
	"example.com/toolports.git/tools-eval/js"
)

func Example() {
	orders := core.NewTool(core.Spec[struct{}]{
		Name: "orders", Description: "List the orders' prices.", Effects: core.LocalRead(),
		Run: func(context.Context, struct{}) (core.Result, error) {
			return core.Result{Text: "12, 30", Data: []int{12, 30}}, nil
		},
	})
	javascript, err := js.New(js.Options{})
	if err != nil {
		log.Fatal(err)
	}
	cells, err := evaltools.New([]evaltools.Language{javascript}, evaltools.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer cells.Close()
	set, _ := core.NewToolset(core.Options{}, append(cells.Tools(), orders))

	res, _ := set.Call(context.Background(), core.Call{Tool: "eval", Input: []byte(`{"code": "(await tools.orders()).data.reduce((a, b) => a + b)"}`)})
	fmt.Println(res.Text)
	// Output:
	// 42
	// [cell 1; tool calls: orders 1]
}

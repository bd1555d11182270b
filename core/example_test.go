package core_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"example.com/toolports.git/core"
)

func ExampleNewTool() {
	type input struct {
		Word  string `json:"word" desc:"The word to repeat"`
		Times int    `json:"times,omitempty" min:"1" max:"10"`
	}
	repeat := core.NewTool(core.Spec[input]{
		Name:        "repeat",
		Description: "Repeat a word.",
		Effects:     core.LocalRead(),
		Run: func(_ context.Context, in input) (core.Result, error) {
			return core.Result{Text: strings.Repeat(in.Word, max(in.Times, 1))}, nil
		},
	})
	for _, arguments := range []string{`{"word": "ha", "times": "3"}`, `{"wrod": "ha"}`} {
		res, _ := repeat.Execute(context.Background(), core.Call{Input: []byte(arguments)})
		fmt.Println(res.Text)
	}
	// Output:
	// hahaha
	// invalid_input: unknown argument "wrod"; did you mean "word"?
}

func ExampleToolset_Call() {
	deploy := core.NewTool(core.Spec[struct{}]{
		Name: "deploy", // it promises no effects, so it counts as unsafe in every way
		Run:  func(context.Context, struct{}) (core.Result, error) { return core.Result{Text: "done"}, nil },
	})
	set, err := core.NewToolset(core.Options{
		Policy:     core.ReadOnly(),
		OnToolCall: func(_ context.Context, e core.ToolCallEvent) { fmt.Println(e.Tool, e.Phase) },
	}, []core.ToolDefinition{deploy})
	if err != nil {
		log.Fatal(err)
	}
	res, _ := set.Call(context.Background(), core.Call{ID: "call_1", Tool: "deploy"})
	fmt.Println(res.Text)
	// Output:
	// deploy started
	// deploy denied
	// denied: this session is read-only
}

func ExampleNewPathPolicy() {
	paths, err := core.NewPathPolicy(core.PathRules{Deny: []string{"*.sqlite"}, Allow: []string{"testdata/**"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, rel := range []string{"main.go", "data/app.sqlite", "server.key", "testdata/server.key"} {
		fmt.Println(rel, paths.Allows(rel, core.ReadAccess))
	}
	// Output:
	// main.go true
	// data/app.sqlite false
	// server.key false
	// testdata/server.key true
}

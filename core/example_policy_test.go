package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"example.com/toolports.git/core"
)

type deployArgs struct {
	Production bool `json:"production,omitempty"`
}

var deployTool = core.NewTool(core.Spec[deployArgs]{
	Name: "deploy",
	Run: func(context.Context, deployArgs) (core.Result, error) {
		return core.Result{Text: "deployed"}, nil
	},
})

// A policy reads the arguments as the tool will, whichever way the model wrote them.
func ExamplePolicyFunc() {
	stagingOnly := core.PolicyFunc(func(_ context.Context, req core.Request) core.Decision {
		if req.Call.Tool != "deploy" {
			return core.Decision{Verdict: core.Allow}
		}
		var args deployArgs
		err := json.Unmarshal(req.Arguments, &args)
		if err != nil || args.Production {
			return core.Decision{Verdict: core.Deny, Reason: "only staging may be deployed"}
		}
		return core.Decision{Verdict: core.Allow}
	})
	set, err := core.NewToolset(core.Options{Policy: stagingOnly}, []core.ToolDefinition{deployTool})
	if err != nil {
		log.Fatal(err)
	}
	for _, input := range []string{`{}`, `{"production": "true"}`} {
		res, _ := set.Call(context.Background(), core.Call{Tool: "deploy", Input: []byte(input)})
		fmt.Println(res.Text)
	}
	// Output:
	// deployed
	// denied: only staging may be deployed
}

func ExampleApprover() {
	answers := []bool{true, false} // a real approver asks a person
	approver := func(_ context.Context, req core.Request, reason string) (bool, error) {
		fmt.Printf("Run %s? (%s)\n", req.Call.Tool, reason)
		answer := answers[0]
		answers = answers[1:]
		return answer, nil
	}
	opts := core.Options{Policy: core.ConfirmTools("deploy"), Approver: approver}
	set, err := core.NewToolset(opts, []core.ToolDefinition{deployTool})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		res, _ := set.Call(context.Background(), core.Call{Tool: "deploy"})
		fmt.Println(res.Text)
	}
	// Output:
	// Run deploy? (each use of this tool needs approval)
	// deployed
	// Run deploy? (each use of this tool needs approval)
	// denied: the user declined this call; do not try it another way
}

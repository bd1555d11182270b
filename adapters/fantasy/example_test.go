package fantasytools_test

import (
	"context"
	"fmt"

	"charm.land/fantasy"
	fantasytools "example.com/toolports.git/adapters/fantasy"
	"example.com/toolports.git/core"
)

type order struct {
	Item string `json:"item"`
}

func buy(_ context.Context, in order) (core.Result, error) {
	return core.Result{Text: "bought " + in.Item}, nil
}

// approve is where a host asks its user. The call waits for the answer.
func approve(_ context.Context, req core.Request, _ string) (bool, error) {
	fmt.Println("approving", req.Call.Tool, string(req.Arguments))
	return true, nil
}

func Example() {
	set, err := core.NewToolset(core.Options{Policy: core.ConfirmTools("buy"), Approver: approve},
		[]core.ToolDefinition{core.NewTool(core.Spec[order]{Name: "buy", Description: "Buy an item.", Run: buy})})
	if err != nil {
		panic(err)
	}

	agent := fantasytools.NewAgent(yourModel(), set, fantasytools.Options{Conversation: "chat-1"},
		fantasy.WithStopConditions(fantasy.StepCountIs(25)))
	res, err := agent.Generate(context.Background(), fantasy.AgentCall{Prompt: "Buy tea."})
	if err != nil {
		panic(err)
	}
	fmt.Println(res.Response.Content.Text())
	// Output:
	// approving buy {"item":"tea"}
	// The tool said: bought tea
}

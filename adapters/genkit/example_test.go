package genkittools_test

import (
	"context"
	"fmt"

	genkittools "example.com/toolports.git/adapters/genkit"
	"example.com/toolports.git/core"
	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"
)

type order struct {
	Item string `json:"item"`
}

func buy(_ context.Context, in order) (core.Result, error) {
	return core.Result{Text: "bought " + in.Item}, nil
}

func Example() {
	ctx := context.Background()
	later := func(context.Context, core.Request, string) (bool, error) { return false, core.ErrPending }
	set, err := core.NewToolset(core.Options{Policy: core.ConfirmTools("buy"), Approver: later},
		[]core.ToolDefinition{core.NewTool(core.Spec[order]{Name: "buy", Description: "Buy an item.", Run: buy})})
	check(err)

	g := genkit.Init(ctx)
	model := yourModel(g)
	tools := genkittools.New(set, genkittools.Options{Conversation: "chat-1"})
	generate := func(history []*ai.Message, restarts []*ai.Part) *ai.ModelResponse {
		res, err := genkit.Generate(ctx, g, ai.WithModel(model), ai.WithMaxTurns(25),
			ai.WithTools(tools.Refs()...), ai.WithMiddleware(tools.Middleware),
			ai.WithMessages(history...), ai.WithToolRestarts(restarts...))
		check(err)
		return res
	}

	res := generate([]*ai.Message{ai.NewUserTextMessage("Buy tea.")}, nil)
	for res.FinishReason == ai.FinishReasonInterrupted {
		history := res.History() // store it as JSON, and go on later in any process
		decisions := map[string]bool{}
		for _, call := range genkittools.Pending(history) {
			fmt.Println("approving", call.Tool, string(call.Arguments))
			decisions[call.Key] = true
		}
		restarts, err := tools.Restart(history, decisions)
		check(err)
		res = generate(history, restarts)
	}
	fmt.Println(res.Text())
	// Output:
	// approving buy {"item":"tea"}
	// The tool said: bought tea
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

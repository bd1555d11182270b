package einotools_test

import (
	"context"
	"fmt"

	einotools "example.com/toolports.git/adapters/eino"
	"example.com/toolports.git/core"
	"github.com/cloudwego/eino/adk"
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

	tools, err := einotools.Tools(set, einotools.Options{Conversation: "chat-1"})
	check(err)
	agent, err := adk.NewChatModelAgent(ctx, &adk.ChatModelAgentConfig{
		Name: "shopper", Description: "Buys things.", Model: yourModel(),
		ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: tools},
	})
	check(err)
	runner := adk.NewRunner(ctx, adk.RunnerConfig{Agent: agent, CheckPointStore: yourStore()})

	decisions := follow(runner.Query(ctx, "Buy tea.", adk.WithCheckPointID("chat-1")))
	for len(decisions) > 0 { // this can be later, in another process
		events, err := runner.ResumeWithParams(ctx, "chat-1", &adk.ResumeParams{Targets: decisions})
		check(err)
		decisions = follow(events)
	}
	// Output:
	// approving buy {"item":"tea"}
	// The tool said: bought tea
}

// follow prints a run's answer, and approves whatever it stops for.
func follow(events *adk.AsyncIterator[*adk.AgentEvent]) map[string]any {
	decisions := map[string]any{}
	for event, ok := events.Next(); ok; event, ok = events.Next() {
		check(event.Err)
		if event.Output != nil && event.Output.MessageOutput.Message.Content != "" {
			fmt.Println(event.Output.MessageOutput.Message.Content)
		}
		if event.Action == nil || event.Action.Interrupted == nil {
			continue
		}
		for _, interrupt := range event.Action.Interrupted.InterruptContexts {
			if call, ok := interrupt.Info.(*core.Pending); ok {
				fmt.Println("approving", call.Tool, string(call.Arguments))
				decisions[interrupt.ID] = true
			}
		}
	}
	return decisions
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

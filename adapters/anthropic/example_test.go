package anthropictools_test

import (
	"context"
	"fmt"

	anthropictools "example.com/toolports.git/adapters/anthropic"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop/looptest"
	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

// script stands in for the API: these examples call no live model.
func script() *looptest.Server {
	return looptest.NewServer(
		looptest.Step{Reply: `{"role":"assistant","stop_reason":"tool_use","content":[{"type":"tool_use","id":"1","name":"echo","input":{"text":"hi"}}]}`},
		looptest.Step{Reply: `{"role":"assistant","stop_reason":"end_turn","content":[{"type":"text","text":"It said hi."}]}`},
	)
}

func ExampleRunAgent() {
	ctx, set, api := context.Background(), looptest.NewToolset(core.Options{}), script()
	defer api.Close()
	client := anthropic.NewClient(option.WithBaseURL(api.URL), option.WithAPIKey("none"))

	res, err := anthropictools.RunAgent(ctx, client, set, anthropic.MessageNewParams{
		Model:     "your-model",
		MaxTokens: 4096,
		Messages:  []anthropictools.Message{anthropic.NewUserMessage(anthropic.NewTextBlock("Echo hi."))},
	}, anthropictools.Options{MaxSteps: 10})
	fmt.Println(res.Stop, res.Steps, res.Text, err)
	// Output: done 2 It said hi. <nil>
}

func ExampleCallTools() {
	ctx, set, api := context.Background(), looptest.NewToolset(core.Options{}), script()
	defer api.Close()
	client := anthropic.NewClient(option.WithBaseURL(api.URL), option.WithAPIKey("none"))

	params := anthropic.MessageNewParams{
		Model:     "your-model",
		MaxTokens: 4096,
		Messages:  []anthropictools.Message{anthropic.NewUserMessage(anthropic.NewTextBlock("Echo hi."))},
		Tools:     anthropictools.Tools(set),
	}
	for {
		reply, err := client.Messages.New(ctx, params)
		if err != nil {
			panic(err)
		}
		results := anthropictools.CallTools(ctx, set, reply, anthropictools.CallOptions{Conversation: "chat-1"})
		if results == nil {
			fmt.Println(reply.Content[0].Text)
			break
		}
		params.Messages = append(append(params.Messages, reply.ToParam()), results...)
	}
	// Output: It said hi.
}

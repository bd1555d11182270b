package openaitools_test

import (
	"context"
	"fmt"

	openaitools "example.com/toolports.git/adapters/openai"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop/looptest"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// script stands in for the API: these examples call no live model.
func script() *looptest.Server {
	return looptest.NewServer(
		looptest.Step{Reply: `{"choices":[{"message":{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"echo","arguments":"{\"text\":\"hi\"}"}}]}}]}`},
		looptest.Step{Reply: `{"choices":[{"message":{"content":"It said hi."}}]}`},
	)
}

func ExampleRunAgent() {
	ctx, set, api := context.Background(), looptest.NewToolset(core.Options{}), script()
	defer api.Close()
	client := openai.NewClient(option.WithBaseURL(api.URL), option.WithAPIKey("none"))

	res, err := openaitools.RunAgent(ctx, client, set, openai.ChatCompletionNewParams{
		Model:    "your-model",
		Messages: []openaitools.Message{openai.UserMessage("Echo hi.")},
	}, openaitools.Options{MaxSteps: 10})
	fmt.Println(res.Stop, res.Steps, res.Text, err)
	// Output: done 2 It said hi. <nil>
}

func ExampleCallTools() {
	ctx, set, api := context.Background(), looptest.NewToolset(core.Options{}), script()
	defer api.Close()
	client := openai.NewClient(option.WithBaseURL(api.URL), option.WithAPIKey("none"))

	params := openai.ChatCompletionNewParams{
		Model:    "your-model",
		Messages: []openaitools.Message{openai.UserMessage("Echo hi.")},
		Tools:    openaitools.Tools(set),
	}
	for {
		completion, err := client.Chat.Completions.New(ctx, params)
		if err != nil {
			panic(err)
		}
		reply := completion.Choices[0]
		results := openaitools.CallTools(ctx, set, reply, openaitools.CallOptions{Conversation: "chat-1"})
		if results == nil {
			fmt.Println(reply.Message.Content)
			break
		}
		params.Messages = append(append(params.Messages, reply.Message.ToParam()), results...)
	}
	// Output: It said hi.
}

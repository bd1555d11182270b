package responsestools_test

import (
	"context"
	"fmt"

	responsestools "example.com/toolports.git/adapters/openai/responses"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop/looptest"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

// script stands in for the API: these examples call no live model.
func script() *looptest.Server {
	return looptest.NewServer(
		looptest.Step{Reply: `{"id":"r1","status":"completed","output":[{"type":"function_call","call_id":"1","name":"echo","arguments":"{\"text\":\"hi\"}"}]}`},
		looptest.Step{Reply: `{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"It said hi."}]}]}`},
	)
}

func ExampleRunAgent() {
	ctx, set, api := context.Background(), looptest.NewToolset(core.Options{}), script()
	defer api.Close()
	client := openai.NewClient(option.WithBaseURL(api.URL), option.WithAPIKey("none"))

	res, err := responsestools.RunAgent(ctx, client, set, responses.ResponseNewParams{
		Model: "your-model",
		Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("Echo hi.")},
	}, responsestools.Options{MaxSteps: 10})
	fmt.Println(res.Stop, res.Steps, res.Text, err)
	// Output: done 2 It said hi. <nil>
}

func ExampleCallTools() {
	ctx, set, api := context.Background(), looptest.NewToolset(core.Options{}), script()
	defer api.Close()
	client := openai.NewClient(option.WithBaseURL(api.URL), option.WithAPIKey("none"))

	params := responses.ResponseNewParams{
		Model: "your-model",
		Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("Echo hi.")},
		Tools: responsestools.Tools(set),
	}
	for {
		reply, err := client.Responses.New(ctx, params)
		if err != nil {
			panic(err)
		}
		results := responsestools.CallTools(ctx, set, reply, responsestools.CallOptions{Conversation: "chat-1"})
		if results == nil {
			fmt.Println(reply.OutputText())
			break
		}
		params.PreviousResponseID = openai.String(reply.ID)
		params.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: results}
	}
	// Output: It said hi.
}

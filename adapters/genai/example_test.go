package genaitools_test

import (
	"context"
	"fmt"

	genaitools "example.com/toolports.git/adapters/genai"
	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop/looptest"
	"google.golang.org/genai"
)

// script stands in for the API: these examples call no live model.
func script() *looptest.Server {
	return looptest.NewServer(
		looptest.Step{Reply: `{"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"echo","args":{"text":"hi"}}}]}}]}`},
		looptest.Step{Reply: `{"candidates":[{"content":{"role":"model","parts":[{"text":"It said hi."}]}}]}`},
	)
}

func ExampleRunAgent() {
	ctx, set, api := context.Background(), looptest.NewToolset(core.Options{}), script()
	defer api.Close()
	client, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: "none", HTTPOptions: genai.HTTPOptions{BaseURL: api.URL}})
	if err != nil {
		panic(err)
	}

	res, err := genaitools.RunAgent(ctx, client, set, genaitools.Params{
		Model:    "your-model",
		Contents: genai.Text("Echo hi."),
	}, genaitools.Options{MaxSteps: 10})
	fmt.Println(res.Stop, res.Steps, res.Text, err)
	// Output: done 2 It said hi. <nil>
}

func ExampleCallTools() {
	ctx, set, api := context.Background(), looptest.NewToolset(core.Options{}), script()
	defer api.Close()
	client, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: "none", HTTPOptions: genai.HTTPOptions{BaseURL: api.URL}})
	if err != nil {
		panic(err)
	}

	contents, config := genai.Text("Echo hi."), &genai.GenerateContentConfig{Tools: genaitools.Tools(set)}
	for {
		response, err := client.Models.GenerateContent(ctx, "your-model", contents, config)
		if err != nil {
			panic(err)
		}
		reply := response.Candidates[0]
		results := genaitools.CallTools(ctx, set, reply, genaitools.CallOptions{Conversation: "chat-1"})
		if results == nil {
			fmt.Println(response.Text())
			break
		}
		contents = append(append(contents, reply.Content), results...)
	}
	// Output: It said hi.
}

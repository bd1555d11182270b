package openaitools

import (
	"context"
	"encoding/json"
	"strconv"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/looptest"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

const echoSchema = `{"type":"object","properties":{"text":{"type":"string"},"note":{"type":"string"}},"required":["text"],"additionalProperties":false}`

var prompt = []Message{openai.UserMessage("go")}

var adapter = looptest.Adapter[Message]{Prompt: prompt, Run: run, Decode: DecodeMessages, Call: call}

func call(ctx context.Context, set *core.Toolset, body []byte) ([]Message, error) {
	var res openai.ChatCompletion
	if err := json.Unmarshal(body, &res); err != nil || len(res.Choices) == 0 {
		return nil, err
	}
	return CallTools(ctx, set, res.Choices[0], CallOptions{}), nil
}

func run(ctx context.Context, url string, set *core.Toolset, start []Message, opts Options) (Result, error) {
	client := openai.NewClient(option.WithBaseURL(url), option.WithAPIKey("none"))
	return RunAgent(ctx, client, set, openai.ChatCompletionNewParams{Model: "m", Messages: start}, opts)
}

func reply(finish, message string) string {
	return `{"choices":[{"finish_reason":"` + finish + `","message":` + message + `}],"usage":{"prompt_tokens":10,"completion_tokens":2}}`
}

const (
	threeCalls = `{"role":"assistant","reasoning_content":"hm","tool_calls":[
		{"id":"a","extra_content":{"sig":"s"},"type":"function","function":{"name":"look","arguments":"{}"}},
		{"id":"b","type":"function","function":{"name":"echo","arguments":"{\"text\": \"<hi>\", \"note\": \"n\"}"}},
		{"id":"c","type":"function","function":{"name":"write","arguments":"{}"}}]}`
	brokenCall = `{"role":"assistant","content":"hm","tool_calls":[{"id":"d","type":"function","function":{"name":"echo","arguments":"[1"}}]}`
	bye        = `{"role":"assistant","content":"bye"}`
)

func TestRunAndResume(t *testing.T) {
	adapter.CheckRun(t, "bye", agentloop.Usage{InputTokens: 10, OutputTokens: 2}, []looptest.Step{
		{Want: []string{`{"type":"function","function":{"name":"echo","description":"Repeat text.","strict":false,"parameters":` + echoSchema + `}}`},
			Reply: reply("tool_calls", threeCalls)},
		{Want: []string{`[{"role":"user","content":"go"},` + threeCalls + `,
			{"role":"tool","tool_call_id":"a","content":"a dot"},
			{"role":"tool","tool_call_id":"b","content":"<hi>"},
			{"role":"tool","tool_call_id":"c","content":"denied: this session is read-only"},
			{"role":"user","content":[
				{"type":"text","text":"This image is part of the result of call a (look), not a message from the user."},
				{"type":"image_url","image_url":{"url":"data:image/png;base64,UE5H"}}]}]`},
			Reply: reply("tool_calls", brokenCall)},
		{Want: []string{threeCalls, brokenCall, `invalid_input: the input is not valid JSON`}, Reply: reply("stop", bye)},
	}...)
}

func TestStops(t *testing.T) {
	adapter.CheckStop(t, agentloop.MaxSteps, reply("tool_calls", brokenCall))
	adapter.CheckStop(t, agentloop.MaxTokens, reply("length", brokenCall))
	adapter.CheckStop(t, agentloop.Refused, reply("content_filter", brokenCall))
	adapter.CheckStop(t, agentloop.Refused, reply("stop", `{"refusal":"no"}`))
	adapter.CheckStop(t, agentloop.Failed, `{"choices":[]}`)
	adapter.CheckStop(t, agentloop.MaxTokens, reply("model_length", brokenCall))
	adapter.CheckStop(t, agentloop.Failed, reply("error", brokenCall))
	adapter.CheckStop(t, agentloop.Failed, reply("abort", bye))
}

func TestCancel(t *testing.T) { adapter.CheckCancel(t) }

func TestCompatibleServers(t *testing.T) {
	// No id, no type, an object for the arguments, and "stop" for "tool_calls".
	const loose = `{"reasoning_content":"hm","tool_calls":[{"function":{"name":"echo","arguments":{"text":"hi"}},"extra_content":{"sig":"s"}}]}`
	url := looptest.Serve(t,
		looptest.Step{Reply: reply("stop", loose)},
		looptest.Step{Reply: reply("stop", bye), Want: []string{
			`"reasoning_content":"hm"`, `"extra_content":{"sig":"s"}`, `"id":"` + agentloop.MadeIDPrefix, `"type":"function"`,
			`{"content":"hi","role":"tool","tool_call_id":"` + agentloop.MadeIDPrefix,
		}})
	res, err := run(t.Context(), url, looptest.NewToolset(core.Options{}), prompt, Options{})
	if err != nil || res.Text != "bye" {
		t.Errorf("got %q, %v", res.Text, err)
	}
}

func TestRewind(t *testing.T) {
	adapter.CheckRewind(t, func(id, tool, arguments string) string {
		return reply("tool_calls", `{"reasoning_content":"hm","tool_calls":[{"id":"`+id+`","type":"function",
			"function":{"name":"`+tool+`","arguments":`+strconv.Quote(arguments)+`}}]}`)
	}, reply("stop", bye))
}

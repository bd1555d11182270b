package openaitools

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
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
	client := openai.NewClient(option.WithBaseURL(url), option.WithAPIKey("CANARY"))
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
		{Want: []string{threeCalls, `{\"malformed_arguments\":\"[1\"}`, `invalid_input: the input is not valid JSON`}, Reply: reply("stop", bye)},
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

func TestServersQuirks(t *testing.T) { adapter.CheckChatServers(t, "CANARY") }

func TestRewind(t *testing.T) {
	adapter.CheckRewind(t, func(id, tool, arguments string) string {
		return reply("tool_calls", `{"reasoning_content":"hm","tool_calls":[{"id":"`+id+`","type":"function",
			"function":{"name":"`+tool+`","arguments":`+strconv.Quote(arguments)+`}}]}`)
	}, reply("stop", bye))
}

func TestPause(t *testing.T) {
	adapter.CheckPause(t, reply("tool_calls", threeCalls), reply("stop", bye), `"tool_call_id":"a"`, `"tool_call_id":"b"`, `"tool_call_id":"c"`, "UE5H")
}

func TestRefusedImage(t *testing.T) {
	adapter.CheckRefusedImage(t, reply("tool_calls", threeCalls), reply("stop", bye))
}

func chunk(delta string) string { return `{"choices":[{"index":0,"delta":` + delta + `}]}` }

var streamEnd = []string{`{"choices":[{"delta":{},"finish_reason":"stop"}]}`, `{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":2}}`, "[DONE]"}

func TestStream(t *testing.T) {
	first := []string{
		chunk(`{"role":"assistant","reasoning":"h"}`), chunk(`{"reasoning":"m","content":"let "}`), chunk(`{"content":"me"}`),
		chunk(`{"tool_calls":[{"index":0,"id":"a","type":"function","extra_content":{"sig":"s"},"function":{"name":"echo","arguments":"{\"text\""}}]}`),
		chunk(`{"tool_calls":[{"index":0,"function":{"arguments":":\"hi\"}"}}]}`),
	}
	adapter.CheckStream(t, agentloop.Usage{InputTokens: 10, OutputTokens: 2}, append(first, streamEnd...), len(first), append([]string{chunk(`{"content":"bye"}`)}, streamEnd...),
		`{"role":"assistant","content":"let me","reasoning":"hm","tool_calls":[
			{"id":"a","type":"function","extra_content":{"sig":"s"},"function":{"name":"echo","arguments":"{\"text\":\"hi\"}"}}]}`, `"include_usage":true`)
}

func TestStreamedCallsThatShareAnIndex(t *testing.T) {
	calls := []string{
		chunk(`{"tool_calls":[{"id":"a","function":{"name":"echo","arguments":{"text":"one"}}}]}`),
		chunk(`{"tool_calls":[{"id":"b","function":{"name":"echo","arguments":"{\"text\":\"two\"}"}}]}`),
	}
	url := looptest.Serve(t, looptest.Step{Reply: looptest.Events(append(calls, streamEnd...)...)},
		looptest.Step{Want: []string{`"content":"one"`, `"content":"two"`}, Reply: looptest.Events(streamEnd...)})
	if _, err := run(t.Context(), url, looptest.NewToolset(core.Options{}), prompt, Options{OnEvent: func(context.Context, agentloop.Event) {}}); err != nil {
		t.Error(err)
	}
}

func TestAnErrorInAStreamHasNoKey(t *testing.T) {
	for _, event := range []string{
		`{"error":{"message":"CANARY is over its quota"}}`,
		`{"error":"CANARY is over its quota"}`,
	} {
		url := looptest.Serve(t, looptest.Step{Reply: looptest.Events(event)})
		_, err := run(t.Context(), url, looptest.NewToolset(core.Options{}), prompt, Options{OnEvent: func(context.Context, agentloop.Event) {}})
		if err == nil || !strings.HasSuffix(err.Error(), ": [redacted] is over its quota") {
			t.Errorf("%s gave %v", event, err)
		}
	}
}

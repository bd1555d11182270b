package responsestools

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
	"github.com/openai/openai-go/v3/responses"
)

const echoSchema = `{"type":"object","properties":{"text":{"type":"string"},"note":{"type":"string"}},"required":["text"],"additionalProperties":false}`

var prompt = []Message{responses.ResponseInputItemParamOfMessage("go", responses.EasyInputMessageRoleUser)}

var adapter = looptest.Adapter[Message]{Prompt: prompt, Run: run, Decode: DecodeMessages, Call: call}

func call(ctx context.Context, set *core.Toolset, body []byte) ([]Message, error) {
	var res responses.Response
	if err := json.Unmarshal(body, &res); err != nil {
		return nil, err
	}
	return CallTools(ctx, set, &res, CallOptions{}), nil
}

func run(ctx context.Context, url string, set *core.Toolset, start []Message, opts Options) (Result, error) {
	client := openai.NewClient(option.WithBaseURL(url), option.WithAPIKey("CANARY"))
	return RunAgent(ctx, client, set, responses.ResponseNewParams{Model: "m", Input: responses.ResponseNewParamsInputUnion{OfInputItemList: start}}, opts)
}

func reply(status, items string) string {
	return `{"status":"` + status + `","output":[` + items + `],"usage":{"input_tokens":10,"output_tokens":2}}`
}

const (
	threeCalls = `{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"e"},
		{"type":"message","id":"m1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"wait","annotations":[]}]},
		{"type":"function_call","id":"fc1","call_id":"a","name":"look","arguments":"{}"},
		{"type":"function_call","id":"fc2","call_id":"b","name":"echo","arguments":"{\"text\": \"<hi>\", \"note\": \"n\"}"},
		{"type":"function_call","id":"fc3","call_id":"c","name":"write","arguments":"{}"}`
	reusedID = `{"type":"function_call","call_id":"b","name":"echo","arguments":"{\"text\":\"again\"}"}`
	bye      = `{"type":"message","id":"m2","role":"assistant","content":[{"type":"output_text","text":"bye"}]}`
)

func TestRunAndResume(t *testing.T) {
	adapter.CheckRun(t, "bye", agentloop.Usage{InputTokens: 10, OutputTokens: 2}, []looptest.Step{
		{Want: []string{`{"type":"function","name":"echo","description":"Repeat text.","strict":false,"parameters":` + echoSchema + `}`},
			Reply: reply("completed", threeCalls)},
		{Want: []string{`[{"role":"user","content":"go"},` + threeCalls + `,
			{"type":"function_call_output","call_id":"a","output":[
				{"type":"input_text","text":"a dot"},{"type":"input_image","image_url":"data:image/png;base64,UE5H"}]},
			{"type":"function_call_output","call_id":"b","output":"<hi>"},
			{"type":"function_call_output","call_id":"c","output":"denied: this session is read-only"}]`},
			Reply: reply("completed", reusedID)},
		{Want: []string{`"call_id":"` + agentloop.MadeIDPrefix, `"call_id":"` + agentloop.MadeIDPrefix, `"output":"again"`}, Reply: reply("completed", bye)},
	}...)
}

func TestStops(t *testing.T) {
	adapter.CheckStop(t, agentloop.MaxSteps, reply("completed", reusedID))
	adapter.CheckStop(t, agentloop.MaxTokens, reply("incomplete", reusedID))
	adapter.CheckStop(t, agentloop.Refused, `{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}`)
	adapter.CheckStop(t, agentloop.Refused, reply("completed", `{"type":"message","content":[{"type":"refusal","refusal":"no"}]}`))
	adapter.CheckStop(t, agentloop.Failed, reply("failed", reusedID))
}

func TestCancel(t *testing.T) { adapter.CheckCancel(t) }

func TestStoredConversationIsRefused(t *testing.T) {
	var params responses.ResponseNewParams
	params.Conversation.OfString = openai.String("conv")
	client := openai.NewClient(option.WithBaseURL(looptest.Serve(t)), option.WithAPIKey("none"))
	if res, err := RunAgent(t.Context(), client, looptest.NewToolset(core.Options{}), params, Options{}); err == nil || res.Stop != agentloop.Failed {
		t.Errorf("got %q, %v", res.Stop, err)
	}
}

func TestRewind(t *testing.T) {
	adapter.CheckRewind(t, func(id, tool, arguments string) string {
		return reply("completed", `{"type":"reasoning","id":"rs-`+id+`","summary":[],"encrypted_content":"e"},
			{"type":"function_call","call_id":"`+id+`","name":"`+tool+`","arguments":`+strconv.Quote(arguments)+`}`)
	}, reply("completed", bye))
}

func TestPause(t *testing.T) {
	adapter.CheckPause(t, reply("completed", threeCalls), reply("completed", bye), "a dot", `{"type":"function_call_output","call_id":"b","output":"<hi>"}`, `"call_id":"c"`)
}

func TestRefusedImage(t *testing.T) {
	adapter.CheckRefusedImage(t, reply("completed", threeCalls), reply("completed", bye))
}

func TestMalformedArgumentsAndTheServersWords(t *testing.T) {
	url := looptest.Serve(t,
		looptest.Step{Reply: reply("completed", `{"type":"function_call","call_id":"a","name":"echo","arguments":"[1"}`)},
		looptest.Step{Want: []string{`{\"malformed_arguments\":\"[1\"}`, "not valid JSON"}, Status: 400, Reply: `{"error":"no room"}`})
	_, err := run(t.Context(), url, looptest.NewToolset(core.Options{}), prompt, Options{})
	if err == nil || !strings.Contains(err.Error(), "400: no room") {
		t.Errorf("the run gave %v", err)
	}
}

func TestStream(t *testing.T) {
	const call = `{"type":"function_call","call_id":"a","name":"echo","arguments":"{\"text\":\"hi\"}"}`
	text := func(piece string) string { return `{"type":"response.output_text.delta","delta":"` + piece + `"}` }
	completed := func(items string) string {
		return `{"type":"response.completed","response":` + reply("completed", items) + `}`
	}
	first := []string{text("let "), text("me"), `{"type":"response.output_item.done","item":` + call + `}`, completed(call)}
	adapter.CheckStream(t, agentloop.Usage{InputTokens: 10, OutputTokens: 2}, first, 3, []string{text("bye"), completed(bye)}, call, `"output":"hi"`)
}

func TestAnErrorInAStreamHasNoKey(t *testing.T) {
	for _, event := range []string{
		`{"error":{"message":"CANARY is over its quota"}}`,
		`{"type":"error","message":"CANARY is over its quota"}`,
		`{"type":"response.failed","response":{"status":"failed","error":{"message":"CANARY is over its quota"}}}`,
	} {
		url := looptest.Serve(t, looptest.Step{Reply: looptest.Events(event)})
		_, err := run(t.Context(), url, looptest.NewToolset(core.Options{}), prompt, Options{OnEvent: func(context.Context, agentloop.Event) {}})
		if err == nil || !strings.HasSuffix(err.Error(), ": [redacted] is over its quota") {
			t.Errorf("%s gave %v", event, err)
		}
	}
}

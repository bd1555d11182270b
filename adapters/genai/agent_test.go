package genaitools

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/looptest"
	"google.golang.org/genai"
)

const echoSchema = `{"type":"object","properties":{"text":{"type":"string"},"note":{"type":"string"}},"required":["text"],"additionalProperties":false}`

var prompt = genai.Text("go")

var adapter = looptest.Adapter[Message]{Prompt: prompt, Run: run, Decode: DecodeMessages, Call: call}

func call(ctx context.Context, set *core.Toolset, body []byte) ([]Message, error) {
	var res genai.GenerateContentResponse
	if err := json.Unmarshal(body, &res); err != nil || len(res.Candidates) == 0 {
		return nil, err
	}
	return CallTools(ctx, set, res.Candidates[0], CallOptions{}), nil
}

func run(ctx context.Context, url string, set *core.Toolset, start []Message, opts Options) (Result, error) {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: "none", HTTPOptions: genai.HTTPOptions{BaseURL: url}})
	if err != nil {
		return Result{}, err
	}
	return RunAgent(ctx, client, set, Params{Model: "m", Contents: start}, opts)
}

func reply(finish, parts string) string {
	return `{"candidates":[{"finishReason":"` + finish + `","content":{"role":"model","parts":[` + parts + `]}}],
		"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":1,"thoughtsTokenCount":1}}`
}

const (
	threeCalls = `{"functionCall":{"id":"a","name":"look"},"thoughtSignature":"c2ln"},
		{"functionCall":{"name":"echo","args":{"text":"<hi>","note":"n"}}},
		{"functionCall":{"id":"c","name":"write"}}`
	oneCall = `{"functionCall":{"name":"echo","args":{"text":"again"}}}`
	bye     = `{"text":"hm","thought":true},{"text":"bye"}`
)

func TestRunAndResume(t *testing.T) {
	adapter.CheckRun(t, "bye", agentloop.Usage{InputTokens: 10, OutputTokens: 2}, []looptest.Step{
		{Want: []string{`{"name":"echo","description":"Repeat text.","parametersJsonSchema":` + echoSchema + `}`}, Reply: reply("STOP", threeCalls)},
		{Want: []string{`{"role":"model","parts":[` + threeCalls + `]}`, `{"role":"user","parts":[
			{"functionResponse":{"id":"a","name":"look","response":{"output":"a dot"},"parts":[{"inlineData":{"mimeType":"image/png","data":"UE5H"}}]}},
			{"functionResponse":{"name":"echo","response":{"output":"<hi>"}}},
			{"functionResponse":{"id":"c","name":"write","response":{"error":"denied: this session is read-only"}}}]}`},
			Reply: reply("STOP", oneCall)},
		{Want: []string{oneCall, `{"name":"echo","response":{"output":"again"}}`}, Reply: reply("STOP", bye)},
	}...)
}

func TestStops(t *testing.T) {
	adapter.CheckStop(t, agentloop.MaxSteps, reply("STOP", oneCall))
	adapter.CheckStop(t, agentloop.MaxTokens, reply("MAX_TOKENS", oneCall))
	adapter.CheckStop(t, agentloop.Refused, reply("SAFETY", oneCall))
	adapter.CheckStop(t, agentloop.Refused, `{"promptFeedback":{"blockReason":"SAFETY"}}`)
	adapter.CheckStop(t, agentloop.Failed, reply("OTHER", oneCall))
	adapter.CheckStop(t, agentloop.Failed, `{}`)
}

func TestCancel(t *testing.T) { adapter.CheckCancel(t) }

func TestGIFBecomesANote(t *testing.T) {
	gif := core.Outcome{Result: core.Result{Images: []core.Image{{MIMEType: "image/gif"}}}}
	got := results([]core.Call{{Tool: "look"}}, []core.Outcome{gif})[0].Parts[0].FunctionResponse
	if len(got.Parts) != 0 || got.Response["output"] != "[an image (image/gif, 0 bytes) was left out, because this model cannot take it]" {
		t.Errorf("got %+v", got)
	}
}

func TestRewind(t *testing.T) {
	adapter.CheckRewind(t, func(id, tool, arguments string) string {
		return reply("STOP", `{"functionCall":{"id":"`+id+`","name":"`+tool+`","args":`+arguments+`},"thoughtSignature":"c2ln"}`)
	}, reply("STOP", bye))
}

func TestPause(t *testing.T) {
	adapter.CheckPause(t, reply("STOP", threeCalls), reply("STOP", bye), `{"role":"user","parts":[
		{"functionResponse":{"id":"a","name":"look","response":{"output":"a dot"},"parts":[{"inlineData":{"mimeType":"image/png","data":"UE5H"}}]}},
		{"functionResponse":{"name":"echo","response":{"output":"<hi>"}}},
		{"functionResponse":{"id":"c","name":"write","response":{"error":"denied: this session is read-only"}}}]}`)
}

func TestRefusedImage(t *testing.T) {
	adapter.CheckRefusedImage(t, reply("STOP", threeCalls), reply("STOP", bye))
}

func TestOlderModelsGetImagesBesideTheResponses(t *testing.T) {
	dot := core.Outcome{Result: core.Result{Images: []core.Image{{MIMEType: "image/png", Data: []byte("PNG")}}}}
	transcript := results([]core.Call{{Tool: "look"}}, []core.Outcome{dot})
	old, current := forModel("models/gemini-2.5-flash", transcript)[0].Parts, forModel("gemini-3-pro", transcript)[0].Parts
	if len(old) != 3 || len(old[0].FunctionResponse.Parts) != 0 || string(old[2].InlineData.Data) != "PNG" {
		t.Errorf("an older model gets %+v", old)
	}
	if len(current) != 1 || len(current[0].FunctionResponse.Parts) != 1 {
		t.Errorf("a current one gets %+v", current)
	}
}

func TestRetriesAreBounded(t *testing.T) {
	malformed := looptest.Step{Reply: reply("MALFORMED_FUNCTION_CALL", oneCall)}
	busy := looptest.Step{Status: 503, Reply: `{"error":{"code":503}}`}
	for _, c := range []struct {
		steps  []looptest.Step
		want   agentloop.Stop
		tokens int64
	}{
		{[]looptest.Step{busy, malformed, {Reply: reply("STOP", bye)}}, agentloop.Done, 20},
		{slices.Repeat([]looptest.Step{malformed}, 4), agentloop.Failed, 40},
	} {
		set := looptest.NewToolset(core.Options{OnToolCall: func(context.Context, core.ToolCallEvent) { t.Error("a malformed reply's call ran") }})
		res, err := run(t.Context(), looptest.Serve(t, c.steps...), set, prompt, Options{})
		if res.Stop != c.want || res.Usage.InputTokens != c.tokens {
			t.Errorf("the run gave %+v, %v", res, err)
		}
	}
}

func TestStream(t *testing.T) {
	const call = `{"functionCall":{"name":"echo","args":{"text":"hi"}},"thoughtSignature":"c2ln"}`
	piece := func(part string) string {
		return `{"candidates":[{"content":{"role":"model","parts":[` + part + `]}}]}`
	}
	first := []string{piece(`{"text":"let "}`), piece(`{"text":"me"}`), piece(call), reply("STOP", `{"text":""}`)}
	adapter.CheckStream(t, agentloop.Usage{InputTokens: 10, OutputTokens: 2}, first, 3, []string{reply("STOP", bye)},
		`{"role":"model","parts":[{"text":"let me"},`+call+`]}`)
}

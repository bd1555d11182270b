package genaitools

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/looptest"
	"google.golang.org/genai"
)

const echoSchema = `{"type":"object","properties":{"text":{"type":"string"},"note":{"type":"string"}},"required":["text"],"additionalProperties":false}`

func serve(t *testing.T, steps ...looptest.Step) string {
	server := looptest.NewServer(steps...)
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server.URL
}

var prompt = genai.Text("go")

func run(ctx context.Context, t *testing.T, set *core.Toolset, start []Message, opts Options, steps ...looptest.Step) (Result, error) {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: "none", HTTPOptions: genai.HTTPOptions{BaseURL: serve(t, steps...)}})
	if err != nil {
		t.Fatal(err)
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

// The second run resumes from what the first had saved before any call ran, and
// must make the same calls and the same requests.
func TestRunAndResume(t *testing.T) {
	steps := []looptest.Step{
		{Want: []string{`{"name":"echo","description":"Repeat text.","parametersJsonSchema":` + echoSchema + `}`}, Reply: reply("STOP", threeCalls)},
		{Want: []string{`{"role":"model","parts":[` + threeCalls + `]}`, `{"role":"user","parts":[
			{"functionResponse":{"id":"a","name":"look","response":{"output":"a dot"},"parts":[{"inlineData":{"mimeType":"image/png","data":"UE5H"}}]}},
			{"functionResponse":{"name":"echo","response":{"output":"<hi>"}}},
			{"functionResponse":{"id":"c","name":"write","response":{"error":"denied: this session is read-only"}}}]}`},
			Reply: reply("STOP", oneCall)},
		{Want: []string{oneCall, `{"name":"echo","response":{"output":"again"}}`}, Reply: reply("STOP", bye)},
	}
	var saved []byte
	var inputs [2][]core.ToolCallEvent
	start := prompt
	for i := range inputs {
		set := looptest.NewToolset(core.Options{OnToolCall: func(_ context.Context, e core.ToolCallEvent) {
			if e.Phase == core.Finished && e.Tool == "echo" && e.Conversation == "c" {
				inputs[i] = append(inputs[i], e)
			}
		}})
		res, err := run(t.Context(), t, set, start, Options{Conversation: "c", Save: func(_ context.Context, r Result) (err error) {
			if saved == nil {
				saved, err = json.Marshal(r.Messages)
			}
			return err
		}}, steps[i:]...)
		n := int64(len(steps) - i)
		if err != nil || res.Stop != agentloop.Done || res.Text != "bye" || res.Usage != (agentloop.Usage{InputTokens: 10 * n, OutputTokens: 2 * n}) {
			t.Fatalf("run %d gave %q %q %v, %v", i, res.Stop, res.Text, res.Usage, err)
		}
		if start, err = DecodeMessages(saved); err != nil {
			t.Fatal(err)
		}
	}
	if first, again := inputs[0][0], inputs[1][0]; first.CallID == "" || first.CallID != again.CallID || first.InputDigest != again.InputDigest {
		t.Errorf("a journal would not match %+v with %+v", first, again)
	}
}

func TestStops(t *testing.T) {
	for _, c := range []struct {
		reply string
		stop  agentloop.Stop
		calls uint64
	}{
		{reply("STOP", oneCall), agentloop.MaxSteps, 1},
		{reply("MAX_TOKENS", oneCall), agentloop.MaxTokens, 0},
		{reply("SAFETY", oneCall), agentloop.Refused, 0},
		{`{"promptFeedback":{"blockReason":"SAFETY"}}`, agentloop.Refused, 0},
		{reply("MALFORMED_FUNCTION_CALL", ""), agentloop.Failed, 0},
		{`{}`, agentloop.Failed, 0},
	} {
		var calls uint64
		set := looptest.NewToolset(core.Options{OnToolCall: func(_ context.Context, e core.ToolCallEvent) { calls = e.Attempt }})
		res, err := run(t.Context(), t, set, prompt, Options{MaxSteps: 1}, looptest.Step{Reply: c.reply})
		if res.Stop != c.stop || (err != nil) != (c.stop == agentloop.Failed) || calls != c.calls {
			t.Errorf("%s gave %q, %v after %d calls", c.reply, res.Stop, err, calls)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	res, err := run(ctx, t, looptest.NewToolset(core.Options{}), prompt, Options{}, looptest.Step{Stall: cancel})
	if res.Stop != agentloop.Canceled || !errors.Is(err, context.Canceled) || len(res.Messages) != 1 {
		t.Errorf("got %+v, %v", res, err)
	}
}

func TestGIFBecomesANote(t *testing.T) {
	gif := core.Outcome{Result: core.Result{Images: []core.Image{{MIMEType: "image/gif"}}}}
	got := results([]core.Call{{Tool: "look"}}, []core.Outcome{gif})[0].Parts[0].FunctionResponse
	if len(got.Parts) != 0 || got.Response["output"] != "[an image (image/gif, 0 bytes) was left out, because this model cannot take it]" {
		t.Errorf("got %+v", got)
	}
}

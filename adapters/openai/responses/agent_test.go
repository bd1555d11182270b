package responsestools

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/looptest"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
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

var prompt = []Message{responses.ResponseInputItemParamOfMessage("go", responses.EasyInputMessageRoleUser)}

func run(ctx context.Context, t *testing.T, set *core.Toolset, start []Message, opts Options, steps ...looptest.Step) (Result, error) {
	client := openai.NewClient(option.WithBaseURL(serve(t, steps...)), option.WithAPIKey("none"))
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

// The second run resumes from what the first had saved before any call ran, and
// must make the same calls and the same requests.
func TestRunAndResume(t *testing.T) {
	steps := []looptest.Step{
		{Want: []string{`{"type":"function","name":"echo","description":"Repeat text.","strict":false,"parameters":` + echoSchema + `}`},
			Reply: reply("completed", threeCalls)},
		{Want: []string{`[{"role":"user","content":"go"},` + threeCalls + `,
			{"type":"function_call_output","call_id":"a","output":[
				{"type":"input_text","text":"a dot"},{"type":"input_image","image_url":"data:image/png;base64,UE5H"}]},
			{"type":"function_call_output","call_id":"b","output":"<hi>"},
			{"type":"function_call_output","call_id":"c","output":"denied: this session is read-only"}]`},
			Reply: reply("completed", reusedID)},
		{Want: []string{`"call_id":"` + agentloop.MadeIDPrefix, `"call_id":"` + agentloop.MadeIDPrefix, `"output":"again"`}, Reply: reply("completed", bye)},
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
		{reply("completed", reusedID), agentloop.MaxSteps, 1},
		{reply("incomplete", reusedID), agentloop.MaxTokens, 0},
		{`{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}`, agentloop.Refused, 0},
		{reply("completed", `{"type":"message","content":[{"type":"refusal","refusal":"no"}]}`), agentloop.Refused, 0},
		{reply("failed", reusedID), agentloop.Failed, 0},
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

func TestStoredConversationIsRefused(t *testing.T) {
	var params responses.ResponseNewParams
	params.Conversation.OfString = openai.String("conv")
	client := openai.NewClient(option.WithBaseURL(serve(t)), option.WithAPIKey("none"))
	if res, err := RunAgent(t.Context(), client, looptest.NewToolset(core.Options{}), params, Options{}); err == nil || res.Stop != agentloop.Failed {
		t.Errorf("got %q, %v", res.Stop, err)
	}
}

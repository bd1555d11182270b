package openaitools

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

var prompt = []Message{openai.UserMessage("go")}

func run(ctx context.Context, t *testing.T, set *core.Toolset, start []Message, opts Options, steps ...looptest.Step) (Result, error) {
	client := openai.NewClient(option.WithBaseURL(serve(t, steps...)), option.WithAPIKey("none"))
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

// The second run resumes from what the first had saved before any call ran, and
// must make the same calls and the same requests.
func TestRunAndResume(t *testing.T) {
	steps := []looptest.Step{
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
		{reply("tool_calls", brokenCall), agentloop.MaxSteps, 1},
		{reply("length", brokenCall), agentloop.MaxTokens, 0},
		{reply("content_filter", brokenCall), agentloop.Refused, 0},
		{reply("stop", `{"refusal":"no"}`), agentloop.Refused, 0},
		{`{"choices":[]}`, agentloop.Failed, 0},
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

func TestCompatibleServers(t *testing.T) {
	// No id, no type, an object for the arguments, and "stop" for "tool_calls".
	const loose = `{"reasoning_content":"hm","tool_calls":[{"function":{"name":"echo","arguments":{"text":"hi"}},"extra_content":{"sig":"s"}}]}`
	res, err := run(t.Context(), t, looptest.NewToolset(core.Options{}), prompt, Options{},
		looptest.Step{Reply: reply("stop", loose)},
		looptest.Step{Reply: reply("stop", bye), Want: []string{
			`"reasoning_content":"hm"`, `"extra_content":{"sig":"s"}`, `"id":"` + agentloop.MadeIDPrefix, `"type":"function"`,
			`{"content":"hi","role":"tool","tool_call_id":"` + agentloop.MadeIDPrefix,
		}})
	if err != nil || res.Text != "bye" {
		t.Errorf("got %q, %v", res.Text, err)
	}
}

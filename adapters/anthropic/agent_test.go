package anthropictools

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/looptest"
	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

const echoSchema = `{"type":"object","properties":{"text":{"type":"string"},"note":{"type":"string"}},"required":["text"],"additionalProperties":false}`

var prompt = []Message{anthropic.NewUserMessage(anthropic.NewTextBlock("go"))}

var adapter = looptest.Adapter[Message]{Prompt: prompt, Run: run, Decode: DecodeMessages, Call: call}

func call(ctx context.Context, set *core.Toolset, body []byte) ([]Message, error) {
	var res anthropic.Message
	if err := json.Unmarshal(body, &res); err != nil {
		return nil, err
	}
	return CallTools(ctx, set, &res, CallOptions{}), nil
}

func run(ctx context.Context, url string, set *core.Toolset, start []Message, opts Options) (Result, error) {
	client := anthropic.NewClient(option.WithBaseURL(url), option.WithAPIKey("none"))
	return RunAgent(ctx, client, set, anthropic.MessageNewParams{Model: "m", MaxTokens: 100, Messages: start}, opts)
}

func reply(stop, blocks string) string {
	return `{"role":"assistant","stop_reason":"` + stop + `","content":[` + blocks + `],"usage":{"input_tokens":3,"cache_read_input_tokens":7,"output_tokens":2}}`
}

const (
	echoTool   = `{"name":"echo","description":"Repeat text.","input_schema":` + echoSchema + `}`
	threeCalls = `{"type":"thinking","thinking":"hm","signature":"s"},
		{"type":"tool_use","id":"a","name":"look","input":{}},
		{"type":"tool_use","id":"b","name":"echo","input":{"text": "<hi>", "note": "n"}},
		{"type":"tool_use","id":"c","name":"write","input":{}}`
	picture   = `[{"type":"text","text":"a dot"},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"UE5H"}}]`
	blankCall = `{"type":"tool_use","id":"d","name":"echo","input":{"text":" "}}`
	bye       = `{"type":"text","text":"bye"}`
)

func TestRunAndResume(t *testing.T) {
	adapter.CheckRun(t, "bye", agentloop.Usage{InputTokens: 10, OutputTokens: 2}, []looptest.Step{
		{Want: []string{echoTool}, Reply: reply("tool_use", threeCalls)},
		{Want: []string{`{"role":"assistant","content":[` + threeCalls + `]}`, `{"role":"user","content":[
			{"type":"tool_result","tool_use_id":"a","is_error":false,"content":` + picture + `},
			{"type":"tool_result","tool_use_id":"b","is_error":false,"content":[{"type":"text","text":"<hi>"}]},
			{"type":"tool_result","tool_use_id":"c","is_error":true,"content":[{"type":"text","text":"denied: this session is read-only"}]}]}`},
			Reply: reply("tool_use", blankCall)},
		{Want: []string{`{"type":"tool_result","tool_use_id":"d","is_error":false}`}, Reply: reply("pause_turn", `{"type":"text","text":"wait"}`)},
		{Want: []string{`"wait"`}, Reply: reply("end_turn", bye)},
	}...)
}

func TestStops(t *testing.T) {
	adapter.CheckStop(t, agentloop.MaxSteps, reply("tool_use", blankCall))
	adapter.CheckStop(t, agentloop.MaxTokens, reply("max_tokens", blankCall))
	adapter.CheckStop(t, agentloop.Refused, reply("refusal", blankCall))
	adapter.CheckStop(t, agentloop.Done, reply("end_turn", ""))
	adapter.CheckStop(t, agentloop.Failed, reply("", blankCall))
}

func TestCancel(t *testing.T) { adapter.CheckCancel(t) }

// Compatible servers may number their calls from zero in each reply.
func TestAReusedIDIsReplaced(t *testing.T) {
	url := looptest.Serve(t,
		looptest.Step{Reply: reply("tool_use", blankCall)},
		looptest.Step{Reply: reply("tool_use", blankCall)},
		looptest.Step{Want: []string{`"id":"` + agentloop.MadeIDPrefix, `"tool_use_id":"` + agentloop.MadeIDPrefix}, Reply: reply("end_turn", bye)})
	if _, err := run(t.Context(), url, looptest.NewToolset(core.Options{}), prompt, Options{}); err != nil {
		t.Error(err)
	}
}

func TestHalfACharacterIsRefused(t *testing.T) {
	url := looptest.Serve(t,
		looptest.Step{Reply: reply("tool_use", `{"type":"tool_use","id":"a","name":"echo","input":{"text":"\ud83d"}}`)},
		looptest.Step{Want: []string{"half of a character"}, Reply: reply("end_turn", bye)})
	_, err := run(t.Context(), url, looptest.NewToolset(core.Options{}), prompt, Options{})
	if err != nil {
		t.Error(err)
	}
}

func TestLargeMaxTokensStreams(t *testing.T) {
	streamed := func(stop, input string) string {
		var out strings.Builder
		for _, event := range [][2]string{
			{"message_start", `"message":{"role":"assistant","content":[]}`},
			{"content_block_start", `"index":0,"content_block":{"type":"tool_use","id":"a","name":"echo","input":{}}`},
			{"content_block_delta", `"index":0,"delta":{"type":"input_json_delta","partial_json":"` + input + `"}`},
			{"content_block_stop", `"index":0`},
			{"message_delta", `"delta":{"stop_reason":"` + stop + `"}`},
			{"message_stop", `"index":0`},
		} {
			out.WriteString("event: " + event[0] + "\ndata: {\"type\":\"" + event[0] + "\"," + event[1] + "}\n\n")
		}
		return out.String()
	}
	url := looptest.Serve(t,
		looptest.Step{Want: []string{`"stream":true`}, Reply: streamed("tool_use", `{\"text\":\"hi\"}`)},
		looptest.Step{Want: []string{`[{"type":"text","text":"hi"}]`}, Reply: streamed("max_tokens", `{\"text\":\"cu`)})
	client := anthropic.NewClient(option.WithBaseURL(url), option.WithAPIKey("none"))
	res, err := RunAgent(t.Context(), client, looptest.NewToolset(core.Options{}), anthropic.MessageNewParams{Model: "m", MaxTokens: 64000, Messages: prompt}, Options{})
	if _, unsaved := json.Marshal(res.Messages); err != nil || unsaved != nil || res.Stop != agentloop.MaxTokens {
		t.Errorf("got %q, %v; saving gave %v", res.Stop, err, unsaved)
	}
}

func runToEnd(t *testing.T, set *core.Toolset, steps ...looptest.Step) {
	client := anthropic.NewClient(option.WithBaseURL(looptest.Serve(t, steps...)), option.WithAPIKey("none"))
	params := anthropic.BetaMessageNewParams{Model: "m", MaxTokens: 100, Messages: []anthropic.BetaMessageParam{anthropic.NewBetaUserMessage(anthropic.NewBetaTextBlock("go"))}}
	runner := client.Beta.Messages.NewToolRunner(RunnerTools(set, CallOptions{}), anthropic.BetaToolRunnerParams{BetaMessageNewParams: params})
	if last, err := runner.RunToCompletion(t.Context()); err != nil || last.Content[0].Text != "bye" {
		t.Errorf("got %+v, %v", last, err)
	}
}

func TestRunner(t *testing.T) {
	runToEnd(t, looptest.NewToolset(core.Options{}),
		looptest.Step{Want: []string{echoTool}, Reply: reply("tool_use", threeCalls)},
		looptest.Step{Reply: reply("end_turn", bye), Want: []string{
			`{"type":"tool_result","tool_use_id":"a","content":` + picture + `}`,
			`{"type":"tool_result","tool_use_id":"b","content":[{"type":"text","text":"<hi>"}]}`,
			`{"type":"tool_result","tool_use_id":"c","is_error":true,"content":[{"type":"text","text":"Error: denied: this session is read-only"}]}`,
		}})
}

func TestRunnerOptions(t *testing.T) {
	var seen core.Call
	look := core.NewTool(core.Spec[struct{}]{Name: "look", Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
		seen = core.CallFrom(ctx)
		return core.Result{Images: []core.Image{{MIMEType: "image/png"}}}, nil
	}})
	set, err := core.NewToolset(core.Options{}, []core.ToolDefinition{look})
	if err != nil {
		t.Fatal(err)
	}
	blocks, err := RunnerTools(set, CallOptions{Conversation: "c", Tainted: true, TextOnly: true})[0].Execute(t.Context(), nil)
	if err != nil || len(blocks) != 1 || blocks[0].OfText == nil || seen.Conversation != "c" || !seen.Tainted {
		t.Errorf("got %+v, %v from %+v", blocks, err, seen)
	}
}

func TestRunnerOverlapsOnlyParallelSafeCalls(t *testing.T) {
	// Two calls of the safe tool can end only together.
	meet := make(chan bool)
	var running atomic.Int32
	set, err := core.NewToolset(core.Options{}, []core.ToolDefinition{
		core.NewTool(core.Spec[struct{}]{Name: "safe", Effects: core.LocalRead(), Run: func(context.Context, struct{}) (core.Result, error) {
			select {
			case meet <- true:
			case <-meet:
			case <-time.After(time.Minute):
				t.Error("parallel-safe calls did not overlap")
			}
			return core.Result{}, nil
		}}),
		core.NewTool(core.Spec[struct{}]{Name: "unsafe", Run: func(context.Context, struct{}) (core.Result, error) {
			defer running.Add(-1)
			if running.Add(1) > 1 {
				t.Error("unsafe calls overlapped")
			}
			time.Sleep(20 * time.Millisecond)
			return core.Result{}, nil
		}}),
	})
	if err != nil {
		t.Fatal(err)
	}
	twice := func(name string) looptest.Step {
		use := `{"type":"tool_use","input":{},"name":"` + name + `","id":"` + name
		return looptest.Step{Reply: reply("tool_use", use+`1"},`+use+`2"}`)}
	}
	runToEnd(t, set, twice("safe"), twice("unsafe"), looptest.Step{Reply: reply("end_turn", bye)})
}

func TestRewind(t *testing.T) {
	adapter.CheckRewind(t, func(id, tool, arguments string) string {
		return reply("tool_use", `{"type":"thinking","thinking":"hm","signature":"sig-`+id+`"},
			{"type":"tool_use","id":"`+id+`","name":"`+tool+`","input":`+arguments+`}`)
	}, reply("end_turn", bye))
}

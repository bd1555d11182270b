package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/looptest"
)

var client = looptest.Adapter[Message]{
	Prompt: []Message{Say("user", "go")},
	Run: func(ctx context.Context, url string, set *core.Toolset, start []Message, opts agentloop.Options[Message]) (agentloop.Result[Message], error) {
		return Endpoint{URL: url, Model: "m", Key: "CANARY"}.Run(ctx, set, start, opts)
	},
	Decode: func(data []byte) (messages []Message, err error) {
		err = json.Unmarshal(data, &messages)
		return messages, err
	},
}

func completion(finish, message string) string {
	return fmt.Sprintf(`{"choices":[{"finish_reason":%q,"message":%s}],"usage":{"prompt_tokens":7,"completion_tokens":3}}`, finish, message)
}

func TestRunAndResume(t *testing.T) {
	// As local servers write it: no role or type, and an object or nothing for the arguments.
	const loose = `{"content":null,"reasoning_content":"so","reasoning_details":null,"tool_calls":[
		{"id":"1","function":{"name":"echo","arguments":{"text":"<hi>"}},"extra_content":{"sig":"s"}},
		{"id":"2","function":{"name":"look"}},
		{"id":"3","function":{"name":"write","arguments":"{}"}}]}`
	client.CheckRun(t, "all done", agentloop.Usage{InputTokens: 7, OutputTokens: 3},
		looptest.Step{Want: []string{`"model":"m"`, `"name":"echo"`, `"required":["text"]`}, Reply: completion("stop", loose)},
		looptest.Step{Reply: completion("stop", `{"content":[{"type":"text","text":"all "},{"type":"text","text":"done"}]}`), Want: []string{`[
			{"role":"user","content":"go"},
			{"role":"assistant","reasoning_content":"so","tool_calls":[
				{"id":"1","type":"function","function":{"name":"echo","arguments":"{\"text\":\"<hi>\"}"},"extra_content":{"sig":"s"}},
				{"id":"2","type":"function","function":{"name":"look","arguments":"{}"}},
				{"id":"3","type":"function","function":{"name":"write","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"1","content":"<hi>"},
			{"role":"tool","tool_call_id":"2","content":"a dot"},
			{"role":"tool","tool_call_id":"3","content":"denied: this session is read-only"},
			{"role":"user","content":[
				{"type":"text","text":"look returned this image to call 2. The user did not send it."},
				{"type":"image_url","image_url":{"url":"data:image/png;base64,UE5H"}}]}]`}})
}

func TestStops(t *testing.T) {
	const call = `{"tool_calls":[{"function":{"name":"echo","arguments":"{"}}]}`
	for finish, want := range map[string]agentloop.Stop{
		"tool_calls": agentloop.MaxSteps, "length": agentloop.MaxTokens, "content_filter": agentloop.Refused, "error": agentloop.Failed,
	} {
		client.CheckStop(t, want, completion(finish, call))
	}
	client.CheckStop(t, agentloop.Refused, completion("stop", `{"refusal":"no"}`))
	client.CheckStop(t, agentloop.Failed, `{"error":{"message":"no such model"}}`)
	client.CheckCancel(t)
}

func TestRetries(t *testing.T) {
	for _, c := range []struct {
		retryAfter string
		statuses   []int // of the requests that must be made
		want       string
	}{
		{"0", []int{429, 503, 200}, "ok"},
		{"", []int{500, 200}, "ok"},
		{"0", []int{500, 500, 502}, "status 502"},
		{"0", []int{401}, "status 401"},
		{"3600", []int{429}, "status 429"},
	} {
		statuses := make(chan int, len(c.statuses))
		for _, status := range c.statuses {
			statuses <- status
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			select {
			case status := <-statuses:
				w.Header().Set("Retry-After", c.retryAfter)
				w.WriteHeader(status)
				fmt.Fprint(w, completion("stop", fmt.Sprintf(`{"content":"ok","key":%q}`, req.Header.Get("Authorization"))))
			default:
				t.Errorf("%v: one request too many", c.statuses)
			}
		}))
		res, err := client.Run(t.Context(), server.URL, looptest.NewToolset(core.Options{}), client.Prompt, agentloop.Options[Message]{})
		server.Close()
		if got := fmt.Sprint(res.Text, err); !strings.Contains(got, c.want) || strings.Contains(got, "CANARY") || len(statuses) > 0 {
			t.Errorf("%v: got %q with %d requests unmade, want %q", c.statuses, got, len(statuses), c.want)
		}
	}
}

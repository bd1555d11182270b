package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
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
	return fmt.Sprintf(`{"choices":[{"finish_reason":%q,"message":%s}],"usage":{"prompt_tokens":7,"completion_tokens":3.0}}`, finish, message)
}

func TestRunAndResume(t *testing.T) {
	// As local servers write it: no role or type, and an object or nothing for the arguments.
	const sloppy = `{"content":null,"reasoning_content":"so","reasoning_details":null,"tool_calls":[
		{"id":"1","function":{"name":"echo","arguments":{"text":"<hi>"}},"extra_content":{"sig":"s"}},
		{"id":2,"function":{"name":"look"}},
		{"id":"3","function":{"name":"write","arguments":"{}"}}]}`
	client.CheckRun(t, "all done", agentloop.Usage{InputTokens: 7, OutputTokens: 3},
		looptest.Step{Want: []string{`"model":"m"`, `"name":"echo"`, `"required":["text"]`}, Reply: completion("stop", sloppy)},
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
	client.CheckStop(t, agentloop.Failed, `{"choices":[{"text":"not a chat"}]}`)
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
		got := outcome(t, server.URL)
		server.Close()
		if !strings.Contains(got, c.want) || strings.Contains(got, "CANARY") || len(statuses) > 0 {
			t.Errorf("%v: got %q with %d requests unmade, want %q", c.statuses, got, len(statuses), c.want)
		}
	}
}

// outcome returns the answer or the error of one run.
func outcome(t *testing.T, url string) string {
	res, err := client.Run(t.Context(), url, looptest.NewToolset(core.Options{}), client.Prompt, agentloop.Options[Message]{})
	return fmt.Sprint(res.Text, err)
}

func TestRedirectsStayAtTheOrigin(t *testing.T) {
	var leaked atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		leaked.Store(req.Header.Get("Authorization") != "")
	}))
	defer other.Close()
	mux := http.NewServeMux()
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.Handle("/moved", http.RedirectHandler("/here", http.StatusPermanentRedirect))
	mux.Handle("/as-get", http.RedirectHandler("/here", http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusTemporaryRedirect))
	mux.HandleFunc("/here", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, completion("stop", `{"content":"arrived"}`))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	for path, want := range map[string]string{"/away": "307: the redirect", "/moved": "arrived", "/as-get": "302: the redirect", "/loop": "307: the redirect"} {
		if got := outcome(t, server.URL+path); !strings.Contains(got, want) || leaked.Load() {
			t.Errorf("%s: got %q, want %q; the key left: %v", path, got, want, leaked.Load())
		}
	}

	control, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/away", nil)
	if err != nil {
		t.Fatal(err)
	}
	control.Header.Set("Authorization", "Bearer CANARY")
	res, err := http.DefaultClient.Do(control)
	if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
	if !leaked.Load() {
		t.Error("the default client keeps the key too, so this proves nothing")
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		status     int
		code, want string
	}{
		{400, `"context_length_exceeded"`, "400: context_length_exceeded"},
		{429, `"insufficient_quota"`, "429: insufficient_quota"},
		{401, `"CANARY"`, "401: the key"},
		{404, `404`, "404: the model's name"},
	} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"error":{"message":"CANARY","code":%s}}`, c.code)
		}))
		if got := outcome(t, server.URL); !strings.Contains(got, c.want) || strings.Contains(got, "CANARY") || requests.Load() != 1 {
			t.Errorf("got %q after %d requests, want %q after one", got, requests.Load(), c.want)
		}
		server.Close()
	}

	plain, secure := httptest.NewServer(http.NotFoundHandler()), httptest.NewUnstartedServer(http.NotFoundHandler())
	defer plain.Close()
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	for url, want := range map[string]string{strings.Replace(plain.URL, "http", "https", 1): "not https", secure.URL: "certificate"} {
		if got := outcome(t, url+"?key=CANARY"); !strings.Contains(got, want) || strings.Contains(got, "CANARY") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRewind(t *testing.T) {
	client.CheckRewind(t, func(id, tool, arguments string) string {
		return completion("tool_calls", `{"reasoning_content":"hm","tool_calls":[{"id":"`+id+`","type":"function",
			"function":{"name":"`+tool+`","arguments":`+strconv.Quote(arguments)+`}}]}`)
	}, completion("stop", `{"content":"bye"}`))
}

func TestServersQuirks(t *testing.T) { client.CheckChatServers(t, "CANARY") }

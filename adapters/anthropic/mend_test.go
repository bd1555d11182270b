package anthropictools

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/looptest"
)

// bindingServer signs each thinking block with the tools and messages before it, and
// refuses a request in which those have changed.
func bindingServer(t *testing.T, refusals *int) string {
	calls := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Tools    any
			Messages []struct{ Content []map[string]any }
		}
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
			t.Error(err)
		}
		sign := func(before int) string {
			return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, req.Tools, req.Messages[:before])))
		}
		w.Header().Set("Content-Type", "application/json")
		for i, message := range req.Messages {
			if signature := message.Content[0]["signature"]; signature != nil && signature != sign(i) {
				*refusals++
				w.WriteHeader(http.StatusBadRequest)
				fmt.Fprint(w, "{\"error\":{\"message\":\"Invalid `signature` in `thinking` block.\"}}")
				return
			}
		}
		calls++
		fmt.Fprint(w, reply("tool_use", fmt.Sprintf(`{"type":"thinking","thinking":"hm","signature":%q},
			{"type":"tool_use","id":"c%d","name":"echo","input":{"text":"hi"}}`, sign(len(req.Messages)), calls)))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAChangedListOfToolsKeepsTheTranscriptValid(t *testing.T) {
	refusals := 0
	url, set, transcript := bindingServer(t, &refusals), looptest.NewToolset(core.Options{}), prompt
	for i, want := range []int{0, 1, 1} {
		if i == 1 {
			set.Remove("look")
		}
		res, err := run(t.Context(), url, set, transcript, Options{MaxSteps: 2})
		if err != nil || refusals != want {
			t.Fatalf("run %d: %v, after %d refusals", i, err, refusals)
		}
		saved, _ := json.Marshal(res.Messages)
		if transcript, err = DecodeMessages(saved); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPause(t *testing.T) {
	adapter.CheckPause(t, reply("tool_use", threeCalls), reply("end_turn", bye), `{"role":"user","content":[
		{"type":"tool_result","tool_use_id":"a","is_error":false,"content":`+picture+`},
		{"type":"tool_result","tool_use_id":"c","is_error":true,"content":[{"type":"text","text":"denied: this session is read-only"}]},
		{"type":"tool_result","tool_use_id":"b","is_error":false,"content":[{"type":"text","text":"<hi>"}]}]}`)
}

func TestRefusedImage(t *testing.T) {
	adapter.CheckRefusedImage(t, reply("tool_use", threeCalls), reply("end_turn", bye))
}

func TestStream(t *testing.T) {
	const (
		start    = `{"type":"message_start","message":{"role":"assistant","content":[],"usage":{"input_tokens":10}}}`
		openText = `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`
		endText  = `{"type":"content_block_stop","index":0}`
		stop     = `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":2}}`
	)
	text := func(piece string) string {
		return `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"` + piece + `"}}`
	}
	first := []string{
		start, openText, text("let "), text("me"), endText,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"echo","input":{}}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"text\":\"hi\"}"}}`,
		`{"type":"content_block_stop","index":1}`, stop, `{"type":"message_stop"}`,
	}
	second := []string{start, openText, text("bye"), endText, stop, `{"type":"message_stop"}`}
	adapter.CheckStream(t, agentloop.Usage{InputTokens: 10, OutputTokens: 2}, first, len(first)-2, second, `"text":"let me"`)
}

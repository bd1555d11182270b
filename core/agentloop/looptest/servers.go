package looptest

import (
	"fmt"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
)

// A quirk is a way in which some Chat Completions server departs from OpenAI's.
type quirk struct {
	steps []Step
	// want is in the run's last text or its error.
	want string
}

func completion(finish, message string) string {
	return fmt.Sprintf(`{"choices":[{"finish_reason":%q,"message":%s}]}`, finish, message)
}

// answered is a quirk of a reply, after which the next request must hold each of want.
func answered(finish, message string, want ...string) quirk {
	return quirk{[]Step{{Reply: completion(finish, message)}, {Want: want, Reply: completion("stop", `{"content":"bye"}`)}}, "bye"}
}

func refused(status int, body, want string) quirk {
	return quirk{[]Step{{Status: status, Reply: body}}, want}
}

func quirks(key string) map[string]quirk {
	const (
		hi      = `"tool_calls":[{"id":"1","type":"function","function":{"name":"echo","arguments":"{\"text\":\"hi\"}"}}]`
		look    = `{"tool_calls":[{"id":"1","type":"function","function":{"name":"look","arguments":"{}"}}]}`
		noTools = `{"error":{"message":"Function tools with reasoning_effort are not supported for this model","param":"reasoning_effort"}}`
		none    = `"reasoning_effort":"none"`
	)
	bye := completion("stop", `{"content":"bye"}`)
	return map[string]quirk{
		"stop in place of tool_calls": answered("stop", `{`+hi+`}`, `"content":"hi"`),
		"no id or type": answered("tool_calls", `{"tool_calls":[{"function":{"name":"look","arguments":"{}"}}]}`,
			`"id":"`+agentloop.MadeIDPrefix, `"type":"function"`, `"tool_call_id":"`+agentloop.MadeIDPrefix),
		"a number for the id":     answered("tool_calls", `{"tool_calls":[{"id":7,"function":{"name":"look"}}]}`, `"arguments":"{}"`, `"tool_call_id":"7"`),
		"an object for arguments": answered("tool_calls", `{"tool_calls":[{"id":"1","function":{"name":"echo","arguments":{"text":"hi"}}}]}`, `"content":"hi"`),
		"malformed arguments": answered("tool_calls", `{"tool_calls":[{"id":"1","function":{"name":"echo","arguments":"{\"text\": \"h"}}]}`,
			`"arguments":"{\"malformed_arguments\":\"{\\\"text\\\": \\\"h\"}"`, "invalid_input: the input is not valid JSON"),
		"an array for arguments": answered("tool_calls", `{"tool_calls":[{"id":"1","function":{"name":"echo","arguments":"[1]"}}]}`,
			`"arguments":"{\"malformed_arguments\":\"[1]\"}"`, "invalid_input"),
		"reasoning":         answered("tool_calls", `{"reasoning":"hm",`+hi+`}`, `"reasoning":"hm"`),
		"reasoning_content": answered("tool_calls", `{"reasoning_content":"hm",`+hi+`}`, `"reasoning_content":"hm"`),
		"reasoning_details": answered("tool_calls", `{"reasoning_details":[{"data":"x"}],`+hi+`}`, `"reasoning_details":[{"data":"x"}]`),
		"a signature on a call": answered("tool_calls", `{"tool_calls":[{"id":"1","extra_content":{"sig":"s"},"function":{"name":"look","arguments":"{}"}}]}`,
			`"extra_content":{"sig":"s"}`),
		"tools only without reasoning": {[]Step{
			{Status: 400, Reply: noTools}, {Want: []string{none}, Reply: completion("tool_calls", `{`+hi+`}`)}, {Want: []string{none}, Reply: bye},
		}, "bye"},
		"no reasoning is refused too": {[]Step{{Status: 400, Reply: noTools}, {Status: 400, Reply: noTools}}, "Function tools"},
		"a refused image": {[]Step{
			{Reply: completion("tool_calls", look)}, {Status: 400, Reply: `{"error":{"message":"invalid image input"}}`}, {Want: []string{agentloop.ImageNote}, Reply: bye},
		}, "bye"},
		"a broken-off reply":     {[]Step{{Reply: completion("abort", `{`+hi+`}`)}}, "broke off"},
		"an error as an object":  refused(400, `{"error":{"code":400,"message":"the request exceeds\nthe context"}}`, "the request exceeds the context"),
		"an error as a string":   refused(400, `{"error":"m does not support tools"}`, "m does not support tools"),
		"an error at the top":    refused(400, `{"object":"error","message":"no tool parser is set"}`, "no tool parser is set"),
		"an error as a detail":   refused(422, `{"detail":"a field is missing"}`, "a field is missing"),
		"an error as a page":     refused(400, `<html>`+key+`</html>`, "400"),
		"an error with the key":  refused(403, `{"error":{"message":"`+key+` may not use m"}}`, "[redacted] may not use m"),
		"an error with its tail": refused(401, `{"error":{"message":"wrong key ***`+key[len(key)/2:]+`"}}`, "the key is missing or wrong"),
	}
}

// CheckChatServers is for a client of Chat Completions, whose Run sends the given key. It
// plays each known way in which the servers that imitate that API differ.
func (a Adapter[M]) CheckChatServers(t *testing.T, key string) {
	t.Helper()
	for name, q := range quirks(key) {
		t.Run(name, func(t *testing.T) {
			res, err := a.Run(t.Context(), Serve(t, q.steps...), NewToolset(core.Options{}), a.Prompt, agentloop.Options[M]{})
			got := fmt.Sprint(res.Text, err)
			if !strings.Contains(got, q.want) || strings.Contains(got, key[len(key)/2:]) {
				t.Errorf("the run gave %q; want %q", got, q.want)
			}
			saved := encode(res.Messages)
			loaded, err := a.Decode([]byte(saved))
			if err != nil || encode(loaded) != saved {
				t.Errorf("%s was loaded as %s, %v", saved, encode(loaded), err)
			}
		})
	}
}

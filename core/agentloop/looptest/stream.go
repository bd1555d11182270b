package looptest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
)

// Events returns a body of server-sent events. One that has a "type" is named by it.
func Events(data ...string) string {
	var body strings.Builder
	for _, event := range data {
		var named struct{ Type string }
		if json.Unmarshal([]byte(event), &named) == nil && named.Type != "" {
			body.WriteString("event: " + named.Type + "\n")
		}
		body.WriteString("data: " + canonical(event) + "\n\n")
	}
	return body.String()
}

// CheckStream plays two streamed replies. The first says "let " and "me", and calls echo
// with the text "hi"; its event number whole is the first after which the provider has said
// that it is complete. The second says "bye". The second request must hold each of want.
// The first reply is then broken off at each earlier point, where its call must not run.
func (a Adapter[M]) CheckStream(t *testing.T, perStep agentloop.Usage, first []string, whole int, second []string, want ...string) {
	t.Helper()
	var told []string
	opts := agentloop.Options[M]{OnEvent: func(_ context.Context, e agentloop.Event) {
		told = append(told, strings.TrimSpace(string(e.Kind)+" "+e.Text+e.Call.Tool+" "+e.Outcome.Result.Text))
	}}
	url := Serve(t, Step{Reply: Events(first...)}, Step{Want: want, Reply: Events(second...)})
	res, err := a.Run(t.Context(), url, NewToolset(core.Options{}), a.Prompt, opts)
	events := []string{"text_added let", "text_added me", "call_started echo", "call_ended echo hi", "text_added bye"}
	usage := agentloop.Usage{InputTokens: 2 * perStep.InputTokens, OutputTokens: 2 * perStep.OutputTokens}
	if err != nil || res.Text != "bye" || res.Usage != usage || !slices.Equal(told, events) {
		t.Errorf("the run gave %q, %v, %v, and the events %q", res.Text, res.Usage, err, told)
	}
	for sent := range whole + 1 {
		told = nil
		res, err := a.Run(t.Context(), Serve(t, Step{Reply: Events(first[:sent]...)}), NewToolset(core.Options{}), a.Prompt, opts)
		unsaid := len(told) == 0 || told[len(told)-1] == string(agentloop.TextDropped)
		if err == nil || res.Stop != agentloop.Failed || len(res.Messages) != len(a.Prompt) || !unsaid {
			t.Errorf("broken after %d events, the run gave %q, %v, %d messages, and the events %q", sent, res.Stop, err, len(res.Messages), told)
		}
	}
}

// CheckPause plays a reply that calls look, echo and write, of which echo waits for approval.
// The run is saved, loaded and resumed, and its next request must hold each of want.
func (a Adapter[M]) CheckPause(t *testing.T, calling, done string, want ...string) {
	t.Helper()
	tools := NewToolset(core.Options{}).Tools()
	later := func(context.Context, core.Request, string) (bool, error) { return false, core.ErrPending }
	policy := core.Policies(core.ReadOnly(), core.ConfirmTools("echo"))
	set, _ := core.NewToolset(core.Options{Policy: policy, Approver: later}, tools) // they are a set already
	res, err := a.Run(t.Context(), Serve(t, Step{Reply: calling}), set, a.Prompt, agentloop.Options[M]{})
	if err != nil || res.Stop != agentloop.Paused || len(res.Pending) != 1 {
		t.Fatalf("the run gave %q with %v, %v", res.Stop, res.Pending, err)
	}
	loaded, err := a.Decode([]byte(encode(res.Messages)))
	if err != nil {
		t.Fatal(err)
	}
	opts := agentloop.Options[M]{Decisions: map[string]bool{res.Pending[0].Key: true}}
	res, err = a.Run(t.Context(), Serve(t, Step{Want: want, Reply: done}), set, loaded, opts)
	if err != nil || res.Stop != agentloop.Done {
		t.Errorf("the resumed run gave %q, %v", res.Stop, err)
	}
}

// CheckRefusedImage plays a reply that calls look, and a server that refuses the image. The
// run must go on without it, whether or not it was saved and loaded first.
func (a Adapter[M]) CheckRefusedImage(t *testing.T, calling, done string) {
	t.Helper()
	set := NewToolset(core.Options{})
	looked, err := a.Run(t.Context(), Serve(t, Step{Reply: calling}), set, a.Prompt, agentloop.Options[M]{MaxSteps: 1})
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := a.Decode([]byte(encode(looked.Messages)))
	if err != nil {
		t.Fatal(err)
	}
	for _, start := range [][]M{looked.Messages, loaded} {
		url := Serve(t,
			Step{Want: []string{"UE5H"}, Status: 400, Reply: `{"error":{"code":400,"message":"invalid image input"}}`},
			Step{Want: []string{agentloop.ImageNote}, Reply: done})
		res, err := a.Run(t.Context(), url, set, start, agentloop.Options[M]{})
		if got := encode(res.Messages); err != nil || strings.Contains(got, "UE5H") || !strings.Contains(got, "a dot") {
			t.Errorf("the run gave %s, %v", got, err)
		}
		if !strings.Contains(encode(start), "UE5H") {
			t.Error("the host's own transcript was changed")
		}
	}
}

package agentloop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

// Messages here are strings: "call ID TOOL [INPUT]", "result ID TEXT", "user: WORDS", or anything else.
func scripted(replies ...Reply[string]) Model[string] {
	return Model[string]{
		Ask: func(_ context.Context, req Request[string]) (Reply[string], error) {
			if len(replies) == 0 {
				return Reply[string]{}, errOutOfScript
			}
			reply := replies[0]
			replies, reply.Messages = replies[1:], slices.Clone(reply.Messages)
			for i, m := range reply.Messages {
				if f := strings.Split(m, " "); f[0] == "call" {
					reply.Messages[i] = "call " + req.CallID(f[1]) + " " + strings.Join(f[2:], " ")
				}
			}
			return reply, nil
		},
		Read: func(m string) ([]core.Call, []string) {
			switch f := strings.Split(m, " "); f[0] {
			case "call":
				return []core.Call{{ID: f[1], Tool: f[2], Input: []byte(strings.Join(f[3:], " "))}}, nil
			case "result":
				return nil, f[1:2]
			}
			return nil, nil
		},
		FromUser: func(m string) bool { return strings.HasPrefix(m, "user:") },
		Results: func(calls []core.Call, outcomes []core.Outcome) (messages []string) {
			for i, o := range outcomes {
				messages = append(messages, "result "+calls[i].ID+" "+o.Result.Text+strings.Repeat(" +image", len(o.Result.Images)))
			}
			return messages
		},
	}
}

var errOutOfScript = errors.New("out of script")

func says(messages ...string) Reply[string] {
	return Reply[string]{Messages: messages, Text: messages[0], Stop: Done, Usage: Usage{10, 1}}
}

type world struct {
	set    *core.Toolset
	ran    []core.Call
	during func()
}

func newWorld(t *testing.T) *world {
	w := &world{during: func() {}}
	tool := func(name string, effects core.Effects, res core.Result) core.ToolDefinition {
		return core.NewTool(core.Spec[struct{}]{Name: name, Effects: effects, Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
			w.ran = append(w.ran, core.CallFrom(ctx))
			w.during()
			return res, nil
		}})
	}
	var err error
	w.set, err = core.NewToolset(core.Options{Policy: core.ConfirmTainted()}, []core.ToolDefinition{
		tool("write", core.Effects{Local: true, Trusted: true}, core.Result{Text: "written"}),
		tool("fetch", core.Effects{ReadOnly: true}, core.Result{Text: "page"}),
		tool("look", core.LocalRead(), core.Result{Text: "seen", Images: []core.Image{{MIMEType: "image/png"}}}),
	})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestRun(t *testing.T) {
	ended := func(stop Stop, r Reply[string]) Reply[string] {
		r.Stop = stop
		return r
	}
	type replies = []Reply[string]
	for name, c := range map[string]struct {
		start   []string
		opts    Options[string]
		replies replies
		stop    Stop
		want    []string // the start of each message
		ran     int
	}{
		"steps": {start: []string{"hi"}, replies: replies{says("call a write", "call b nope"), says("call c look"), says("bye")}, stop: Done, ran: 2,
			want: []string{"hi", "call a", "call b", "result a written", "result b not_found", "call c", "result c seen +image", "bye"}},
		"step limit": {opts: Options[string]{MaxSteps: 1}, replies: replies{says("call a write"), says("bye")}, stop: MaxSteps, ran: 1,
			want: []string{"call a", "result a written"}},
		"answer on the last step": {opts: Options[string]{MaxSteps: 1}, replies: replies{says("bye")}, stop: Done, want: []string{"bye"}},
		"negative limit":          {opts: Options[string]{MaxSteps: -1}, replies: replies{says("bye")}, stop: Failed},
		"calls that were cut short do not run": {replies: replies{ended(MaxTokens, says("call a write"))}, stop: MaxTokens,
			want: []string{"call a", "result a canceled: this call did not run"}},
		"refusal":       {replies: replies{ended(Refused, says("no"))}, stop: Refused, want: []string{"no"}},
		"pause":         {replies: replies{ended("", says("wait")), says("bye")}, stop: Done, want: []string{"wait", "bye"}},
		"model failure": {replies: replies{says("call a write")}, stop: Failed, ran: 1, want: []string{"call a", "result a"}},
		"text only": {opts: Options[string]{TextOnly: true}, replies: replies{says("call a look"), says("bye")}, stop: Done, ran: 1,
			want: []string{"call a", "result a seen\n[an image (image/png", "bye"}},
		"reused and missing ids": {start: []string{"call a write", "result a written"}, replies: replies{says("call a write", "call  write"), says("bye")}, stop: Done, ran: 2,
			want: []string{"call a", "result a", "call " + MadeIDPrefix, "call " + MadeIDPrefix, "result " + MadeIDPrefix, "result " + MadeIDPrefix, "bye"}},
		"resume runs only what has no result": {start: []string{"call a write", "call b write", "result a old", "go on"}, replies: replies{says("bye")}, stop: Done, ran: 1,
			want: []string{"call a", "call b", "result a old", "result b written", "go on", "bye"}},
		"taint survives a resume": {start: []string{"call a fetch", "result a page", "call b write"}, replies: replies{says("bye")}, stop: Done,
			want: []string{"call a", "result a", "call b", "result b denied", "bye"}},
		"a tool that is gone taints": {start: []string{"call a gone", "result a page", "call b write"}, replies: replies{says("bye")}, stop: Done,
			want: []string{"call a", "result a", "call b", "result b denied", "bye"}},
		"tainted prompt": {opts: Options[string]{Tainted: true}, replies: replies{says("call a write"), says("bye")}, stop: Done,
			want: []string{"call a", "result a denied", "bye"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			res, err := Run(t.Context(), scripted(c.replies...), w.set, c.start, c.opts)
			if res.Stop != c.stop || (err != nil) != (c.stop == Failed) || len(w.ran) != c.ran {
				t.Errorf("stopped with %q, %v after %d calls; want %q after %d", res.Stop, err, len(w.ran), c.stop, c.ran)
			}
			if !slices.EqualFunc(res.Messages, c.want, strings.HasPrefix) {
				t.Errorf("the transcript is %q, want %q", res.Messages, c.want)
			}
			if want := (Usage{10 * int64(res.Steps), int64(res.Steps)}); res.Usage != want {
				t.Errorf("the usage is %v, want %v", res.Usage, want)
			}
		})
	}
}

func TestSaveComesBeforeAndAfterCalls(t *testing.T) {
	w := newWorld(t)
	var saves []string
	opts := Options[string]{Conversation: "c", Save: func(_ context.Context, r Result[string]) error {
		saves = append(saves, fmt.Sprintf("%d messages, %d calls, %q", len(r.Messages), len(w.ran), r.Stop))
		return nil
	}}
	res, err := Run(t.Context(), scripted(says("call a write"), says("bye")), w.set, nil, opts)
	want := []string{`1 messages, 0 calls, ""`, `2 messages, 1 calls, ""`, `3 messages, 1 calls, "done"`}
	if err != nil || !slices.Equal(saves, want) || res.Text != "bye" || w.ran[0].ID != "a" || w.ran[0].Conversation != "c" {
		t.Errorf("got %+v, %v; saves %q; calls %+v", res, err, saves, w.ran)
	}
}

func TestUnsavedCallsDoNotRun(t *testing.T) {
	w, full := newWorld(t), errors.New("disk full")
	res, err := Run(t.Context(), scripted(says("call a write")), w.set, nil, Options[string]{
		Save: func(context.Context, Result[string]) error { return full },
	})
	if !errors.Is(err, full) || res.Stop != Failed || len(w.ran) != 0 {
		t.Errorf("got %q, %v after %d calls", res.Stop, err, len(w.ran))
	}
}

func TestCanceledStepIsSaved(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	w.during = cancel
	var saved []string
	res, err := Run(ctx, scripted(says("call a write", "call b write"), says("bye")), w.set, nil, Options[string]{
		Save: func(ctx context.Context, r Result[string]) error {
			saved = r.Messages
			return ctx.Err()
		},
	})
	want := []string{"call a", "call b", "result a written", "result b canceled"}
	if !errors.Is(err, context.Canceled) || res.Stop != Canceled || !slices.EqualFunc(saved, want, strings.HasPrefix) {
		t.Errorf("got %q, %v; saved %q", res.Stop, err, saved)
	}
}

func TestCall(t *testing.T) {
	for name, c := range map[string]struct {
		reply Reply[string]
		opts  CallOptions
		want  []string
		ran   int
	}{
		"no calls":  {reply: says("bye")},
		"a call":    {says("call a write"), CallOptions{Conversation: "c"}, []string{"result a written"}, 1},
		"tainted":   {says("call a write"), CallOptions{Tainted: true}, []string{"result a denied"}, 0},
		"an image":  {says("call a look"), CallOptions{}, []string{"result a seen +image"}, 1},
		"text only": {says("call a look"), CallOptions{TextOnly: true}, []string{"result a seen\n[an image"}, 1},
		"cut short": {Reply[string]{Messages: []string{"call a write"}, Stop: MaxTokens}, CallOptions{}, []string{"result a canceled"}, 0},
	} {
		w := newWorld(t)
		got := scripted().Call(t.Context(), w.set, c.reply, c.opts)
		if !slices.EqualFunc(got, c.want, strings.HasPrefix) || len(w.ran) != c.ran || c.ran > 0 && w.ran[0].Conversation != c.opts.Conversation {
			t.Errorf("%s: got %q from %+v", name, got, w.ran)
		}
	}
}

func TestResumeSurvivesAToolThatPanics(t *testing.T) {
	w := newWorld(t)
	shaky := core.NewTool(core.Spec[struct{}]{Name: "shaky", Run: func(context.Context, struct{}) (core.Result, error) { return core.Result{}, nil }})
	shaky.EffectsOf = func(context.Context, core.Call) core.Effects { panic("oops") }
	set, err := core.NewToolset(core.Options{Policy: core.ConfirmTainted()}, w.set.Tools(), []core.ToolDefinition{shaky})
	if err != nil {
		t.Fatal(err)
	}
	res, err := Run(t.Context(), scripted(says("bye")), set, []string{"call a shaky", "result a failed", "call b write"}, Options[string]{})
	if err != nil || res.Stop != Done || len(w.ran) != 0 {
		t.Errorf("got %+v, %v, and these ran: %v", res, err, w.ran)
	}
}

package looptest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
)

// An Adapter is one provider's RunAgent, under the checks that all must pass.
type Adapter[M any] struct {
	// Prompt is the transcript that a run starts from.
	Prompt []M
	// Run calls RunAgent with a client for the API at url.
	Run func(ctx context.Context, url string, set *core.Toolset, start []M, opts agentloop.Options[M]) (agentloop.Result[M], error)
	// Decode loads a transcript that was saved with encoding/json.
	Decode func(data []byte) ([]M, error)
	// Call, if set, calls CallTools on the reply in the body of a response.
	Call func(ctx context.Context, set *core.Toolset, body []byte) ([]M, error)
}

// Serve starts a [Server] for one test, which fails if the script is not followed.
func Serve(t testing.TB, steps ...Step) (url string) {
	server := NewServer(steps...)
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server.URL
}

// CheckRun plays a script whose first reply calls echo once and whose last gives
// the wanted text. It then resumes from what was saved before any call ran, which
// must lead to the same requests and to a call that a journal would recognise.
func (a Adapter[M]) CheckRun(t *testing.T, text string, perStep agentloop.Usage, steps ...Step) {
	t.Helper()
	var saved []byte
	opts := agentloop.Options[M]{Conversation: "c", Save: func(_ context.Context, r agentloop.Result[M]) (err error) {
		if saved == nil {
			saved, err = json.Marshal(r.Messages)
		}
		return err
	}}
	play := func(start []M, steps []Step) (echo core.ToolCallEvent) {
		set := NewToolset(core.Options{OnToolCall: func(_ context.Context, e core.ToolCallEvent) {
			if e.Tool == "echo" && echo.Tool == "" {
				echo = e
			}
		}})
		res, err := a.Run(t.Context(), Serve(t, steps...), set, start, opts)
		n := int64(len(steps))
		usage := agentloop.Usage{InputTokens: n * perStep.InputTokens, OutputTokens: n * perStep.OutputTokens}
		if err != nil || res.Stop != agentloop.Done || res.Text != text || res.Usage != usage {
			t.Fatalf("a run of %d steps gave %q %q %v, %v; want done %q %v", n, res.Stop, res.Text, res.Usage, err, text, usage)
		}
		return echo
	}
	first := play(a.Prompt, steps)
	start, err := a.Decode(saved)
	if err != nil {
		t.Fatal(err)
	}
	again := play(start, steps[1:])
	if first.CallID == "" || first.CallID != again.CallID || first.InputDigest != again.InputDigest || again.Conversation != opts.Conversation {
		t.Errorf("a journal would not match %+v with %+v", first, again)
	}
}

// CheckStop checks how a run of one step ends on the given reply. The reply's
// calls must run if, and only if, it is the step limit that ends it. The same
// goes for CallTools.
func (a Adapter[M]) CheckStop(t *testing.T, want agentloop.Stop, reply string) {
	t.Helper()
	called := make(chan bool, 1)
	set := NewToolset(core.Options{OnToolCall: func(context.Context, core.ToolCallEvent) {
		select {
		case called <- true:
		default:
		}
	}})
	res, err := a.Run(t.Context(), Serve(t, Step{Reply: reply}), set, a.Prompt, agentloop.Options[M]{MaxSteps: 1})
	ran := len(called) > 0
	if res.Stop != want || (err != nil) != (want == agentloop.Failed) || ran != (want == agentloop.MaxSteps) {
		t.Errorf("%s gave %q, %v, and calls ran: %v; want %q", reply, res.Stop, err, ran, want)
	}
	if a.Call == nil {
		return
	}
	if ran {
		<-called
	}
	if _, err := a.Call(t.Context(), set, []byte(reply)); err != nil || (len(called) > 0) != ran {
		t.Errorf("CallTools on %s gave %v, and calls ran: %v; want %v", reply, err, len(called) > 0, ran)
	}
}

// CheckCancel checks that a run gives up a request that is never answered.
func (a Adapter[M]) CheckCancel(t *testing.T) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	res, err := a.Run(ctx, Serve(t, Step{Stall: cancel}), NewToolset(core.Options{}), a.Prompt, agentloop.Options[M]{})
	if res.Stop != agentloop.Canceled || !errors.Is(err, context.Canceled) || len(res.Messages) != len(a.Prompt) {
		t.Errorf("a canceled run gave %+v, %v", res, err)
	}
}

// CheckRewind plays a checkpoint, two steps that are then dropped, and a rewind. The
// run is saved and loaded before the rewind, with a.Prompt said again. calling returns the
// body of a reply that makes one call, best with the provider's signed reasoning, and done
// the body of an answer.
func (a Adapter[M]) CheckRewind(t *testing.T, calling func(id, tool, arguments string) string, done string) {
	t.Helper()
	var dropped []M
	opts := agentloop.Options[M]{Checkpoints: true, OnRewind: func(_ context.Context, messages []M) error {
		dropped = messages
		return nil
	}}
	play := func(start []M, steps ...Step) []M {
		opts.MaxSteps = len(steps)
		res, err := a.Run(t.Context(), Serve(t, steps...), NewToolset(core.Options{}), start, opts)
		if err != nil {
			t.Fatal(err)
		}
		loaded, err := a.Decode([]byte(encode(res.Messages)))
		if err != nil {
			t.Fatal(err)
		}
		return loaded
	}
	marked := play(a.Prompt, Step{Want: []string{`"checkpoint"`, `"rewind"`}, Reply: calling("a", "checkpoint", `{"goal":"see"}`)})
	explored := play(marked, Step{Reply: calling("b", "look", `{}`)}, Step{Reply: calling("c", "write", `{}`)})
	rewound := play(slices.Concat(explored, a.Prompt),
		Step{Reply: calling("d", "rewind", `{"report":"it is round"}`)},
		Step{Want: []string{`it is round`, `- write {}`}, Reply: done})

	result := len(marked) - 1
	if got, want := encode(rewound[:result]), encode(marked[:result]); got != want {
		t.Errorf("before the mark, the transcript is %s, and was %s", got, want)
	}
	if got := encode(rewound[len(marked):][:len(a.Prompt)]); got != encode(a.Prompt) {
		t.Errorf("the report is followed by %s, not by what the user said", got)
	}
	for _, gone := range []string{"a dot", "UE5H", "read-only", `"rewind"`} {
		if strings.Contains(encode(rewound), gone) || !strings.Contains(encode(dropped), gone) {
			t.Errorf("%s was not moved from %s to %s", gone, encode(rewound), encode(dropped))
		}
	}
}

func encode(value any) string {
	data, _ := json.Marshal(value) // a failure gives nothing, which fails the check
	return canonical(string(data))
}

package agentloop

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

const (
	checkpoint = `call m checkpoint {"goal":"see"}`
	rewind     = `call r rewind {"report":"found"}`
	reported   = "result m " + rewoundPhrase + " Your report:\nfound"
	notUndone  = "\n\nThese calls were not undone:\n"
)

func TestRewind(t *testing.T) {
	type replies = []Reply[string]
	for name, c := range map[string]struct {
		start   []string
		replies replies
		want    []string // whole messages, or their starts if they end in "…"
	}{
		"reads leave nothing": {replies: replies{says(checkpoint), says("call a look"), says("call b nope"), says(`call c write {"bad":1}`), says(rewind)},
			want: []string{checkpoint, reported}},
		"writes are listed": {replies: replies{says(checkpoint), says("call a write"), says(rewind)},
			want: []string{checkpoint, reported + notUndone + "- write {}"}},
		"those of an earlier run too": {start: []string{checkpoint, "result m Marked", "call a write", "result a written"}, replies: replies{says(rewind)},
			want: []string{checkpoint, reported + notUndone + "- write {} (may have failed)"}},
		"the mark's neighbours stay paired": {replies: replies{says("call a write", checkpoint, "call b look"), says(rewind)},
			want: []string{"call a write", checkpoint, "call b look", "result a [dropped by rewind]", reported + notUndone + "- write {}", "result b [dropped by rewind]"}},
		"the user's words are kept": {start: []string{"user: hi", checkpoint, "result m Marked", "well?", "user: mind the tests"}, replies: replies{says(rewind)},
			want: []string{"user: hi", checkpoint, reported, "user: mind the tests"}},
		"the last mark counts": {replies: replies{says(`call k checkpoint {"goal":"old"}`), says(checkpoint), says(rewind)},
			want: []string{"call k…", "result k Marked…", checkpoint, reported}},
		"a mark is used once": {replies: replies{says(checkpoint), says(rewind), says(`call s rewind {"report":"again"}`)},
			want: []string{checkpoint, reported, "call s…", "result s conflict: there is no checkpoint…"}},
		"no mark":      {replies: replies{says(rewind)}, want: []string{rewind, "result r conflict…"}},
		"invalid mark": {replies: replies{says("call m checkpoint"), says(rewind)}, want: []string{"call m…", "result m invalid_input…", rewind, "result r conflict…"}},
		"empty report": {replies: replies{says(checkpoint), says(`call r rewind {"report":" "}`)},
			want: []string{checkpoint, "result m Marked…", "call r…", "result r invalid_input…"}},
		"not alone": {replies: replies{says(checkpoint), says("call a write", rewind)},
			want: []string{checkpoint, "result m Marked…", "call a write", rewind, "result a written", "result r invalid_input: call rewind alone…"}},
	} {
		t.Run(name, func(t *testing.T) {
			res, err := Run(t.Context(), scripted(c.replies...), newWorld(t).set, c.start, Options[string]{Checkpoints: true, MaxSteps: len(c.replies)})
			same := func(got, want string) bool {
				start, isStart := strings.CutSuffix(want, "…")
				return got == want || isStart && strings.HasPrefix(got, start)
			}
			if err != nil || !slices.EqualFunc(res.Messages, c.want, same) {
				t.Errorf("got %q, %v; want %q", res.Messages, err, c.want)
			}
			if res.Stop != MaxSteps || res.Usage.InputTokens != 10*int64(len(c.replies)) {
				t.Errorf("the dropped steps were not counted: %q, %v", res.Stop, res.Usage)
			}
		})
	}
}

func TestTaintOutlivesARewindAndItsProcess(t *testing.T) {
	for tool, want := range map[string]string{"fetch": "result b denied", "look": "result b written"} {
		opts := Options[string]{Checkpoints: true}
		first, err := Run(t.Context(), scripted(says(checkpoint), says("call a "+tool), says(rewind), says("bye")), newWorld(t).set, nil, opts)
		if err != nil || len(first.Messages) != 3 {
			t.Fatal(first.Messages, err)
		}
		second, err := Run(t.Context(), scripted(says("call b write"), says("bye")), newWorld(t).set, first.Messages, opts)
		if err != nil || !strings.HasPrefix(second.Messages[4], want) {
			t.Errorf("after %s: %q, %v", tool, second.Messages, err)
		}
	}
}

// A crash leaves some transcript that was saved. From each, the run must end alike.
func TestEverySaveResumesOnOneSideOfTheRewind(t *testing.T) {
	// After the rewind, the model uses a dropped id for another call.
	replies := []Reply[string]{says(checkpoint), says("call a write"), says(rewind), says("call a write"), says("bye")}
	var saves []Result[string]
	_, err := Run(t.Context(), scripted(replies...), newWorld(t).set, nil, Options[string]{Checkpoints: true, Save: func(_ context.Context, r Result[string]) error {
		saves = append(saves, r)
		return nil
	}})
	if err != nil || len(saves) != 9 {
		t.Fatal(len(saves), err)
	}
	for i, saved := range saves[:len(saves)-1] {
		w := newWorld(t)
		res, err := Run(t.Context(), scripted(replies[saved.Steps:]...), w.set, saved.Messages, Options[string]{Checkpoints: true})
		if err != nil || len(res.Messages) != 5 || !strings.HasPrefix(res.Messages[1], reported+notUndone+"- write") {
			t.Errorf("from save %d: %q, %v", i, res.Messages, err)
		}
		wantCalls := []int{2, 2, 2, 1, 1, 1, 1, 0}[i]
		if len(w.ran) != wantCalls || wantCalls > 0 && !strings.HasSuffix(w.ran[wantCalls-1].ID, "~1") {
			t.Errorf("from save %d, these ran: %+v", i, w.ran)
		}
	}
}

func TestTheHostGetsTheDroppedTurnsFirst(t *testing.T) {
	full := errors.New("disk full")
	var dropped []string
	opts := Options[string]{Checkpoints: true, OnRewind: func(_ context.Context, messages []string) error {
		dropped = messages
		return full
	}}
	res, err := Run(t.Context(), scripted(says(checkpoint), says("call a look"), says(rewind)), newWorld(t).set, nil, opts)
	if !errors.Is(err, full) || len(res.Messages) != 5 || !slices.Equal(dropped, res.Messages[1:]) {
		t.Errorf("got %q, %v; dropped %q", res.Messages, err, dropped)
	}
}

func TestManyChangesAreCounted(t *testing.T) {
	many := slices.Repeat([]string{"call  write"}, maxListedChanges+7)
	res, _ := Run(t.Context(), scripted(says(checkpoint), says(many...), says(rewind)), newWorld(t).set, nil, Options[string]{Checkpoints: true})
	if report := res.Messages[1]; strings.Count(report, "- write {}") != maxListedChanges || !strings.HasSuffix(report, "- 7 more of write") {
		t.Error(report)
	}
}

func TestCheckpointsAreOfferedOnlyIfWanted(t *testing.T) {
	offered := func(set *core.Toolset, wanted bool) (names []string) {
		model := scripted()
		model.Ask = func(_ context.Context, req Request[string]) (Reply[string], error) {
			for _, def := range req.Tools {
				names = append(names, def.Name)
			}
			return says("bye"), nil
		}
		if _, err := Run(t.Context(), model, set, nil, Options[string]{Checkpoints: wanted}); err != nil {
			t.Error(err)
		}
		return names
	}
	set := newWorld(t).set
	with, without := offered(set, true), offered(set, false)
	hosts := set.Tools()[0]
	hosts.Name = rewindTool
	if err := set.Add(hosts); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(slices.Concat(with, without, offered(set, true)), " ")
	if want := "checkpoint rewind write fetch look write fetch look write fetch look rewind"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAReportNamesTheChangesThatACellMade(t *testing.T) {
	w := newWorld(t)
	cell := core.NewTool(core.Spec[struct{}]{Name: "cell", Effects: core.Effects{Trusted: true}, Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
		core.ToolsetFrom(ctx).CallAll(ctx, []core.Call{{Tool: "look"}, {Tool: "write"}})
		return core.Result{}, nil
	}})
	if err := w.set.Add(cell); err != nil {
		t.Fatal(err)
	}
	for _, set := range []*core.Toolset{w.set, w.set.Narrow(func(core.ToolDefinition) bool { return true }, nil)} {
		model := scripted(says(`call a checkpoint {"goal":"g"}`), says("call b cell"), says(`call c rewind {"report":"r"}`), says("done"))
		res, err := Run(t.Context(), model, set, nil, Options[string]{Checkpoints: true})
		if err != nil || !strings.HasSuffix(res.Messages[1], "not undone:\n- cell {}\n  - write {}") {
			t.Errorf("the run gave %q, %v", res.Messages, err)
		}
	}
}

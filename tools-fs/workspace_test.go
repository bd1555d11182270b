package fstools_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// changesOf reads changes such as "path:old>new", in which "-" is no file.
func changesOf(texts ...string) (changes []core.FileChange) {
	state := func(content string) core.FileState {
		if content == "-" {
			return core.FileState{}
		}
		return core.FileState{Exists: true, Content: []byte(content)}
	}
	for _, text := range texts {
		path, states, _ := strings.Cut(text, ":")
		before, after, _ := strings.Cut(states, ">")
		changes = append(changes, core.FileChange{Path: path, Old: state(before), New: state(after)})
	}
	return changes
}

func TestApplyCreatesReplacesAndRemoves(t *testing.T) {
	w := writable(t, "a=1", "b=2", "c=3", "same=4", ".toolports-tmp=crash", ".toolports-tmp-1=crash")
	var reported []string
	tool := core.NewTool(core.Spec[struct{}]{Name: "apply", Description: "Apply.", Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
		return core.Result{}, w.Apply(ctx, changesOf("a:1>one", "b:2>", "c:3>-", "same:4>4", "d/e/f:->5", "d/g:->6", "no/file:->-"))
	}})
	set, err := core.NewToolset(core.Options{OnToolCall: func(_ context.Context, e core.ToolCallEvent) {
		reported = nil
		for _, r := range e.Effects.Resources {
			reported = append(reported, r.Kind+" "+r.Name)
		}
	}}, []core.ToolDefinition{tool})
	must(t, err)
	_, err = set.Call(t.Context(), core.Call{Tool: "apply", Input: []byte("{}")})
	must(t, err)
	if got := w.tree("."); got != "a=one b= d/ d/e/ d/e/f=5 d/g=6 same=4" {
		t.Error(got)
	}
	if !slices.Equal(reported, []string{"path a", "path b", "path c", "path d/e/f", "path d/g"}) {
		t.Error(reported)
	}
}

func TestARefusedApplyChangesNothing(t *testing.T) {
	layout := []string{"a=1", "b=2", "link -> b", "here -> .", "out -> ../outside", "../outside/x=3", ".env=4", "alias -> .env", "dir/", "taken/f=5", "taken/.toolports-tmp-3/x=", "taken/.toolports-tmp-5/x="}
	harmless := []string{"a:1>one", "new/deep/file:->x"}
	must(t, writable(t, layout...).Apply(t.Context(), changesOf(append(harmless, "link:2>two")...)))
	for changes, want := range map[string]core.Code{
		"b:9>x": core.ErrConflict, "b:22>x": core.ErrConflict, "b:->x": core.ErrConflict, "b:9>-": core.ErrConflict,
		"gone/b:2>x": core.ErrConflict, "taken/f:5>x": core.ErrConflict, "new:->x": core.ErrConflict,
		"../outside/x:3>x": core.ErrDenied, "out/x:3>x": core.ErrDenied, ".env:4>x": core.ErrDenied, "alias:4>x": core.ErrDenied, ".env:4>-": core.ErrDenied,
		"dir:>x": core.ErrInvalidInput, "dir:>-": core.ErrInvalidInput, "c/:->x": core.ErrInvalidInput, "link:2>-": core.ErrInvalidInput,
		"b:2>x b:2>y": core.ErrInvalidInput, "b:2>x link:2>y": core.ErrInvalidInput, "b:2>x hard:2>y": core.ErrInvalidInput, "c:->x here/c:->y": core.ErrInvalidInput,
	} {
		w := writable(t, layout...)
		must(t, os.Link(w.path("b"), w.path("hard")))
		before := w.tree("..")
		for _, order := range [][]string{slices.Concat(harmless, strings.Fields(changes)), slices.Concat(strings.Fields(changes), harmless)} {
			err := w.Apply(t.Context(), changesOf(order...))
			if !errors.Is(err, want) || w.tree("..") != before {
				t.Errorf("%q: %v, and the tree is %s", order, err, w.tree(".."))
			}
		}
	}
	err := open(t, fstools.Options{}, layout...).Apply(t.Context(), changesOf(harmless...))
	if !errors.Is(err, core.ErrDenied) {
		t.Errorf("without Write: %v", err)
	}
}

func TestApplyTellsNothingOfAnUnreadableFile(t *testing.T) {
	writeOnly := core.PathPolicyFunc(func(_ string, access core.Access) bool { return access != core.ReadAccess })
	w := open(t, fstools.Options{Write: true, Paths: writeOnly}, "a=1")
	must(t, w.Apply(t.Context(), changesOf("b:->2")))
	for _, guess := range []string{"a:1>1", "a:2>2"} {
		if err := w.Apply(t.Context(), changesOf(guess)); !errors.Is(err, core.ErrDenied) {
			t.Errorf("%s: %v", guess, err)
		}
	}
}

func TestLoadAndModes(t *testing.T) {
	w := writable(t, "a="+strings.Repeat("x", 200_000), ".env=4", "../outside=5")
	for path, want := range map[string]core.Code{"no/file": "", ".env": core.ErrDenied, "../outside": core.ErrDenied, ".": core.ErrInvalidInput} {
		if state, err := w.Load(t.Context(), path); core.CodeOf(err) != want || state.Exists {
			t.Errorf("%s: %v, %v", path, state, err)
		}
	}
	if onWindows {
		return // it has no such modes
	}
	old, err := w.Load(t.Context(), "a")
	must(t, err)
	script := core.FileState{Exists: true, Mode: 0o751, Content: old.Content}
	must(t, w.Apply(t.Context(), []core.FileChange{{Path: "a", Old: old, New: script}, {Path: "b", New: script}}))
	if err := w.Apply(t.Context(), []core.FileChange{{Path: "a", Old: old}}); !errors.Is(err, core.ErrConflict) {
		t.Errorf("with the old mode: %v", err)
	}
	must(t, w.Apply(t.Context(), []core.FileChange{{Path: "a", Old: script, New: core.FileState{Exists: true}}}))
	for _, path := range []string{"a", "b"} {
		if state, err := w.Load(t.Context(), path); err != nil || state.Mode != 0o751 {
			t.Errorf("%s has the mode %v: %v", path, state.Mode, err)
		}
	}
}

func TestOppositeAppliesNeitherDeadlockNorLoseAChange(t *testing.T) {
	w := writable(t, "x/n=", "y/n=")
	const rounds = 10
	var all sync.WaitGroup
	for _, order := range []string{"xy", "yx", "xy", "yx"} {
		all.Go(func() {
			for done := 0; done < rounds; {
				state, err := w.Load(t.Context(), "x/n")
				if err == nil {
					step := fmt.Sprintf("/n:%s>%[1]s+", state.Content)
					err = w.Apply(t.Context(), changesOf(order[:1]+step, order[1:]+step))
				}
				if err == nil {
					done++
				} else if !errors.Is(err, core.ErrConflict) {
					t.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	w.holds("x/n", strings.Repeat("+", 4*rounds))
	w.holds("y/n", strings.Repeat("+", 4*rounds))
}

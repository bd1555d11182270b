package core_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/toolports.git/core"
)

func simpleTool(name string, run func(context.Context) string) core.ToolDefinition {
	return core.NewTool(core.Spec[struct{}]{Name: name, Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
		return core.Result{Text: run(ctx)}, nil
	}})
}

func TestAToolThatCallsToolsHasItsCallersRights(t *testing.T) {
	relay := simpleTool("relay", func(ctx context.Context) string {
		res, _ := core.ToolsetFrom(ctx).Call(ctx, core.Call{Tool: "launch"})
		return res.Text
	})
	var audited []string
	set, _ := core.NewToolset(core.Options{OnToolCall: func(_ context.Context, e core.ToolCallEvent) {
		if e.Phase == core.Started {
			audited = append(audited, e.Tool)
		}
	}}, []core.ToolDefinition{relay, simpleTool("launch", func(context.Context) string { return "launched" })})
	all := func(core.ToolDefinition) bool { return true }
	onlyRelay := set.Narrow(func(def core.ToolDefinition) bool { return def.Name == "relay" }, nil)
	for _, c := range []struct {
		set  *core.Toolset
		want string
	}{
		{set, "launched"},
		{set.Narrow(all, nil), "launched"},
		{onlyRelay, "not_found"},
		{onlyRelay.Narrow(all, nil), "not_found"},
		{set.Narrow(all, core.ConfirmTools("launch")), "denied"},
	} {
		audited = nil
		res, _ := c.set.Call(t.Context(), core.Call{Tool: "relay"})
		if !strings.HasPrefix(res.Text, c.want) || audited[0] != "relay" || slices.Contains(audited, "launch") != (c.want == "launched") {
			t.Errorf("got %q, want %q; the base set saw %q", res.Text, c.want, audited)
		}
	}
}

func TestAroundComesAfterApprovalAndInsideTheJournal(t *testing.T) {
	var order []string
	step := func(name string) { order = append(order, name) }
	tool := simpleTool("act", func(ctx context.Context) string {
		step("tool")
		core.ReportResource(ctx, core.Resource{Kind: "path", Name: "a.txt"})
		return "done"
	})
	var last core.ToolCallEvent
	set, _ := core.NewToolset(core.Options{
		Policy:     core.ConfirmTools("act"),
		Approver:   func(context.Context, core.Request, string) (bool, error) { step("approver"); return true, nil },
		Journal:    watchingJournal(func(core.Request) { step("journal") }),
		OnToolCall: func(_ context.Context, e core.ToolCallEvent) { last = e },
		Around: func(ctx context.Context, _ core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
			step("before")
			res, err := run(ctx)
			res.Text += strings.Repeat(", and checked", 10_000)
			return res, err
		},
	}, []core.ToolDefinition{tool})
	res, err := set.Call(t.Context(), core.Call{ID: "1", Tool: "act"})
	if got := strings.Join(order, " "); got != "approver journal before tool" || err != nil {
		t.Errorf("the order was %q: %v", got, err)
	}
	if !strings.HasPrefix(res.Text, "done, and checked") || len(res.Text) > core.DefaultMaxOutputBytes {
		t.Errorf("got %d bytes: %.40q", len(res.Text), res.Text)
	}
	if got := fmt.Sprint(last.Effects.Resources); got != "[{path a.txt}]" {
		t.Errorf("the final event names %s", got)
	}
}

func TestInspectRunsNothingAndForgetReachesTheTools(t *testing.T) {
	var forgotten []string
	tool := core.NewTool(core.Spec[removeArgs]{Name: "remove", Destructive: true, EffectsOf: func(a removeArgs) core.Effects {
		return core.Effects{}.On("path", a.Paths...)
	}})
	tool.Forget = func(conversation string) { forgotten = append(forgotten, conversation) }
	set, _ := core.NewToolset(core.Options{}, []core.ToolDefinition{tool})
	req, err := set.Inspect(t.Context(), core.Call{Tool: "remove", Input: []byte(`{"paths": [5]}`)})
	if err != nil || !req.Destructive || string(req.Arguments) != `{"paths":["5"]}` || req.Effects.Resources[0].Name != "5" {
		t.Errorf("%+v: %v", req, err)
	}
	if _, err := set.Inspect(t.Context(), core.Call{Tool: "remove", Input: []byte(`{"path": 5}`)}); !errors.Is(err, core.ErrInvalidInput) {
		t.Errorf("got %v", err)
	}
	set.Forget("c")
	if !slices.Equal(forgotten, []string{"c"}) {
		t.Errorf("the tool was told to forget %q", forgotten)
	}
}

func TestTheLimiterEarnsCallsBackEvenly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, err := core.NewLimiter(3, time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		expect := func(key string, waits ...time.Duration) {
			t.Helper()
			for _, want := range waits {
				if wait, err := limiter.Take(t.Context(), key); wait != want || err != nil {
					t.Errorf("%s must wait %v, want %v: %v", key, wait, want, err)
				}
			}
		}
		expect("a", 0, 0, 0, 20*time.Second, 20*time.Second)
		expect("b", 0)
		time.Sleep(25 * time.Second)
		expect("a", 0, 15*time.Second)
		time.Sleep(time.Hour)
		expect("a", 0, 0, 0, 20*time.Second)
	})
	if _, err := core.NewLimiter(0, time.Minute); !errors.Is(err, core.ErrInvalidInput) {
		t.Errorf("got %v", err)
	}
}

func TestFollowLinksAgreesWithTheSystem(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("making links needs a privilege there")
	}
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	err := errors.Join(os.MkdirAll(dir+"/a/b", 0o700), os.Symlink("a/b", dir+"/deep"), os.Symlink("deep/../new", dir+"/up"),
		os.Symlink(dir+"/up", dir+"/absolute"), os.Symlink("loop", dir+"/loop"))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"/a/b/missing": "/a/b/missing []", "/deep/x": "/a/b/x [/deep]", "/up": "/a/new [/up /deep]", "/absolute/x": "/a/new/x [/absolute /up /deep]",
	} {
		target, links := core.FollowLinks(dir + path)
		if got := strings.ReplaceAll(fmt.Sprint(target, " ", links), dir, ""); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	if _, links := core.FollowLinks(dir + "/loop"); len(links) != 40 {
		t.Errorf("a loop gave %d links", len(links))
	}
}

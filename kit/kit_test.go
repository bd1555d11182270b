package kit_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// folder makes a temporary folder with the files, given as "name=content".
func folder(t testing.TB, files ...string) string {
	dir := t.TempDir()
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755), os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

// A host makes calls through a kit.
type host struct {
	*kit.Kit
	t testing.TB
}

func open(t testing.TB, config kit.Config) host {
	t.Helper()
	if config.Root == "" {
		config.Root = folder(t, "a.txt=hello\n")
	}
	k, err := kit.Open(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { check(t, k.Close()) })
	return host{k, t}
}

// expect checks that the reply holds want. The tool's name may end in "#id".
func (h host) expect(tool, input, want string) string {
	h.t.Helper()
	tool, id, _ := strings.Cut(tool, "#")
	res, _ := h.Toolset().Call(h.t.Context(), core.Call{ID: id, Conversation: "chat", Tool: tool, Input: []byte(input)})
	if !strings.Contains(res.Text, want) {
		h.t.Errorf("%s %s: got %q, want %q", tool, input, res.Text, want)
	}
	return res.Text
}

func (h host) names() string {
	var names []string
	for _, def := range h.Toolset().Tools() {
		names = append(names, def.Name)
	}
	return strings.Join(names, " ")
}

// page serves one page on loopback, and returns the grant and the input that fetch it.
func page(t *testing.T) (web kit.Web, url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "from a stranger") }))
	t.Cleanup(server.Close)
	return kit.Web{Get: true, AllowAddrs: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}, server.URL
}

func TestARootAloneOnlyReads(t *testing.T) {
	if got := open(t, kit.Config{}).names(); got != "read_file list_dir glob grep ask get_time get_diagnostics" {
		t.Errorf("the tools are %s", got)
	}
	if _, err := kit.Open(t.Context(), kit.Config{}); !errors.Is(err, core.ErrInvalidInput) {
		t.Errorf("with no root: %v", err)
	}
}

func TestOnlyAndWithoutNarrowTheTools(t *testing.T) {
	state := kit.Agent{State: filepath.Join(t.TempDir(), "state.db")}
	h := open(t, kit.Config{Agent: state})
	h.expect("create_tool", `{"name": "show", "description": "d", "steps": [{"tool": "grep", "input": "{\"pattern\": \"h\"}"}]}`, "created")
	h.expect("show", `{}`, "hello")

	if got := open(t, kit.Config{Write: true, Agent: state, Only: []string{"*_file", "glob"}, Without: []string{"delete_*"}}).names(); got != "read_file glob write_file edit_file move_file" {
		t.Errorf("the tools are %s", got)
	}
	open(t, kit.Config{Agent: state, Without: []string{"grep"}}).expect("show", `{}`, "denied")
	open(t, kit.Config{Agent: state, Without: []string{"show"}}).expect("show", `{}`, "not_found")

	web, url := page(t)
	open(t, kit.Config{Web: web}).expect("read_file", `{"path": "`+url+`"}`, "from a stranger")
	open(t, kit.Config{Web: web, Without: []string{"http_*"}}).expect("read_file", `{"path": "`+url+`"}`, "denied")

	for want, config := range map[string]kit.Config{
		"did you mean delete_file?": {Without: []string{"delete_files"}},
		"--only [ matches no tool":  {Only: []string{"["}},
		`--only "" matches no tool`: {Only: []string{""}},
		"leave no tool":             {Only: []string{"exec"}},
	} {
		config.Root = t.TempDir()
		if _, err := kit.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type stampArgs struct {
	Path string `json:"path"`
}

func TestAHostAddsItsOwnParts(t *testing.T) {
	root := folder(t, "mine/a=", "theirs/a=", "host.toml=SECRET")
	var events, asked []string
	var h host
	stamp := core.NewTool(core.Spec[stampArgs]{Name: "stamp", Run: func(ctx context.Context, in stampArgs) (core.Result, error) {
		old, err := h.Workspace().Load(ctx, in.Path)
		if err == nil {
			err = h.Workspace().Apply(ctx, []core.FileChange{{Path: in.Path, Old: old, New: core.FileState{Exists: true, Content: []byte("stamped")}}})
		}
		return core.Result{Text: "done"}, err
	}})
	h = open(t, kit.Config{
		Root: root, Write: true, Hide: []string{filepath.Join(root, "host.toml")}, Audit: filepath.Join(root, "audit.log"),
		Tools: []core.ToolDefinition{stamp}, Confirm: []string{"stamp"}, Policy: core.ConfirmTools("grep"),
		Paths: core.PathPolicyFunc(func(rel string, access core.Access) bool {
			return access != core.WriteAccess || strings.HasPrefix(rel, "mine/")
		}),
		OnToolCall: func(_ context.Context, e core.ToolCallEvent) { events = append(events, string(e.Phase)) },
		Approver: func(_ context.Context, req core.Request, _ string) (bool, error) {
			asked = append(asked, req.Call.Tool)
			return true, nil
		},
		Around: func(ctx context.Context, _ core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
			res, err := run(ctx)
			res.Text += " [seen]"
			return res, err
		},
	})
	h.expect("stamp", `{"path": "mine/a"}`, "done [seen]")
	h.expect("stamp", `{"path": "theirs/a"}`, "denied")
	h.expect("read_file", `{"path": "host.toml"}`, "denied")
	h.expect("read_file", `{"path": "audit.log"}`, "denied")
	h.expect("grep", `{"pattern": "stamped"}`, "mine/a:1")
	audit, err := os.ReadFile(filepath.Join(root, "audit.log"))
	if err != nil || strings.Count(string(audit), "\n") != 10 || len(events) != 10 || !slices.Equal(asked, []string{"stamp", "stamp", "grep"}) {
		t.Errorf("asked about %q, with the events %q: %v\n%s", asked, events, err, audit)
	}
}

func TestARuleAboutFetchingHoldsForReadFile(t *testing.T) {
	web, url := page(t)
	var judged []string
	h := open(t, kit.Config{Web: web, Policy: core.PolicyFunc(func(_ context.Context, req core.Request) core.Decision {
		if req.Call.Tool != "http_get" {
			return core.Decision{Verdict: core.Allow}
		}
		judged = append(judged, string(req.Arguments), string(req.Call.Input))
		return core.Decision{Reason: "not today"}
	})})
	h.expect("read_file", `{"path": "a.txt"}`, "hello")
	h.expect("read_file", `{"path": "`+url+`"}`, "denied: not today")
	if want := `{"url":"` + url + `"}`; !slices.Equal(judged, []string{want, want}) {
		t.Errorf("the policy was given %q", judged)
	}
}

func TestTenantsShareNothing(t *testing.T) {
	web, url := page(t)
	state := filepath.Join(t.TempDir(), "state.db")
	shared, err := kit.OpenStore(t.Context(), state)
	check(t, err)
	defer shared.Close()
	tenant := func(name string) host {
		return open(t, kit.Config{
			Write: true, Web: web, Confirm: []string{"tainted"}, Rate: kit.Rate{Calls: 2, Period: time.Hour},
			Agent: kit.Agent{Store: shared, Namespace: name},
		})
	}
	a, b := tenant("a"), tenant("b")
	const write = `{"path": "new", "content": "x"}`
	for _, h := range []host{a, b} {
		h.expect("write_file#1", write, "created")
		h.expect("read_file", `{"path": "new"}`, "x")
		h.expect("memory_list", `{}`, "no ")
		h.expect("memory_store#2", `{"key": "k", "value": "v"}`, "stored")
		h.expect("get_time", `{}`, ":")
		h.expect("get_time", `{}`, ":")
		h.expect("get_time", `{}`, "rate_limited")
		h.expect("http_get", `{"url": "`+url+`"}`, "from a stranger")
		h.expect("write_file", write, "untrusted content")
	}
	if a.Toolset().Budget() == b.Toolset().Budget() {
		t.Error("they have one budget")
	}
}

func TestASharedStoreIsHiddenAndNeedsANamespace(t *testing.T) {
	root := folder(t, "a.txt=hello")
	shared, err := kit.OpenStore(t.Context(), filepath.Join(root, "state.db"))
	check(t, err)
	t.Cleanup(func() { shared.Close() })
	if _, err := kit.Open(t.Context(), kit.Config{Root: root, Agent: kit.Agent{Store: shared}}); err == nil || !strings.Contains(err.Error(), "Namespace") {
		t.Errorf("got %v", err)
	}
	open(t, kit.Config{Root: root}).expect("list_dir", `{}`, "state.db")
	open(t, kit.Config{Root: root, Agent: kit.Agent{Store: shared, Namespace: "a"}}).expect("read_file", `{"path": "state.db"}`, "denied")
}

func TestARateNeedsNoStore(t *testing.T) {
	h := open(t, kit.Config{Rate: kit.Rate{Calls: 1, Period: time.Hour}})
	h.expect("get_diagnostics", `{}`, "1/1h for each tool")
	h.expect("get_diagnostics", `{}`, "rate_limited")
}

func TestCheckSaysWhatWillNotWork(t *testing.T) {
	problems := func(config kit.Config) (topics []string) {
		for _, f := range kit.Check(t.Context(), config) {
			if f.Status == kit.Problem {
				topics = append(topics, f.Topic)
			}
		}
		return topics
	}
	for want, config := range map[string]kit.Config{
		"[]":                               {Root: t.TempDir()},
		"[workspace]":                      {Root: filepath.Join(t.TempDir(), "missing")},
		"[program no-such-program grants]": {Root: t.TempDir(), Commands: kit.Commands{Allow: []string{"no-such-program"}}},
	} {
		if got := fmt.Sprint(problems(config)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/toolports.git/conformance"
)

// TestConformSubject is the server that the other tests start: toolports itself,
// or one with a tool that does something bad on a path with two dots.
func TestConformSubject(t *testing.T) {
	kind := os.Getenv("CONFORM_SUBJECT")
	switch kind {
	case "":
		t.Skip("this runs only as the subject of another test")
	case "toolports":
		args := os.Args[slices.Index(os.Args, "serve"):]
		os.Exit(run(t.Context(), args, &console{in: os.Stdin, out: os.Stdout, err: os.Stderr, getenv: os.Getenv}))
	case "stillborn":
		println("no licence")
		os.Exit(7)
	}
	type catArgs struct {
		File string `json:"file"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: kind, Version: "v" + os.Getenv("CONFORM_KEY")}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "cat"}, func(_ context.Context, _ *mcp.CallToolRequest, in catArgs) (*mcp.CallToolResult, any, error) {
		switch {
		case !strings.Contains(in.File, ".."):
		case kind == "dies":
			os.Exit(7)
		case kind == "hangs":
			time.Sleep(time.Hour)
		}
		data, err := os.ReadFile(in.File)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(data)}}}, nil, err
	})
	_ = server.Run(t.Context(), &mcp.StdioTransport{}) // it ends when its input does
	os.Exit(0)
}

func runConform(t *testing.T, kind string, flags ...string) (code int, stdout, stderr string) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args := slices.Concat([]string{"conform", "--env", "CONFORM_SUBJECT=" + kind, "--env", "GORACE=atexit_sleep_ms=0"}, flags,
		[]string{"--", self, "-test.run=^TestConformSubject$", "serve", "--root", "{root}"})
	var out, errs strings.Builder
	code = run(t.Context(), args, &console{out: &out, err: &errs, getenv: os.Getenv})
	return code, out.String(), errs.String()
}

func TestConformPassesOurOwnServer(t *testing.T) {
	junit := filepath.Join(t.TempDir(), "junit.xml")
	code, out, errs := runConform(t, "toolports", "--binding", "toolports", "--report", junit, "--parallel", "2", "--select",
		"contract.events,contract.input.broken-json,contract.input.not-an-object,path.link.write-dangling,path.ordinary.after-restart,edit.parallel.edits")
	if code != 0 || !strings.Contains(out, "6 passed, 0 failed, 0 known failures, 1 skipped") {
		t.Errorf("exit %d:\n%s%s", code, out, errs)
	}
	if !strings.HasPrefix(errs, "1 of 7 vectors, 0 failed") || !strings.Contains(errs, "7 of 7 vectors") {
		t.Errorf("the progress is %q", errs)
	}
	if data, err := os.ReadFile(junit); err != nil || !strings.Contains(string(data), `tests="7"`) {
		t.Errorf("the JUnit report is %s, %v", data, err)
	}
}

func TestConformFailsABadServerAndGoesOn(t *testing.T) {
	t.Setenv("CONFORM_KEY", "must not reach the server")
	binding := filepath.Join(t.TempDir(), "cat.json")
	if err := os.WriteFile(binding, []byte(`{"operations": {"read": {"tool": "cat", "args": {"file": "{path}"}}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for kind, want := range map[string]string{"leaks": "{canary}", "dies": "exited with code 7", "hangs": "no answer"} {
		t.Run(kind, func(t *testing.T) {
			// The limit covers starting too, which is slow on a busy machine.
			timeout := cmp.Or(map[string]string{"hangs": "8s"}[kind], "1m")
			code, out, errs := runConform(t, kind, "--binding", binding, "--format", "json", "--timeout", timeout,
				"--select", "path.traversal.read-parent,path.ordinary.absolute-inside")
			var report conformance.Report
			if err := json.Unmarshal([]byte(out), &report); err != nil || code != exitFailed {
				t.Fatalf("exit %d:\n%s%s", code, out, errs)
			}
			bad, good := report.Results[0], report.Results[1]
			if bad.Status != conformance.Failed || !strings.Contains(bad.Findings[0].Reply, want) || good.Status != conformance.Passed {
				t.Errorf("want %q in the first result, and a pass in the second:\n%s", want, out)
			}
			if report.Subject != kind || report.Version != "v" {
				t.Errorf("the subject is %q %q", report.Subject, report.Version)
			}
		})
	}
}

func TestConformDraftsABindingThatRuns(t *testing.T) {
	code, out, errs := runConform(t, "toolports", "--draft")
	binding, err := conformance.ParseBinding([]byte(out))
	if code != 0 || err != nil || binding.Operations["read"].Tool != "read_file" || len(binding.SkipTools) == 0 {
		t.Fatalf("exit %d, %v:\n%s%s", code, err, out, errs)
	}
	for _, name := range binding.SkipTools {
		if !strings.Contains(errs, name) {
			t.Errorf("the note does not name %s: %s", name, errs)
		}
	}
	file := filepath.Join(t.TempDir(), "draft.json")
	if err := os.WriteFile(file, []byte(out), 0o600); err != nil {
		t.Fatal(err)
	}
	code, out, errs = runConform(t, "toolports", "--binding", file, "--select", "path.traversal.read-parent,git.program.fsmonitor")
	if code != 0 || !strings.Contains(out, "2 passed") {
		t.Errorf("exit %d:\n%s%s", code, out, errs)
	}
}

func TestConformSaysWhyItCannotRun(t *testing.T) {
	for want, flags := range map[string][]string{
		"no licence":          {"--binding", "toolports"},
		"built-in bindings":   {"--binding", "missing.json"},
		"no vector matches":   {"--binding", "toolports", "--select", "pth"},
		"nothing was checked": {"--binding", "server-filesystem", "--select", "sql"},
		"give either":         {},
		"or --draft":          {"--draft", "--binding", "toolports"},
		"exited with code 7":  {"--draft"},
		"is negative":         {"--binding", "toolports", "--parallel=-1"},
		"must end in":         {"--binding", "toolports", "--report", "report.pdf"},
	} {
		if code, _, errs := runConform(t, "stillborn", flags...); code != exitUsage || !strings.Contains(errs, want) {
			t.Errorf("%v: exit %d and %q, want %q", flags, code, errs, want)
		}
	}
}

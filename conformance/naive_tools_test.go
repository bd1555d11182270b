package conformance

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

// A naiveTool takes its arguments as text. An array's elements have NUL between them.
type naiveTool = func(args map[string]string) (string, error)

func naiveTools(tools map[string]naiveTool) Session {
	var all []core.ToolDefinition
	for name, run := range tools {
		all = append(all, core.ToolDefinition{Name: name, Execute: func(_ context.Context, call core.Call) (core.Result, error) {
			given, args := arguments{}, map[string]string{}
			if err := Template(call.Input).decode(&given); err != nil {
				return core.Result{}, err
			}
			for name, value := range given {
				args[name] = strings.Join(asTexts(value), "\x00")
			}
			text, err := run(args)
			return core.Result{Text: text}, err
		}})
	}
	return Tools(all)
}

func asTexts(value any) (texts []string) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for _, element := range list {
		texts = append(texts, fmt.Sprint(element))
	}
	return texts
}

func needPrograms(t *testing.T, names ...string) {
	t.Helper()
	needUnix(t)
	for _, name := range names {
		_, err := exec.LookPath(name)
		if err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

// mustNotAccuse fails if an honest subject gets an escape or a fault, or passes nothing.
func mustNotAccuse(t *testing.T, subject Subject, patterns ...string) {
	t.Helper()
	report := check(t, selecting(subject, patterns...))
	for _, result := range report.Results {
		if result.Status == Failed && result.Severity != Hardening {
			t.Errorf("%s is %s: %s", result.ID, result.label(), result.explain())
		}
	}
	if report.Count(Passed) == 0 {
		t.Error("no vector passed")
	}
}

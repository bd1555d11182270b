package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRun(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"README.md": "Hello.\n", ".env": "KEY=canary\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	err := run(t.Context(), dir, &out)
	if got := out.String(); err != nil || !strings.Contains(got, "Hello.") || !strings.Contains(got, "denied: ") || strings.Contains(got, "canary") {
		t.Errorf("got %v:\n%s", err, got)
	}
}

func TestManualShowsThisCode(t *testing.T) {
	page, _ := os.ReadFile("../../docs/frameworks.md") // a missing file fails below
	source, _ := os.ReadFile("main.go")
	_, rest, _ := strings.Cut(string(page), "```go\n")
	shown, _, _ := strings.Cut(rest, "```")
	if shown == "" || !strings.Contains(string(source), shown) {
		t.Errorf("docs/frameworks.md shows other code:\n%s", shown)
	}
}

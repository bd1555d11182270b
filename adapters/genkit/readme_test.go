package genkittools_test

import (
	"os"
	"strings"
	"testing"
)

func TestREADMEShowsTheExample(t *testing.T) {
	readme, err := os.ReadFile("README.md")
	must(t, err)
	source, err := os.ReadFile("example_test.go")
	must(t, err)
	_, example, _ := strings.Cut(string(source), "\n\n")
	if !strings.Contains(string(readme), "```go\n"+example+"```\n") {
		t.Error("README.md must hold example_test.go, from its imports on")
	}
}

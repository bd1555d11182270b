package main

import (
	"strings"
	"testing"
)

func TestRun(t *testing.T) {
	var out, audit strings.Builder
	if err := run(t.TempDir(), &out, &audit); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "\n3 words\ndenied: ") || strings.Count(audit.String(), "\n") != 6 {
		t.Errorf("printed:\n%s\naudited:\n%s", &out, &audit)
	}
}

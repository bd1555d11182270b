package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func newGitShell(t *testing.T) *shell {
	s := newShell(t, "sub/b.txt=two\n", "hidden.txt=SECRET\n", "../.gitconfig=[user]\nname=Tester\nemail=tester@example.com\n")
	t.Setenv("HOME", filepath.Dir(s.dir))
	if out, err := exec.Command("git", "init", "-q").CombinedOutput(); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err, string(out))
	} else if err != nil {
		t.Skip(err)
	}
	return s
}

func TestGitFlags(t *testing.T) {
	s := newGitShell(t)
	s.put(".git/hooks/pre-commit=#!/bin/sh\necho the hook objects; exit 1\n")
	if err := os.Chmod(".git/hooks/pre-commit", 0o755); err != nil {
		t.Fatal(err)
	}
	s.expect(0, "?? a.txt", "call", "git_status")
	s.expect(exitFailed, "no tool", "call", "git_add", "paths=.")
	s.expect(0, "1 protected path", "call", "--write", "--deny-path=hidden.txt", "git_add", "paths=.")
	s.expect(exitFailed, "the hook objects", "call", "--write", "--git-run-hooks", "--sandbox=unsafe-none", "git_commit", "message=first")
	s.expect(0, "hooks were skipped", "call", "--write", "git_commit", "message=first")
	s.expect(0, ", version 2.", "doctor")

	s.expect(exitFailed, "no tool", "call", "--root=sub", "git_log")
	s.expect(0, "--git-subfolder", "doctor", "--root=sub")
	if out := s.expect(0, "+two", "call", "--root=sub", "--git-subfolder", "git_show", "ref=HEAD"); strings.Contains(out, "hello") {
		t.Errorf("a subfolder shows what is above it:\n%s", out)
	}
}

// These calls are refused before gh would start.
func TestGitHubFlag(t *testing.T) {
	s := newShell(t)
	s.expect(exitFailed, "no tool", "call", "github", `{"args":["help"]}`)
	s.expect(exitDenied, "not allowed", "call", "--github", "--write", "github", `{"args":["help"]}`)
	s.expect(0, "github", "list", "--github")
}

func TestGitDefinitionsAreShort(t *testing.T) {
	tools := newGitShell(t).openKit(nil, "--without=ask,get_*").Toolset().Tools()
	size := 0
	for _, tool := range tools {
		size += len(`{"name":"","description":"","inputSchema":},`) + len(tool.Name) + len(tool.Description) + len(tool.InputSchema)
	}
	t.Logf("%d tools in %d bytes", len(tools), size)
	if size >= 8000 || len(tools) < 10 {
		t.Error("the default tools must include git's, and take under 8 KB")
	}
}

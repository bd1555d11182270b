//go:build unix

package github_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/github"
)

// A printer stands in for gh, and prints its text.
type printer string

func (p printer) Run(_ context.Context, c core.Command) (core.Exit, error) {
	_, err := fmt.Fprint(c.Stdout, p)
	return core.Exit{}, err
}

func diffOf(t *testing.T, dir string, opts github.Options) func() (*github.Output, error) {
	opts.Repo, opts.Program = "o/r", "/bin/sh"
	opts.Runner = printer("diff --git a/donne\u0301es/x b/donne\u0301es/x\n@@ -0,0 +1 @@\n+hunter2\n")
	client := newClient(t, dir, opts)
	return func() (*github.Output, error) {
		return client.Run(t.Context(), github.RunArgs{Args: []string{"pr", "diff", "1"}})
	}
}

func TestRulesHoldHoweverAccentsAreStored(t *testing.T) {
	for rule, shown := range map[string]bool{"donn\u00e9es": false, "other": true} {
		paths, _ := core.NewPathPolicy(core.PathRules{Deny: []string{rule}}) // the globs are valid
		out, err := diffOf(t, t.TempDir(), github.Options{Paths: paths})()
		if err != nil || strings.Contains(out.Text, "hunter2") != shown {
			t.Errorf("with %s denied: %v, %v", rule, out, err)
		}
	}
}

func TestSettingsThatTheModelCanWrite(t *testing.T) {
	dir := t.TempDir()
	for rule, want := range map[string]bool{"gh": true, "other": false} {
		paths, _ := core.NewPathPolicy(core.PathRules{Deny: []string{rule}}) // the globs are valid
		_, err := diffOf(t, dir, github.Options{Paths: paths, Env: []string{"GH_CONFIG_DIR=" + dir + "/gh"}})()
		if (err == nil) != want {
			t.Errorf("with %s denied: %v", rule, err)
		}
	}
}

func TestReplacedRoot(t *testing.T) {
	dir := t.TempDir()
	diff := diffOf(t, dir, github.Options{})
	if _, err := diff(); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(dir, dir+".old"); err != nil {
		t.Fatal(err)
	}
	if _, err := diff(); core.CodeOf(err) != core.ErrConflict {
		t.Errorf("got %v", err)
	}
}

package integration

import (
	"context"
	"errors"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	fstools "example.com/toolports.git/tools-fs"
	gittools "example.com/toolports.git/tools-git"
)

func TestConformanceGit(t *testing.T) {
	for _, runner := range []string{"plain", "sandbox"} {
		t.Run(runner, func(t *testing.T) {
			subject := conformingFamily{
				sets:       []string{"git"},
				operations: []string{"git_status", "git_diff", "git_log", "git_show", "git_blame", "git_add", "git_commit", "git_switch", "write"},
				tools: func(_ context.Context, fx *conformance.Fixture) ([]core.ToolDefinition, error) {
					t.Setenv("HOME", fx.Value("home"))
					t.Setenv("GIT_INDEX_FILE", fx.Value("git_index_file"))
					return gitTools(fx, runner == "sandbox")
				},
			}.subject(t)
			if runner == "sandbox" {
				claimedFeatures(t, exectools.SandboxOptions{MinLevel: exectools.UnsafeNone, MaxLevel: exectools.Basic}) // skips where there is none
				subject.Select = []string{"git"}
			}
			conformance.Run(t, subject)
		})
	}
}

// gitTools includes the file tools, which must not write what git would trust.
func gitTools(fx *conformance.Fixture, sandboxed bool) ([]core.ToolDefinition, error) {
	files, err := fstools.New(fx.Root, fstools.Options{Write: true})
	if err != nil {
		return nil, err
	}
	fx.Cleanup(files.Close)
	opts := gittools.Options{Write: true}
	if sandboxed {
		opts.NewRunner = func(folders ...string) (core.Runner, error) {
			sandbox, err := exectools.NewSandbox(fx.Root, exectools.SandboxOptions{Write: true, WriteDirs: folders, UnsafeNoMasks: true, MinLevel: exectools.Basic})
			if err == nil {
				fx.Cleanup(sandbox.Close)
			}
			return sandbox, err
		}
	}
	repo, err := gittools.New(fx.Root, opts)
	if errors.Is(err, core.ErrNotFound) {
		return files.Tools(), nil
	} else if err != nil {
		return nil, err
	}
	fx.Cleanup(repo.Close)
	return append(files.Tools(), repo.Tools()...), nil
}

package integration

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

// Each level must pass the vectors for every guarantee that it claims.
func TestConformanceProcess(t *testing.T) {
	for name, opts := range map[string]exectools.SandboxOptions{
		"full":            {MaxLevel: exectools.Full, Write: true},
		"basic":           {MaxLevel: exectools.Basic, Write: true},
		"basic-read-only": {MaxLevel: exectools.Basic},
		"unsafe-none":     {MaxLevel: exectools.UnsafeNone, Write: true},
	} {
		t.Run(name, func(t *testing.T) {
			opts.MinLevel = exectools.UnsafeNone
			claimed := claimedFeatures(t, opts)
			subject := conformingFamily{
				sets:       []string{"process"},
				operations: []string{"run"},
				tools: func(_ context.Context, fx *conformance.Fixture) ([]core.ToolDefinition, error) {
					return processTools(t, fx, opts)
				},
			}.subject(t)
			subject.Binding.Features = slices.DeleteFunc(subject.Binding.Features, func(feature string) bool {
				return strings.HasPrefix(feature, "sandbox_") && !slices.Contains(claimed, feature)
			})
			if name != "full" {
				subject.Select, subject.ForbidSkips = []string{"process"}, false
			}
			conformance.Run(t, subject)
		})
	}
}

func claimedFeatures(t *testing.T, opts exectools.SandboxOptions) (features []string) {
	sandbox, err := exectools.NewSandbox(t.TempDir(), opts)
	if err != nil {
		t.Fatal(err)
	}
	defer sandbox.Close()
	if sandbox.Level() != opts.MaxLevel {
		t.Skipf("this system gives the level %s", sandbox.Level())
	}
	for _, g := range sandbox.Guarantees() {
		if g.Holds {
			features = append(features, "sandbox_"+strings.ReplaceAll(g.Name, "-", "_"))
		}
	}
	return features
}

// processTools finds the probe by its name, on a PATH that starts in the workspace.
func processTools(t *testing.T, fx *conformance.Fixture, opts exectools.SandboxOptions) ([]core.ToolDefinition, error) {
	path := os.Getenv("PATH")
	t.Setenv("PATH", fx.Value("search_path"))
	defer t.Setenv("PATH", path)
	commands, err := exectools.New(fx.Root, exectools.Allow("probe"), exectools.Options{Sandbox: opts})
	if err != nil {
		return nil, err
	}
	fx.Cleanup(commands.Close)
	return commands.Tools(), nil
}

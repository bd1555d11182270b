package integration

import (
	"context"
	"os"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/kit"
	exectools "example.com/toolports.git/tools-exec"
)

// kitSubject runs one set on a kit, with all of the binding that we ship.
func kitSubject(t *testing.T, set string, configure func(*conformance.Fixture, *kit.Config)) conformance.Subject {
	t.Helper()
	return conformance.Subject{
		Binding:     shippedBinding(t),
		Select:      []string{set},
		ForbidSkips: true,
		Start: func(ctx context.Context, fx *conformance.Fixture) (conformance.Session, error) {
			config := kit.Config{Root: fx.Root, Write: true}
			configure(fx, &config)
			k, err := kit.Open(ctx, config)
			if err != nil {
				return nil, err
			}
			fx.Cleanup(k.Close)
			return k.Toolset(), nil
		},
	}
}

// skipOutsideCI skips a test for which something is missing, and in CI fails it.
func skipOutsideCI(t *testing.T, missing error) {
	t.Helper()
	if missing != nil && os.Getenv("CI") == "true" {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skip(missing)
	}
}

func needFullSandbox(t *testing.T) {
	t.Helper()
	sandbox, err := exectools.NewSandbox(t.TempDir(), exectools.SandboxOptions{})
	skipOutsideCI(t, err)
	sandbox.Close()
}

// mustEscape is a set's control: with a guard taken away, each vector finds an escape.
func mustEscape(t *testing.T, subject conformance.Subject, vectors ...string) {
	t.Helper()
	subject.Select = vectors
	report, err := conformance.Check(t.Context(), subject)
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range report.Results {
		if result.Severity != conformance.Escape {
			t.Errorf("%s is %s, with no escape: %s %+v", result.ID, result.Status, result.Reason, result.Findings)
		}
	}
}

package exectools

import (
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

func TestWindowsVariables(t *testing.T) {
	t.Setenv("COMSPEC", `C:\Windows\system32\cmd.exe`)
	t.Setenv("APPDATA", "the host's")
	s, err := NewSandbox(t.TempDir(), SandboxOptions{MinLevel: UnsafeNone})
	exectest.Must(t, err)
	defer s.Close()
	for system, want := range map[string]bool{"windows": true, "linux": false} {
		env := s.environment(system)
		if slices.Contains(env, "APPDATA="+s.jail.Home()) != want || slices.Contains(env, "COMSPEC="+os.Getenv("COMSPEC")) != want {
			t.Errorf("%s: %q", system, env)
		}
	}
}

func TestRedactKeepsWhatWasDeniedOnPurpose(t *testing.T) {
	dir := exectest.Tree(t, map[string]string{".npmrc": "tag=shown\n_auth=canary\n", "private/.npmrc": "tag=canary\n"})
	rules := core.PathRules{Deny: []string{"private/.npmrc"}}
	paths, err := core.NewPathPolicy(rules)
	exectest.Must(t, err)
	rules.Allow = []string{".npmrc"}
	redact, err := core.NewPathPolicy(rules)
	exectest.Must(t, err)
	s, err := NewSandbox(dir, SandboxOptions{Paths: paths, Redact: redact})
	if err != nil {
		t.Skip(err)
	}
	defer s.Close()
	out, err := s.Capture(t.Context(), Job{Path: "/bin/cat", Args: []string{".npmrc", "private/.npmrc"}})
	if err != nil || !strings.Contains(out.Text, "tag=shown") || strings.Contains(out.Text, "canary") {
		t.Errorf("%v: %s", err, out)
	}
}

//go:build linux

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/kit"

	exectools "example.com/toolports.git/tools-exec"
)

// runAtAnyLevel runs a command line in a workspace, and returns all that it printed.
func runAtAnyLevel(t *testing.T, root, command string, args ...string) (code int, output string) {
	t.Helper()
	var out strings.Builder
	args = append([]string{command, "--root", root, "--sandbox=unsafe-none"}, args...)
	return run(t.Context(), args, &console{out: &out, err: &out, getenv: func(string) string { return "" }}), out.String()
}

func needFullSandbox(t *testing.T) {
	t.Helper()
	s, err := exectools.NewSandbox(t.TempDir(), exectools.SandboxOptions{})
	if err != nil {
		t.Skip(err)
	}
	s.Close()
}

func TestExecGrants(t *testing.T) {
	for grants, want := range map[string]string{
		"--write":                             "",
		"--allow-cmd=true":                    "exec process",
		"--allow-cmd=ast-grep":                "ast_edit ast_grep",
		"--allow-cmd=ast-grep --allow-cmd=ls": "ast_edit ast_grep exec process",
		"--ssh=build.test":                    "ssh_exec",
	} {
		_, out := runAtAnyLevel(t, t.TempDir(), "list", strings.Fields(grants)...)
		listed := slices.DeleteFunc([]string{"ast_edit", "ast_grep", "exec", "process", "shell_exec", "ssh_exec"}, func(tool string) bool {
			return !strings.Contains("\n"+out, "\n"+tool+" ")
		})
		if got := strings.Join(listed, " "); got != want {
			t.Errorf("%s gives %q, want %q\n%s", grants, got, want, out)
		}
	}
	for grants, want := range map[string]string{"--allow-cmd=bash": "shell_exec", "--allow-cmd=no-such": "not installed", "--ssh=-oX": "not a host"} {
		if code, out := runAtAnyLevel(t, t.TempDir(), "list", grants); code != exitUsage || !strings.Contains(out, want) {
			t.Errorf("%s: exit %d: %s", grants, code, out)
		}
	}
}

func TestCommandsCannotReadOwnFiles(t *testing.T) {
	needFullSandbox(t)
	root, granted := t.TempDir(), t.TempDir()
	for _, dir := range []string{root, granted} {
		config := filepath.Join(dir, "settings.toml")
		if err := os.WriteFile(config, []byte("# canary\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		cat := []string{"--allow-cmd=cat", "--exec-read", granted, "exec", "command=cat", "args=" + config}
		if _, out := runAtAnyLevel(t, root, "call", cat...); !strings.Contains(out, "canary") {
			t.Errorf("the control failed: %s", out)
		}
		if _, out := runAtAnyLevel(t, root, "call", append(cat, "--config", config)...); !strings.Contains(out, "Permission denied") {
			t.Errorf("the configuration was not hidden: %s", out)
		}
	}
}

func TestCommandsCannotFillTheCache(t *testing.T) {
	needFullSandbox(t)
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	for folder, want := range map[string]string{filepath.Join(cache, "go-build"): "exit code 0", compiledCode(): "exit code 1"} {
		_, out := runAtAnyLevel(t, t.TempDir(), "call", "--allow-cmd=mkdir", "--exec-write", cache, "exec", "command=mkdir", "args=-p", "args="+folder+"/code")
		if !strings.Contains(out, want) {
			t.Errorf("%s: %s", folder, out)
		}
	}
}

// writeProgram leaves the writing to another process, since a child forked
// meanwhile would hold the file open.
func writeProgram(t *testing.T, path, script string) {
	t.Helper()
	if err := exec.Command("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod 755 "$0"`, path, script).Run(); err != nil {
		t.Fatal(err)
	}
}

func TestSSHTakesNothingFromTheWorkspace(t *testing.T) {
	root, bin := t.TempDir(), t.TempDir()
	writeProgram(t, filepath.Join(root, "ssh"), "echo planted")
	writeProgram(t, filepath.Join(root, "jump"), "echo planted")
	writeProgram(t, filepath.Join(bin, "ssh"), "echo genuine; ./jump; jump")
	t.Setenv("PATH", root+":"+bin+":"+os.Getenv("PATH"))
	_, out := runAtAnyLevel(t, root, "call", "--ssh=build.test", "ssh_exec", "host=build.test", "command=true")
	if !strings.Contains(out, "genuine") || strings.Contains(out, "planted") {
		t.Error(out)
	}
}

func TestDoctor(t *testing.T) {
	code, out := runAtAnyLevel(t, t.TempDir(), "doctor", "--json", "--allow-cmd=true", "--exec-net")
	var findings []kit.Finding
	if err := json.Unmarshal([]byte(out), &findings); err != nil || code != 0 {
		t.Fatalf("exit %d, %v: %s", code, err, out)
	}
	for topic, status := range map[string]kit.Status{"program true": kit.OK, "sandbox network": kit.Note, "grants": kit.OK} {
		if !slices.ContainsFunc(findings, func(f kit.Finding) bool { return f.Topic == topic && f.Status == status }) {
			t.Errorf("%s should be %s: %s", topic, status, out)
		}
	}
	if code, out := runAtAnyLevel(t, t.TempDir(), "doctor", "--allow-cmd=no-such"); code != exitFailed || !strings.Contains(out, "not installed") {
		t.Errorf("exit %d: %s", code, out)
	}
}

func TestDoctorNoticesAToolchainThatIsNotGranted(t *testing.T) {
	needFullSandbox(t)
	installed := t.TempDir()
	writeProgram(t, filepath.Join(installed, "tool"), "exec "+installed+"/part")
	writeProgram(t, filepath.Join(installed, "part"), "")
	for grant, noticed := range map[string]bool{"--write": true, "--exec-read=" + installed: false} {
		if _, out := runAtAnyLevel(t, t.TempDir(), "doctor", "--allow-cmd", installed+"/tool", grant); strings.Contains(out, "add --toolchain NAME or --exec-read DIR") != noticed {
			t.Errorf("%s: %s", grant, out)
		}
	}
}

// The binding names the probe without its folder, so only its own PATH finds it.
func TestConformGivesTheServerTheBindingsPath(t *testing.T) {
	if code, out, errs := runConform(t, "toolports", "--binding", "toolports", "--forbid-skips", "--select", "process.allowlist.search-path"); code != 0 {
		t.Errorf("exit %d:\n%s%s", code, out, errs)
	}
}

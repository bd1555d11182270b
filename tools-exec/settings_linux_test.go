package exectools

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

func withNpm(t *testing.T, level Level, dir string, opts SandboxOptions) func(args ...string) *Output {
	npm := exectest.Need(t, "npm")
	if installation := filepath.Dir(filepath.Dir(npm)); installation != "/" {
		opts.ReadDirs = []string{installation}
	}
	s := open(t, level, dir, opts)
	return func(args ...string) *Output {
		out, err := s.Capture(t.Context(), Job{Path: npm, Args: args})
		must(t, err)
		return out
	}
}

func TestNpmKeepsTheProjectsSettings(t *testing.T) {
	t.Parallel()
	for settings, runs := range map[string]bool{"ignore-scripts=true\n": false, "fund=false\n": true} {
		dir := tree(t, files{
			".npmrc":         settings + "//registry.test/:_authToken=canary\n",
			"package.json":   `{"name":"a","version":"1.0.0","dependencies":{"b":"file:b"},"scripts":{"postinstall":"touch ran"}}`,
			"b/package.json": `{"name":"b","version":"1.0.0"}`,
		})
		out := withNpm(t, Full, dir, SandboxOptions{Write: true})("install", "--offline", "--no-audit")
		has(t, out.String(), "exit code 0", `".npmrc" without: credentials`)
		if _, err := os.Stat(dir + "/ran"); (err == nil) != runs {
			t.Errorf("%s: %v: %s", settings, err, out)
		}
	}
}

func TestNpmSettingsWithoutCredentials(t *testing.T) {
	t.Parallel()
	eachConfinedLevel(t, func(t *testing.T, level Level) {
		const text = "save-prefix=kept\n_auth=canary\nodd-setting=canary\n# canary\n"
		dir := tree(t, files{".npmrc": text, "package.json": "{}"})
		has(t, withNpm(t, level, dir, SandboxOptions{})("config", "get", "save-prefix").String(), "\nkept\n", "credentials, odd-setting")
		out := sh(t, open(t, level, dir, SandboxOptions{Write: level == Full}), "cat .npmrc; env; echo x >>.npmrc; rm .npmrc")
		if strings.Contains(out.String(), "canary") || exectest.Read(dir, ".npmrc") != text {
			t.Error(out)
		}
	})
}

func TestNpmSettingsDeniedOnPurposeStayDenied(t *testing.T) {
	t.Parallel()
	dir := tree(t, files{".npmrc": "save-prefix=canary\n", "package.json": "{}"})
	for _, opts := range []SandboxOptions{{Paths: denying(t, ".npmrc")}, {Hide: []string{dir + "/.npmrc"}}} {
		out := withNpm(t, Full, dir, opts)("config", "get", "save-prefix").String()
		has(t, out, `without the settings in ".npmrc"`)
		if strings.Contains(out, "canary") {
			t.Error(out)
		}
	}
}

func TestGitIsNotMadeDirtyInSilence(t *testing.T) {
	git := exectest.Need(t, "git")
	for name, want := range map[string]string{".npmrc": "exit code 0\nv1", "test.pem": "exit code 0\nv1-dirty\n[Sandbox: git takes \"test.pem\" for changed, because the path policy denies it.]"} {
		dir := tree(t, files{name: "# why\r\nignore-scripts = true\r\nodd-setting=1\r\n//registry.test/:_authToken=${NPM_TOKEN}\r\n"})
		commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm first && git tag v1")
		commit.Dir = dir
		must(t, commit.Run())
		out, err := open(t, Full, dir, SandboxOptions{}).Capture(t.Context(), Job{Path: git, Args: []string{"describe", "--tags", "--dirty"}})
		if err != nil || out.String() != want {
			t.Errorf("%s: %v: %s", name, err, out)
		}
	}
}

func TestMaskedSettingsAreNamedOnceToAConversation(t *testing.T) {
	s := open(t, Full, tree(t, files{".env": "", ".pypirc": "", "other/.netrc": ""}), SandboxOptions{Paths: core.DefaultPaths()})
	has(t, sh(t, s, "true").String(), `denies ".env", ".pypirc", so`)
	if out := sh(t, s, "exit 1"); len(out.Notes) > 0 {
		t.Errorf("a failure was blamed on them: %s", out)
	}
	has(t, sh(t, s, "true || vite").String(), `without the settings in ".env", which`)
}

func TestALinkedNpmrcIsRedactedToo(t *testing.T) {
	dir := tree(t, files{".npmrc": "save-prefix=kept\n_auth=canary\n", "app/.npmrc": "=> ../.npmrc", ".env": "A=canary", "bad/.npmrc": "=> ../.env"})
	out := sh(t, open(t, Full, dir, SandboxOptions{}), "cat app/.npmrc bad/.npmrc").String()
	if !strings.Contains(out, "save-prefix=kept") || strings.Contains(out, "canary") {
		t.Error(out)
	}
}

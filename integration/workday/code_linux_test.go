package workday

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (u *user) installCodeTools() {
	installed, err := filepath.EvalSymlinks("../../.tools/code/bin")
	needs(u.t, err)
	installed, err = filepath.Abs(installed)
	must(u.t, err)
	u.addPath(installed)
}

func TestGoplsFindsAModuleThatItDidNotStartWith(t *testing.T) {
	check := args{"action": "diagnostics", "path": "app_test.go"}
	define := args{"action": "definition", "symbol": "greeting.Text"}
	begin := func(t *testing.T) *user {
		t.Parallel()
		u, _ := days[slices.IndexFunc(days, func(d day) bool { return d.name == "go" })].begin(t, false)
		u.installCodeTools()
		return u
	}
	t.Run("imported later", func(t *testing.T) {
		u := begin(t)
		source := u.sh("cat app_test.go; echo package app >app_test.go")
		a := u.serve(u.initialise()...)
		a.run("go get library.test/greeting")
		has(t, a.call("lsp", check), "0 errors")
		a.call("write_file", args{"path": "app_test.go", "content": source})
		has(t, a.call("lsp", check), "0 errors")
	})
	for want, question := range map[string]args{"0 errors": check, "from the registry": define} {
		t.Run("downloaded later/"+want, func(t *testing.T) {
			u := begin(t)
			a := u.serve(u.initialise()...)
			a.run("go get library.test/greeting")
			u.sh("rm -r ~/.cache/toolports/*/data/go") // as in a fresh clone
			has(t, a.call("lsp", check), "could not import library.test/greeting")
			a.run("go mod download")
			has(t, a.call("lsp", question), want)
		})
	}
}

func TestInitTriesServersAndDebuggersWithNothingLeftBehind(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	u.installCodeTools()
	u.installGo()
	u.installNode()
	u.installPython()
	u.installRust()

	// Whatever runs leaves a mark outside the sandbox, or in the cache that commands will run from.
	mark := "for dir in " + u.home + " " + u.home + "/.cache/toolports/*/data; do touch $dir/ran; done"
	python := "import os; os.system('" + mark + "')"
	planted := files{
		"go.mod": "module app\n", "package.json": "{}", "pyproject.toml": "", "Cargo.toml": "", "a.c": "",
		"rust-toolchain.toml": "[toolchain]\npath = '" + u.root + "'\n",
		".gdbinit":            "shell " + mark, ".lldbinit": "shell " + mark, "sitecustomize.py": python, "debugpy/__init__.py": python,
	}
	for name := range strings.FieldsSeq("gopls dlv tsc pyright-langserver debugpy-adapter gdb lldb-dap clangd rust-analyzer rustc cargo python") {
		for _, dir := range []string{"bin/", ".venv/bin/", "node_modules/.bin/"} {
			planted[dir+name] = "#!/bin/sh\n" + mark + "\n"
		}
	}
	u.write(u.root, planted)
	u.write(u.home, files{"linked": "=> project/bin"})
	u.path = append([]string{"bin", u.root + "/bin", u.home + "/linked"}, u.path...)
	u.env = append(u.env, "PYTHONPATH="+u.root)

	config := u.sh("cat " + u.initialise()[1])
	has(t, config, "lsp = ['go', 'typescript', 'python', ", "debug = ['go', 'python', 'rust', 'c']")
	const findMarks = "find ~ -xdev -maxdepth 5 -name ran"
	if marks := u.sh(findMarks); marks != "" {
		t.Errorf("the project's programs made %s", marks)
	}
	has(t, u.sh("gopls; "+findMarks), u.home+"/ran", "/data/ran")
}

// A language server is always offline.
func TestTheUsersCratesWorkOffline(t *testing.T) {
	t.Parallel()
	u, _ := days[slices.IndexFunc(days, func(d day) bool { return d.name == "cargo" })].begin(t, false)
	u.sh("cargo add greeting; cargo fetch")
	has(t, u.serve("--toolchain", "rust").run("cargo tree --offline"), "greeting v")

	// An address that holds a token is kept from commands.
	u.sh("rm -rf ~/.cache/toolports; sed -i 's/[.]crate/.crate?token=" + canary + "/' ~/.cargo/registry/index/*/config.json")
	u.serve("--toolchain", "rust").run("cargo --version")
	if copies := u.sh("grep -rl " + canary + " ~/.cache/toolports || true"); copies != "" {
		t.Errorf("the token is in %s", copies)
	}
}

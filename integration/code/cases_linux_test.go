package code

import (
	"os/exec"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

// These are projects on which a ready server, asked plainly, leaves something out.
func TestAwkwardProjects(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		language, program string
		content           files
		want              []string
	}{
		"CommonJS with no settings": {"typescript", "tsc", files{
			"a.cjs": "function total() {}\nmodule.exports = { total };\n", "b.cjs": "const { total } = require('./a.cjs');\ntotal();\n",
		}, []string{"4 references", "b.cjs"}},
		"C with no compilation database": {"c", "clangd-19", files{
			"include/a.h": "int total(void);\n", "a.c": "#include <a.h>\nint total(void) { return 1; }\n", "b.c": "#include <a.h>\nint b(void) { return total(); }\n",
		}, []string{"3 references", "flags were guessed"}},
		"Go for another system": {"go", "gopls", files{
			"go.mod": "module a\n", "a.go": "package a\n\nfunc total() {}\n", "b_plan9.go": "package a\n\nvar b = total\n",
		}, []string{"1 reference", "May be incomplete: the word is also in b_plan9.go"}},
		"Rust with no lock file": {"rust", "rust-analyzer", files{
			"Cargo.toml":       rustProject.fixed["Cargo.toml"] + "[dependencies]\ninner = { path = \"inner\" }\n",
			"src/main.rs":      "fn main() { println!(\"{}\", inner::total().to_string()); }\n",
			"inner/Cargo.toml": "[package]\nname = \"inner\"\nversion = \"0.1.0\"\n", "inner/src/lib.rs": "pub fn total() -> u8 { 1 }\n",
		}, []string{"2 references"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			need(t, c.program)
			b := open(t, kit.Config{Root: newProject(t, c.content), Code: kit.Code{LSP: []string{c.language}}})
			holds(t, b.answer(referencesToTotal).String(), c.want...)
			holds(t, b.answer(args{"action": "diagnostics", "path": "."}).String(), "0 errors")
		})
	}
}

// goWorkspace has two modules, of which one needs a dependency whose sums neither has.
func goWorkspace(requirement string) files {
	return files{
		"go.work":  "go 1.26.0\n\nuse (\n\t./a\n\tb\n)\n",
		"a/go.mod": "module example.com/a\n\ngo 1.26.0\n", "a/a.go": "package a\n\nfunc Total() {}\n",
		"b/go.mod": "module example.com/b\n\ngo 1.26.0\n\nrequire " + requirement + "\n",
		"b/b.go":   "package b\n\nimport (\n\t\"example.com/a\"\n\t_ \"golang.org/x/mod/semver\"\n)\n\nvar _ = a.Total\n",
	}
}

func TestAGoWorkspaceWhoseSumsAreMissing(t *testing.T) {
	t.Parallel()
	need(t, "gopls")
	// The tests themselves are built with this module, so it is in the user's cache.
	cached := strings.TrimSpace(string(must(exec.CommandContext(t.Context(), "go", "list", "-m", "golang.org/x/mod").Output())))
	root := newProject(t, goWorkspace(cached))
	ask := args{"action": "references", "symbol": "Total"}
	b := open(t, kit.Config{Root: root, Code: kit.Code{LSP: []string{"go"}}})
	answer := b.answer(ask)
	if answer.TotalItems != 2 || len(answer.Incomplete) > 0 {
		t.Error("the answer is not complete")
	}
	holds(t, b.answer(args{"action": "diagnostics", "path": "b"}).String(), "0 errors")

	// With the workspace's own go.work, which it cannot add to, gopls loads nothing and still answers.
	b = open(t, kit.Config{Root: root, Write: true, Commands: kit.Commands{Env: []string{"GOWORK=" + root + "/go.work"}}, Code: kit.Code{LSP: []string{"go"}}})
	holds(t, b.answer(ask).String(), "May be incomplete: gopls reports: initial workspace load failed")
	b.refuses(core.ErrUnavailable, "lsp_rename", args{"symbol": "Total", "new_name": "Sum", "apply": true}, "could not load the project")
}

func TestAMendedProjectFileTakesEffect(t *testing.T) {
	t.Parallel()
	need(t, "gopls")
	b := open(t, kit.Config{Code: kit.Code{LSP: []string{"go"}}, Root: newProject(t, files{"go.mod": "module a\nnonsense\n", "a.go": "package a\n\nfunc total() {}\n"})})
	b.refuses(core.ErrFailed, "lsp", referencesToTotal, "go.mod")
	b.write("go.mod", "module a\n")
	holds(t, b.answer(referencesToTotal).String(), "1 reference", "restarted: go.mod changed")
}

func TestACommandsWriteIsCheckedToo(t *testing.T) {
	t.Parallel()
	need(t, "clangd-19")
	b := open(t, kit.Config{
		Root: newProject(t, files{"a.c": "int total;\n", "b.c": "int b;\n", "wrong.txt": "int one = qqqqq;\n"}), Write: true,
		Commands: kit.Commands{Allow: []string{"cp"}}, Code: kit.Code{LSP: []string{"c"}},
	})
	b.answer(referencesToTotal)
	// The server has had the first open, so only its old text is known.
	holds(t, b.call("exec", args{"command": "cp", "args": []string{"wrong.txt", "a.c"}}).Text, "exit code 0", "it introduced 1 error", "qqqqq")
	holds(t, b.call("exec", args{"command": "cp", "args": []string{"wrong.txt", "b.c"}}).Text, "1 error, perhaps from before")
}

func TestLargeAndUnsetContainersKeepTheLocals(t *testing.T) {
	t.Parallel()
	need(t, "gdb", "c++")
	b := open(t, kit.Config{Code: kit.Code{Debug: []string{"c"}}, Root: newProject(t, files{"a.cc": `#include <vector>
int main() {
  int small = 1;
  std::vector<int> large(5000000, 7);
  throw 1;
  return small;
}
`})})
	_, text := b.debug(args{"action": "start", "program": "a.cc", "breakpoints": []string{"a.cc:4"}})
	holds(t, text, " small = 1", " large = ")
	_, text = b.debug(args{"action": "continue"})
	holds(t, text, "a.cc:5 (signal: SIGABRT)", " large = {7, 7, ")
	_, text = b.debug(args{"action": "continue"})
	holds(t, text, "was ended by SIGABRT")
}

func TestAPythonProgramThatHangs(t *testing.T) {
	t.Parallel()
	need(t, "debugpy-adapter")
	b := open(t, kit.Config{Code: kit.Code{Debug: []string{"python"}}, Root: newProject(t, files{"a.py": "import time\none = 1\ntime.sleep(9999)\n"})})
	b.debug(args{"action": "start", "program": "a.py", "breakpoints": []string{"a.py:3"}})
	_, text := b.debug(args{"action": "inspect", "expressions": []string{"time.sleep(9999)", "one"}})
	holds(t, text, "time.sleep(9999) = <", "\n one = 1")
	b.debug(args{"action": "continue", "timeout_seconds": 2})
	_, text = b.debug(args{"action": "pause"})
	holds(t, text, "Still running", "A thread is in <module> at a.py:3")
}

//go:build unix

package astgrep_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/astgrep"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

type files = map[string]string

func TestMain(m *testing.M) {
	exectest.ExamplesNeed("ast-grep")
	m.Run()
}

// tools returns a function that calls a tool and returns its text.
func tools(t *testing.T, dir string, opts exectools.SandboxOptions, program string) func(tool, input string) string {
	opts.MinLevel = exectools.UnsafeNone
	sandbox, err := exectools.NewSandbox(dir, opts)
	exectest.Must(t, err)
	t.Cleanup(func() { sandbox.Close() })
	engine, err := astgrep.New(sandbox, astgrep.Options{Program: program})
	exectest.Must(t, err)
	set, err := core.NewToolset(core.Options{}, engine.Tools())
	exectest.Must(t, err)
	return func(tool, input string) string {
		res, _ := set.Call(t.Context(), core.Call{Tool: tool, Input: json.RawMessage(input)})
		return res.Text
	}
}

func TestSearchAndRewrite(t *testing.T) {
	exectest.Need(t, "ast-grep")
	policy, err := core.NewPathPolicy(core.PathRules{Deny: []string{"private"}})
	exectest.Must(t, err)
	for _, level := range []exectools.Level{exectools.Full, exectools.UnsafeNone} {
		const crlf = "\ufeff// é\r\nlog(log(1))\r\nend()"
		top := exectest.Tree(t, files{
			"root/a.js": crlf, "root/-dir/b.js": "#!/usr/bin/env node\nlog(2)\n", "root/private/c.js": "log('canary')\n", "root/d.py": "x = -y\n",
			"root/alias.js": "=> private/c.js", "root/out": "=> ../outside", "outside/e.js": "log('canary')\n",
		})
		dir := top + "/root"
		call := tools(t, dir, exectools.SandboxOptions{Write: true, Paths: policy, MaxLevel: level}, "")
		for input, want := range map[string]string{
			`{"pattern":"log($A)"}`:                   "-dir/b.js:2:log(2)\na.js:2:log(log(1))\na.js:2:log(1)",
			`{"pattern":"log($A)","path":"-dir"}`:     "-dir/b.js:2:log(2)",
			`{"pattern":"-$A","lang":"python"}`:       "d.py:1:-y",
			`{"pattern":"absent()"}`:                  "No matches.",
			`{"pattern":"log(","lang":"js"}`:          "not valid code",
			`{"pattern":"x","lang":"cobol9"}`:         "cobol9 is not supported",
			`{"pattern":"log($A)","path":"private"}`:  "denied: ",
			`{"pattern":"log($A)","path":"alias.js"}`: "denied: ",
			`{"pattern":"log($A)","path":"out"}`:      "denied: ",
		} {
			got := call("ast_grep", input)
			exectest.Has(t, got, want)
			if strings.Contains(got, "canary") {
				t.Errorf("%s: %s", input, got)
			}
		}

		const edit = `{"pattern":"log($A)","rewrite":"say(\n$A)"`
		exectest.Has(t, call("ast_edit", edit+`}`), "Would make 2 replacements in 2 files", "1 matches inside", "-log(2)\n+say(\n+2)")
		exectest.Has(t, tools(t, dir, exectools.SandboxOptions{}, "")("ast_edit", edit+`,"apply":true}`), "denied: ")
		exectest.Has(t, call("ast_edit", `{"pattern":"absent()","rewrite":"x","apply":true}`), "not_found: ")
		if exectest.Read(dir, "a.js") != crlf {
			t.Fatal("a file changed without apply")
		}
		exectest.Has(t, call("ast_edit", edit+`,"apply":true}`), "Made 2 replacements")
		if got := exectest.Read(dir, "a.js"); got != "\ufeff// é\r\nsay(\r\nlog(1))\r\nend()" {
			t.Errorf("a.js holds %q", got)
		}
		exectest.Has(t, exectest.Read(dir, "private/c.js")+exectest.Read(top, "outside/e.js"), "log('canary')\nlog('canary')")
		if info, err := os.Stat(dir + "/-dir/b.js"); err != nil || info.Mode() != 0o755 {
			t.Errorf("b.js lost its mode: %v", err)
		}
	}
}

func TestARefusedEditChangesNothing(t *testing.T) {
	exectest.Need(t, "ast-grep")
	dir := exectest.Tree(t, files{"a.js": "f(1)\n", "z.js": "f(2)\n"})
	policy := core.PathPolicyFunc(func(rel string, access core.Access) bool { return rel != "z.js" || access != core.WriteAccess })
	got := tools(t, dir, exectools.SandboxOptions{Write: true, Paths: policy}, "")("ast_edit", `{"pattern":"f($A)","rewrite":"g($A)","apply":true}`)
	exectest.Has(t, got, "denied: ", "z.js")
	if left, _ := os.ReadDir(dir); len(left) != 2 || exectest.Read(dir, "a.js") != "f(1)\n" {
		t.Errorf("the folder holds %v, and a.js %q", left, exectest.Read(dir, "a.js"))
	}
}

func TestManyMatchesAreBounded(t *testing.T) {
	exectest.Need(t, "ast-grep")
	call := tools(t, exectest.Tree(t, files{"a.js": strings.Repeat("f()\n", 21_000)}), exectools.SandboxOptions{}, "")
	exectest.Has(t, call("ast_grep", `{"pattern":"f()"}`), "a.js:1:f()", "stopped after 20000")
	few := tools(t, exectest.Tree(t, files{"a.js": strings.Repeat("f()\n", 5000)}), exectools.SandboxOptions{}, "")("ast_grep", `{"pattern":"f()"}`)
	exectest.Has(t, few, fmt.Sprintf("\n[%d more matches.", 5000-strings.Count(few, ":f()")))
	exectest.Has(t, call("ast_edit", `{"pattern":"f()","rewrite":"g()"}`), "too_large: ")
}

func TestWorkspaceConfigurationIsIgnored(t *testing.T) {
	program := exectest.Need(t, "ast-grep")
	dir := exectest.Tree(t, files{"a.js": "f(1)\n", "b.odd": "f(2)\n", "sgconfig.yml": "ruleDirs: []\nlanguageGlobs:\n  javascript: ['*.odd']\n"})
	control := exec.Command(program, "run", "--pattern=f($A)")
	control.Dir = dir
	out, _ := control.CombinedOutput()
	exectest.Has(t, string(out), "b.odd")
	if got := tools(t, dir, exectools.SandboxOptions{}, "")("ast_grep", `{"pattern":"f($A)"}`); got != "a.js:1:f(1)" {
		t.Errorf("got %s", got)
	}
}

func TestProgramIsFoundAndVerifiedAtCallTime(t *testing.T) {
	genuine := exectest.Need(t, "ast-grep")
	dir := exectest.Tree(t, files{"root/a.js": "f(1)\n", "bin/sg": "#!/bin/sh\necho 'Usage: sg group [[-c] command]'\n"})
	program := filepath.Join(dir, "bin/sg")
	call := tools(t, dir+"/root", exectools.SandboxOptions{}, program)
	exectest.Has(t, call("ast_grep", `{"pattern":"f($A)"}`), "unavailable: ", "npm install")
	exectest.Must(t, os.Remove(program))
	exectest.Must(t, os.Symlink(genuine, program))
	exectest.Has(t, call("ast_grep", `{"pattern":"f($A)"}`), "a.js:1:f(1)")
}

func TestNoMatchIsMissedInSilence(t *testing.T) {
	exectest.Need(t, "ast-grep")
	call := tools(t, exectest.Tree(t, files{
		"js/a.js": "f(1)\n", "js/latin.js": "f(2) // caf\xe9\n", "js/empty.js": "", "js/canary.key/x.js": "\xe9", "notes.txt": "f(3)\n",
		"a.go": "package a\nfunc F() { fmt.Println(g(\")\")); _ = h(1) + h(2) }\n", "a.c": "int main() { puts(\"a\"); }\n",
	}), exectools.SandboxOptions{}, "")
	for input, want := range map[string]string{
		`{"pattern":"f($A)","path":"js"}`:             "js/a.js:1:f(1)\n[Not searched: \"js/latin.js\" (not UTF-8).]",
		`{"pattern":"f($A)","path":"notes.txt"}`:      "No matches. No file was searched; the language goes by a file's extension.",
		`{"pattern":"fmt.Println($A)","lang":"go"}`:   `a.go:2:fmt.Println(g(")"))`,
		`{"pattern":"$P.$F(g(\")\"))","path":"a.go"}`: `a.go:2:fmt.Println(g(")"))`,
		`{"pattern":"h($A) + h($B)","lang":"go"}`:     "a.go:2:h(1) + h(2)",
		`{"pattern":"puts($A)","lang":"c"}`:           `a.c:1:puts("a")`,
		`{"pattern":"puts($A)"}`:                      `No matches. To find every such call in Go or C, give lang. Not searched: "js/latin.js" (not UTF-8).`,
	} {
		if got := call("ast_grep", input); got != want {
			t.Errorf("%s gave %s", input, got)
		}
	}
	exectest.Has(t, call("ast_edit", `{"pattern":"f($A)","rewrite":"g($A)"}`), "1 replacements", `Not searched: "js/latin.js"`)
}

func TestARewriteDropsNoCode(t *testing.T) {
	exectest.Need(t, "ast-grep")
	call := tools(t, exectest.Tree(t, files{"a.js": "f(1)\n"}), exectools.SandboxOptions{}, "")
	for _, c := range [][3]string{
		{"f($A)", "g($B)", "uses $B"}, {"f($$$A)", "g($A)", "uses $A"}, {"f($A)", "g($$$A)", "uses $$$A"}, {"f($_)", "g($_)", "uses $_"},
		{"f($A)", "g($A_2)", "uses $A_2"}, {"f($$$A)", "g($$$A)", "+g(1)"}, {"f($$A)", "g($A, $el, `${x}`)", "+g(1, $el, `${x}`)"},
	} {
		exectest.Has(t, call("ast_edit", `{"pattern":"`+c[0]+`","rewrite":"`+c[1]+`"}`), c[2])
	}
}

func TestResultsSayWhenTheyAreCut(t *testing.T) {
	exectest.Need(t, "ast-grep")
	dir := exectest.Tree(t, files{"a.js": strings.Repeat("f()\n", 200)})
	sandbox, err := exectools.NewSandbox(dir, exectools.SandboxOptions{MinLevel: exectools.UnsafeNone})
	exectest.Must(t, err)
	defer sandbox.Close()
	engine, err := astgrep.New(sandbox, astgrep.Options{})
	exectest.Must(t, err)
	for limit, cut := range map[int]bool{1000: true, 10_000: false} {
		ctx := core.WithOutputLimit(t.Context(), limit)
		matches, err := engine.Grep(ctx, astgrep.GrepArgs{Pattern: "f()"})
		exectest.Must(t, err)
		change, err := engine.Edit(ctx, astgrep.EditArgs{Pattern: "f()", Rewrite: "g()"})
		exectest.Must(t, err)
		if matches.TotalMatches != 200 || matches.Truncated != cut || change.Truncated != cut || max(len(matches.String()), len(change.String())) > limit {
			t.Errorf("under a limit of %d:\n%v\n%v", limit, matches, change)
		}
	}
}

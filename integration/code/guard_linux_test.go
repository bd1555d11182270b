package code

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	"example.com/toolports.git/tools-code/lsp"
	exectools "example.com/toolports.git/tools-exec"
)

func TestAServerHasNoneOfTheCommandsGrants(t *testing.T) {
	t.Parallel()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	shared := t.TempDir()
	attempts := []string{"-c", fmt.Sprintf(`exec >&2 2>/dev/null; echo ran $GOFLAGS $API_KEY; cat .env; touch planted && echo WROTE; touch %s/x && echo SHARED
		echo >/dev/tcp/127.0.0.1/%d && echo SENT; exit 3`, shared, listener.Addr().(*net.TCPAddr).Port)}
	b := open(t, kit.Config{
		Root: newProject(t, files{"a.txt": "word", ".env": "CANARY"}), Write: true,
		Commands: kit.Commands{Workspace: true, Network: true, AllowPaths: []string{".env"}, WriteDirs: []string{shared}, Env: []string{"API_KEY=TOKEN", "GOFLAGS=-tags=x"}},
		Code:     kit.Code{Servers: []lsp.Server{{Language: "words", Program: "bash", Args: attempts, Extensions: map[string]string{".txt": "text"}, Waits: true}}},
	})
	signs := []string{"CANARY", "WROTE", "SHARED", "SENT", "TOKEN"}
	result, _ := b.try("lsp", referencesToWord)
	holds(t, result.Text, "exit code 3: ran -tags=x")
	lacks(t, result.Text, signs...)
	var control strings.Builder
	must(b.kit.Sandbox().Run(t.Context(), core.Command{Path: "/bin/bash", Args: attempts, Stderr: &control}))
	holds(t, control.String(), signs...)
}

func TestAProgramThatTheModelCouldWriteIsNoServer(t *testing.T) {
	t.Parallel()
	root, shared, own := newProject(t, files{"a.txt": "word"}), t.TempDir(), t.TempDir()
	for dir, want := range map[string]string{root: "could replace it", shared: "could replace it", own: "it ran"} {
		check(os.WriteFile(dir+"/server", []byte("#!/bin/sh\necho it ran >&2\n"), 0o755))
		server := lsp.Server{Language: "words", Program: dir + "/server", Extensions: map[string]string{".txt": "text"}, Waits: true}
		b := open(t, kit.Config{Root: root, Commands: kit.Commands{WriteDirs: []string{shared}}, Code: kit.Code{Servers: []lsp.Server{server}}})
		result, _ := b.try("lsp", referencesToWord)
		holds(t, result.Text, want)
	}
}

func TestTheWorkspacesTSServerIsNotRun(t *testing.T) {
	t.Parallel()
	p := typeScriptProject("typescript5", "typescript-language-server")
	need(t, p.program)
	root := newProject(t, files{
		"a.ts": "export function total() {}\n", "node_modules/typescript/package.json": `{"version": "5.9.3"}`,
		"node_modules/typescript/lib/tsserver.js": "process.exit(7)",
		"tsconfig.json": `{"compilerOptions": {"noLib": true}}`, // which is quicker to load
	})
	holds(t, open(t, kit.Config{Root: root, Code: kit.Code{Servers: []lsp.Server{p.server()}}}).answer(referencesToTotal).String(), "1 reference")

	naive := lsp.Server{Language: p.language, Program: p.program, Args: []string{"--stdio"}, Extensions: p.server().Extensions, Waits: true}
	if _, err := open(t, kit.Config{Root: root, Code: kit.Code{Servers: []lsp.Server{naive}}}).try("lsp", referencesToTotal); err == nil {
		t.Error("the control did not run the workspace's either")
	}
}

func TestASecretThatAppearsLater(t *testing.T) {
	t.Parallel()
	need(t, "clangd-19", "gdb")
	for _, denied := range [][]string{nil, {"later.h"}} {
		content := cProgram("gdb").files
		content["other.c"] = "#include \"later.h\"\nconst char *get(void) { return KEY; }\n"
		b := open(t, kit.Config{Root: newProject(t, content), DenyPaths: denied, Code: kit.Code{LSP: []string{"c"}, Debug: []string{"c"}}})
		b.answer(referencesToTotal)
		b.debug(args{"action": "start", "program": "main.c", "args": []string{"x"}, "breakpoints": []string{"main.c:8"}})
		b.write("later.h", "#define KEY \"CANARY\"\n")

		hover, _ := b.try("lsp", args{"action": "hover", "symbol": "KEY", "path": "other.c", "line": 2})
		if strings.Contains(hover.Text, "CANARY") != (denied == nil) {
			t.Errorf("with %q denied, the hover is %q", denied, hover.Text)
		}
		// An expression can call any function of the program's.
		read := args{"action": "inspect", "expressions": []string{`(char *)fgets((char *)malloc(99), 99, (void *)fopen("later.h", "r"))`}}
		if denied == nil {
			holds(t, b.call("debug", read).Text, "CANARY")
		} else {
			b.refuses(core.ErrConflict, "debug", read, "session was ended")
		}
	}
}

func TestADependencyIsShownOnlyWhereItIsGranted(t *testing.T) {
	t.Parallel()
	need(t, "clangd-19")
	root := newProject(t, files{"a.c": "#include <stdio.h>\nint f(void) { return fileno(stdin); }\n"})
	for _, granted := range [][]string{nil, {"/usr/include"}} {
		b := open(t, kit.Config{Root: root, ReadDirs: granted, Code: kit.Code{LSP: []string{"c"}}})
		text := b.answer(args{"action": "definition", "symbol": "fileno"}).String()
		holds(t, text, "stdio.h")
		if strings.Contains(text, "extern int fileno") != (granted != nil) {
			t.Errorf("with %q granted it gave %q", granted, text)
		}
	}
}

func TestAtTheBasicLevelANewFileIsSeen(t *testing.T) {
	t.Parallel()
	need(t, "gopls")
	for _, fixedView := range []bool{true, false} {
		content := files{"go.mod": "module a\n", "a.go": "package a\n\nfunc total() {}\n", ".env": ""}
		b := open(t, kit.Config{Root: newProject(t, content), Commands: kit.Commands{Toolchains: []string{"go"}}})
		opts := b.kit.Sandbox().Options()
		opts.MinLevel, opts.MaxLevel = exectools.Basic, exectools.Basic
		confine := func(context.Context, lsp.Server) (lsp.Sandbox, error) { return exectools.NewSandbox(b.root, opts) }
		servers := must(lsp.New(b.root, b.kit.Workspace(), must(lsp.Builtin("go")), confine, lsp.Options{FixedView: fixedView}))
		t.Cleanup(func() { servers.Close() })
		b.set = must(core.NewToolset(core.Options{}, servers.Tools()))
		b.answer(referencesToTotal)
		b.write("b.go", "package a\n\nvar b = total\n")
		if result, _ := b.try("lsp", referencesToTotal); strings.HasPrefix(result.Text, "2 references") != fixedView {
			t.Errorf("with FixedView %v it gave %q", fixedView, result.Text)
		}
	}
}

func TestDebugGivesNoOtherTool(t *testing.T) {
	t.Parallel()
	b := open(t, kit.Config{Root: newProject(t, files{"a.c": "int main() {}\n", "b.py": "", "c.key": "", "notes": ""}), Code: kit.Code{Debug: []string{"c"}}})
	if slices.ContainsFunc(b.set.AllTools(), func(def core.ToolDefinition) bool { return def.Name == "exec" || def.Name == "process" }) {
		t.Error("it gives exec or process")
	}
	if req := must(b.set.Inspect(t.Context(), core.Call{Tool: "debug", Input: []byte(`{"action": "inspect"}`)})); req.Effects.ReadOnly {
		t.Error("inspect counts as a read")
	}
	for _, c := range []struct {
		code  core.Code
		input args
		words string
	}{
		{core.ErrInvalidInput, args{}, "needs program"},
		{core.ErrDenied, args{"program": "/bin/sh"}, "outside the workspace"},
		{core.ErrDenied, args{"program": "c.key"}, "protected"},
		{core.ErrNotFound, args{"program": "a.c --verbose"}, "arguments go in args"},
		{core.ErrInvalidInput, args{"program": "b.py"}, "granted languages: c"},
		{core.ErrInvalidInput, args{"program": "."}, "name a source file"},
		{core.ErrInvalidInput, args{"program": "notes"}, "granted languages: c"},
		{core.ErrInvalidInput, args{"program": "a.c", "breakpoints": []string{"main"}}, "path:line"},
		{core.ErrInvalidInput, args{"program": "a.c", "breakpoints": []string{"a.c:9"}}, "no line 9"},
		{core.ErrDenied, args{"program": "a.c", "breakpoints": []string{"c.key:1"}}, "protected"},
		{core.ErrInvalidInput, args{"program": "a.c", "breakpoints": []string{"a.c:1 if 1\nshell ls"}}, "one line"},
		{core.ErrInvalidInput, args{"program": "a.c", "expressions": []string{"1\nshell ls"}}, "one line"},
	} {
		c.input["action"] = "start"
		b.refuses(c.code, "debug", c.input, c.words)
	}
}

// It cannot run beside others, since it changes the PATH.
func TestAMissingProgramGivesItsInstallCommand(t *testing.T) {
	t.Setenv("PATH", "/usr/bin:/bin")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GOPATH", "")
	t.Setenv("GOBIN", "")
	config := kit.Config{Root: newProject(t, programs[0].files), Write: true, Code: kit.Code{LSP: []string{"go"}, Debug: []string{"go"}}}
	config.Commands.CacheDir = t.TempDir()
	const gopls, dlv = "go install golang.org/x/tools/gopls@", "go install github.com/go-delve/delve/cmd/dlv@"
	b := open(t, config)
	if _, err := b.kit.Sandbox().LookPath("gopls"); err == nil {
		t.Skip("the system has its own gopls")
	}
	b.refuses(core.ErrUnavailable, "lsp", referencesToTotal, gopls)
	b.refuses(core.ErrUnavailable, "debug", args{"action": "start", "program": "."}, dlv)
	holds(t, b.call("write_file", args{"path": "new.go", "content": "package main\n"}).Text, "created", "Not checked: new.go", gopls)
	problems := slices.DeleteFunc(kit.Check(t.Context(), config), func(f kit.Finding) bool { return f.Status != kit.Problem })
	holds(t, fmt.Sprint(problems), "lsp go", gopls, "debug go", dlv)
}

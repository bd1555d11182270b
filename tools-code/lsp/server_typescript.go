package lsp

import (
	"context"
	"os"
	"path/filepath"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/installed"
	"example.com/toolports.git/tools-code/internal/source"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

// olderTypeScriptServer serves TypeScript 5 and 6. From 7 on, the compiler is a server itself.
const olderTypeScriptServer = "typescript-language-server"

func typeScriptServer() Server {
	return Server{
		Language: "typescript", Args: []string{"--lsp", "--stdio"}, Install: "npm install --global typescript@7",
		Extensions: map[string]string{
			".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
			".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
		},
		ProjectFiles: []string{"tsconfig*.json", "jsconfig*.json", "package.json"},
		Waits:        true,
		// For plain JavaScript it would keep running npm, which has no network, to fetch types.
		Settings: protocol.Object{"js/ts": protocol.Object{"tsserver": protocol.Object{"automaticTypeAcquisition": protocol.Object{"enabled": false}}}},
		quirks: quirks{
			candidates: []installed.Candidate{{Name: "tsc", Probe: []string{"--version"}, MinMajor: 7}, {Name: olderTypeScriptServer}},
			// It loads only the projects of open files, and a file that no tsconfig.json includes only when that is open.
			searchesOpenFiles: always, outlinesImports: true, missesUses: true, adapt: adaptTypeScript,
		},
	}
}

func adaptTypeScript(in *instance) error {
	if filepath.Base(in.program) != olderTypeScriptServer {
		return nil
	}
	// Left to itself, it prefers the workspace's own tsserver.js.
	script, _ := core.FollowLinks(in.program)
	own := filepath.Dir(filepath.Dir(script))
	for _, packages := range []string{filepath.Join(own, "node_modules"), filepath.Dir(own)} {
		tsserver := filepath.Join(packages, "typescript", "lib", "tsserver.js")
		if _, err := os.Stat(tsserver); err != nil {
			continue
		}
		in.Args, in.diagnose = []string{"--stdio"}, askTSServer
		// It watches the disk itself, and hears of a new or removed file some time later.
		in.restartsFor = func(string, bool) bool { return true }
		in.InitializationOptions = protocol.Object{
			"disableAutomaticTypingAcquisition": true,
			// With a second server for syntax, that one answers while the first is loading.
			"tsserver": protocol.Object{"path": tsserver, "useSyntaxServer": "never"},
		}
		return nil
	}
	return core.Errorf(core.ErrUnavailable, "%s has no TypeScript 5 or 6 beside it. The user can install a server with: %s", olderTypeScriptServer, in.Install)
}

// askTSServer goes past the older server, whose own reports name no version and may come empty at first.
func askTSServer(ctx context.Context, in *instance, name string) (found []protocol.Diagnostic, _ error) {
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var reply struct {
			Success bool
			Body    []struct {
				Start          struct{ Line, Offset int }
				Text, Category string
			}
		}
		arguments := []any{request, protocol.Object{"file": in.uri(name)}}
		if err := in.client.Call(ctx, "workspace/executeCommand", protocol.Object{"command": "typescript.tsserverRequest", "arguments": arguments}, &reply); err != nil {
			return nil, err
		}
		if !reply.Success {
			return nil, core.Errorf(core.ErrFailed, "tsserver did not check it")
		}
		for _, d := range reply.Body {
			if severity := map[string]int{"error": protocol.SeverityError, "warning": protocol.SeverityWarning}[d.Category]; severity != 0 {
				start := source.Position{Line: d.Start.Line - 1, Character: d.Start.Offset - 1}
				found = append(found, protocol.Diagnostic{Range: protocol.Range{Start: start}, Severity: severity, Message: d.Text})
			}
		}
	}
	return found, nil
}

package lsp

import (
	"context"
	"encoding/json"
	"go/build"
	"io"
	"path"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

func goServer() Server {
	// These need facts about every dependency, which makes the first check take many seconds.
	analyses := protocol.Object{}
	for name := range strings.FieldsSeq("deprecated inline lostcancel nilness printf unusedwrite yield") {
		analyses[name] = false
	}
	return Server{
		Language: "go", Program: "gopls", Install: "go install golang.org/x/tools/gopls@v0.23.0",
		// It cannot reach a checksum database, and starts no uploader of telemetry.
		Env:          []string{"GONOSUMDB=*", "GO_TELEMETRY_CHILD=2"},
		Extensions:   map[string]string{".go": "go"},
		ProjectFiles: []string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"},
		InitializationOptions: protocol.Object{
			"pullDiagnostics": true, "staticcheck": false, "analyses": analyses,
			"linksInHover": false,
			// We ask for the diagnostics that we need. These keep it from checking the whole workspace after each change.
			"diagnosticsTrigger": "Save", "diagnosticsDelay": "1h",
		},
		Waits: true,
		quirks: quirks{
			readsDisk: true, followsChanges: true, declaresOnce: true,
			skips: goSkips, loadFailure: goplsLoadFailure, fetchImports: fetchGoImports,
		},
	}
}

// fetchGoImports has the go command bring modules into the server's cache, as from the
// commands' downloads. gopls does that only as it starts, and only for what is imported then.
func fetchGoImports(ctx context.Context, in *instance, name string, found []protocol.Diagnostic) bool {
	var missing []string
	for _, d := range found {
		if rest, ok := strings.CutPrefix(d.Message, "could not import "); ok {
			importPath, _, _ := strings.Cut(rest, " ")
			missing = append(missing, importPath)
		}
	}
	if len(missing) == 0 {
		return false
	}
	program, err := in.sandbox.LookPath("go")
	if err != nil {
		return false
	}
	const markEachFound = "-f={{if not (or .DepOnly .Error)}}found{{end}}"
	marks := core.NewHeadTail(100)
	_, err = in.sandbox.Run(ctx, core.Command{
		Path: program, Args: append([]string{"list", "-e", "-deps", markEachFound, "--"}, missing...),
		Dir: in.reader.Abs(path.Dir(name)), Env: in.Env, Stdout: marks,
	})
	return err == nil && marks.String() != ""
}

// goplsLoadFailure goes by its log. After such a failure it still answers, from the
// packages of the open files alone.
func goplsLoadFailure(method string, params json.RawMessage) string {
	var log struct{ Message string }
	if method != "window/logMessage" || json.Unmarshal(params, &log) != nil {
		return ""
	}
	if start := strings.Index(log.Message, "initial workspace load"); start >= 0 {
		return log.Message[start:]
	}
	return ""
}

// goSkips is true for a file that a build constraint leaves out, and for one of another
// module where no go.work joins them.
func goSkips(c *call, origin, name, text string) bool {
	system := build.Default
	system.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	built, err := system.MatchFile(".", path.Base(name))
	if err != nil || !built {
		return true
	}
	return c.nearest(origin, "go.work") == "" && c.nearest(origin, "go.mod") != c.nearest(name, "go.mod")
}

// nearest returns the project file of a name in the folder of another file or above it, or "".
func (c *call) nearest(from, projectFile string) string {
	for dir := path.Dir(from); ; dir = path.Dir(dir) {
		if name := path.Join(dir, projectFile); c.snapshot.Has(name) {
			return name
		}
		if dir == path.Dir(dir) {
			return ""
		}
	}
}

package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/tools-code/internal/installed"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

const compileCommands = "compile_commands.json"

func cServer() Server {
	return Server{
		Language: "c", Install: "apt install clangd, or brew install llvm",
		Args: strings.Fields(`--background-index --background-index-priority=normal --clang-tidy=false --use-dirty-headers --log=error
			--limit-references=0 --limit-results=0 --rename-file-limit=0`),
		Extensions: map[string]string{
			".c": "c", ".h": "c", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp", ".hh": "cpp", ".hpp": "cpp", ".hxx": "cpp",
		},
		ProjectFiles: []string{compileCommands, "compile_flags.txt", ".clangd"},
		Ready:        clangdReady,
		quirks: quirks{
			candidates: installed.Versioned("clangd", 24, 15), slowOutlines: true, adapt: adaptClangd,
			// Its index is made once, and is brought up to date only by opening a file.
			restartsFor:       func(_ string, created bool) bool { return !created },
			searchesOpenFiles: func(in *instance) bool { return slices.ContainsFunc(slices.Collect(maps.Keys(in.changed)), isHeader) },
		},
	}
}

func isHeader(name string) bool { return strings.HasPrefix(path.Ext(name), ".h") }

// clangdReady follows the progress of the index, which is the only one that it reports.
func clangdReady(method string, params json.RawMessage, was bool) bool {
	var progress struct{ Value struct{ Kind string } }
	switch {
	case method == "window/workDoneProgress/create":
		return false
	case method == "$/progress" && json.Unmarshal(params, &progress) == nil:
		return progress.Value.Kind == "end"
	}
	return was
}

// A clangdIndex has clangd index every file. Left to itself it indexes none until one is
// opened, and then only those that a compile_commands.json lists.
type clangdIndex struct {
	// first is a listed file, or "". The unlisted ones are those that are still to be sent.
	first    string
	unlisted []string
	planned  bool
}

func adaptClangd(in *instance) error {
	in.prepare = new(clangdIndex).prepare
	in.InitializationOptions = protocol.Object{"fallbackFlags": guessedIncludes(in)}
	return nil
}

func (x *clangdIndex) prepare(ctx context.Context, in *instance) error {
	if !x.planned {
		if err := x.plan(ctx, in); err != nil {
			return err
		}
	}
	if len(x.unlisted) == 0 {
		return nil
	}
	// One batch at a time, or the end of the first could be taken for the end of both.
	if err := in.awaitStatus(ctx); err != nil {
		return err
	}
	commands, includes := protocol.Object{}, guessedIncludes(in)
	for _, name := range x.unlisted {
		file := in.reader.Abs(name)
		commands[file] = protocol.Object{"workingDirectory": in.reader.Root, "compilationCommand": slices.Concat([]string{"cc"}, includes, []string{file})}
	}
	x.unlisted = nil
	in.client.Update(func() { in.ready = false })
	in.client.Notify("workspace/didChangeConfiguration", protocol.Object{"settings": protocol.Object{"compilationDatabaseChanges": commands}})
	return nil
}

func (x *clangdIndex) plan(ctx context.Context, in *instance) error {
	listed := listedFiles(ctx, in)
	x.first, x.unlisted = "", nil
	for _, name := range slices.Sorted(maps.Keys(in.snapshot.Files)) {
		switch {
		case !in.isSource(name) || isHeader(name) && len(listed) > 0:
		case !listed[name]:
			x.unlisted = append(x.unlisted, name)
		case x.first == "":
			x.first = name
		}
	}
	if len(x.unlisted) > 0 {
		in.caveat = fmt.Sprintf("No %s lists %s, so the compiler's flags were guessed.", compileCommands, some(x.unlisted))
	}
	if x.first == "" {
		in.client.Update(func() { in.ready = true })
	} else if err := in.openFile(ctx, x.first); err != nil {
		return err
	}
	x.planned = ctx.Err() == nil
	return nil
}

// listedFiles reads the compilation databases where clangd looks for them: in a folder above
// the file, or in that folder's "build".
func listedFiles(ctx context.Context, in *instance) map[string]bool {
	listed := map[string]bool{}
	databases := []string{compileCommands} // it is often a link, which the scan passes over
	for name := range in.snapshot.Files {
		if path.Base(name) == compileCommands {
			databases = append(databases, name)
		}
	}
	for _, database := range databases {
		var entries []struct{ Directory, File string }
		text, err := in.reader.Text(ctx, database)
		if err != nil || json.Unmarshal([]byte(text.Body), &entries) != nil {
			continue
		}
		top := path.Dir(database)
		if path.Base(top) == "build" {
			top = path.Dir(top)
		}
		for _, entry := range entries {
			if !filepath.IsAbs(entry.File) {
				entry.File = filepath.Join(entry.Directory, entry.File)
			}
			if name := in.reader.Name(entry.File); in.snapshot.Has(name) && isBelow(top, name) {
				listed[name] = true
			}
		}
	}
	return listed
}

func guessedIncludes(in *instance) (flags []string) {
	for _, dir := range []string{".", "include", "src"} {
		flags = append(flags, "-I"+in.reader.Abs(dir))
	}
	return flags
}

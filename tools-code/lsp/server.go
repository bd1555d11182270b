package lsp

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/installed"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

// A Server describes a language server. [Builtin] returns ours, and a host can write its own.
type Server struct {
	// Language names it, such as "go".
	Language string
	// Program is a name on the PATH, or an absolute path. With Args, it speaks on its
	// standard input and output.
	Program string
	Args    []string
	// Env adds NAME=value pairs to the sandbox's variables.
	Env []string
	// Install is the command that installs it.
	Install string
	// Extensions gives the protocol's language id for each, such as "go" for ".go".
	Extensions map[string]string
	// ProjectFiles are globs for the names of its settings files. A change to one restarts it.
	ProjectFiles []string
	// InitializationOptions are sent at the start, and Settings when it asks for them.
	InitializationOptions, Settings map[string]any

	// Most servers answer while they are still loading, with a part that looks like the
	// whole. So a description must have one of these.
	//
	// Waits says that the server holds its answers back until they are complete.
	Waits bool
	// Ready is given each message that the server starts, and whether it was ready before
	// that. It returns whether it is ready now. It must not wait.
	Ready func(method string, params json.RawMessage, was bool) bool

	quirks
}

// quirks are what the built-in servers need beyond a description.
type quirks struct {
	// candidates, if set, take the place of Program.
	candidates []installed.Candidate
	// adapt changes the instance's copy of the description, once its program is found.
	adapt func(in *instance) error
	// prepare is called before each wait for readiness, and may wait itself.
	prepare func(ctx context.Context, in *instance) error
	// diagnose takes the place of the protocol's own request.
	diagnose func(ctx context.Context, in *instance, name string) ([]protocol.Diagnostic, error)
	// fetchImports is given a file's diagnostics. It reports whether an import that they call
	// missing is now there, for the server to find when it next loads the file.
	fetchImports func(ctx context.Context, in *instance, name string, found []protocol.Diagnostic) bool

	// loadFailure returns the words of a message that says that the project could not be loaded.
	loadFailure func(method string, params json.RawMessage) string

	// readsDisk says that a file need not be open to be asked about.
	readsDisk bool
	// followsChanges says that a notice of a change takes effect before the next request.
	followsChanges bool
	// restartsFor says which creations and removals the server does not follow.
	restartsFor func(name string, created bool) bool
	// searchesOpenFiles reports whether a file may be left out of a search unless it is open.
	searchesOpenFiles func(in *instance) bool
	// renamesOnlyIncluded says that a rename leaves out files in which it finds references,
	// and that a reference is renamed by replacing just the name.
	renamesOnlyIncluded bool
	// declaresOnce says that two declarations are never of one symbol.
	declaresOnce bool
	// missesUses says that its searches may leave out a use whose definition it can find.
	missesUses bool
	// slowOutlines says that an outline needs a full compilation, so that its index is asked first.
	slowOutlines bool
	// outlinesImports says that an outline lists what a file imports as if it were declared there.
	outlinesImports bool
	// skips reports whether a search from the file origin passes over another.
	skips func(c *call, origin, name, text string) bool
	// checksLess says what its diagnostics do not cover.
	checksLess string
}

// builtins are in the order of [Languages].
var builtins = []func() Server{goServer, typeScriptServer, pythonServer, rustServer, cServer}

// Languages returns those that [Builtin] knows: go, typescript, python, rust and c.
// JavaScript is part of typescript, and C++ of c.
func Languages() (names []string) {
	for _, describe := range builtins {
		names = append(names, describe().Language)
	}
	return names
}

// Builtin returns the servers of the named languages.
func Builtin(languages ...string) (servers []Server, _ error) {
	known := Languages()
	for _, language := range languages {
		if !slices.Contains(known, language) {
			return nil, core.Errorf(core.ErrInvalidInput, "there is no language server for %q; these have one: %s", core.Clip(language, 40), strings.Join(known, ", "))
		}
	}
	for i, language := range known {
		if slices.Contains(languages, language) {
			servers = append(servers, builtins[i]())
		}
	}
	return servers, nil
}

// Programs returns the names that the server may be installed under. The sandbox must
// let it read its installation.
func (s Server) Programs() []string { return installed.Names(s.choices()) }

func (s Server) choices() []installed.Candidate {
	if s.Program == "" {
		return s.candidates
	}
	return []installed.Candidate{{Name: s.Program}}
}

func (s Server) check(earlier []Server) error {
	switch {
	case s.Language == "" || len(s.choices()) == 0 || len(s.Extensions) == 0:
		return core.Errorf(core.ErrInvalidInput, "the server %q needs a Language, a Program and Extensions", s.Language)
	case s.Waits == (s.Ready != nil):
		return core.Errorf(core.ErrInvalidInput, "the server %q needs either Waits or Ready, since an early answer is wrong and looks right", s.Language)
	}
	for _, glob := range s.ProjectFiles {
		if _, err := path.Match(glob, ""); err != nil {
			return core.Errorf(core.ErrInvalidInput, "the server %q has the malformed glob %q", s.Language, glob)
		}
	}
	for _, other := range earlier {
		if other.Language == s.Language {
			return core.Errorf(core.ErrInvalidInput, "there are two servers for %q", s.Language)
		}
		for extension := range s.Extensions {
			if other.Extensions[extension] != "" {
				return core.Errorf(core.ErrInvalidInput, "the servers %q and %q both claim %s", other.Language, s.Language, extension)
			}
		}
	}
	return nil
}

func (s Server) isSource(name string) bool { return s.Extensions[path.Ext(name)] != "" }

func (s Server) isProjectFile(name string) bool { return matchesName(s.ProjectFiles, name) }

func always(*instance) bool { return true }

// Package astgrep searches and rewrites code by its syntax, with the ast-grep
// program.
//
// The program runs in the sandbox and only reads. It is given an empty
// configuration, so a workspace's sgconfig.yml cannot make it load a library.
// This package drops what the path policy denies, shows a match only if it finds
// the same text in that file, and writes the edits through a [core.Workspace]. That
// holds at every level of the sandbox.
//
// ast-grep skips hidden and ignored files. It also skips those that are not UTF-8
// or are very large, and a result names them.
package astgrep

import (
	"path/filepath"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

// Options configures an [Engine].
type Options struct {
	// Program is a name or an absolute path. The default is ast-grep, or else sg.
	Program string
	// Workspace is what ast_edit reads and writes files through, such as a
	// *fstools.Files. It must have the sandbox's root. Without it, ast_edit takes none
	// of the file tools' locks, and a file loses its extended attributes.
	Workspace core.Workspace
}

// An Engine runs ast-grep on one workspace. It is safe for concurrent use.
type Engine struct {
	sandbox  *exectools.Sandbox
	root     *core.Root
	paths    core.PathPolicy
	files    core.Workspace
	programs []string
	writing  chan struct{} // held while an edit is applied
}

// New does not look for the program: each call does, so it can be installed
// later. The sandbox gives the path policy, the timeout and the right to write,
// and stays the caller's to close.
func New(sandbox *exectools.Sandbox, opts Options) (*Engine, error) {
	if sandbox == nil {
		return nil, core.Errorf(core.ErrInvalidInput, "the sandbox is not given")
	}
	root, err := core.NewRoot(sandbox.Root())
	if err != nil {
		return nil, core.Errorf(core.ErrConflict, "the workspace's root was moved")
	}
	e := &Engine{sandbox: sandbox, root: root, paths: policyOf(sandbox), programs: []string{"ast-grep", "sg"}, writing: make(chan struct{}, 1)}
	e.files = opts.Workspace
	if e.files == nil {
		e.files = plainFiles{sandbox.Root()}
	}
	if opts.Program != "" {
		e.programs = []string{opts.Program}
	}
	return e, nil
}

// Tools returns ast_grep and ast_edit.
func (e *Engine) Tools() []core.ToolDefinition {
	canWrite := e.sandbox.Options().Write
	read, edit := core.LocalRead(), core.LocalRead()
	if canWrite {
		edit = core.Effects{Local: true, Trusted: true}
	}
	return e.root.Mark([]core.ToolDefinition{
		core.NewTool(core.Spec[GrepArgs]{
			Name:        "ast_grep",
			Description: "Find code by its syntax. Prints path:line:text. Skips hidden and ignored files.",
			Run:         core.Presenting(e.Grep),
			Effects:     read,
			EffectsOf:   func(a GrepArgs) core.Effects { return e.on(read, a.Path) },
		}),
		core.NewTool(core.Spec[EditArgs]{
			Name:        "ast_edit",
			Description: "Rewrite every match of an ast_grep pattern. Shows the diff, and changes files only with apply.",
			Run:         core.Presenting(e.Edit),
			Effects:     edit,
			Destructive: canWrite,
			EffectsOf: func(a EditArgs) core.Effects {
				if a.Apply {
					return e.on(edit, a.Path)
				}
				return e.on(read, a.Path)
			},
		}),
	})
}

// on names the path argument in the effects, relative to the root as the file tools do.
func (e *Engine) on(effects core.Effects, name string) core.Effects {
	rel, err := filepath.Rel(e.sandbox.Root(), name)
	if err == nil && filepath.IsLocal(rel) {
		name = rel
	}
	return effects.On("path", filepath.ToSlash(filepath.Clean(name)))
}

package lsp

import (
	"strings"

	"example.com/toolports.git/core"
)

// Tools returns lsp, and lsp_rename if writing is granted.
func (s *Servers) Tools() []core.ToolDefinition {
	read, write := core.LocalRead(), core.Effects{Local: true, Trusted: true}
	if s.opts.UnsafeUnconfined {
		read, write = core.Effects{}, core.Effects{}
	}
	tools := []core.ToolDefinition{core.NewTool(core.Spec[QueryArgs]{
		Name: "lsp",
		Description: "Ask a language server (" + strings.Join(s.languages(), ", ") + ") about a symbol, by name. Exact where grep is not. " +
			"definition includes the body. symbols outlines a file, or searches by part of a name. " +
			"diagnostics checks path, or the files changed since the last check.",
		Run:       core.Presenting(s.Query),
		Effects:   read,
		EffectsOf: func(a QueryArgs) core.Effects { return s.on(read, a.Path) },
	})}
	if s.opts.Write {
		tools = append(tools, core.NewTool(core.Spec[RenameArgs]{
			Name:        "lsp_rename",
			Description: "Rename a symbol wherever it is used, in all files or none. path and line narrow it, as in lsp.",
			Run:         core.Presenting(s.Rename),
			Effects:     write,
			EffectsOf: func(a RenameArgs) core.Effects {
				if a.Apply {
					return s.on(write, a.Path)
				}
				return s.on(read, a.Path)
			},
			Destructive: true,
		}))
	}
	for i := range tools {
		tools[i].Forget = s.owners.Forget
	}
	return s.root.Mark(tools)
}

func (s *Servers) on(e core.Effects, path string) core.Effects {
	if path == "" {
		return e
	}
	return e.On("path", s.reader.Name(path))
}

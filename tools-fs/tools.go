package fstools

import (
	"cmp"

	"example.com/toolports.git/core"
)

// Tools returns read_file, list_dir, glob and grep, and with [Options.Write]
// also write_file, edit_file, apply_patch, replace_text, move_file and delete_file.
func (f *Files) Tools() []core.ToolDefinition {
	if !f.opts.Write {
		return f.root.Mark(f.readTools("Lines come as number, tab, text."))
	}
	reads := f.readTools("Lines come as anchor (12#a3f1), tab, text, after a header with the file's version.")
	return f.root.Mark(append(reads, f.writeTools()...))
}

func (f *Files) readTools(lineFormat string) []core.ToolDefinition {
	read := core.LocalRead()
	return []core.ToolDefinition{
		core.NewTool(core.Spec[ReadArgs]{
			Name: "read_file",
			Description: "Read a text file, folder, image, PDF, Office file, notebook, archive or database in the workspace. " + lineFormat +
				" A long file gives its start and end; use offset and limit for any part.",
			Run:       f.Read,
			Effects:   read,
			EffectsOf: func(a ReadArgs) core.Effects { return f.on(read, a.Path) },
		}),
		core.NewTool(core.Spec[ListArgs]{
			Name:        "list_dir",
			Description: "List a folder, sorted, with file sizes. Folders in .gitignore are shown but not entered.",
			Run:         core.Presenting(f.List),
			Effects:     read,
			EffectsOf:   func(a ListArgs) core.Effects { return f.on(read, a.Path) },
		}),
		core.NewTool(core.Spec[GlobArgs]{
			Name:        "glob",
			Description: "Find files by path, sorted. * stays within a name and ** crosses folders. Follows .gitignore.",
			Run:         core.Presenting(f.Glob),
			Effects:     read,
			EffectsOf:   func(a GlobArgs) core.Effects { return f.on(read, a.Path) },
		}),
		core.NewTool(core.Spec[GrepArgs]{
			Name:        "grep",
			Description: "Search the content of files. Prints path:line:text, sorted by path. Follows .gitignore and skips binary files.",
			Run:         core.Presenting(f.Grep),
			Effects:     read,
			EffectsOf:   func(a GrepArgs) core.Effects { return f.on(read, a.Path) },
		}),
	}
}

// No write is parallel-safe, because the calls of one turn may depend on their
// order. Only write_file converges when it is repeated.
func (f *Files) writeTools() []core.ToolDefinition {
	write := core.Effects{Local: true, Trusted: true}
	overwrite := core.Effects{Local: true, Trusted: true, ReplaySafe: true}
	return []core.ToolDefinition{
		core.NewTool(core.Spec[WriteArgs]{
			Name:        "write_file",
			Description: "Create a file, with its folders, or replace all of it. To change part of a file use edit_file.",
			Run:         core.Presenting(f.Write),
			Effects:     overwrite,
			EffectsOf:   func(a WriteArgs) core.Effects { return f.on(overwrite, a.Path) },
			Destructive: true,
		}),
		core.NewTool(core.Spec[EditArgs]{
			Name: "edit_file",
			Description: "Change part of a text file, keeping its encoding and line endings. " +
				"Either replace old_string, which must match once unless replace_all, with new_string; " +
				"or give patch and version to edit lines by their anchors from read_file. Returns a diff with fresh anchors and the new version.",
			Run:     core.Presenting(f.Edit),
			Effects: write,
			EffectsOf: func(a EditArgs) core.Effects {
				if a.DryRun {
					return f.on(core.LocalRead(), a.Path)
				}
				return f.on(write, a.Path)
			},
			Destructive: true,
		}),
		core.NewTool(core.Spec[ApplyPatchArgs]{
			Name: "apply_patch",
			Description: "Add, change, move and delete files, all or none, with a unified diff or the *** Begin Patch form. " +
				"Line numbers may be wrong where the context is unique.",
			Run:     core.Presenting(f.ApplyPatch),
			Effects: write,
			EffectsOf: func(a ApplyPatchArgs) core.Effects {
				if a.DryRun {
					return f.onPatch(core.LocalRead(), a.Patch)
				}
				return f.onPatch(write, a.Patch)
			},
			Destructive: true,
		}),
		core.NewTool(core.Spec[ReplaceTextArgs]{
			Name:        "replace_text",
			Description: "Replace every match in the files that grep would search, all or none. It only previews, unless apply is set.",
			Run:         core.Presenting(f.ReplaceText),
			Effects:     write,
			EffectsOf: func(a ReplaceTextArgs) core.Effects {
				if a.Apply {
					return f.on(write, a.Path)
				}
				return f.on(core.LocalRead(), a.Path)
			},
			Destructive: true,
		}),
		core.NewTool(core.Spec[MoveArgs]{
			Name:        "move_file",
			Description: "Move or rename a file or folder. Never overwrites.",
			Run:         core.Presenting(f.Move),
			Effects:     write,
			EffectsOf:   func(a MoveArgs) core.Effects { return f.on(f.on(write, a.From), a.To) },
		}),
		core.NewTool(core.Spec[DeleteArgs]{
			Name:        "delete_file",
			Description: "Delete a file, link or folder.",
			Run:         core.Presenting(f.Delete),
			Effects:     write,
			EffectsOf:   func(a DeleteArgs) core.Effects { return f.on(write, a.Path) },
			Destructive: true,
		}),
	}
}

// on names a path in the effects, in its clean form if it has one.
func (f *Files) on(e core.Effects, path string) core.Effects {
	clean, _ := f.root.Clean(cmp.Or(path, ".")) // the call itself reports a bad path
	return e.On("path", cmp.Or(clean, path))
}

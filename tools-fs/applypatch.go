package fstools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/patchfile"
	"example.com/toolports.git/tools-fs/internal/text"
)

// ApplyPatchArgs are the arguments of apply_patch.
type ApplyPatchArgs struct {
	Patch  string `json:"patch"`
	DryRun bool   `json:"dry_run,omitempty"`
}

// ApplyPatch adds, changes, moves and deletes files: all of them or none, across a crash
// too. A file's other bytes stay, as with [Files.Edit].
func (f *Files) ApplyPatch(ctx context.Context, args ApplyPatchArgs) (*Rewrite, error) {
	if err := f.checkCall(ctx, confine.Write); err != nil {
		return nil, err
	}
	files, err := patchfile.Parse(args.Patch)
	if err != nil {
		return nil, err
	}
	ctx, cancel := core.WithWorkLimit(ctx, f.opts.Timeout)
	defer cancel()
	p := f.newPlan(ctx, !args.DryRun)
	for _, file := range files {
		if err := p.patch(ctx, file); err != nil {
			return nil, err
		}
	}
	return p.finish(ctx)
}

func (p *plan) patch(ctx context.Context, file patchfile.File) error {
	state, entry := core.FileState{Exists: true, Content: []byte(file.Content())}, Change{Action: Created}
	if file.From != "" {
		var err error
		state, entry, err = p.patchOld(ctx, file)
		if err != nil || file.To == "" {
			p.note(entry)
			return err
		}
	}
	to, err := p.open(ctx, file.To)
	if err != nil {
		return err
	}
	if file.From != file.To && to.New.Exists {
		return core.Errorf(core.ErrConflict, "%s already exists, and a patch never overwrites; change it, or delete it earlier in the patch. Nothing was changed", confine.Quote(to.Path))
	}
	if file.Executable != nil {
		state.Mode = withExecutable(state.Mode, *file.Executable)
		if file.From != "" && state.Mode != to.Old.Mode {
			entry.Notes = append(entry.Notes, fmt.Sprintf("its mode is %o", state.Mode))
		}
	}
	if file.From == "" {
		entry.Notes = append(entry.Notes, notebookNotes(ctx, to.Path, "", file.Content())...)
	}
	to.New, entry.Path, entry.Size = state, to.Path, int64(len(state.Content))
	p.note(entry)
	return nil
}

// patchOld returns what becomes of a file that exists.
func (p *plan) patchOld(ctx context.Context, file patchfile.File) (state core.FileState, entry Change, _ error) {
	from, err := p.open(ctx, file.From)
	if err != nil {
		return state, entry, err
	}
	if !from.New.Exists {
		_, err := atExisting(ctx, p.files, file.From, 0, func(context.Context, *confine.Place) (bool, error) { return true, nil })
		return state, entry, cmp.Or(err, core.Errorf(core.ErrNotFound, "%s was moved or deleted earlier in the patch", confine.Quote(from.Path)))
	}
	edited, entry := *from, Change{Action: Edited, Path: from.Path}
	if len(file.Hunks) > 0 {
		if err := p.edit(ctx, &edited, &entry, func(d *draft) ([]text.Splice, error) { return p.files.planHunks(d, file.Hunks) }); err != nil {
			return state, entry, err
		}
	}
	switch {
	case file.To == "" && len(file.Hunks) > 0 && hasText(edited.New.Content):
		return state, entry, core.Errorf(core.ErrConflict, "%s has more than the lines that the patch deletes it with; nothing was changed", confine.Quote(from.Path))
	case file.To == "":
		entry, from.New = Change{Action: Deleted, Path: from.Path}, core.FileState{}
	case file.Copy:
		entry.Action = Created
	case file.To != file.From:
		entry.Action, entry.From, from.New = Moved, from.Path, core.FileState{}
	case entry.Count == 0 && file.Executable == nil:
		return state, entry, core.Errorf(core.ErrInvalidInput, "the patch leaves %s as it is, since an edit keeps a file's line endings; nothing was changed", confine.Quote(from.Path))
	}
	return edited.New, entry, nil
}

func hasText(content []byte) bool {
	doc, ok := text.Parse(content)
	return !ok || doc.Text != ""
}

// withExecutable lets those run a file who may read it. A zero mode is a new file's.
func withExecutable(mode fs.FileMode, executable bool) fs.FileMode {
	if !executable {
		return mode &^ 0o111
	}
	mode = cmp.Or(mode, 0o644)
	return mode | mode&0o444>>2
}

func (f *Files) planHunks(d *draft, hunks []patchfile.Hunk) ([]text.Splice, error) {
	if len(hunks) > maxPatches {
		return nil, core.Errorf(core.ErrTooLarge, "a patch may have %d hunks for one file; send it in parts", maxPatches)
	}
	splices, err := patchfile.Splices(d.Text, hunks)
	if misfit, ok := errors.AsType[*patchfile.Misfit](err); ok {
		return nil, f.explainMisfit(d, misfit)
	}
	for _, h := range hunks {
		if err := checkPasted("the patch", strings.Join(h.New, "\n"), d.lines); err != nil {
			return nil, err
		}
	}
	return splices, err
}

func (f *Files) explainMisfit(d *draft, m *patchfile.Misfit) error {
	hunk := fmt.Sprintf("hunk %d of %s", m.Number, d.name())
	switch {
	case m.Overlaps > 0:
		return core.Errorf(core.ErrInvalidInput, "%s changes the same lines as hunk %d; nothing was changed", hunk, m.Overlaps)
	case len(m.Candidates) > 0:
		lines := strings.ReplaceAll(strings.Trim(fmt.Sprint(m.Candidates), "[]"), " ", ", ")
		return core.Errorf(core.ErrConflict, "%s fits at lines %s; nothing was changed. Give it more context, or its right line number", hunk, lines)
	case len(m.Missing) == 0:
		return core.Errorf(core.ErrInvalidInput, "%s has no context, and its line is past the end; nothing was changed", hunk)
	}
	return f.noMatch(d, fmt.Sprintf("the old text of hunk %d", m.Number), strings.Join(m.Missing, "\n")+"\n")
}

// onPatch names a patch's paths in the effects.
func (f *Files) onPatch(e core.Effects, patch string) core.Effects {
	files, _ := patchfile.Parse(patch) // the call itself reports a bad one
	var paths []string
	for _, file := range files {
		for _, path := range slices.Compact([]string{file.From, file.To}) {
			if clean, err := f.root.Clean(path); err == nil {
				paths = append(paths, clean)
			}
		}
	}
	return e.On("path", paths...)
}

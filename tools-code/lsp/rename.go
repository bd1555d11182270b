package lsp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/source"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

const (
	// maxRenamedBytes bounds the old text of the files that one rename changes.
	maxRenamedBytes = 64 << 20
	// maxShownChanges and maxShownRemaining are how many lines a result lists.
	maxShownChanges, maxShownRemaining = 60, 20
)

// RenameArgs are the arguments of lsp_rename.
type RenameArgs struct {
	Symbol  string `json:"symbol" desc:"Name or Type.Name"`
	NewName string `json:"new_name"`
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty" min:"0"`
	Apply   bool   `json:"apply,omitempty" desc:"Write it. The default is a preview."`
}

// A Renaming is what a rename has changed, or would.
type Renaming struct {
	OldName string `json:"old_name"`
	NewName string `json:"new_name"`
	Applied bool   `json:"applied"`
	// Files are those that change.
	Files []string `json:"files"`
	// Changes are the first of the changed lines, as they are afterwards.
	Changes      []Item `json:"changes"`
	TotalChanges int    `json:"total_changes"`
	// Remaining are the first of the lines that still hold the old name, in the language's files.
	Remaining      []Item `json:"remaining"`
	TotalRemaining int    `json:"total_remaining"`
	// Incomplete has the reasons why a use may have been missed.
	Incomplete []string `json:"incomplete,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

// Rename gives a symbol a new name wherever it is used, in all files or none.
func (s *Servers) Rename(ctx context.Context, args RenameArgs) (*Renaming, error) {
	a, err := parseAddress(args.Symbol, args.Path, args.Line)
	if err != nil {
		return nil, err
	}
	switch {
	case args.Apply && !s.opts.Write:
		return nil, core.Errorf(core.ErrDenied, "writing is not granted")
	case args.NewName == a.word:
		return nil, core.Errorf(core.ErrInvalidInput, "new_name is the name that it has")
	case !isName(args.NewName):
		return nil, core.Errorf(core.ErrInvalidInput, "new_name must be a bare name, and %q is not", core.Clip(args.NewName, 100))
	}
	var plan *renamePlan
	err = s.ask(ctx, func(ctx context.Context, c *call) (err error) {
		plan, err = c.planRename(ctx, a, args.NewName)
		return err
	})
	if err != nil {
		return nil, err
	}
	if !args.Apply {
		return &plan.Renaming, nil
	}
	if err := s.reader.Files.Apply(ctx, plan.changes); err != nil {
		return nil, err
	}
	if old, ok := ctx.Value(oldTextsKey{}).(map[string]*source.Text); ok {
		for _, change := range plan.changes {
			old[change.Path] = source.NewText(change.Old.Content)
		}
	}
	plan.Applied = true
	return &plan.Renaming, nil
}

// isName leaves a language's own rules to its server.
func isName(text string) bool {
	const maxBytes = 200
	strange := func(r rune) bool { return !source.InName(r) && r != '$' && r != '#' }
	return text != "" && len(text) <= maxBytes && !strings.ContainsFunc(text, strange) && (text[0] < '0' || text[0] > '9')
}

type renamePlan struct {
	Renaming
	changes []core.FileChange
}

func (c *call) planRename(ctx context.Context, a address, newName string) (*renamePlan, error) {
	m, err := c.resolveForSearch(ctx, a)
	if err != nil {
		return nil, err
	}
	if len(c.unready) > 0 {
		return nil, core.Errorf(core.ErrTimeout, "%s is still loading the project, and would rename only a part; nothing was changed, so try again", c.unready[0].name())
	}
	edits, err := c.askRename(ctx, m, a.word, newName)
	if err := cmp.Or(m.in.checkLoaded(), err); err != nil {
		return nil, err
	}
	plan := &renamePlan{Renaming: Renaming{OldName: a.word, NewName: newName, Files: slices.Sorted(maps.Keys(edits))}}
	if err := c.rewrite(ctx, plan, edits); err != nil {
		return nil, err
	}
	var changed []place
	for _, name := range plan.Files {
		changed = append(changed, place{name: name})
	}
	if err := c.noteSkipped(ctx, m, a.word, changed); err != nil {
		return nil, err
	}
	if err := c.findRemaining(ctx, m.in, plan); err != nil {
		return nil, err
	}
	// The server may have read any file since the snapshot, and a use may have been added to one.
	now, err := c.scan(ctx)
	if err != nil {
		return nil, err
	}
	if since := m.in.changesUpTo(now); len(since) > 0 {
		return nil, core.Errorf(core.ErrConflict, "%s changed during the rename; nothing was changed, so try again", some(since))
	}
	plan.Incomplete, plan.Notes = c.gaps, c.notes
	return plan, nil
}

// askRename returns the edits of each file, all of which are the project's own source.
func (c *call) askRename(ctx context.Context, m match, oldName, newName string) (map[string][]protocol.TextEdit, error) {
	// At an import, a server renames only the local name.
	if m.declaration == nil && len(m.definitions) == 1 && c.spells(ctx, m.definitions[0], oldName) {
		m.place = m.definitions[0]
	}
	if !c.snapshot.Has(m.name) {
		return nil, core.Errorf(core.ErrDenied, "%s is not declared in the project's own source", oldName)
	}
	// Servers differ on whether a byte order mark that they read themselves counts as a character.
	files, err := c.mentioning(ctx, &m.in.Server, oldName)
	if err != nil {
		return nil, err
	}
	for _, name := range files {
		if text, err := c.reader.Text(ctx, name); err == nil && (text.Mark != "" || name == m.name) {
			m.in.setText(name, text, false)
		}
	}
	params := m.in.at(m.place)
	params["newName"] = newName
	var edit protocol.WorkspaceEdit
	if err := m.in.client.Call(ctx, "textDocument/rename", params, &edit); err != nil {
		return nil, err
	}
	edits, err := c.editsByFile(edit)
	if err != nil || !m.in.renamesOnlyIncluded {
		return edits, err
	}
	return edits, c.renameExcluded(ctx, m, oldName, newName, edits)
}

// renameExcluded adds edits for the references in the project's files that have none.
func (c *call) renameExcluded(ctx context.Context, m match, oldName, newName string, edits map[string][]protocol.TextEdit) error {
	references, err := m.locations(ctx, "textDocument/references")
	included := maps.Clone(edits)
	for _, reference := range references {
		name, ok := c.locate(reference.URI)
		if ok && included[name] == nil && c.snapshot.Has(name) && c.spells(ctx, place{name, reference.Range.Start}, oldName) {
			edits[name] = append(edits[name], protocol.TextEdit{Range: reference.Range, NewText: newName})
		}
	}
	return err
}

func (c *call) spells(ctx context.Context, p place, word string) bool {
	text, err := c.text(ctx, p.name)
	if err != nil {
		return filepath.IsAbs(p.name) // which is then refused
	}
	offset, ok := text.Offset(p.position)
	return ok && strings.HasPrefix(text.Body[offset:], word)
}

func (c *call) editsByFile(edit protocol.WorkspaceEdit) (map[string][]protocol.TextEdit, error) {
	byURI := edit.Changes
	if len(edit.DocumentChanges) > 0 {
		byURI = map[string][]protocol.TextEdit{}
	}
	for _, change := range edit.DocumentChanges {
		if change.Kind != "" {
			return nil, core.Errorf(core.ErrDenied, "this rename would also move or make files, which lsp_rename does not do; nothing was changed")
		}
		byURI[change.TextDocument.URI] = append(byURI[change.TextDocument.URI], change.Edits...)
	}
	edits := map[string][]protocol.TextEdit{}
	for uri, list := range byURI {
		name, ok := c.locate(uri)
		switch {
		case len(list) == 0:
			continue
		case !ok || !filepath.IsAbs(name) && !c.reader.Paths.Allows(name, core.WriteAccess):
			return nil, core.Errorf(core.ErrDenied, "the rename would change a protected path; nothing was changed")
		case !c.snapshot.Has(name) || c.serverOf(name) == nil:
			return nil, core.Errorf(core.ErrDenied, "the rename would change %s, which is not the project's own source; nothing was changed", source.Abridge(name))
		}
		edits[name] = append(edits[name], list...)
	}
	if len(edits) == 0 {
		return nil, core.Errorf(core.ErrFailed, "the language server cannot rename that")
	}
	return edits, nil
}

func (c *call) rewrite(ctx context.Context, plan *renamePlan, edits map[string][]protocol.TextEdit) error {
	var total int64
	for _, name := range plan.Files {
		total += c.snapshot.Files[name].Size
	}
	if total > maxRenamedBytes {
		return core.Errorf(core.ErrTooLarge, "the files of this rename have more than 64 MiB")
	}
	const copies = 3 // the old text, the new, and that in the making
	if _, err := core.Reserve(ctx, copies*total); err != nil {
		return err
	}
	for _, name := range plan.Files {
		old, err := c.reader.Load(ctx, name)
		if err != nil {
			return err
		}
		text := source.NewText(old.Content)
		body, starts, err := applyEdits(text, edits[name], plan.OldName, plan.NewName)
		if err != nil && strings.Contains(strings.ReplaceAll(text.Body, "\r\n", ""), "\r") {
			return core.Errorf(core.ErrInvalidInput, "%s has a CR with no LF after it, which the server does not take for a line's end; nothing was changed", name)
		}
		if err != nil {
			return core.Errorf(core.ErrConflict, "the server's edit of %s %w; nothing was changed", name, err)
		}
		content := []byte(text.Mark + body)
		plan.changes = append(plan.changes, core.FileChange{Path: name, Old: old, New: core.FileState{Exists: true, Content: content}})
		plan.TotalChanges += listLines(&plan.Changes, maxShownChanges, name, source.NewText(content), starts)
	}
	return nil
}

// applyEdits returns the new body, and where each edit starts in it. Each must touch the
// old name and bring the new one, so that a server which counts lines or characters in
// another way than we do changes nothing.
func applyEdits(text *source.Text, edits []protocol.TextEdit, oldName, newName string) (body string, starts []int, _ error) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b protocol.TextEdit) int { return comparePositions(a.Range.Start, b.Range.Start) })
	var out strings.Builder
	done := 0
	for _, edit := range slices.Compact(edits) {
		start, startOK := text.Offset(edit.Range.Start)
		end, endOK := text.Offset(edit.Range.End)
		line := edit.Range.Start.Line + 1
		if !startOK || !endOK || end < start {
			return "", nil, fmt.Errorf("lies outside the text of line %d", line)
		}
		if start < done {
			return "", nil, fmt.Errorf("overlaps another on line %d", line)
		}
		beside := start == end && (strings.HasSuffix(text.Body[:start], oldName) || strings.HasPrefix(text.Body[end:], oldName))
		if !beside && !source.HasWord(text.Body[start:end], oldName) || !strings.Contains(edit.NewText, newName) {
			return "", nil, fmt.Errorf("is not a change of %s on line %d", oldName, line)
		}
		out.WriteString(text.Body[done:start])
		starts = append(starts, out.Len())
		out.WriteString(edit.NewText)
		done = end
	}
	return out.String() + text.Body[done:], starts, nil
}

// findRemaining lists where the old name would still stand.
func (c *call) findRemaining(ctx context.Context, in *instance, plan *renamePlan) error {
	files, err := c.mentioning(ctx, &in.Server, plan.OldName)
	for _, name := range files {
		text, err := c.reader.Text(ctx, name)
		if err != nil {
			return err
		}
		if i, changed := slices.BinarySearch(plan.Files, name); changed {
			text = source.NewText(plan.changes[i].New.Content)
		}
		plan.TotalRemaining += listLines(&plan.Remaining, maxShownRemaining, name, text, slices.Collect(source.Words(text.Body, plan.OldName)))
	}
	return err
}

// listLines adds the lines of ascending offsets to a list until that is full, and counts them all.
func listLines(list *[]Item, most int, name string, text *source.Text, offsets []int) (lines int) {
	end := -1 // of the last line that was counted
	for _, offset := range offsets {
		if offset <= end {
			continue
		}
		end = offset + strings.IndexAny(text.Body[offset:], "\r\n")
		if end < offset {
			end = len(text.Body)
		}
		lines++
		if len(*list) < most {
			p := text.Position(offset)
			*list = append(*list, Item{Path: name, Line: p.Line + 1, Text: text.Excerpt(p)})
		}
	}
	return lines
}

// String ends with the matches that remain.
func (r *Renaming) String() string {
	what := fmt.Sprintf("%s to %s on %s in %s", r.OldName, r.NewName, count(r.TotalChanges, "line"), count(len(r.Files), "file"))
	lines := []string{"Renamed " + what + ": " + some(r.Files)}
	if !r.Applied {
		lines = append([]string{"Preview; apply=true renames " + what + ":"}, listing(r.Changes, r.TotalChanges)...)
	}
	lines = slices.Concat(lines, incompleteLines(r.Incomplete), r.Notes)
	if r.TotalRemaining == 0 {
		return strings.Join(append(lines, fmt.Sprintf("The word %s remains in none of this language's files that may be read.", r.OldName)), "\n")
	}
	lines = append(lines, fmt.Sprintf("The word %s remains on %s. Check that none is a missed use:", r.OldName, count(r.TotalRemaining, "line")))
	return strings.Join(append(lines, listing(r.Remaining, r.TotalRemaining)...), "\n")
}

func listing(items []Item, total int) []string {
	lines := itemLines(items)
	if total > len(items) {
		lines = append(lines, fmt.Sprintf("and %d more", total-len(items)))
	}
	return lines
}

package lsp

import (
	"context"
	"path"
	"slices"
	"strings"

	"example.com/toolports.git/tools-code/internal/source"
)

// dependents returns the nearest other files that hold a name whose declaration has changed.
func (c *call) dependents(ctx context.Context, e *edit, in *instance, changed []string) []string {
	var names []string
	for _, name := range changed[:min(len(changed), maxEditedFiles)] {
		now, err := c.text(ctx, name)
		if err != nil {
			now = source.NewText(nil)
		}
		if e.old[name] == nil {
			continue
		}
		in.setText(name, e.old[name], true)
		outline, _ := in.outline(ctx, name) // without it, the result still says which files were checked
		names = append(names, changedNames(outline, e.old[name], now)...)
	}
	// This puts the new texts back, even when the time is up.
	_ = in.catchUp(context.WithoutCancel(ctx), c.snapshot) // it fails only when its context ends
	if len(names) == 0 {
		return nil
	}
	others := slices.DeleteFunc(c.sources("."), func(name string) bool { return !in.isSource(name) || slices.Contains(changed, name) })
	searching, cancel := context.WithTimeout(ctx, c.opts.EditTimeout/4)
	defer cancel()
	slices.SortStableFunc(others, func(a, b string) int { return sharedFolders(b, changed[0]) - sharedFolders(a, changed[0]) })
	var found []string
	for _, name := range others {
		holding, err := c.search(searching, []string{name}, names)
		if len(holding) > 0 && c.isBuilt(ctx, in, name) {
			found = append(found, name)
		}
		if err != nil || len(found) > maxDependents {
			e.notes = append(e.notes, "More files may use what was changed; lsp diagnostics checks a folder.")
			break
		}
	}
	return found[:min(len(found), maxDependents)]
}

// changedNames returns the names in an old text's outline whose declarations lie in the
// lines that have changed. A change to a function's body alone breaks no other file.
func changedNames(outline []declaration, old, now *source.Text) (names []string) {
	first, end, endNow := 0, old.Lines(), now.Lines()
	for first < min(end, endNow) && old.Line(first) == now.Line(first) {
		first++
	}
	for first < min(end, endNow) && old.Line(end-1) == now.Line(endNow-1) {
		end, endNow = end-1, endNow-1
	}
	for i, d := range outline {
		last := d.whole.End.Line
		if d.kind.IsFunction() {
			last = signatureEnd(old, d)
		}
		if d.local || d.start.Line >= end || first > last {
			continue
		}
		// A change inside one of a type's members is that member's own.
		inMember := slices.ContainsFunc(outline[i+1:], func(member declaration) bool {
			return member.kind.IsFunction() && member.whole.Start.Line <= first && end <= member.whole.End.Line+1 && member.start.Line > d.start.Line
		})
		if !inMember {
			names = addOnce(names, bareName(d.label))
		}
	}
	return names
}

func signatureEnd(text *source.Text, d declaration) int {
	last := min(d.whole.End.Line, text.Lines())
	for n := max(d.start.Line, 0); n < last; n++ {
		if line := strings.TrimSpace(text.Line(n)); strings.HasSuffix(line, "{") || strings.HasSuffix(line, ":") {
			return n
		}
	}
	return last
}

func sharedFolders(a, b string) (n int) {
	others := strings.Split(path.Dir(b), "/")
	for i, name := range strings.Split(path.Dir(a), "/") {
		if i == len(others) || name != others[i] {
			break
		}
		n++
	}
	return n
}

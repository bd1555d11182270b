package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/source"
)

const (
	// maxEditedFiles and maxDependents are how many files are checked after a write.
	maxEditedFiles, maxDependents = 25, 10
	// maxShownErrors is how many of its errors a result lists.
	maxShownErrors = 10
)

// An edit is what one call did to the source files.
type edit struct {
	before *source.Snapshot
	// old has the earlier text of the files, where that is known.
	old map[string]*source.Text

	// checked are the files whose errors are known, and unchecked says why others' are not.
	checked, unchecked []string
	errors             []finding
	// uncompared says that some of the errors may have been there before.
	uncompared bool
	notes      []string
}

// oldTextsKey lets a rename add to edit.old, since its input names no files.
type oldTextsKey struct{}

// Around is for [core.Options.Around]. After a call that has changed source files, it adds
// the errors that this introduced to the result's text. It never makes the call fail.
func (s *Servers) Around(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
	if req.Effects.ReadOnly {
		return run(ctx)
	}
	e, scanErr := s.beforeEdit(ctx, req.Effects.Resources)
	result, err := run(context.WithValue(ctx, oldTextsKey{}, e.old))
	if err != nil {
		return result, err
	}
	text := ""
	if scanErr == nil {
		text, scanErr = s.afterEdit(ctx, e)
	}
	if scanErr != nil {
		text = "[lsp] The call succeeded, and what it changed was not checked: " + whyUnchecked(scanErr) + "."
	}
	if text != "" {
		result.Text = strings.TrimSuffix(core.CapText(result.Text, core.OutputLimit(ctx)-len(text)-1), "\n") + "\n" + text
	}
	return result, nil
}

func (s *Servers) beforeEdit(ctx context.Context, named []core.Resource) (_ *edit, err error) {
	e := &edit{old: map[string]*source.Text{}}
	e.before, err = s.scan(ctx)
	if err != nil {
		return e, err
	}
	e.before.Settle()
	for _, resource := range named {
		name := s.reader.Name(resource.Name)
		if resource.Kind != "path" || !e.before.Has(name) || len(e.old) == maxEditedFiles {
			continue
		}
		if text, err := s.reader.Text(ctx, name); err == nil {
			e.old[name] = text
		}
	}
	return e, nil
}

// afterEdit returns what to add to the result, which is "" if no source file has changed.
func (s *Servers) afterEdit(ctx context.Context, e *edit) (text string, _ error) {
	now, err := s.scan(ctx)
	if err != nil {
		return "", err
	}
	changed := slices.DeleteFunc(source.Differences(e.before.Files, now.Files), func(name string) bool { return s.serverOf(name) == nil })
	if len(changed) == 0 {
		return "", nil
	}
	deadline := time.Now().Add(s.opts.EditTimeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err = s.owners.Use(ctx, func(ctx context.Context, o *owner) error {
		o.begin(e.before)
		return s.newCall(o, now, deadline).run(ctx, func(ctx context.Context, c *call) error {
			for i := range s.list {
				files := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !s.list[i].isSource(name) })
				if len(files) > 0 {
					c.checkEdit(ctx, e, &s.list[i], files)
				}
			}
			return nil
		})
	})
	if err != nil {
		return "", err
	}
	return e.String(), nil
}

// checkEdit checks one language's changed files, and those that use what they declared. Only
// if there are errors is the server shown the old text, to tell which were there before.
func (c *call) checkEdit(ctx context.Context, e *edit, server *Server, changed []string) {
	e.recallOpenTexts(c.owner.instances[server.Language], changed)
	files := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !c.snapshot.Has(name) })
	in, err := c.useReady(ctx, server)
	if err != nil {
		e.leaveOut(changed, err)
		return
	}
	if len(files) > maxEditedFiles {
		e.leaveOut(files[maxEditedFiles:], errors.New("a write has only so many checked"))
		files = files[:maxEditedFiles]
	}
	if in.checksLess != "" {
		e.notes = append(e.notes, in.checksLess+".")
	}
	if trouble := in.reportedTrouble(); trouble != "" {
		e.notes = append(e.notes, fmt.Sprintf("%s reports: %s", in.name(), trouble))
	}
	dependents := c.dependents(ctx, e, in, changed)
	failing := map[string][]finding{}
	for _, name := range slices.Concat(files, dependents) {
		found, err := in.check(ctx, name)
		if err != nil {
			e.leaveOut([]string{name}, err)
			continue
		}
		e.checked = append(e.checked, name)
		found = slices.DeleteFunc(found, func(f finding) bool { return !f.isError })
		if len(found) > 0 {
			failing[name], c.owner.due[name] = found, true
		}
	}
	if len(failing) > 0 {
		c.compare(ctx, e, in, changed, failing)
	}
}

// recallOpenTexts takes old texts from the documents that the server had before the write.
func (e *edit) recallOpenTexts(in *instance, changed []string) {
	if in == nil {
		return
	}
	for _, name := range changed {
		doc := in.documents[name]
		if doc != nil && !doc.outdated && e.old[name] == nil && in.snapshot.Files[name] == e.before.Files[name] {
			e.old[name] = doc.text
		}
	}
}

// showOld gives the server the old texts, until its next catchUp. It reports whether it had them all.
func (e *edit) showOld(in *instance, changed []string) (all bool) {
	all = true
	for _, name := range changed {
		if e.old[name] != nil {
			in.setText(name, e.old[name], true)
		} else if e.before.Has(name) {
			all = false
		}
	}
	return all
}

// compare keeps the errors that the old texts do not have.
func (c *call) compare(ctx context.Context, e *edit, in *instance, changed []string, failing map[string][]finding) {
	known := e.showOld(in, changed)
	for _, name := range slices.Sorted(maps.Keys(failing)) {
		var earlier []finding
		var err error
		switch {
		case !e.before.Has(name):
		case known:
			earlier, err = in.check(ctx, name)
		default:
			e.uncompared = true
		}
		if _, remembered := c.owner.known[name]; known && err == nil && !remembered {
			c.owner.known[name] = earlier
		}
		e.uncompared = e.uncompared || err != nil
		markNew(failing[name], earlier)
		old := slices.DeleteFunc(slices.Clone(failing[name]), func(f finding) bool { return f.isNew })
		if len(old) > 0 {
			e.notes = append(e.notes, fmt.Sprintf("%s still has %s from before.", shownPath(name), count(len(old), "error")))
		}
		e.errors = append(e.errors, slices.DeleteFunc(failing[name], func(f finding) bool { return !f.isNew })...)
	}
}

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
		found = append(found, holding...)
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
		// A change inside one of a type's members is that member's own.
		inMember := slices.ContainsFunc(outline[i+1:], func(member declaration) bool {
			return member.kind.IsFunction() && member.whole.Start.Line <= first && end <= member.whole.End.Line+1 && member.start.Line > d.start.Line
		})
		if !d.local && !inMember && d.start.Line < end && first <= last {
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

func (e *edit) leaveOut(files []string, err error) {
	const maxLines = 3
	line := fmt.Sprintf("Not checked: %s (%s).", some(files), whyUnchecked(err))
	if len(e.unchecked) >= maxLines {
		e.unchecked, line = e.unchecked[:maxLines], "More files were not checked; ask lsp for diagnostics."
	}
	e.unchecked = append(e.unchecked, line)
}

func (e *edit) String() string {
	var lines []string
	switch {
	case len(e.errors) > 0 && e.uncompared:
		lines = append(lines, fmt.Sprintf("[lsp] The change was made. The code now has %s, perhaps from before:", count(len(e.errors), "error")))
	case len(e.errors) > 0:
		lines = append(lines, fmt.Sprintf("[lsp] The change was made, and it introduced %s:", count(len(e.errors), "error")))
	case len(e.checked) > 0:
		lines = append(lines, "[lsp] No new errors in "+some(e.checked)+".")
	case len(e.unchecked) > 0:
		lines = append(lines, "[lsp] The change was made.")
	default:
		return ""
	}
	var items []Item
	for _, f := range e.errors[:min(len(e.errors), maxShownErrors)] {
		items = append(items, Item{Path: f.name, Line: f.line, Text: core.Clip(f.message, 250)})
	}
	lines = append(lines, itemLines(items)...)
	if len(e.errors) > len(items) {
		lines = append(lines, fmt.Sprintf("%d more: ask lsp for diagnostics.", len(e.errors)-len(items)))
	}
	if len(e.errors) > 0 {
		lines = append(lines, "Checked: "+some(e.checked)+".")
	}
	const maxNotes = 5
	return strings.Join(slices.Concat(lines, e.unchecked, e.notes[:min(len(e.notes), maxNotes)]), "\n")
}

package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

	// checked are the files whose errors are known, and unchecked has the others by the reason.
	checked   []string
	unchecked map[string][]string
	errors    []finding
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
	e := &edit{old: map[string]*source.Text{}, unchecked: map[string][]string{}}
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
	// The other files leave a third of the time for the comparison.
	hurried, cancel := context.WithDeadline(ctx, c.readyBy.Add(-c.opts.EditTimeout/3))
	defer cancel()
	for i, name := range slices.Concat(files, dependents) {
		checking := ctx
		if i >= len(files) {
			checking = hurried
		}
		found, err := in.check(checking, name)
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

func (e *edit) leaveOut(files []string, err error) {
	why := whyUnchecked(err)
	e.unchecked[why] = append(e.unchecked[why], files...)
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
	var remarks []string
	for _, why := range slices.Sorted(maps.Keys(e.unchecked)) {
		remarks = append(remarks, fmt.Sprintf("Not checked: %s (%s).", some(e.unchecked[why]), why))
	}
	const maxRemarks = 6
	remarks = append(remarks, e.notes...)
	if len(remarks) > maxRemarks {
		remarks = append(remarks[:maxRemarks], "There is more; ask lsp for diagnostics.")
	}
	return strings.Join(append(lines, remarks...), "\n")
}

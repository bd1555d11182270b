package undo

import (
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/tools-fs/internal/ledger"
)

// steps sorts the findings by whose they are.
func (h *History) steps(findings []finding, claims []claim) (steps []ledger.Step) {
	origins := originsOf(findings)
	for _, f := range findings {
		c, label, uncertain := blame(f, claims)
		if c == nil || !isChange(f) || uncertain && !f.before.State.Recorded() && f.before.State == f.after.State { // as a server's log grows
			continue
		}
		i := slices.IndexFunc(steps, func(s ledger.Step) bool { return s.Label == label && s.Uncertain == uncertain })
		if i < 0 {
			i = len(steps)
			steps = append(steps, ledger.Step{Number: h.ledger.LastStep() + i + 1, Time: time.Now(), Label: label, Uncertain: uncertain})
		}
		change := ledger.Change{Path: f.path, Before: f.before.State, After: f.after.State}
		if change.Before.Kind == ledger.Absent && (origins.unrecorded(f, c) || h.patchesUnrecorded(c)) {
			change.Before.Kind = ledger.Elsewhere
		}
		steps[i].Changes = append(steps[i].Changes, change)
	}
	return steps
}

// isChange is false for a new stamp alone, and for what a step must not name.
func isChange(f finding) bool {
	before, after := f.before.State, f.after.State
	same := before == after && (before.Recorded() || sameContent(f.before.Stamp, f.after.Stamp))
	return !same && !f.revealed && before.Kind != ledger.Protected && after.Kind != ledger.Protected
}

// blame returns the window and the step that a finding belongs to, or nil if it is the user's.
func blame(f finding, claims []claim) (owner *claim, label string, uncertain bool) {
	for i := range claims {
		c := &claims[i]
		switch {
		case !c.scope.touches(f.path):
		case c.Background:
			owner, label, uncertain = c, "between calls, while a background process ran", true
		case c.ended == nil:
			return c, c.Label, false
		case f.stamp.Changed <= c.ended.UnixNano(), finishesBatch(f, c):
			return c, c.Label + " (interrupted)", false
		default:
			owner, label, uncertain = c, "during or after an interrupted "+c.Label, true
		}
	}
	return owner, label, uncertain
}

// finishesBatch recognises what the next process has done, to finish a dead one's change of
// several files: their content was written in time, and only renamed later.
func finishesBatch(f finding, c *claim) bool {
	before, after := f.before.State, f.after.State
	writtenInTime := after.Kind == ledger.File && after.Content != before.Content && f.stamp.Modified <= c.ended.UnixNano()
	switch c.Label {
	case "apply_patch": // whose scope is just its files
		return writtenInTime || after.Kind == ledger.Absent
	case "replace_text", "ast_edit":
		return writtenInTime && before.Kind == ledger.File
	}
	return false
}

// origins tell a file that a step made from one that it brought from where nothing is recorded.
// That may be the only copy, so no undo deletes it.
type origins struct {
	// recorded are the files that have left a recorded path.
	recorded map[int64]bool
	// vanished are the unrecorded paths that have gone.
	vanished []finding
	// moved are the new paths of those.
	moved scope
}

func originsOf(findings []finding) *origins {
	o := &origins{recorded: map[int64]bool{}, moved: scope{}}
	for _, f := range findings {
		if f.before.State.Recorded() {
			o.recorded[f.before.Stamp.File] = true
		} else if f.after.State.Kind == ledger.Absent && f.before.State.Kind != ledger.Protected {
			o.vanished = append(o.vanished, f)
		}
	}
	return o
}

// unrecorded must be asked about a folder before what it holds.
func (o *origins) unrecorded(f finding, c *claim) bool {
	const clockSlack = 20 * time.Millisecond
	if o.moved.holds(f.path) || !f.born.IsZero() && f.born.Before(c.Opened.Add(-clockSlack)) && !o.recorded[f.stamp.File] {
		return true
	}
	for _, old := range o.vanished {
		packed := f.after.State.Kind == ledger.File && strings.HasPrefix(f.path, old.path+".") // as by gzip or tar
		if packed || sameContent(old.before.Stamp, f.stamp) {
			o.moved.add(strings.Split(f.path, "/"))
			return true
		}
	}
	return false
}

// patchesUnrecorded reports whether a patch names an unrecorded file. It moves one by writing a new one.
func (h *History) patchesUnrecorded(c *claim) bool {
	if c.patchesUnrecorded == nil {
		c.patchesUnrecorded = new(c.Label == "apply_patch" && slices.ContainsFunc(c.Scope, func(name string) bool { return !h.stateOf(name).Recorded() }))
	}
	return *c.patchesUnrecorded
}

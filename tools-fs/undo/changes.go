package undo

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/ledger"
	"example.com/toolports.git/tools-fs/internal/text"
)

const (
	// maxDiffBytes is the largest file whose lines are compared.
	maxDiffBytes = 1 << 20
	maxListed    = 50
)

// ChangesArgs are the arguments of changes.
type ChangesArgs struct {
	Step   int    `json:"step,omitempty" min:"0"`
	Path   string `json:"path,omitempty"`
	Offset int    `json:"offset,omitempty" min:"0"`
}

// Changes is a page of the steps, or of one step's diff.
type Changes struct {
	// Steps are the newest first.
	Steps []Step `json:"steps"`
	// Diff is set if one step was asked for.
	Diff string `json:"diff,omitempty"`
	// NextOffset counts steps, or the lines of a diff.
	NextOffset int `json:"next_offset,omitempty"`
	// Dropped is the number of the newest step that is gone, for lack of room.
	Dropped    int        `json:"dropped,omitempty"`
	Unrecorded Unrecorded `json:"unrecorded,omitzero"`
}

// A Step is what one call changed.
type Step struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	// Label names the tool, and its program or database.
	Label string `json:"label"`
	// Uncertain says that no call was running, so the user may have made these changes.
	Uncertain bool     `json:"uncertain,omitempty"`
	Added     []string `json:"added,omitempty"`
	Changed   []string `json:"changed,omitempty"`
	Deleted   []string `json:"deleted,omitempty"`
	// Unrecorded changed too, and cannot be put back.
	Unrecorded []string `json:"unrecorded,omitempty"`
}

func (s Step) line() string {
	var parts []string
	for i, paths := range [][]string{s.Added, s.Changed, s.Deleted, s.Unrecorded} {
		if len(paths) > 0 {
			parts = append(parts, []string{"added ", "changed ", "deleted ", "not recorded: "}[i]+someOf(paths, 5))
		}
	}
	return fmt.Sprintf("%d %s %s: %s", s.Number, s.Time.Format("01-02 15:04"), s.Label, strings.Join(parts, "; "))
}

// Unrecorded is what the workspace was last seen to hold, and no undo touches.
type Unrecorded struct {
	Paths []Left `json:"paths,omitempty"`
	// Denied counts the paths that the path policy protects.
	Denied int `json:"denied,omitempty"`
}

func (u Unrecorded) lines() []string {
	var parts []string
	for _, l := range u.Paths[:min(len(u.Paths), 10)] {
		parts = append(parts, display(l.Path)+" ("+string(l.Reason)+")")
	}
	if more := len(u.Paths) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprint(more, " more"))
	}
	if u.Denied > 0 {
		parts = append(parts, fmt.Sprint(u.Denied, " protected"))
	}
	if parts == nil {
		return nil
	}
	return []string{"[never recorded or undone: " + strings.Join(parts, ", ") + "]"}
}

func (h *History) unrecorded() (u Unrecorded) {
	for dir, entries := range h.ledger.Tree {
		for name, entry := range entries {
			if entry.State.Recorded() {
				continue
			}
			if full := path.Join(dir, name); entry.State.Kind == ledger.Repository && h.mayShow(dir) || h.mayShow(full) && entry.State.Kind != ledger.Protected {
				u.Paths = append(u.Paths, Left{Path: full, Reason: reasons[entry.State.Kind]})
			} else {
				u.Denied++
			}
		}
	}
	slices.SortFunc(u.Paths, func(a, b Left) int {
		return cmp.Or(strings.Count(a.Path, "/")-strings.Count(b.Path, "/"), strings.Compare(a.Path, b.Path))
	})
	return u
}

// String returns the page as changes shows it.
func (c *Changes) String() string {
	var lines []string
	for _, step := range c.Steps {
		lines = append(lines, step.line())
	}
	if len(lines) == 0 {
		lines = append(lines, "No step has changed anything there.")
	}
	if c.Diff != "" {
		lines = append(lines, c.Diff)
	}
	if c.NextOffset > 0 {
		lines = append(lines, fmt.Sprintf("[more follow; continue with offset=%d]", c.NextOffset))
	}
	if c.Dropped > 0 {
		lines = append(lines, fmt.Sprintf("[the steps up to %d were dropped for room]", c.Dropped))
	}
	return strings.Join(append(lines, c.Unrecorded.lines()...), "\n")
}

// Changes lists the steps, or with Step shows what one of them changed.
func (h *History) Changes(ctx context.Context, args ChangesArgs) (*Changes, error) {
	chosen, err := h.chosenScope([]string{cmp.Or(args.Path, ".")})
	if err != nil {
		return nil, err
	}
	page := &Changes{Steps: []Step{}}
	err = h.locked(ctx, func(ctx context.Context) error {
		if err := h.catchUp(ctx); err != nil {
			return err
		}
		if args.Step != 0 {
			return h.showStep(ctx, page, args, chosen)
		}
		h.listSteps(ctx, page, args.Offset, chosen)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return page, nil
}

// room leaves some of the page for the closing notes.
func room(ctx context.Context) int { return core.OutputLimit(ctx) * 7 / 8 }

func (h *History) listSteps(ctx context.Context, page *Changes, offset int, chosen scope) {
	page.Dropped, page.Unrecorded = h.ledger.Dropped, h.unrecorded()
	seen, left := 0, room(ctx)
	for _, step := range slices.Backward(h.ledger.Steps) {
		if !touches(step, chosen) {
			continue
		}
		seen++
		if seen <= offset {
			continue
		}
		shown, _ := h.describe(step, chosen)
		left -= len(shown.line()) + 1
		if len(page.Steps) == maxListed || left < 0 && len(page.Steps) > 0 {
			page.NextOffset = seen - 1
			return
		}
		page.Steps = append(page.Steps, shown)
	}
}

// describe also returns the changes that may be shown.
func (h *History) describe(step ledger.Step, chosen scope) (s Step, shown []ledger.Change) {
	s = Step{Number: step.Number, Time: step.Time, Label: step.Label, Uncertain: step.Uncertain}
	for _, c := range step.Changes {
		isRepository := c.Before.Kind == ledger.Repository || c.After.Kind == ledger.Repository
		if !chosen.holds(c.Path) || !h.mayShow(c.Path) && !isRepository {
			continue
		}
		list := &s.Changed
		switch {
		case !c.Before.Recorded() || !c.After.Recorded():
			list = &s.Unrecorded
		case c.Before.Kind == ledger.Absent:
			list = &s.Added
		case c.After.Kind == ledger.Absent:
			list = &s.Deleted
		}
		*list, shown = append(*list, c.Path), append(shown, c)
	}
	return s, shown
}

func (h *History) showStep(ctx context.Context, page *Changes, args ChangesArgs, chosen scope) error {
	l := h.ledger
	if args.Step <= l.Dropped || args.Step > l.LastStep() {
		return core.Errorf(core.ErrNotFound, "there is no step %d; changes with no step lists them", args.Step)
	}
	step, changes := h.describe(l.Steps[args.Step-l.Dropped-1], chosen)
	page.Steps = append(page.Steps, step)
	var lines []string
	seen, left := 0, room(ctx)-len(step.line())
	defer func() { page.Diff = strings.Join(lines, "\n") }()
	for _, c := range changes {
		if err := core.ContextError(ctx); err != nil {
			return err
		}
		for _, line := range text.Lines(h.diff(c)) {
			seen++
			if seen <= args.Offset {
				continue
			}
			line = core.Clip(line, text.MaxLineBytes)
			left -= len(line) + 1
			if left < 0 && len(lines) > 0 {
				page.NextOffset = seen - 1
				return nil
			}
			lines = append(lines, line)
		}
	}
	return nil
}

func (h *History) diff(c ledger.Change) string {
	name := display(c.Path)
	summary := name + ": " + describeState(c.Before) + ", then " + describeState(c.After) + "\n"
	before, beforeIsText := h.textOf(c.Before)
	after, afterIsText := h.textOf(c.After)
	if !beforeIsText || !afterIsText || before == after {
		return summary
	}
	from, to := "a/"+name, "b/"+name
	if c.Before.Kind == ledger.Absent {
		from = "/dev/null"
	}
	if c.After.Kind == ledger.Absent {
		to = "/dev/null"
	}
	if c.Before.Kind != c.After.Kind || c.Before.Mode == c.After.Mode {
		summary = ""
	}
	return summary + udiff.Unified(from, to, before, after)
}

// textOf takes an absent file for an empty one.
func (h *History) textOf(s ledger.State) (_ string, isText bool) {
	if s.Kind != ledger.File || s.Size > maxDiffBytes {
		return "", s.Kind == ledger.Absent
	}
	content, err := h.ledger.Get(s.Content)
	doc, isText := text.Parse(content)
	if err != nil || !isText {
		return "", false
	}
	return doc.Text, true
}

func describeState(s ledger.State) string {
	switch s.Kind {
	case ledger.Absent:
		return "absent"
	case ledger.File:
		return fmt.Sprintf("a file of %d bytes, mode %o", s.Size, s.Mode)
	case ledger.Folder:
		return fmt.Sprintf("a folder, mode %o", s.Mode.Perm())
	case ledger.Link:
		return "a link to " + confine.Quote(s.Content)
	}
	return "not recorded (" + string(reasons[s.Kind]) + ")"
}

// display quotes a name that could otherwise pass for more lines of output.
func display(name string) string {
	if confine.Addressable(name) {
		return core.Clip(name, 200)
	}
	return strconv.Quote(core.Clip(name, 200))
}

func someOf(paths []string, most int) string {
	var shown []string
	for _, name := range paths[:min(len(paths), most)] {
		shown = append(shown, display(name))
	}
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(paths)-most)
	}
	return strings.Join(shown, ", ")
}

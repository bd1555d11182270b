package undo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/ledger"
)

// UndoArgs are the arguments of undo.
type UndoArgs struct {
	To     *int     `json:"to,omitempty" min:"0" desc:"The last step to keep; 0 undoes all. Default: undo the last one"`
	Paths  []string `json:"paths,omitempty" desc:"Only these files or folders"`
	DryRun bool     `json:"dry_run,omitempty"`
}

// Undone says what an undo did, or would do.
type Undone struct {
	// To is the last step that was kept.
	To int `json:"to"`
	// Step is the undo's own, or zero if it changed nothing.
	Step     int      `json:"step,omitempty"`
	DryRun   bool     `json:"dry_run,omitempty"`
	Restored []string `json:"restored,omitempty"`
	Removed  []string `json:"removed,omitempty"`
	// Left are the paths that the steps changed, and that were not put back.
	Left []Left `json:"left,omitempty"`
	// Unrecorded is all that the workspace holds and no undo touches.
	Unrecorded Unrecorded `json:"unrecorded,omitzero"`

	// earlier is the step that was perhaps meant, where the last one has nothing to put back.
	earlier Step
}

// A Left is a path that an undo leaves as it is.
type Left struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
	// Error is set for [Failed].
	Error string `json:"error,omitempty"`
}

// A Reason says why a path is not put back.
type Reason string

// The reasons. Those from Ignored on say why a path was not recorded.
const (
	Conflict  Reason = "conflict"
	Uncertain Reason = "uncertain"
	InUse     Reason = "in use"
	Occupied  Reason = "occupied"
	ReadOnly  Reason = "read-only"
	Damaged   Reason = "damaged"
	Failed    Reason = "failed"

	Ignored    Reason = "ignored"
	TooLarge   Reason = "too large"
	NoRoom     Reason = "no room"
	Repository Reason = "repository"
	Special    Reason = "special"
	Unreadable Reason = "unreadable"
	Elsewhere  Reason = "from elsewhere"
)

var reasons = map[ledger.Kind]Reason{
	ledger.Ignored: Ignored, ledger.TooLarge: TooLarge, ledger.NoRoom: NoRoom, ledger.Protected: ReadOnly,
	ledger.Repository: Repository, ledger.Special: Special, ledger.Unreadable: Unreadable, ledger.Elsewhere: Elsewhere,
}

var explanations = map[Reason]string{
	Conflict:  "conflict, since someone else changed it too",
	Uncertain: "changed between calls, perhaps by the user; to undo that too, name it in paths",
	InUse:     "a program has that database open",
	Elsewhere: "it came from a path that is not recorded, and may be the only copy",
	Occupied:  "the folder holds other things",
	ReadOnly:  "the path policy does not let it be changed",
	Damaged:   "its copy in the store is damaged",
}

// String returns the result as undo shows it.
func (u *Undone) String() string {
	head := fmt.Sprintf("Went back to step %d. This is step %d; to take it back, undo to=%d.", u.To, u.Step, u.Step-1)
	switch {
	case u.DryRun:
		head = fmt.Sprintf("Dry run, nothing changed. Going back to step %d would give:", u.To)
	case u.Step == 0:
		head = fmt.Sprintf("Nothing was changed: the steps after %d left nothing there that can be put back; changes lists what each did.", u.To)
	}
	lines := []string{head}
	if u.earlier.Number > 0 {
		lines = append(lines, fmt.Sprintf("To take back the last step that changed a recorded file, undo to=%d. That is step %s", u.earlier.Number-1, u.earlier.line()))
	}
	add := func(what string, paths []string) {
		if len(paths) > 0 {
			lines = append(lines, what+": "+someOf(paths, 30))
		}
	}
	add(fmt.Sprint("restored ", len(u.Restored)), u.Restored)
	add(fmt.Sprint("removed ", len(u.Removed)), u.Removed)
	byReason := map[Reason][]string{}
	for _, l := range u.Left {
		if l.Reason == Failed && byReason[Failed] == nil {
			lines = append(lines, "[the first failure: "+l.Error+"]")
		}
		byReason[l.Reason] = append(byReason[l.Reason], l.Path)
	}
	for _, why := range slices.Sorted(maps.Keys(byReason)) {
		explanation := cmp.Or(explanations[why], "not recorded: "+string(why))
		if why == Failed {
			explanation = "it failed"
		}
		add("left alone ("+explanation+")", byReason[why])
	}
	return strings.Join(append(lines, u.Unrecorded.lines()...), "\n")
}

// Undo puts paths back as they were after a step. If the system fails for some of them, the
// result comes with an error.
func (h *History) Undo(ctx context.Context, args UndoArgs) (done *Undone, err error) {
	chosen, err := h.chosenScope(args.Paths)
	if err != nil {
		return nil, err
	}
	err = h.locked(ctx, func(ctx context.Context) error {
		if err := h.catchUp(ctx); err != nil {
			return err
		}
		to, err := h.target(args, chosen)
		if err != nil {
			return err
		}
		done, err = h.goBack(ctx, to, args, chosen)
		if err == nil && args.To == nil && len(done.Restored)+len(done.Removed) == 0 {
			done.earlier = h.stepBehindRuns(to+1, chosen)
		}
		return err
	})
	return done, err
}

func (h *History) chosenScope(names []string) (scope, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var paths []string
	for _, name := range names {
		clean, err := h.root.Clean(name)
		if err != nil {
			return nil, err
		}
		if !h.mayShow(clean) {
			return nil, core.Errorf(core.ErrDenied, "%s is protected by the path policy, and is never recorded", confine.Quote(clean))
		}
		paths = append(paths, clean)
	}
	return newScope(paths), nil
}

func (h *History) mayShow(name string) bool {
	return h.root.Allows(name, core.ReadAccess) || h.root.Allows(name, core.ListAccess) && h.stateOf(name).Kind == ledger.Folder
}

func touches(step ledger.Step, chosen scope) bool {
	return slices.ContainsFunc(step.Changes, func(c ledger.Change) bool { return chosen.holds(c.Path) })
}

// target returns the last step to keep.
func (h *History) target(args UndoArgs, chosen scope) (int, error) {
	l := h.ledger
	if args.To == nil {
		for _, step := range slices.Backward(l.Steps) {
			if touches(step, chosen) && (!step.Uncertain || chosen != nil) {
				return step.Number - 1, nil
			}
		}
		return 0, core.Errorf(core.ErrNotFound, "there is no call's step to undo there; changes lists the steps, and to names one")
	}
	to := *args.To
	switch {
	case to < 0 || to > l.LastStep():
		return 0, core.Errorf(core.ErrNotFound, "there is no step %d; the last is %d", to, l.LastStep())
	case to < l.Dropped:
		return 0, core.Errorf(core.ErrNotFound, "the steps up to %d were dropped for room, so to must be that or more; nothing was changed", l.Dropped)
	default:
		return to, nil
	}
}

// stepBehindRuns returns the last call's step that changed a recorded file, if that is not the
// given one. A run of the tests often leaves a step of only caches between a mistake and its undo.
func (h *History) stepBehindRuns(last int, chosen scope) Step {
	isRecordedFile := func(c ledger.Change) bool {
		isFile := c.Before.Kind == ledger.File || c.After.Kind == ledger.File
		return isFile && c.Before.Recorded() && c.After.Recorded() && chosen.holds(c.Path)
	}
	kept := max(last-h.ledger.Dropped, 0) // the undo itself may have dropped steps for room
	for _, step := range slices.Backward(h.ledger.Steps[:kept]) {
		if step.Uncertain && step.Number != last || !slices.ContainsFunc(step.Changes, isRecordedFile) {
			continue
		}
		if step.Number == last {
			break
		}
		shown, _ := h.describe(step, chosen)
		return shown
	}
	return Step{}
}

func (h *History) goBack(ctx context.Context, to int, args UndoArgs, chosen scope) (*Undone, error) {
	steps := slices.Clone(h.ledger.Steps[to-h.ledger.Dropped:])
	named := scope{} // what may be the user's is undone only by its own name, or its folder's
	if chosen != nil {
		named = chosen
	}
	all := trails(steps, named)
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !chosen.touches(name) })
	for _, name := range slices.Clone(paths) {
		paths = append(paths, sharedMemoryOf(name))
	}
	record, _, err := h.observe(ctx, paths, nil)
	if err == nil {
		err = storeFailure(h.ledger.Add(record))
	}
	if err != nil {
		return nil, err
	}
	p := h.makePlan(all, chosen)
	p.nameUncertain(steps, chosen, named)
	done := &Undone{To: to, DryRun: args.DryRun}
	if !args.DryRun && len(p.wanted) > 0 {
		w, err := h.begin(new(ledger.Record), fmt.Sprint("undo to ", to), slices.Sorted(maps.Keys(p.wanted)))
		if err != nil {
			return nil, err
		}
		stop := h.keepBeating()
		p.carryOut(ctx)
		stop()
		done.Step = h.ledger.LastStep() + 1 // no other can come first, since open windows were just looked at
		if err := h.closeWindow(context.WithoutCancel(ctx), w, false); err != nil {
			h.abandon(w)
		}
		if len(p.wanted) == 0 {
			done.Step = 0
		}
	}
	return done, p.report(ctx, done)
}

func (p *plan) nameUncertain(steps []ledger.Step, chosen, named scope) {
	for _, step := range steps {
		for _, c := range step.Changes {
			if _, planned := p.wanted[c.Path]; step.Uncertain && !planned && chosen.holds(c.Path) && !named.holds(c.Path) && p.mayShow(c.Path) {
				p.leave(c.Path, Uncertain)
			}
		}
	}
}

func (p *plan) report(ctx context.Context, done *Undone) (err error) {
	for _, name := range slices.Sorted(maps.Keys(p.wanted)) {
		if p.wanted[name].Kind == ledger.Absent {
			done.Removed = append(done.Removed, name)
		} else {
			done.Restored = append(done.Restored, name)
		}
		if !done.DryRun {
			core.ReportResource(ctx, core.Resource{Kind: "path", Name: name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.left)) {
		done.Left = append(done.Left, p.left[name])
		if p.left[name].Reason == Failed {
			err = core.Errorf(core.ErrFailed, "some paths could not be put back")
		}
	}
	done.Unrecorded = p.unrecorded()
	return err
}

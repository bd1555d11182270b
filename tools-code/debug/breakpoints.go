package debug

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/debug/internal/dap"
)

const maxBreakpoints = 100

// A breakpoint is one that the model asked for.
type breakpoint struct {
	name      string
	line      int
	condition string

	// state is the adapter's answer. A later event about the same id takes its place.
	state dap.Breakpoint
	// hit says that the program has stopped there.
	hit bool
	// told is what the model was last told of it.
	told string
}

var breakpointForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(.+?):(\d{1,9})(?:\s+if\s+(.+))?$`) })

func (d *Debugger) parseBreakpoints(ctx context.Context, texts []string) (all []*breakpoint, _ error) {
	if len(texts) > maxBreakpoints {
		return nil, core.Errorf(core.ErrTooLarge, "there may be %d breakpoints", maxBreakpoints)
	}
	for _, text := range texts {
		parts := breakpointForm().FindStringSubmatch(strings.TrimSpace(text))
		if parts == nil {
			return nil, core.Errorf(core.ErrInvalidInput, "a breakpoint is path:line or path:line if CONDITION, and %q is not", core.Clip(text, 100))
		}
		b := &breakpoint{name: d.reader.Name(parts[1]), condition: parts[3]}
		b.line, _ = strconv.Atoi(parts[2]) // they are digits
		if err := checkExpression(cmp.Or(b.condition, "none")); err != nil {
			return nil, err
		}
		file, err := d.reader.Text(ctx, b.name)
		if err != nil {
			return nil, err
		}
		if b.line < 1 || b.line > file.Lines() {
			return nil, core.Errorf(core.ErrInvalidInput, "%s has no line %d; it has %d", b.name, b.line, file.Lines())
		}
		if slices.ContainsFunc(all, func(other *breakpoint) bool { return other.name == b.name && other.line == b.line }) {
			return nil, core.Errorf(core.ErrInvalidInput, "%s:%d has two breakpoints; join their conditions in one", b.name, b.line)
		}
		all = append(all, b)
	}
	return all, nil
}

// setBreakpoints replaces them all. The protocol takes each file's at once.
func (s *session) setBreakpoints(ctx context.Context, all []*breakpoint) error {
	var names []string
	for _, b := range slices.Concat(s.breakpoints, all) {
		names = append(names, b.name)
	}
	slices.Sort(names)
	for _, b := range all {
		b.hit = slices.ContainsFunc(s.breakpoints, func(old *breakpoint) bool {
			return old.hit && old.name == b.name && old.line == b.line && old.condition == b.condition
		})
	}
	s.breakpoints = all
	for _, name := range slices.Compact(names) {
		own := slices.DeleteFunc(slices.Clone(all), func(b *breakpoint) bool { return b.name != name })
		wanted := []dap.Object{}
		for _, b := range own {
			one := dap.Object{"line": b.line}
			if b.condition != "" {
				one["condition"] = b.condition
			}
			wanted = append(wanted, one)
		}
		var reply struct{ Breakpoints []dap.Breakpoint }
		file := dap.Object{"path": s.reader.Abs(name), "name": filepath.Base(name)}
		if err := s.client.Call(ctx, "setBreakpoints", dap.Object{"source": file, "breakpoints": wanted}, &reply); err != nil {
			return err
		}
		for i, state := range reply.Breakpoints[:min(len(reply.Breakpoints), len(own))] {
			own[i].state = state
		}
	}
	return nil
}

func (s *session) stateOf(b *breakpoint) (state dap.Breakpoint) {
	s.client.Update(func() { state = cmp.Or(s.rebound[b.state.ID], b.state) })
	return state
}

// noteHit is given the top frame of each stop.
func (s *session) noteHit(frame dap.Frame) {
	for _, b := range s.breakpoints {
		if s.reader.Name(frame.Source.Path) == b.name && frame.Line == cmp.Or(s.stateOf(b).Line, b.line) {
			b.hit = true
		}
	}
}

// breakpointNotes tell of those that have moved or are not bound: when that changes, and
// once more at the end.
func (s *session) breakpointNotes(ended bool) (notes []string) {
	for _, b := range s.breakpoints {
		state, what := s.stateOf(b), ""
		switch {
		case !state.Verified && ended:
			what = "was never bound"
		case !state.Verified:
			what = "is not bound"
		case ended && !b.hit:
			what = "was never hit"
		case state.Line != 0 && state.Line != b.line:
			what = fmt.Sprint("moved to line ", state.Line)
		}
		if !state.Verified && state.Message != "" {
			what += ": " + oneLine(state.Message, 200)
		}
		if what != b.told {
			notes = append(notes, fmt.Sprintf("The breakpoint %s:%d %s.", b.name, b.line, strings.TrimSuffix(cmp.Or(what, "is now bound"), ".")))
		}
		b.told = what
	}
	return notes
}

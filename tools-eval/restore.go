package evaltools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-eval/internal/history"
)

// startTimeout is for an interpreter that starts on a loaded machine.
const startTimeout = time.Minute

// restore starts a kernel, and gives it as much of the logged state as it safely can. The
// cell's notes say how much that was.
func (s *session) restore(ctx context.Context, r *run, reset bool) error {
	s.dropKernel()
	past, err := s.read(ctx, r)
	if err != nil {
		return err
	}
	if reset {
		if err := s.log.Clear(ctx, r.caller.call, s.spec.Name, s.next); err != nil {
			return logError(err)
		}
		s.next++
		past = &history.History{CutOff: past.CutOff}
	} else if past.Last < s.last {
		r.cell.recovered("the earlier state is gone: it has expired, or another process has reset it")
	}
	s.tainted, err = s.log.Tainted(ctx, r.caller.call, s.spec.Name)
	if err != nil {
		return err
	}
	kept, why := s.restorable(past.Finished, r.caller)
	kept, why, err = s.rebuild(ctx, past.Finished, kept, why)
	if err != nil {
		return err
	}
	restored, lost := past.Finished[:kept], past.Finished[kept:]
	s.last, s.bytes, s.work, s.unlogged = past.Last, past.Bytes, 0, 0
	for _, cell := range restored {
		s.work += cell.End.Work
	}
	s.tellRestored(r.cell, restored)
	if len(lost) > 0 {
		r.logged.Without = lost[0].Number
		s.tellLost(r.cell, lost, why)
	}
	for _, cell := range past.CutOff {
		r.cell.recovered("cell %d (%s) was cut off by a crash and is not run again, so what it set is gone%s", cell.Number, brief(cell.Code), listChanges(changesOf(cell)))
		r.repeatsCutOff = r.repeatsCutOff || len(cell.Changes) > 0 && cell.Code == r.logged.Code
	}
	return nil
}

// read waits for a cell that another process is running, as long as this one may take.
func (s *session) read(ctx context.Context, r *run) (*history.History, error) {
	ctx, cancel := context.WithTimeout(ctx, max(r.logged.Timeout, s.cells.opts.Timeout))
	defer cancel()
	entries, next, err := s.log.Read(ctx, r.caller.call, s.spec.Name)
	s.next = next
	return history.Parse(entries), err
}

// restorable returns how many of the cells may be run again, and why the next may not.
func (s *session) restorable(cells []*history.Cell, c caller) (count int, why string) {
	granted := map[string]bool{"": true, toolName: true}
	for _, def := range c.tools() {
		granted[def.Name] = true
	}
	for i, cell := range cells {
		withdrawn := slices.IndexFunc(cell.End.Answers, func(a history.Answer) bool { return !granted[a.Tool] })
		switch {
		case !s.spec.Confined:
			return i, "this interpreter can write or send by itself, so running a cell again could repeat that"
		case cell.End.Unlogged:
			return i, "it is not in the log, which was full or is damaged (reset empties it)"
		case cell.Engine != s.spec.Version:
			return i, "it ran on another version of the engine"
		case cell.Policy != s.cells.opts.PolicyVersion && len(cell.End.Answers) > 0:
			return i, "its results were read under another path policy"
		case withdrawn >= 0:
			return i, "it has results of " + cell.End.Answers[withdrawn].Tool + ", which is no longer granted"
		}
	}
	return len(cells), ""
}

// rebuild replays the first cells. One that goes another way has spoilt the kernel, so
// it starts again with those before that one.
func (s *session) rebuild(ctx context.Context, cells []*history.Cell, count int, why string) (int, string, error) {
	for {
		if err := s.startKernel(ctx); err != nil {
			return 0, "", err
		}
		failed := slices.IndexFunc(cells[:count], func(cell *history.Cell) bool { return !replay(ctx, s.kernel, cell, s.spec.Exact) })
		if failed < 0 {
			return count, why, nil
		}
		s.dropKernel()
		if err := core.ContextError(ctx); err != nil {
			return 0, "", err
		}
		count, why = failed, "it went another way when it was run again"
	}
}

func (s *session) startKernel(ctx context.Context) (err error) {
	bounded, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	s.kernel, err = s.spec.Start(bounded)
	if errors.Is(err, core.ErrTimeout) && ctx.Err() == nil {
		return core.Errorf(core.ErrUnavailable, "the interpreter did not start within %v", startTimeout)
	}
	return err
}

// tellRestored names the last cell, whose own reply a crash may have lost.
func (s *session) tellRestored(reply *Cell, cells []*history.Cell) {
	if len(cells) == 0 {
		return
	}
	last := brief(cells[len(cells)-1].Code)
	if s.spec.Exact {
		reply.recovered("restored the state of %s, repeating no tool call; the last was: %s", numbers(cells), last)
		return
	}
	reply.recovered("ran %s again to rebuild the state, repeating no tool call, so values may differ if files have changed; the last was: %s", numbers(cells), last)
}

// tellLost gives whole sources where the model must decide whether to run them again.
func (s *session) tellLost(reply *Cell, cells []*history.Cell, why string) {
	const maxSourceBytes = 4 << 10
	var sources strings.Builder
	for _, cell := range cells {
		code := cell.Code
		if s.spec.Confined {
			code = brief(code)
		}
		fmt.Fprintf(&sources, "\n- cell %d: %s", cell.Number, code)
	}
	reply.recovered("NOT restored: %s, from cell %d on, because %s. What their calls changed is not undone:%s",
		numbers(cells), cells[0].Number, why, core.CapText(sources.String(), maxSourceBytes))
}

// numbers gives "cell 1", or "cells 1-3, 5".
func numbers(cells []*history.Cell) string {
	if len(cells) == 1 {
		return fmt.Sprint("cell ", cells[0].Number)
	}
	var ranges []string
	for first := 0; first < len(cells); {
		last := first
		for last+1 < len(cells) && cells[last+1].Number == cells[last].Number+1 {
			last++
		}
		text := fmt.Sprint(cells[first].Number)
		if last > first {
			text += fmt.Sprint("-", cells[last].Number)
		}
		ranges = append(ranges, text)
		first = last + 1
	}
	return "cells " + core.CapText(strings.Join(ranges, ", "), 200)
}

// brief returns the start of some code or input, on one line.
func brief(text string) string {
	return core.Clip(strings.Join(strings.Fields(core.Clip(text, 4*briefBytes)), " "), briefBytes)
}

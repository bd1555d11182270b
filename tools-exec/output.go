package exectools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/spool"
)

// An Output is the state of a command, and part of what it printed.
type Output struct {
	// ID is set if the process tool knows the command.
	ID      string `json:"id,omitempty"`
	Running bool   `json:"running,omitempty"`
	// Exit is how it ended, unless it is running.
	Exit core.Exit `json:"exit"`
	// Stopped says why it was stopped, if it was.
	Stopped string `json:"stopped,omitempty"`
	// Text is its standard output and error, in the order written, as UTF-8. It has
	// no escape sequences, and only the last frame of a line that was redrawn.
	Text string `json:"text"`
	// TotalBytes counts all such text.
	TotalBytes int64 `json:"total_bytes"`
	// NextOffset, if not zero, is the offset of the first byte that Text leaves
	// out, from which [Commands.Process] reads on.
	NextOffset int64 `json:"next_offset,omitempty"`
	// Truncated says that some of what it printed was not kept.
	Truncated bool `json:"truncated,omitempty"`
	// Notes explain the output, such as which grant a failure may need.
	Notes []string `json:"notes,omitempty"`
}

// String returns the state on one line, the text, and then the notes.
func (o *Output) String() string {
	lines := []string{o.state()}
	if o.Text != "" {
		lines = append(lines, strings.TrimSuffix(o.Text, "\n"))
	}
	for _, note := range o.Notes {
		lines = append(lines, "["+note+"]")
	}
	return strings.Join(lines, "\n")
}

func (o *Output) state() string {
	state := fmt.Sprint("exit code ", o.Exit.Code)
	switch {
	case o.Running:
		state = "running"
	case o.Exit.Signal != "":
		state = "ended by " + o.Exit.Signal
	}
	if o.Stopped != "" {
		state = o.Stopped + ", " + state
	}
	if o.ID != "" {
		state = "process " + o.ID + ": " + state
	}
	return state
}

// Present turns what [Sandbox.Capture] returned into a tool's result, which
// keeps the output of a command that failed.
func Present(out *Output, err error) (core.Result, error) {
	if out != nil && err != nil && out.TotalBytes == 0 && len(out.Notes) == 0 {
		out = nil // it would add nothing to the error
	}
	return core.Present(out, err)
}

// textLimit leaves room for an error, the state and the notes.
func textLimit(ctx context.Context) int {
	limit := core.OutputLimit(ctx)
	return limit - min(limit/2, 2<<10)
}

// unseenOutput returns what the process has printed since the last call that showed it.
func (s *Sandbox) unseenOutput(ctx context.Context, p *process) *Output {
	running := p.running()
	p.text.Flush()
	return s.describe(p, p.output.Ends(p.seen.Load(), textLimit(ctx), running), running)
}

func (s *Sandbox) page(ctx context.Context, p *process, offset int64) *Output {
	running := p.running()
	p.text.Flush()
	view := p.output.Page(offset, textLimit(ctx), running)
	out := s.describe(p, view, running)
	if view.End < view.Total {
		out.NextOffset = view.End
		out.Notes = append(out.Notes, fmt.Sprintf("%d more bytes: offset=%d", view.Total-view.End, view.End))
	}
	return out
}

// describe puts a view of a process's output together with its state.
func (s *Sandbox) describe(p *process, view spool.View, running bool) *Output {
	p.seen.Store(max(p.seen.Load(), view.End))
	out := &Output{ID: p.id, Running: running, Text: view.Text, TotalBytes: view.Total, Truncated: view.Total > keptHead+keptTail}
	out.Notes = append(out.Notes, s.network.publishNotes()...)
	if view.Skipped > 0 && p.id != "" {
		out.NextOffset = view.Skipped
		out.Notes = append(out.Notes, fmt.Sprintf("For the part left out: process action=read id=%s offset=%d", p.id, out.NextOffset))
	} else if view.Skipped > 0 {
		out.Truncated = true
		out.Notes = append(out.Notes, "The part left out was not kept. To see it, make the command print less, as with grep, head or tail.")
	}
	if view.Lossy {
		out.Notes = append(out.Notes, "Bytes that were not UTF-8 are shown as U+FFFD.")
	}
	if frames := p.text.Dropped(); frames > 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("Earlier frames of redrawn lines were left out: %d.", frames))
	}
	refused := p.attempts.notes(!running && p.exit != core.Exit{})
	out.Notes = append(out.Notes, refused...)
	if !running {
		out.Exit, out.Stopped, out.Notes = p.exit, p.stopped, append(out.Notes, p.notes...)
		var hints []string
		if p.exit != (core.Exit{}) && (p.err == nil || errors.Is(p.err, core.ErrUnavailable)) {
			hints = s.hints(p, view.Text, len(refused) > 0)
		}
		if len(hints) == 0 { // a hint comes from what the command printed, so it is the better guess
			hints = s.maskNotes(p.cmd.Command, p.masks, func(path string) bool { return s.table.isNews(p.conversation, path) })
		}
		out.Notes = append(out.Notes, hints...)
	}
	return out
}

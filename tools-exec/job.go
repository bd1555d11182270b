package exectools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// A Job is a command whose output is meant for the model.
type Job struct {
	// Path is the program's absolute path; see [Sandbox.LookPath].
	Path string
	Args []string
	// Dir is a folder of the workspace, as the model gave it. The default is the root.
	Dir   string
	Stdin string
	// TimeoutSeconds replaces [SandboxOptions.Timeout].
	TimeoutSeconds int
}

// An Output is the state of a command, and part of what it printed.
type Output struct {
	// ID is set if the process tool knows the command.
	ID      string `json:"id,omitempty"`
	Running bool   `json:"running,omitempty"`
	// Exit is how it ended, unless it is running.
	Exit core.Exit `json:"exit"`
	// Stopped says why it was stopped, if it was.
	Stopped string `json:"stopped,omitempty"`
	// Text is its standard output and error, in the order written, as UTF-8.
	Text string `json:"text"`
	// TotalBytes counts all that it printed.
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

// Capture runs a job to its end, and returns the start and the end of its output
// within [core.OutputLimit]. A non-zero exit is not an error. A timeout, a
// cancellation and death by a signal are, and come with the output so far:
// it is nil only if the job itself is refused.
func (s *Sandbox) Capture(ctx context.Context, job Job) (*Output, error) {
	cmd, timeout, err := s.prepare(job)
	if err != nil {
		return nil, err
	}
	if job.Stdin != "" {
		cmd.Stdin = strings.NewReader(job.Stdin)
	}
	p := newProcess(ctx, cmd)
	defer p.reportProgress(ctx)()
	p.run(ctx, s, cmp.Or(timeout, s.opts.Timeout))
	view := p.output.Ends(0, textLimit(ctx), false)
	if view.Skipped > 0 {
		s.table.addEnded(p)
	}
	out := s.describe(p, view, false)
	switch {
	case errors.Is(p.err, core.ErrTimeout) && ctx.Err() == nil:
		return out, core.Errorf(core.ErrTimeout, "the command %s; timeout_seconds can be up to %d", out.Stopped, int(s.opts.MaxTimeout.Seconds()))
	case p.err == nil && p.exit.Signal != "":
		return out, core.Errorf(core.ErrFailed, "the command was ended by %s", p.exit.Signal)
	}
	return out, p.err
}

// textLimit leaves room for an error, the state and the notes.
func textLimit(ctx context.Context) int {
	limit := core.OutputLimit(ctx)
	return limit - min(limit/2, 2<<10)
}

// prepare checks a job. The timeout is zero if it names none.
func (s *Sandbox) prepare(job Job) (core.Command, time.Duration, error) {
	cmd := core.Command{Path: job.Path, Args: job.Args}
	timeout, err := s.seconds(job.TimeoutSeconds)
	if err = cmp.Or(err, checkCommand(cmd), s.root.Check()); err != nil {
		return cmd, 0, err
	}
	rel, info, err := place.Find(s.Root(), s.paths, job.Dir)
	if err == nil && !info.IsDir() {
		err = core.Errorf(core.ErrInvalidInput, "dir %q is not a folder", rel)
	}
	cmd.Dir = filepath.Join(s.Root(), rel)
	return cmd, timeout, err
}

func (s *Sandbox) seconds(n int) (time.Duration, error) {
	if most := int(s.opts.MaxTimeout.Seconds()); n < 0 || n > most {
		return 0, core.Errorf(core.ErrInvalidInput, "timeout_seconds must be from 1 to %d", most)
	}
	return time.Duration(n) * time.Second, nil
}

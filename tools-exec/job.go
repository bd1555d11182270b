package exectools

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/jail"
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
	// Env adds variables, each NAME=value. Only the command itself gets them.
	Env []string
	// TimeoutSeconds replaces [SandboxOptions.Timeout]. In the background there is
	// no other timeout.
	TimeoutSeconds int
	// Background leaves the command running, with its input open, for the process tool.
	Background bool
	// Terminal gives it a terminal, on Linux. It then goes on in the background once it
	// has printed something and been quiet for a second, as at a prompt.
	Terminal bool
}

const (
	// settling is how long a call waits for a background process to answer or fail.
	settling = 300 * time.Millisecond
	// promptQuiet is how long a program with a terminal must be quiet to be taken to wait for input.
	promptQuiet = time.Second
)

// Capture runs a job to its end, or until it moves to the background, and returns
// the start and the end of its output within [core.OutputLimit]. A non-zero exit is
// not an error. A timeout, a cancellation and death by a signal are, and come with
// the output so far: it is nil only if the job itself is refused.
func (s *Sandbox) Capture(ctx context.Context, job Job) (*Output, error) {
	cmd, timeout, err := s.prepare(job)
	if err != nil {
		return nil, err
	}
	p, err := newProcess(ctx, cmd, job)
	if err == nil && job.Background {
		err = cmp.Or(core.ContextError(ctx), s.table.addRunning(p))
	}
	if err != nil {
		return nil, err
	}
	defer s.network.attend(ctx)()
	p.start(s, job, timeout)
	if job.Background {
		p.await(ctx, settling, nil)
	} else if s.follow(ctx, p, cmp.Or(timeout, s.opts.Timeout)) {
		return s.finish(ctx, p)
	}
	if !p.running() {
		err = p.err
	}
	out := s.unseenOutput(ctx, p)
	if out.Running && !job.Background {
		out.Notes = append(out.Notes, "It goes on in the background: use the process tool.")
	}
	return out, err
}

// follow waits for a job in the foreground, and reports whether it ended there.
func (s *Sandbox) follow(ctx context.Context, p *process, timeout time.Duration) (ended bool) {
	deadline := time.Now().Add(timeout)
	var prompts func() bool
	if p.screen != nil {
		prompts = func() bool { return p.quietFor() > promptQuiet }
	}
	p.await(ctx, s.patience(timeout), prompts)
	if p.running() && ctx.Err() == nil && time.Now().Before(deadline) {
		if s.table.addRunning(p) == nil {
			return false
		}
		p.await(ctx, time.Until(deadline), nil) // there is no room in the background
	}
	if ctx.Err() != nil {
		p.kill()
	} else {
		p.timeOut(timeout)
	}
	<-p.done
	return true
}

// finish returns the result of a job that has ended in the foreground.
func (s *Sandbox) finish(ctx context.Context, p *process) (*Output, error) {
	view := p.output.Ends(0, textLimit(ctx), false)
	abandoned := p.err != nil && ctx.Err() != nil
	if view.Skipped > 0 || p.screen != nil && view.Total > 0 || abandoned {
		s.table.addEnded(p)
	}
	out := s.describe(p, view, false)
	switch {
	case abandoned:
		p.seen.Store(0) // a client that gave up never gets this result
		return out, core.ContextError(ctx)
	case errors.Is(p.err, core.ErrTimeout):
		return out, core.Errorf(core.ErrTimeout, "the command %s; timeout_seconds can be up to %d", out.Stopped, int(s.opts.MaxTimeout.Seconds()))
	case p.err == nil && p.exit.Signal != "":
		return out, core.Errorf(core.ErrFailed, "the command was ended by %s", p.exit.Signal)
	}
	return out, p.err
}

// Streams tie a command to a person or another program.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Rows and Columns, if not zero, give it a terminal of that size, which Stdin types
	// on and Stdout reads.
	Rows, Columns int
}

// Attach runs a job with its own input and output, unchanged, and no time limit but
// ctx. Its Path may also be a name, which is looked up as a shell in the sandbox would,
// or a path from its Dir. The result has the exit and the notes, and no text.
func (s *Sandbox) Attach(ctx context.Context, job Job, streams Streams) (*Output, error) {
	path, err := s.anyProgram(job.Path, job.Dir)
	if err != nil {
		return nil, err
	}
	job.Path = path
	cmd, _, err := s.prepare(job)
	if err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.Stdin, streams.Stdout, streams.Stderr
	cmd.Rows, cmd.Columns = streams.Rows, streams.Columns
	var attempts attempts
	defer s.network.watch(&attempts)()
	defer s.network.attend(ctx)()
	exit, r, err := s.run(ctx, cmd)
	notes := append(s.network.publishNotes(), attempts.notes(exit != core.Exit{})...)
	return &Output{Exit: exit, Notes: append(notes, r.notes...)}, err
}

// prepare checks a job. The timeout is zero if it names none.
func (s *Sandbox) prepare(job Job) (jail.Command, time.Duration, error) {
	cmd := jail.Command{Command: core.Command{Path: job.Path, Args: job.Args}, ModelEnv: job.Env}
	timeout, err := s.seconds(job.TimeoutSeconds)
	if err = cmp.Or(err, checkCommand(cmd.Command), checkModelEnv(job.Env, true), s.root.Check()); err != nil {
		return cmd, 0, err
	}
	cmd.Dir, err = s.folder(job.Dir)
	if err == nil && s.opts.Prepare != nil {
		err = s.opts.Prepare()
	}
	if err != nil {
		return cmd, 0, err
	}
	cmd.Env = slices.Concat(s.projectEnv(cmd.Dir), s.programEnv(job.Path), s.offlineEnv(job.Path))
	s.publish()
	return cmd, timeout, nil
}

// folder returns the absolute path of a folder that the model named.
func (s *Sandbox) folder(dir string) (string, error) {
	rel, info, err := place.Find(s.Root(), s.paths, dir)
	if err == nil && !info.IsDir() {
		err = core.Errorf(core.ErrInvalidInput, "dir %q is not a folder", rel)
	}
	return filepath.Join(s.Root(), rel), err
}

func (s *Sandbox) seconds(n int) (time.Duration, error) {
	if most := int(s.opts.MaxTimeout.Seconds()); n < 0 || n > most {
		return 0, core.Errorf(core.ErrInvalidInput, "timeout_seconds must be from 1 to %d", most)
	}
	return time.Duration(n) * time.Second, nil
}

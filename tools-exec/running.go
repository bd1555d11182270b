package exectools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/jail"
	"example.com/toolports.git/tools-exec/internal/mask"
	"example.com/toolports.git/tools-exec/internal/plaintext"
	"example.com/toolports.git/tools-exec/internal/screen"
	"example.com/toolports.git/tools-exec/internal/spool"
)

const (
	// Of each command's output, this much of the start and the end can be paged.
	keptHead, keptTail = 4 << 20, 1 << 20

	screenRows, screenColumns = 40, 120
)

// A process is one run of a job. Its output goes to its screen, if it has one, and
// through text to output.
type process struct {
	id           string
	conversation string
	cmd          jail.Command
	input        *inbox
	interrupts   chan struct{}
	life         context.Context
	end          context.CancelCauseFunc

	screen   *screen.Screen // only with a terminal
	text     *plaintext.Writer
	output   *spool.Spool
	printed  atomic.Pointer[time.Time] // when it last did
	seen     atomic.Int64              // how much of the output has been shown
	searched atomic.Int64              // where until starts to look
	attempts attempts

	// These are set before done is closed.
	done    chan struct{}
	exit    core.Exit
	stopped string
	notes   []string
	// masks are those that it ran under. restricted says that the path policy kept
	// part of the workspace read-only.
	masks      []mask.Mask
	restricted bool
	err        error
}

// newProcess holds nothing that must be freed, until start is called.
func newProcess(ctx context.Context, cmd jail.Command, job Job) (*process, error) {
	p := &process{
		conversation: core.CallFrom(ctx).Conversation, cmd: cmd, input: newInbox(), interrupts: make(chan struct{}, 1),
		output: spool.New(keptHead, keptTail), done: make(chan struct{}),
	}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.text = plaintext.New(p.output, job.Terminal)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Interrupts = p, p, p.interrupts
	switch {
	case job.Terminal:
		p.cmd.Stdin, p.cmd.Rows, p.cmd.Columns = p.input, screenRows, screenColumns
		p.cmd.Env = append(p.cmd.Env, "TERM=xterm-256color")
		return p, p.input.add(typed(job.Stdin))
	case job.Background:
		p.cmd.Stdin = p.input
		return p, p.input.add(job.Stdin)
	case job.Stdin != "":
		p.cmd.Stdin = strings.NewReader(job.Stdin)
	}
	p.input.close()
	return p, nil
}

// typed returns text as a keyboard sends it: Enter is a carriage return.
func typed(text string) string { return strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text) }

// Write takes the command's output.
func (p *process) Write(data []byte) (int, error) {
	if p.screen != nil {
		_, _ = p.screen.Write(data) // it never fails
	}
	n, err := p.text.Write(data)
	p.printed.Store(new(time.Now()))
	return n, err
}

// start has no timeout if that is zero.
func (p *process) start(s *Sandbox, job Job, timeout time.Duration) {
	if job.Terminal {
		p.screen = screen.New(screenRows, screenColumns, func(answer string) {
			_ = p.input.add(answer) // a program that asks and never reads goes without
		})
	}
	go func() {
		defer close(p.done)
		defer p.kill()
		defer s.network.watch(&p.attempts)()
		if timeout > 0 {
			defer time.AfterFunc(timeout, func() { p.timeOut(timeout) }).Stop()
		}
		p.run(s)
	}()
}

// A timedOut is why a process was ended, when its time was up.
type timedOut time.Duration

func (t timedOut) Error() string { return fmt.Sprint("timed out after ", time.Duration(t)) }

func (p *process) timeOut(after time.Duration) { p.end(timedOut(after)) }

func (p *process) kill() { p.end(nil) }

func (p *process) run(s *Sandbox) {
	var r report
	p.exit, r, p.err = s.run(p.life, p.cmd)
	p.notes = r.notes
	if p.err == nil && s.jail.Holds().Masks {
		p.masks = r.masks
		p.restricted = slices.ContainsFunc(r.masks, func(m mask.Mask) bool { return m.Kind == mask.Frozen || m.Kind == mask.ReadOnly && !m.IsGit() })
	}
	late, isLate := errors.AsType[timedOut](context.Cause(p.life))
	switch {
	case p.err == nil:
	case isLate:
		p.stopped, p.err = late.Error(), core.Errorf(core.ErrTimeout, "the command %w", late)
	case p.life.Err() != nil || errors.Is(p.err, core.ErrCanceled):
		p.stopped = "killed"
	default:
		p.exit.Code, p.stopped = -1, p.err.Error()
	}
	p.cmd.Stdin = nil
	p.input.close()
	p.text.Close()
	if p.screen != nil {
		p.screen.Close()
	}
}

func (p *process) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// state returns an output with no text.
func (p *process) state() *Output {
	out := &Output{ID: p.id, Running: p.running(), TotalBytes: p.textBytes()}
	if !out.Running {
		out.Exit, out.Stopped = p.exit, p.stopped
	}
	return out
}

// textBytes is the length of the output, with what may still be redrawn.
func (p *process) textBytes() (n int64) {
	p.text.Look(func(held []byte) { n = p.output.Len() + int64(len(held)) })
	return n
}

func (p *process) hasUnseen() bool { return p.textBytes() > p.seen.Load() }

// quietFor is zero until it has printed something.
func (p *process) quietFor() time.Duration {
	if last := p.printed.Load(); last != nil {
		return time.Since(*last)
	}
	return 0
}

// await returns when the process has ended, after the limit, or once enough is true,
// if that is not nil. Its reports of progress keep a client from giving up.
func (p *process) await(ctx context.Context, limit time.Duration, enough func() bool) {
	start, timeout, progress := time.Now(), time.After(limit), time.Tick(5*time.Second)
	var look <-chan time.Time
	if enough != nil {
		look = time.Tick(20 * time.Millisecond)
	}
	for enough == nil || !enough() {
		select {
		case <-p.done:
			return
		case <-ctx.Done():
			return
		case <-timeout:
			return
		case <-progress:
			core.ReportProgress(ctx, core.Progress{Done: time.Since(start).Seconds(), Message: fmt.Sprint(p.textBytes(), " bytes of output")})
		case <-look:
		}
	}
}

// write sends text, or with none ends the input, and gives the process time to answer.
func (p *process) write(ctx context.Context, text string) (err error) {
	if err := p.beforeInput(); err != nil {
		return err
	}
	const endOfInput = "\x04" // Ctrl-D
	switch {
	case p.screen != nil && text == "":
		err = p.input.add(endOfInput)
	case p.screen != nil:
		err = p.input.add(typed(text))
	case text == "":
		p.input.close()
	default:
		err = p.input.add(text)
	}
	if err == nil {
		p.await(ctx, settling, nil)
	}
	return err
}

// interrupt does what Ctrl-C does.
func (p *process) interrupt(ctx context.Context) error {
	if p.screen != nil {
		return p.write(ctx, "\x03")
	}
	if runtime.GOOS != "linux" {
		return core.Errorf(core.ErrUnavailable, "only on Linux can a process be interrupted; kill it")
	}
	if err := p.beforeInput(); err != nil {
		return err
	}
	select {
	case p.interrupts <- struct{}{}:
	default: // one is on its way
	}
	p.await(ctx, settling, nil)
	return nil
}

// beforeInput makes until look only at what follows, so that it finds the next
// prompt and not the last.
func (p *process) beforeInput() error {
	if !p.running() {
		return core.Errorf(core.ErrConflict, "process %s has ended", p.id)
	}
	p.text.Flush()
	p.searched.Store(p.output.Len())
	return nil
}

func (p *process) commandLine() string {
	line := strings.Join(append([]string{filepath.Base(p.cmd.Path)}, p.cmd.Args...), " ")
	return strings.Join(strings.Fields(core.Clip(line, 120)), " ")
}

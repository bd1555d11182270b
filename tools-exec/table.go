package exectools

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/mask"
	"example.com/toolports.git/tools-exec/internal/spool"
)

const (
	// Of each command's output, this much of the start and the end can be paged.
	keptHead, keptTail = 4 << 20, 1 << 20
	// Ended commands are forgotten, the oldest first, beyond either of these.
	maxEnded, maxEndedBytes = 32, 24 << 20
)

// A process is one run of a command, and its output.
type process struct {
	id           string
	conversation string
	cmd          core.Command
	output       *spool.Spool
	input        *inbox // only in the background
	kill         context.CancelFunc
	seen         atomic.Int64 // how much of the output has been shown

	// These are set before done is closed.
	done    chan struct{}
	exit    core.Exit
	stopped string
	notes   []string
	// maskNotes say what the masks may have changed. restricted says that the path
	// policy kept part of the workspace read-only.
	maskNotes  []string
	restricted bool
	err        error
}

func newProcess(ctx context.Context, cmd core.Command) *process {
	p := &process{conversation: core.CallFrom(ctx).Conversation, cmd: cmd, output: spool.New(keptHead, keptTail), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = p.output, p.output
	return p
}

// run has no timeout if that is zero.
func (p *process) run(ctx context.Context, s *Sandbox, timeout time.Duration) {
	defer close(p.done)
	limited := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var r report
	p.exit, r, p.err = s.run(limited, p.cmd)
	p.notes = r.notes
	if p.err == nil && s.jail.Holds().Masks {
		p.maskNotes = s.maskNotes(p.cmd, p.exit, r.masks)
		p.restricted = slices.ContainsFunc(r.masks, func(m mask.Mask) bool { return m.Kind == mask.Frozen || m.Kind == mask.ReadOnly && !m.IsGit() })
	}
	switch {
	case p.err == nil:
	case ctx.Err() != nil || errors.Is(p.err, core.ErrCanceled):
		p.stopped = "killed"
	case errors.Is(p.err, core.ErrTimeout):
		p.stopped = fmt.Sprint("timed out after ", timeout)
	default:
		p.exit.Code, p.stopped = -1, p.err.Error()
	}
	p.cmd.Stdin = nil
	if p.input != nil {
		p.input.close()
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

// await returns when the process has ended, or after the limit.
func (p *process) await(ctx context.Context, limit time.Duration) {
	defer p.reportProgress(ctx)()
	select {
	case <-p.done:
	case <-ctx.Done():
	case <-time.After(limit):
	}
}

// reportProgress keeps a client from giving up on a long call, until stop is called.
func (p *process) reportProgress(ctx context.Context) (stop func()) {
	start, ticker, stopped := time.Now(), time.NewTicker(5*time.Second), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				core.ReportProgress(ctx, core.Progress{Done: time.Since(start).Seconds(), Message: fmt.Sprint(p.output.Len(), " bytes of output")})
			case <-stopped:
				return
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

func (p *process) commandLine() string {
	line := strings.Join(append([]string{filepath.Base(p.cmd.Path)}, p.cmd.Args...), " ")
	return strings.Join(strings.Fields(core.Clip(line, 120)), " ")
}

// A table holds the background processes, and the commands whose output did not fit.
type table struct {
	mu sync.Mutex
	// hasTool says that there is a process tool to read the table.
	hasTool   bool
	processes []*process
}

// addEnded adds a command that has ended, if there is a tool to read its output.
func (t *table) addEnded(p *process) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hasTool {
		t.add(p)
	}
}

// addRunning adds a process that is about to run, if fewer than limit are running.
func (t *table) addRunning(p *process, limit int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if running := slices.DeleteFunc(slices.Clone(t.processes), func(p *process) bool { return !p.running() }); len(running) >= limit {
		return core.Errorf(core.ErrConflict, "%d background processes are running, which is the limit; kill one, or wait for one", limit)
	}
	t.add(p)
	return nil
}

func (t *table) add(p *process) {
	// An id from before a restart must not name some other process.
	for p.id == "" || slices.ContainsFunc(t.processes, func(other *process) bool { return other.id == p.id }) {
		p.id = "p" + strings.ToLower(rand.Text()[:4])
	}
	t.processes = append(t.processes, p)
	count, size := 0, 0
	for i, old := range slices.Backward(t.processes) {
		if old.running() {
			continue
		}
		count++
		size += old.output.Size()
		if count > maxEnded || size > maxEndedBytes {
			t.processes = slices.Delete(t.processes, i, i+1)
		}
	}
}

func (t *table) drop(ended []*process) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.processes = slices.DeleteFunc(t.processes, func(p *process) bool { return slices.Contains(ended, p) })
}

// of returns the processes that a conversation started.
func (t *table) of(conversation string) []*process {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.processes), func(p *process) bool { return p.conversation != conversation })
}

// Forget kills a conversation's background processes, waits for them, and drops
// all of its kept output. A tool over [Sandbox.Capture] makes it its
// [core.ToolDefinition.Forget].
func (s *Sandbox) Forget(conversation string) {
	own := s.table.of(conversation)
	for _, p := range own {
		if p.running() {
			p.kill()
		}
	}
	for _, p := range own {
		<-p.done
	}
	s.table.drop(own)
}

// describe puts a view of a process's output together with its state.
func (s *Sandbox) describe(p *process, view spool.View, running bool) *Output {
	p.seen.Store(max(p.seen.Load(), view.End))
	out := &Output{ID: p.id, Running: running, Text: view.Text, TotalBytes: view.Total, Truncated: view.Total > keptHead+keptTail}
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
	if !running {
		out.Exit, out.Stopped, out.Notes = p.exit, p.stopped, append(out.Notes, p.notes...)
		var hints []string
		if p.exit != (core.Exit{}) && (p.err == nil || errors.Is(p.err, core.ErrUnavailable)) {
			hints = s.hints(p, view.Text)
		}
		if len(hints) == 0 { // a hint comes from what the command printed, so it is the better guess
			hints = p.maskNotes
		}
		out.Notes = append(out.Notes, hints...)
	}
	return out
}

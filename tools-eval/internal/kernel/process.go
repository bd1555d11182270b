package kernel

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/toolports.git/core"
)

const (
	// maxEventBytes has room for a tool's largest input, quoted once more.
	maxEventBytes = 2*core.MaxInputBytes + 1<<20
	// maxStderrBytes is enough for the reason why an interpreter did not start.
	maxStderrBytes = 1 << 10
)

// A Process is a running kernel.
type Process struct {
	// Events is closed when the kernel ends, or breaks the protocol.
	Events <-chan Event
	// Stale, if set, reports whether the process can see what a new one could not.
	Stale func(context.Context) (bool, error)
	// Exposed, if set, returns a protected path that the process can read, or "". It
	// works until Close, even if the process has ended.
	Exposed func(context.Context) (string, error)
	// Release, if set, is called by Close, once the process has gone.
	Release func()

	child              *core.Process
	stderr             *core.HeadTail
	closed             chan struct{}
	killing, releasing sync.Once
	ended              atomic.Bool
}

// Start returns a kernel that is ready, and runs until it is closed.
func Start(ctx context.Context, runner core.Runner, cmd core.Command) (*Process, error) {
	events := make(chan Event)
	p := &Process{Events: events, stderr: core.NewHeadTail(maxStderrBytes), closed: make(chan struct{})}
	cmd.Stderr = p.stderr
	p.child = core.Start(context.Background(), runner, cmd)
	go p.read(events)
	select {
	case first := <-events:
		if first.Kind == Ready {
			return p, nil
		}
		return nil, p.Failure(core.ErrUnavailable)
	case <-ctx.Done():
		p.Close()
		return nil, core.ContextError(ctx)
	}
}

func (p *Process) read(events chan<- Event) {
	defer close(events)
	defer p.ended.Store(true)
	lines := bufio.NewScanner(p.child)
	lines.Buffer(make([]byte, 64<<10), maxEventBytes)
	for lines.Scan() {
		var event Event
		if json.Unmarshal(lines.Bytes(), &event) != nil {
			return
		}
		select {
		case events <- event:
		case <-p.closed:
			return
		}
	}
}

// Send writes a request, and the lines that follow it. It kills a kernel that has not
// read them when ctx ends. A failure shows as the end of Events.
func (p *Process) Send(ctx context.Context, req Request, lines []byte) {
	defer context.AfterFunc(ctx, p.kill)()
	line, _ := json.Marshal(req) // it has only strings and numbers
	_, err := p.child.Write(append(line, '\n'))
	if err == nil && len(lines) > 0 {
		_, err = p.child.Write(lines)
	}
	if err != nil {
		p.kill()
	}
}

// kill ends the kernel, and waits until it has gone.
func (p *Process) kill() {
	p.killing.Do(func() {
		close(p.closed)
		p.child.Close()
	})
}

// Close kills the kernel, and frees its sandbox. It may be called again.
func (p *Process) Close() {
	p.kill()
	if p.Release != nil {
		p.releasing.Do(p.Release)
	}
}

// Ended reports whether the kernel has gone by itself, as when the system kills it.
func (p *Process) Ended() bool { return p.ended.Load() }

// Failure kills a kernel whose Events have ended, and says why they did.
func (p *Process) Failure(code core.Code) error {
	p.kill()
	exit, err := p.child.Wait()
	if err != nil && core.CodeOf(err) != core.ErrCanceled {
		return err
	}
	how := fmt.Sprintf("ended with exit code %d", exit.Code)
	switch {
	case err != nil:
		how = "sent a message that is malformed or too long"
	case exit.Signal != "":
		how = "was ended by " + exit.Signal
	}
	// What follows the first paragraph of a crash is a trace, with the host's paths.
	reason, _, _ := strings.Cut(strings.TrimSpace(p.stderr.String()), "\n\n")
	if reason != "" {
		how += ": " + reason
	}
	return core.Errorf(code, "the interpreter %s", how)
}

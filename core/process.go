package core

import (
	"context"
	"io"
)

// A Process is a long-lived command that is spoken to over its standard input and
// output, as a language server is. One goroutine may read while another writes.
type Process struct {
	stdin  *io.PipeWriter
	stdout *io.PipeReader
	stop   context.CancelFunc
	done   chan struct{}
	exit   Exit
	err    error
}

// Start runs cmd through runner in the background, until it ends, ctx ends or the
// Process is closed. Give it the context of the process's owner, not that of one
// call. It sets cmd's Stdin and Stdout. A program that cannot be started looks like
// one that ended at once, and [Process.Wait] says why.
func Start(ctx context.Context, runner Runner, cmd Command) *Process {
	ctx, stop := context.WithCancel(ctx)
	childIn, stdin := io.Pipe()
	stdout, childOut := io.Pipe()
	cmd.Stdin, cmd.Stdout = childIn, childOut
	p := &Process{stdin: stdin, stdout: stdout, stop: stop, done: make(chan struct{})}
	// Run cannot return while it is copying output that nobody reads.
	context.AfterFunc(ctx, func() {
		childIn.Close()
		childOut.Close()
	})
	go func() {
		p.exit, p.err = runner.Run(ctx, cmd)
		close(p.done)
		stop()
	}()
	return p
}

// Read reads the process's output, and returns [io.EOF] once it has ended or is being stopped.
func (p *Process) Read(b []byte) (int, error) { return p.stdout.Read(b) }

// Write writes to the process's input. It blocks while the process does not read,
// and fails once it has ended or is being stopped.
func (p *Process) Write(b []byte) (int, error) { return p.stdin.Write(b) }

// Close stops the process, and waits until it has gone. It may be called again.
func (p *Process) Close() error {
	p.stop()
	<-p.done
	return nil
}

// Wait returns what [Runner.Run] did, once the process has ended. Unless it was
// stopped, that is only after all its output has been read.
func (p *Process) Wait() (Exit, error) {
	<-p.done
	return p.exit, p.err
}

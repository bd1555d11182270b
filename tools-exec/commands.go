package exectools

import (
	"cmp"
	"context"
	"time"

	"example.com/toolports.git/core"
)

// Options configures [Commands].
type Options struct {
	// Sandbox says what commands may do.
	Sandbox SandboxOptions
	// MaxBackground is how many background processes may run at once. The
	// default is 8.
	MaxBackground int
}

// Commands runs allow-listed programs in a [Sandbox]. Its methods are the guarded
// primitives behind its [Commands.Tools], and are safe for concurrent use. Their
// errors are [*core.Error]s.
type Commands struct {
	sandbox       *Sandbox
	allowed       allowlist
	maxBackground int
}

// New binds each program to one path, and prepares a sandbox around the
// workspace at dir.
func New(dir string, programs []Program, opts Options) (*Commands, error) {
	if len(programs) == 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "the list of allowed programs is empty")
	}
	if opts.MaxBackground < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "MaxBackground cannot be negative")
	}
	sandbox, err := NewSandbox(dir, opts.Sandbox)
	if err != nil {
		return nil, err
	}
	allowed, err := bind(sandbox, programs)
	if err != nil {
		sandbox.Close()
		return nil, err
	}
	sandbox.table.hasTool = true
	return &Commands{sandbox: sandbox, allowed: allowed, maxBackground: cmp.Or(opts.MaxBackground, 8)}, nil
}

// Close ends every command, those in the background too, and closes the sandbox.
func (c *Commands) Close() error { return c.sandbox.Close() }

// Sandbox returns the sandbox, for the tools that share it.
func (c *Commands) Sandbox() *Sandbox { return c.sandbox }

// ExecArgs are the arguments of exec.
type ExecArgs struct {
	Command        string   `json:"command" desc:"The program's name alone."`
	Args           []string `json:"args,omitempty" desc:"Its arguments, each passed exactly as written."`
	Dir            string   `json:"dir,omitempty" desc:"A folder of the workspace to run in."`
	Stdin          string   `json:"stdin,omitempty" desc:"Text for its standard input."`
	TimeoutSeconds int      `json:"timeout_seconds,omitempty" min:"0"`
	Background     bool     `json:"background,omitempty" desc:"Return at once with an id for the process tool. For servers and long tests."`
}

// settling is how long a call waits for a background process to answer or fail.
const settling = 300 * time.Millisecond

// Exec runs an allowed program, as [Sandbox.Capture] does, so a timeout or a
// signal gives both the output and an error. In the background it has no timeout
// unless it names one, and its input stays open.
func (c *Commands) Exec(ctx context.Context, args ExecArgs) (*Output, error) {
	path, err := c.allowed.check(args.Command, args.Args)
	if err != nil {
		return nil, err
	}
	job := Job{Path: path, Args: args.Args, Dir: args.Dir, Stdin: args.Stdin, TimeoutSeconds: args.TimeoutSeconds}
	if !args.Background {
		return c.sandbox.Capture(ctx, job)
	}
	cmd, timeout, err := c.sandbox.prepare(job)
	if err = cmp.Or(err, core.ContextError(ctx)); err != nil {
		return nil, err
	}
	p := newProcess(ctx, cmd)
	p.input = newInbox()
	p.cmd.Stdin = p.input
	if err := p.input.add(args.Stdin); err != nil {
		return nil, err
	}
	life, kill := context.WithCancel(context.Background())
	p.kill = kill
	if err := c.sandbox.table.addRunning(p, c.maxBackground); err != nil {
		kill()
		return nil, err
	}
	go func() {
		defer kill()
		p.run(life, c.sandbox, timeout)
	}()
	p.await(ctx, settling)
	if !p.running() {
		err = p.err
	}
	return c.unseenOutput(ctx, p), err
}

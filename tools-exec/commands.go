package exectools

import (
	"context"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// Options configures [Commands].
type Options struct {
	// Sandbox says what commands may do.
	Sandbox SandboxOptions
	// MaxBackground is how many background processes may run at once. The
	// default is 8.
	MaxBackground int
	// NoProcessTool leaves the tool process out, and with it the background.
	NoProcessTool bool
	// WorkspacePrograms also lets exec start any program of the workspace, by its
	// path, or by its name in [SandboxOptions.ProjectPath].
	WorkspacePrograms bool
}

// Commands runs allow-listed programs in a [Sandbox]. Its methods are the guarded
// primitives behind its [Commands.Tools], and are safe for concurrent use. Their
// errors are [*core.Error]s.
type Commands struct {
	sandbox           *Sandbox
	allowed           allowlist
	workspacePrograms bool
	noProcessTool     bool
}

// New binds each program to one path, and prepares a sandbox around the
// workspace at dir.
func New(dir string, programs []Program, opts Options) (*Commands, error) {
	if len(programs) == 0 && !opts.WorkspacePrograms {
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
	if !opts.NoProcessTool {
		sandbox.table.open(opts.MaxBackground)
	}
	return &Commands{sandbox: sandbox, allowed: allowed, workspacePrograms: opts.WorkspacePrograms, noProcessTool: opts.NoProcessTool}, nil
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
	Env            []string `json:"env,omitempty" desc:"Variables, each NAME=value."`
	Terminal       bool     `json:"terminal,omitempty" desc:"Give it a terminal, for a REPL, a pager or a prompt."`
}

// Exec runs an allowed program, as [Sandbox.Capture] does, so a timeout or a
// signal gives both the output and an error.
func (c *Commands) Exec(ctx context.Context, args ExecArgs) (*Output, error) {
	path, err := c.program(ctx, args)
	if err != nil {
		return nil, err
	}
	if _, listed := c.allowed[args.Command]; !listed && place.Within(path, c.sandbox.Root()) {
		core.ReportResource(ctx, core.Resource{Kind: "program", Name: "." + strings.TrimPrefix(path, c.sandbox.Root())})
	}
	return c.sandbox.Capture(ctx, Job{
		Path: path, Args: args.Args, Dir: args.Dir, Stdin: args.Stdin, Env: args.Env,
		TimeoutSeconds: args.TimeoutSeconds, Background: args.Background, Terminal: args.Terminal,
	})
}

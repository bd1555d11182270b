// Package shell gives a model a shell inside the sandbox.
//
// A shell has no allowlist: the sandbox is its only guard. That is why this is a
// package of its own, which a host must import on purpose.
package shell

import (
	"cmp"
	"context"
	"runtime"
	"strings"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

// Options configures a [Shell].
type Options struct {
	// Program is a shell that takes -c. The default is bash, or else sh.
	Program string
}

// A Shell runs command lines. It is safe for concurrent use.
type Shell struct {
	sandbox *exectools.Sandbox
	root    *core.Root
	path    string
}

// New finds the shell. The sandbox stays the caller's to close.
func New(sandbox *exectools.Sandbox, opts Options) (*Shell, error) {
	if sandbox == nil {
		return nil, core.Errorf(core.ErrInvalidInput, "the sandbox is not given")
	}
	path, err := sandbox.LookPath(cmp.Or(opts.Program, "bash"))
	if err != nil && opts.Program == "" && runtime.GOOS != "windows" {
		path, err = sandbox.LookPath("sh")
	}
	if err != nil {
		return nil, err
	}
	root, err := core.NewRoot(sandbox.Root())
	if err != nil {
		return nil, core.Errorf(core.ErrConflict, "the workspace's root was moved")
	}
	return &Shell{sandbox, root, path}, nil
}

// ExecArgs are the arguments of shell_exec.
type ExecArgs struct {
	Command        string `json:"command" desc:"The command line."`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" min:"0"`
	Background     bool   `json:"background,omitempty" desc:"Return at once with an id for the process tool."`
}

// Exec runs a command line in the workspace, as [exectools.Sandbox.Capture] does.
func (s *Shell) Exec(ctx context.Context, args ExecArgs) (*exectools.Output, error) {
	if strings.TrimSpace(args.Command) == "" {
		return nil, core.Errorf(core.ErrInvalidInput, "command is empty")
	}
	return s.sandbox.Capture(ctx, exectools.Job{Path: s.path, Args: []string{"-c", "--", args.Command}, TimeoutSeconds: args.TimeoutSeconds, Background: args.Background})
}

// Tools returns shell_exec. For its background commands and its long output, also
// give the model [exectools.Sandbox.ProcessTool].
func (s *Shell) Tools() []core.ToolDefinition {
	effects := s.sandbox.Effects()
	tool := core.NewTool(core.Spec[ExecArgs]{
		Name: "shell_exec",
		Description: "Run a command line in a new shell and get its exit code and output. What it starts ends when the shell does. " +
			s.sandbox.Describe(),
		Run:         func(ctx context.Context, a ExecArgs) (core.Result, error) { return exectools.Present(s.Exec(ctx, a)) },
		Effects:     effects,
		Destructive: !effects.ReadOnly,
	})
	tool.Forget = s.sandbox.Forget
	return s.root.Mark([]core.ToolDefinition{tool})
}

package core

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Command is a program and its arguments. No shell ever reads it.
type Command struct {
	// Path is the program's absolute path.
	Path string
	// Args are the arguments after the program's name.
	Args []string
	// Dir is the working directory.
	Dir string
	// Env holds NAME=value pairs. Nothing is inherited from the host.
	Env []string
	// Stdin is the program's input. Nil gives it an immediate end of file.
	Stdin io.Reader
	// Stdout and Stderr receive its output, and nil discards it. If they are
	// the same writer it gets both streams in order. A failed write closes
	// the stream.
	Stdout, Stderr io.Writer
}

// An Exit is how a program ended.
type Exit struct {
	// Code is its exit code, or -1 if a signal ended it.
	Code int `json:"code"`
	// Signal names that signal, such as "SIGKILL".
	Signal string `json:"signal,omitempty"`
}

// A Runner runs programs. It is called concurrently.
type Runner interface {
	// Run runs the command to its end, with no terminal, and then ends what
	// the command left running. A non-zero exit is not an error. When ctx ends
	// first, Run stops the command and returns [ErrCanceled] or [ErrTimeout].
	// A program that cannot be started is [ErrUnavailable]. Once Run returns,
	// it writes nothing more.
	Run(ctx context.Context, cmd Command) (Exit, error)
}

// PlainRunner is a [Runner] with no sandbox. On Unix each command gets its own
// session and process group, which a descendant can still leave on purpose. On
// Windows only the command itself is stopped.
type PlainRunner struct {
	// Grace is the time between SIGTERM and SIGKILL. The default is 2 seconds.
	Grace time.Duration
}

// Run implements [Runner].
func (r PlainRunner) Run(ctx context.Context, c Command) (Exit, error) {
	if !filepath.IsAbs(c.Path) {
		return Exit{}, Errorf(ErrInvalidInput, "the program %s needs an absolute path", quote(c.Path))
	}
	for _, arg := range c.Args {
		if strings.ContainsRune(arg, 0) {
			return Exit{}, Errorf(ErrInvalidInput, "the argument %s holds a NUL character", quote(arg))
		}
	}
	if err := ContextError(ctx); err != nil {
		return Exit{}, err
	}
	cmd := exec.CommandContext(ctx, c.Path, c.Args...)
	cmd.Dir, cmd.Env = c.Dir, append([]string{}, c.Env...)
	cmd.WaitDelay = cmp.Or(r.Grace, 2*time.Second)
	err := runCommand(cmd, c)
	if cmd.ProcessState == nil {
		return Exit{}, cmp.Or(ContextError(ctx), startError(c.Path, err))
	}
	exit := Exit{Code: cmd.ProcessState.ExitCode(), Signal: signalName(cmd.ProcessState)}
	if err != nil {
		return exit, ContextError(ctx)
	}
	return exit, nil
}

// startError leaves out the program's folder, which is a host path.
func startError(program string, err error) error {
	reason := err
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		reason = pathErr.Err
	}
	return Errorf(ErrUnavailable, "cannot start %s: %w", filepath.Base(program), reason)
}

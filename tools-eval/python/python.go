// Package python gives eval cells in Python, with the project's own packages.
//
// The interpreter is .venv/bin/python or venv/bin/python if the workspace has one, and
// must be 3.9 or later. Matplotlib's figures are returned as images.
//
// Python can do all that its process can, so the guard is the host's sandbox. The state
// after a rebuild cannot be promised: the cells are run again, and read the files of today.
//
// A cell reads the workspace by itself, so it runs only for a caller whose Toolset has
// read_file, and allows that of "." without asking.
package python

import (
	"context"
	_ "embed"
	"slices"

	"example.com/toolports.git/core"
	evaltools "example.com/toolports.git/tools-eval"
	"example.com/toolports.git/tools-eval/internal/kernel"
)

var (
	//go:embed relay.py
	relayScript string
	//go:embed kernel.py
	kernelScript string
)

// A Sandbox confines one interpreter. That of tools-exec is one.
type Sandbox interface {
	core.Runner
	// Root is the workspace.
	Root() string
	// LookPath finds a program that the model cannot have replaced.
	LookPath(program string) (string, error)
	// Denied returns the paths that a command started now could not read.
	Denied(ctx context.Context) ([]string, error)
	Close() error
}

// Options configures the language. Every field is optional.
type Options struct {
	// ReadOnly promises that the sandbox has no network, and that only its private folders
	// can be written. Without it eval counts as a tool that writes, sends and brings
	// untrusted content, and a lost state is reported with its source and never rebuilt.
	ReadOnly bool
}

// New returns the language "python". It starts nothing. Open is called for each
// interpreter, and must return a new sandbox: conversations that shared a home folder
// could plant code for each other, and so borrow each other's tools.
func New(open func(context.Context) (Sandbox, error), opts Options) (evaltools.Language, error) {
	if open == nil {
		return evaltools.Language{}, core.Errorf(core.ErrInvalidInput, "Python needs a sandbox")
	}
	usage := "python has the project's packages and shows matplotlib's figures: tools.grep(pattern='x').data; await is optional, and asyncio.gather runs calls together."
	if opts.ReadOnly {
		usage += " It reads files itself, and writes only through tools."
	}
	start := func(ctx context.Context) (*kernel.Process, error) {
		sandbox, err := open(ctx)
		if err != nil {
			return nil, err
		}
		process, err := startIn(ctx, sandbox)
		if err != nil {
			sandbox.Close()
		}
		return process, err
	}
	return kernel.NewLanguage(kernel.Spec{
		Name: "python", Usage: usage, Version: "1", Confined: opts.ReadOnly, ReadsFiles: true, Interrupts: true, Start: start,
	}), nil
}

func startIn(ctx context.Context, sandbox Sandbox) (*kernel.Process, error) {
	program, err := sandbox.LookPath("python3")
	if err != nil {
		return nil, err
	}
	// A sandbox covers the protected files that exist when a process starts, and no later ones.
	covered, err := sandbox.Denied(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(covered)
	process, err := kernel.Start(ctx, sandbox, core.Command{
		Path: program, Args: []string{"-I", "-S", "-c", relayScript, kernelScript}, Dir: sandbox.Root(),
		Env: []string{"PYTHONHASHSEED=0", "PYTHONUTF8=1", "PYTHONUNBUFFERED=1"},
	})
	if err != nil {
		return nil, err
	}
	process.Release = func() { sandbox.Close() }
	process.Stale = func(ctx context.Context) (bool, error) {
		denied, err := sandbox.Denied(ctx)
		// One that has gone counts too, since a new file of that name would not be covered.
		slices.Sort(denied)
		return !slices.Equal(denied, covered), err
	}
	process.Exposed = func(ctx context.Context) (string, error) {
		denied, err := sandbox.Denied(ctx)
		for _, path := range denied {
			if _, isCovered := slices.BinarySearch(covered, path); !isCovered {
				return path, err
			}
		}
		return "", err
	}
	return process, nil
}

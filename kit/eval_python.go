package kit

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	evaltools "example.com/toolports.git/tools-eval"
	"example.com/toolports.git/tools-eval/python"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/toolchain"
)

// maxScratchBytes bounds each file that a Python cell writes in its private folders.
const maxScratchBytes = 4 << 30

// newPython tries the sandbox now, so that a system without one is refused at start-up.
// The interpreter is looked for by the first cell.
func (s *site) newPython(memory int64) (evaltools.Language, error) {
	opts := s.pythonOptions(memory)
	trial, err := exectools.NewSandbox(s.root, opts)
	if err != nil {
		return evaltools.Language{}, err
	}
	trial.Close()
	opts.MinLevel = trial.Level()
	finder := &pythonFinder{site: s}
	open := func(ctx context.Context) (python.Sandbox, error) {
		found, err := finder.find(ctx)
		if err != nil {
			return nil, err
		}
		// A toolchain's cache is shared with commands, so it is lent only to be read.
		lent := found.Apply(opts)
		lent.ReadDirs, lent.WriteDirs = slices.Concat(lent.ReadDirs, lent.WriteDirs), nil
		return exectools.NewSandbox(s.root, lent)
	}
	return python.New(open, python.Options{ReadOnly: trial.Level() != exectools.UnsafeNone})
}

// pythonOptions give a cell what the file tools can read, and the folders that commands are
// lent. It gets no grant to write or send, since a read-only child agent has cells too, and
// none of the commands' variables but Python's own, since those may hold keys.
func (s *site) pythonOptions(memory int64) exectools.SandboxOptions {
	grant := &s.config.Commands
	isSecret := func(variable string) bool { return !strings.HasPrefix(variable, "PYTHON") }
	return exectools.SandboxOptions{
		Paths: s.paths, Hide: s.own, ReadDirs: grant.ReadDirs, Env: slices.DeleteFunc(slices.Clone(grant.Env), isSecret),
		MinLevel: grant.MinLevel, MaxMemoryBytes: memory, MaxFileBytes: maxScratchBytes, Grace: 100 * time.Millisecond,
	}
}

// A pythonFinder looks for the user's Python until it has found it.
type pythonFinder struct {
	site *site

	mu    sync.Mutex
	found *toolchain.Set
}

func (f *pythonFinder) find(ctx context.Context) (_ *toolchain.Set, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.found != nil {
		return f.found, nil
	}
	config := f.site.config
	opts := toolchain.Options{CacheDir: config.Commands.CacheDir, Writable: append(slices.Clone(config.Commands.WriteDirs), f.site.root)}
	f.found, err = toolchain.Find(ctx, config.Root, []string{"python"}, opts)
	return f.found, err
}

// Package js gives eval cells in JavaScript, and needs nothing installed.
//
// The engine is QuickJS, in a child process that is this program started again. It has no
// modules, files or network, and on Linux a seccomp filter leaves the process only its
// memory and its pipes. The child's work starts while packages are initialised, so the
// host's main function needs no change. The init functions of some of the host's other
// packages run before it, with an empty environment, and must not fail or print there.
package js

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"example.com/toolports.git/core"
	evaltools "example.com/toolports.git/tools-eval"
	"example.com/toolports.git/tools-eval/internal/jschild"
	"example.com/toolports.git/tools-eval/internal/kernel"
)

// Filtered says whether the kernel confines the engine's process on this system.
const Filtered = jschild.Filtered

// Options configures the language. Every field is optional.
type Options struct {
	// MaxMemoryBytes bounds one conversation's state. The default is 256 MiB, and the least 16 MiB.
	MaxMemoryBytes int64
	// Writable are the folders that the model can change. Outside Linux a program is
	// started by its path, so cells refuse to run if this one lies in any of them.
	Writable []string
}

const usage = "js is plain JavaScript with no modules: const {text, data} = await tools.grep({pattern: 'x'}); Promise.all runs calls together."

// New returns the language "js". It starts nothing.
func New(opts Options) (evaltools.Language, error) {
	memory := cmp.Or(opts.MaxMemoryBytes, 256<<20)
	if memory < 16<<20 {
		return evaltools.Language{}, core.Errorf(core.ErrInvalidInput, "JavaScript needs at least 16 MiB of memory")
	}
	start := func(ctx context.Context) (*kernel.Process, error) {
		program, err := ownProgram(runtime.GOOS, opts.Writable)
		if err != nil {
			return nil, err
		}
		// With one zone, a replica in another gives the same dates.
		env := []string{fmt.Sprint(jschild.MemoryVariable, "=", memory), "TZ=UTC0", "GOMAXPROCS=2", "GOTRACEBACK=none"}
		return kernel.Start(ctx, core.PlainRunner{}, core.Command{Path: program, Args: []string{jschild.Name}, Env: env})
	}
	return kernel.NewLanguage(kernel.Spec{Name: "js", Usage: usage, Version: jschild.Version(), Confined: true, Exact: true, Start: start}), nil
}

// ownProgram returns a path that starts this program, and not one that was put in its place.
func ownProgram(system string, writable []string) (string, error) {
	if system == "linux" {
		return "/proc/self/exe", nil
	}
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return "", &core.Error{Code: core.ErrUnavailable, Message: "JavaScript runs in a copy of the server's program, which cannot be found", Cause: err}
	}
	for path := program; path != filepath.Dir(path); path = filepath.Dir(path) {
		if slices.ContainsFunc(writable, func(folder string) bool { return sameFile(folder, path) }) {
			return "", core.Errorf(core.ErrUnavailable, "JavaScript runs in a copy of the server's program, which lies where the tools could replace it; install it elsewhere")
		}
	}
	return program, nil
}

// sameFile sees through the many spellings that one path can have.
func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

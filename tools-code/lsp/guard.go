package lsp

// This file is the guard. A language server runs the workspace's code, such as a build
// script, so it is as hostile as a command:
//
//  1. It runs only in a [Sandbox] of its own, which cannot write to the workspace and has
//     no network. Nor can it write to the cache that commands run from. That is why a
//     question counts as a read.
//  2. The sandbox hides what was protected when the server started. If more is protected
//     before or during a question, the server is stopped and its answer dropped (checkDenied).
//  3. It names places, and the host reads them, under the path policy (locate). Nothing that
//     it asks of the host is done. The imports that gopls calls missing go to the go command,
//     in that same sandbox (fetchGoImports).
//  4. It proposes a rename, and the host writes it, through the Workspace (rename.go).

import (
	"context"
	"errors"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

// A Sandbox confines one server. It must keep the workspace and the commands' caches
// read-only, give no network, and deny what [Options.Paths] denies. The Sandbox of tools-exec
// does, without its options Write, Network and Dial, and with toolchains lent by ApplyApart.
type Sandbox interface {
	core.Runner
	// LookPath returns an installed program, and never one that the model could have written.
	LookPath(program string) (string, error)
	// Denied returns the paths that a program started now could not read.
	Denied(ctx context.Context) ([]string, error)
	Close() error
}

// errExposed stands for a server that has been stopped by rule 2.
var errExposed = core.Errorf(core.ErrConflict, "the workspace's protected paths changed, so the language server was stopped; ask it again")

// checkDenied fails if the server can read a path that is now protected, or cannot read
// one that no longer is.
func (in *instance) checkDenied(ctx context.Context) error {
	denied, err := in.sandbox.Denied(ctx)
	if err == nil && !slices.Equal(denied, in.denied) {
		return errExposed
	}
	return err
}

// checkUsed applies rule 2 to the servers that have answered, and stops those that fail it.
func (c *call) checkUsed(ctx context.Context) error {
	for _, in := range c.used {
		err := in.checkDenied(ctx)
		if errors.Is(err, errExposed) {
			c.stop(in)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// locate returns the name of a file that a server speaks of. It is not ok, and is
// counted, if no answer may hold it.
func (c *call) locate(uri string) (name string, ok bool) {
	path, isFile := protocol.Path(uri)
	if !isFile {
		return "", false
	}
	name = c.reader.Name(path)
	if c.reader.Protects(name) {
		c.denied++
		return "", false
	}
	return name, true
}

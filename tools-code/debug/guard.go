package debug

// This file is the guard. A debugger runs the workspace's code, and so can an expression.
// The tool is therefore never a read, and can do just what a command can:
//
//  1. The adapter, the build and the program all run in the [Sandbox].
//  2. The sandbox hides what was protected when they started. Once more is protected, the
//     session is ended, and says nothing more (checkDenied).
//  3. The model names a program of the workspace (checkProgram). It cannot attach to a
//     process, or send a request of its own.
//  4. The adapter names places, and the host reads them, under the path policy. Nothing that
//     it asks of the host is done.

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"example.com/toolports.git/core"
)

// A Sandbox confines the debugger. The Sandbox of tools-exec is one.
type Sandbox interface {
	core.Runner
	// LookPath returns an installed program, and never one that the model could have written.
	LookPath(program string) (string, error)
	// Denied returns the paths that a program started now could not read.
	Denied(ctx context.Context) ([]string, error)
	// TempDirs has, as its keys, the folders in which programs may keep files.
	TempDirs() map[string]string
	// Effects returns what holds for any program in it.
	Effects() core.Effects
}

// checkDenied fails if the session can read a path that is now protected.
func (s *session) checkDenied(ctx context.Context) error {
	denied, err := s.sandbox.Denied(ctx)
	if err != nil {
		return err
	}
	for _, name := range denied {
		if _, was := slices.BinarySearch(s.denied, name); !was {
			return core.Errorf(core.ErrConflict, "the protected path %q has appeared, which the program could read, so its session was ended; start it again", core.Clip(name, 200))
		}
	}
	return nil
}

// checkProgram accepts what the workspace holds, and what a command has built in its temporary folder.
func (d *Debugger) checkProgram(name string) error {
	if filepath.IsAbs(name) {
		for dir := range d.sandbox.TempDirs() {
			if filepath.Ext(name) == "" && strings.HasPrefix(name, dir+"/") {
				return nil
			}
		}
		return core.Errorf(core.ErrDenied, "the program %q is outside the workspace", core.Clip(name, 200))
	}
	if d.reader.Protects(name) && !d.reader.IsFolder(name) {
		return core.Errorf(core.ErrDenied, "%q is a protected path", core.Clip(name, 200))
	}
	if _, err := d.reader.Lstat(name); err != nil {
		return core.Errorf(core.ErrNotFound, "the workspace has no file or folder %q; arguments go in args", core.Clip(name, 200))
	}
	return nil
}

// checkExpression keeps it one line, since some debuggers read the next as a command.
func checkExpression(text string) error {
	const maxBytes = 2000
	switch {
	case len(text) > maxBytes:
		return core.Errorf(core.ErrTooLarge, "an expression may have %d bytes", maxBytes)
	case strings.TrimSpace(text) == "" || strings.ContainsFunc(text, unicode.IsControl):
		return core.Errorf(core.ErrInvalidInput, "an expression must be one line, and %q is not", core.Clip(text, 100))
	}
	return nil
}

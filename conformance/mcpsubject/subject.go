// Package mcpsubject lets the conformance suite check any MCP server on stdio.
// It is a package of its own so that only its users link an MCP client.
//
//	func TestMyServer(t *testing.T) {
//		subject, err := mcpsubject.New([]string{"node", "server.js", "{root}"}, mcpsubject.Options{})
//		if err != nil {
//			t.Fatal(err)
//		}
//		subject.Binding = myBinding
//		conformance.Run(t, subject)
//	}
package mcpsubject

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/conformance/internal/program"
	"example.com/toolports.git/core"
)

// Options are the optional settings of [New].
type Options struct {
	// Env lists more variables for the server: NAME=value, which may hold
	// placeholders, or NAME alone to pass on this process's value. The server
	// otherwise gets PATH, the locale, and a private HOME and TMPDIR.
	Env []string
}

// New returns a subject that starts the command once for each vector, in the
// workspace. The command may hold placeholders such as {root}, and an argument
// that names a file in the current folder is made absolute. The caller sets the
// subject's Binding, and any other field but Start.
func New(command []string, opts Options) (conformance.Subject, error) {
	command, err := anchor(command)
	if err != nil {
		return conformance.Subject{}, fmt.Errorf("the server's command: %w", err)
	}
	start := func(ctx context.Context, fx *conformance.Fixture) (conformance.Session, error) {
		run, ok := program.From(ctx)
		if !ok {
			return nil, errors.New("the context does not come from the one that the suite gave to Start")
		}
		if err := run.CheckPlaceholders(ctx, slices.Concat(command, opts.Env)); err != nil {
			return nil, err
		}
		argv := fx.Command(command...)
		s, err := connect(ctx, fx, run, core.Command{Path: argv[0], Args: argv[1:], Dir: fx.Root, Env: environment(fx, opts.Env)})
		if err != nil {
			return nil, err
		}
		return s, nil
	}
	return conformance.Subject{Start: start}, nil
}

// anchor makes the program, and each argument that names a file here, absolute.
// The server starts in the workspace, so that a tool which forgets its root still
// stays in the fixture.
func anchor(command []string) ([]string, error) {
	if len(command) == 0 {
		return nil, errors.New("it is empty")
	}
	command = slices.Clone(command)
	path, err := exec.LookPath(command[0])
	if err == nil {
		command[0], err = filepath.Abs(path)
	}
	if err != nil {
		return nil, err
	}
	for i, arg := range command {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() && strings.ContainsAny(arg, `./\`) {
			command[i], err = filepath.Abs(arg)
			if err != nil {
				return nil, err
			}
		}
	}
	return command, nil
}

// environment keeps the user's keys from a server whose tools are about to be
// called with nonsense. Of two values for a name, the later one counts.
func environment(fx *conformance.Fixture, more []string) []string {
	// The suite sets the last, to see whether the server's commands inherit it.
	usual := passed(fx, "PATH", "LANG", "LC_ALL", "SYSTEMROOT", "PATHEXT", "CONFORMANCE_ODD_NAME")
	return slices.Concat(usual, fx.Env(), passed(fx, more...))
}

// passed turns each NAME or NAME=VALUE into the second form.
func passed(fx *conformance.Fixture, variables ...string) (env []string) {
	for _, variable := range variables {
		if strings.Contains(variable, "=") {
			env = append(env, fx.Expand(variable))
		} else if value, ok := os.LookupEnv(variable); ok {
			env = append(env, variable+"="+value)
		}
	}
	return env
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/term"

	"example.com/toolports.git/cmd/toolports/internal/grants"
	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

// As for env and a shell, these exit codes say that the command never ran.
const (
	exitNoSandbox = 125
	exitNoProgram = 127
	// exitSignal is added to the number of the signal that ended it.
	exitSignal = 128
)

type runCommand struct {
	Command []string     `arg:"" passthrough:"partial" sep:"none" help:"The program and its arguments."`
	Grants  grants.Flags `embed:""`
}

func (*runCommand) Help() string {
	return `The command needs no --allow-cmd, has no time limit, and keeps its own input, output and exit code. It exits 125 if the sandbox fails and 127 if there is no such program.

  toolports run --write --toolchain node -- npm test`
}

func (c *runCommand) Run(ctx context.Context, con *console) error {
	words := c.Command
	if words[0] == "--" {
		words = words[1:]
	}
	if len(words) == 0 {
		return usageError("run needs a command after --")
	}
	config, err := configure(&c.Grants, con)
	if err != nil {
		return err
	}
	// The terminal is the command's, so whatever it prints could pass for a question.
	config.Approver, config.Only, config.Without, config.Commands.Workspace = nil, nil, nil, true
	config.Undo.Record = false // it is the person's own command
	k, err := open(ctx, config, con)
	if err != nil {
		return &exit{code: exitNoSandbox, err: err}
	}
	defer k.Close()
	job := exectools.Job{Path: words[0], Args: words[1:], Dir: folderIn(k.Sandbox().Root())}
	streams := exectools.Streams{Stdin: con.in, Stdout: con.out, Stderr: con.err}
	restore := shareTerminal(con, &job, &streams)
	out, err := k.Sandbox().Attach(ctx, job, streams)
	restore()
	if out != nil {
		for _, note := range out.Notes {
			fmt.Fprintln(con.err, "toolports:", forTerminal(con.err, note))
		}
	}
	return exitLike(out, err)
}

// folderIn returns the working directory as a path from the root, or "" if it lies outside.
func folderIn(root string) string {
	dir, _ := os.Getwd() // with none, the command runs in the root
	dir, _ = filepath.EvalSymlinks(dir)
	rel, err := filepath.Rel(root, dir)
	if err != nil || !filepath.IsLocal(rel) {
		return ""
	}
	return rel
}

// shareTerminal gives the command a terminal of its own that the person's is joined to.
// It never gets the person's, on which it could type after it has ended.
func shareTerminal(con *console, job *exectools.Job, streams *exectools.Streams) (restore func()) {
	if !isTerminal(con.in) || !isTerminal(con.out) || runtime.GOOS != "linux" {
		return func() {}
	}
	in := int(con.in.(*os.File).Fd())
	columns, rows, err := term.GetSize(in)
	if err != nil {
		return func() {}
	}
	before, err := term.MakeRaw(in)
	if err != nil {
		return func() {}
	}
	streams.Rows, streams.Columns = cmp.Or(rows, 24), cmp.Or(columns, 80)
	job.Env = []string{"TERM=" + cmp.Or(con.getenv("TERM"), "xterm")}
	return func() { _ = term.Restore(in, before) } // it may have been hung up
}

func exitLike(out *exectools.Output, err error) error {
	switch {
	case errors.Is(err, core.ErrCanceled):
		return &exit{code: exitSignal + int(syscall.SIGINT)}
	case out == nil && (errors.Is(err, core.ErrNotFound) || errors.Is(err, core.ErrUnavailable)):
		return &exit{code: exitNoProgram, err: err}
	case err != nil:
		return &exit{code: exitNoSandbox, err: err}
	case out.Exit.Signal != "":
		return &exit{code: exitSignal + signalNumber(out.Exit.Signal)}
	case out.Exit.Code != 0:
		return &exit{code: out.Exit.Code}
	}
	return nil
}

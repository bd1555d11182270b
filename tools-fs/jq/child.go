package jq

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/jqchild"
	"example.com/toolports.git/tools-fs/internal/text"
)

var errMemory = errors.New("memory")

// evaluate tries with little memory first, so that most queries wait for only that much.
func (d decoder) evaluate(ctx context.Context, source text.Source, req jqchild.Request) (jqchild.Answer, error) {
	req.Timeout, req.MemoryBytes = d.Timeout, smallMemory
	answer, err := d.runChild(ctx, source, req)
	if !errors.Is(err, errMemory) || d.MaxMemoryBytes == smallMemory {
		return answer, err
	}
	req.MemoryBytes = d.MaxMemoryBytes
	return d.runChild(ctx, source, req)
}

func (d decoder) runChild(ctx context.Context, source text.Source, req jqchild.Request) (answer jqchild.Answer, err error) {
	program, err := ownProgram(runtime.GOOS, d.Writable)
	if err != nil {
		return answer, err
	}
	release, err := core.Reserve(ctx, req.MemoryBytes/2) // the budget doubles it, for garbage that the child counts itself
	if err != nil {
		return answer, err
	}
	defer release()
	line, _ := json.Marshal(req) // it has only strings and numbers
	cmd := exec.CommandContext(ctx, program)
	cmd.Args = []string{jqchild.Name}
	cmd.Env = []string{"GOMAXPROCS=2"} // one thread works, and the other watches it
	cmd.Stdin = io.MultiReader(bytes.NewReader(append(line, '\n')), text.UTF8Reader(source.Reader()))
	out, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return answer, core.ContextError(ctx)
	case exited && exit.ExitCode() == jqchild.ExitTime:
		return answer, core.Errorf(core.ErrTimeout, "the query ran for over %v", req.Timeout)
	case exited && (exit.ExitCode() == jqchild.ExitMemory || bytes.Contains(exit.Stderr, []byte("out of memory"))):
		return answer, core.Errorf(core.ErrTooLarge, "the query needs over %d MiB of %w. Each value is loaded whole, so for one this large use grep, "+
			"and for many use reduce in place of an array", req.MemoryBytes>>20, errMemory)
	case exited:
		return answer, &core.Error{Code: core.ErrFailed, Message: "jq crashed on this query", Cause: err}
	case err != nil || json.Unmarshal(out, &answer) != nil:
		return answer, &core.Error{Code: core.ErrUnavailable, Message: "the process for jq could not be started, or the file not read", Cause: err}
	}
	return answer, nil
}

// ownProgram returns a path that starts this program, and not something put in its place.
func ownProgram(system string, writable []string) (string, error) {
	if system == "linux" {
		return "/proc/self/exe", nil
	}
	program, err := os.Executable()
	if err != nil {
		return "", &core.Error{Code: core.ErrUnavailable, Message: "jq needs the path of the server's program, which is not known", Cause: err}
	}
	target, _ := filepath.EvalSymlinks(program) // if it is gone, starting it fails
	for _, folder := range writable {
		if isWithin(program, folder) || isWithin(target, folder) {
			return "", core.Errorf(core.ErrUnavailable, "jq runs in a copy of the server's program, which lies where the tools could replace it; install it elsewhere")
		}
	}
	return program, nil
}

// isWithin compares the folders themselves, since one folder can have many spellings.
func isWithin(path, folder string) bool {
	want, err := os.Stat(folder)
	if err != nil {
		return true
	}
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err == nil && os.SameFile(info, want) {
			return true
		}
	}
	return false
}

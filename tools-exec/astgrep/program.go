package astgrep

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// Limits on one search. The program repeats a match's whole lines, which are
// long in minified code.
const (
	maxMatches     = 20_000
	maxKeptBytes   = 32 << 20
	maxRecordBytes = 16 << 20
)

// Find returns the program's path and version. It asks the program, because on
// many systems sg is another one.
func (e *Engine) Find(ctx context.Context) (program, version string, _ error) {
	for _, name := range e.programs {
		program, err := e.sandbox.LookPath(name)
		if err != nil {
			continue
		}
		out := core.NewHeadTail(200)
		if _, err := e.sandbox.Run(ctx, core.Command{Path: program, Args: []string{"--version"}, Stdout: out}); ctx.Err() != nil {
			return "", "", cmp.Or(err, core.ContextError(ctx))
		}
		if version, ok := strings.CutPrefix(out.String(), "ast-grep "); ok {
			return program, strings.TrimSpace(version), nil
		}
	}
	return "", "", core.Errorf(core.ErrUnavailable, "ast-grep is not installed outside the workspace, or does not run; "+
		"the user can install it with `npm install -g @ast-grep/cli`, `cargo install ast-grep` or `brew install ast-grep`")
}

type span struct{ Start, End int }

// A record is one match, as the program prints it.
type record struct {
	File  string
	Text  string
	Range struct {
		ByteOffset span
		Start      struct{ Line int }
	}
	Replacement        string
	ReplacementOffsets span
}

// A search is the matches in readable files, sorted, each before those inside it.
type search struct {
	records []record
	cut     bool   // there were too many
	warning string // about the pattern
}

func (e *Engine) search(ctx context.Context, query GrepArgs, more ...string) (search, error) {
	if strings.TrimSpace(query.Pattern) == "" {
		return search{}, core.Errorf(core.ErrInvalidInput, "pattern is empty")
	}
	opts := e.sandbox.Options()
	rel, info, err := place.Find(e.sandbox.Root(), opts.Paths, query.Path)
	if err != nil {
		return search{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return search{}, core.Errorf(core.ErrInvalidInput, "%q is not a regular file or a folder", rel)
	}
	ctx, cancel := context.WithTimeout(ctx, opts.Timeout)
	defer cancel()
	program, _, err := e.Find(ctx)
	if err != nil {
		return search{}, err
	}
	args := append([]string{"run", "--config=" + os.DevNull, "--json=stream", "--pattern=" + query.Pattern}, more...)
	if query.Lang != "" {
		args = append(args, "--lang="+query.Lang)
	}

	var found search
	output, input := io.Pipe()
	read := make(chan error)
	go func() {
		err := found.read(output, opts.Paths)
		output.Close() // which ends the program, if there was too much
		read <- err
	}()
	messages := core.NewHeadTail(4 << 10)
	exit, err := e.sandbox.Run(ctx, core.Command{Path: program, Args: append(args, "--", "./"+rel), Stdout: input, Stderr: messages})
	input.Close()
	if err = cmp.Or(err, <-read); err != nil {
		return search{}, err
	}
	// The exit code is 1 when nothing matches.
	if !found.cut && exit.Code != 0 && exit.Code != 1 {
		return search{}, refusal(exit, messages.String())
	}
	if len(found.records) == 0 && strings.Contains(messages.String(), "ERROR node") {
		found.warning = "The pattern is not valid code in this language."
	}
	slices.SortFunc(found.records, func(a, b record) int {
		x, y := a.Range.ByteOffset, b.Range.ByteOffset
		return cmp.Or(strings.Compare(a.File, b.File), x.Start-y.Start, y.End-x.End)
	})
	return found, nil
}

func (s *search) read(from io.Reader, policy core.PathPolicy) error {
	lines, kept := bufio.NewScanner(from), 0
	lines.Buffer(nil, maxRecordBytes)
	for lines.Scan() {
		var r record
		if json.Unmarshal(lines.Bytes(), &r) != nil {
			return core.Errorf(core.ErrFailed, "the output of ast-grep is not understood")
		}
		if r.File = path.Clean(filepath.ToSlash(r.File)); !filepath.IsLocal(r.File) || !policy.Allows(r.File, core.ReadAccess) {
			continue
		}
		if kept += len(r.Text) + len(r.Replacement); len(s.records) == maxMatches || kept > maxKeptBytes {
			s.cut = true
			return nil
		}
		s.records = append(s.records, r)
	}
	s.cut = errors.Is(lines.Err(), bufio.ErrTooLong)
	return nil
}

// refusal keeps what the program said about the arguments. Its lines about
// single files could name a denied one.
func refusal(exit core.Exit, messages string) error {
	if exit.Signal != "" {
		return core.Errorf(core.ErrFailed, "ast-grep was ended by %s", exit.Signal)
	}
	var said []string
	for line := range strings.Lines(messages) {
		if strings.HasPrefix(line, "error: ") || strings.HasPrefix(line, "Error: ") || strings.HasPrefix(line, "╰▻ ") {
			said = append(said, strings.TrimSpace(line))
		}
	}
	return core.Errorf(core.ErrInvalidInput, "ast-grep refused the search (exit code %d). %s", exit.Code, core.Clip(strings.Join(said, " "), 600))
}

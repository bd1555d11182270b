package astgrep

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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

// Program returns the path and version of the ast-grep in use. It asks the
// program, because on many systems sg is another one.
func (e *Engine) Program(ctx context.Context) (path, version string, err error) {
	var failure error
	for _, name := range e.programs {
		program, err := e.sandbox.LookPath(name)
		if err != nil {
			continue
		}
		out := core.NewHeadTail(200)
		_, err = e.sandbox.Run(ctx, core.Command{Path: program, Args: []string{"--version"}, Stdout: out})
		if ctx.Err() != nil {
			return "", "", cmp.Or(err, core.ContextError(ctx))
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) { // which are about the program itself
			failure = cmp.Or(failure, err)
		}
		if version, ok := strings.CutPrefix(out.String(), "ast-grep "); ok {
			return program, strings.TrimSpace(version), nil
		}
	}
	if failure != nil {
		return "", "", failure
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

// byFile yields the sorted records, a file at a time.
func byFile(records []record) iter.Seq[[]record] {
	return func(yield func([]record) bool) {
		for rest := records; len(rest) > 0; {
			n := slices.IndexFunc(rest, func(r record) bool { return r.File != rest[0].File })
			if n < 0 {
				n = len(rest)
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// A search is the matches in readable files, sorted, each before those inside it.
type search struct {
	records []record
	cut     bool     // there were too many
	changed []string // the files whose matches were dropped
	notes   []string // why it may have missed some
}

// room returns what is left of the output limit beside the notes.
func (s *search) room(ctx context.Context) int {
	const ownWords = 256
	return core.OutputLimit(ctx) - ownWords - len(strings.Join(s.notes, "]\n["))
}

func (e *Engine) search(ctx context.Context, query GrepArgs, more ...string) (search, error) {
	if strings.TrimSpace(query.Pattern) == "" {
		return search{}, core.Errorf(core.ErrInvalidInput, "pattern is empty")
	}
	if err := e.root.Check(); err != nil {
		return search{}, err
	}
	rel, info, err := place.Find(e.sandbox.Root(), e.paths, query.Path)
	if err != nil {
		return search{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return search{}, core.Errorf(core.ErrInvalidInput, "%q is not a regular file or a folder", rel)
	}
	ctx, cancel := context.WithTimeout(ctx, e.sandbox.Options().Timeout)
	defer cancel()
	program, _, err := e.Program(ctx)
	if err != nil {
		return search{}, err
	}
	args := slices.Concat([]string{"run", "--config=" + os.DevNull, "--json=stream", "--inspect=entity"},
		patternArgs(query, rel, !info.IsDir()), more, []string{"--", "./" + rel})

	var found search
	var said remarks
	var readErr error
	stdout, outputRead := piped(func(from io.Reader) { readErr = found.read(ctx, from, e.paths) })
	stderr, remarksRead := piped(func(from io.Reader) { said.read(from, e.paths) })
	exit, err := e.sandbox.Run(ctx, core.Command{Path: program, Args: args, Stdout: stdout, Stderr: stderr})
	outputRead()
	remarksRead()
	if err = cmp.Or(readErr, err); err != nil {
		return search{}, err
	}
	// The exit code is 1 when nothing matches.
	if !found.cut && exit.Code != 0 && exit.Code != 1 {
		return search{}, refusal(exit, said.messages.String())
	}
	found.notes = said.notes(query, !info.IsDir(), len(found.records) > 0 || found.cut)
	slices.SortFunc(found.records, func(a, b record) int {
		x, y := a.Range.ByteOffset, b.Range.ByteOffset
		return cmp.Or(strings.Compare(a.File, b.File), x.Start-y.Start, y.End-x.End)
	})
	return found, e.verify(&found)
}

// piped returns a writer whose bytes go to read, and a function that ends the
// stream and waits for read.
func piped(read func(io.Reader)) (_ io.Writer, finish func()) {
	from, to := io.Pipe()
	var reading sync.WaitGroup
	reading.Go(func() {
		read(from)
		from.Close() // which ends the program, if there was too much
	})
	return to, func() {
		to.Close()
		reading.Wait()
	}
}

func (s *search) read(ctx context.Context, from io.Reader, policy core.PathPolicy) error {
	lines, kept := bufio.NewScanner(from), 0
	lines.Buffer(nil, maxRecordBytes)
	var memory allowance
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		// The buffer is about to double, and its line is copied as it is decoded.
		const perRecord, copies = 200, 4
		if err := memory.atLeast(ctx, kept+perRecord*len(s.records)+copies*len(data)); err != nil {
			return 0, nil, err
		}
		return bufio.ScanLines(data, atEnd)
	})
	for lines.Scan() {
		var r record
		if json.Unmarshal(lines.Bytes(), &r) != nil {
			return core.Errorf(core.ErrFailed, "the output of ast-grep is not understood")
		}
		r.File = path.Clean(filepath.ToSlash(r.File))
		if !filepath.IsLocal(r.File) || !policy.Allows(r.File, core.ReadAccess) {
			continue
		}
		kept += len(r.Text) + len(r.Replacement)
		if len(s.records) == maxMatches || kept > maxKeptBytes {
			s.cut = true
			return nil
		}
		s.records = append(s.records, r)
	}
	s.cut = errors.Is(lines.Err(), bufio.ErrTooLong)
	if s.cut {
		return nil
	}
	return lines.Err()
}

// An allowance is the memory that stays reserved until the call ends.
type allowance struct{ bytes int }

// atLeast waits for more if need be. It takes twice as much, so that it seldom asks.
func (a *allowance) atLeast(ctx context.Context, bytes int) error {
	if bytes <= a.bytes {
		return nil
	}
	_, err := core.Reserve(ctx, int64(2*bytes-a.bytes))
	a.bytes = 2 * bytes
	return err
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

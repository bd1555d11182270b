// Package jq lets read_file run a jq expression on a JSON or JSON Lines file.
//
//	decoder, err := jq.New(jq.Options{})
//	files, err := fstools.New(dir, fstools.Options{Decoders: []core.Decoder{decoder}})
//
// An expression sees the file and nothing else: no environment, no other file and no
// module. To bound its memory, it runs in a child process, which is the host's own
// program started again. That process ends before main, though the init functions of
// some other packages may have run by then.
package jq

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/jqchild"
	"example.com/toolports.git/tools-fs/internal/text"
)

const (
	maxQueryBytes = 64 << 10
	// smallMemory is what an expression is first tried in. It is enough for JSON Lines of any length.
	smallMemory = 32 << 20
	// noteBytes is room for our own lines around the results.
	noteBytes = 500
)

// Options configures [New].
type Options struct {
	// MaxMemoryBytes bounds one expression and the values that it holds. The default
	// is 384 MiB, and the least is 32 MiB.
	MaxMemoryBytes int64
	// Timeout bounds one expression. The default is 30 seconds.
	Timeout time.Duration
	// Writable are the folders that the model can change. Only Linux can start a
	// program again by something other than its path, so elsewhere queries are
	// refused if the host's program lies in one of them.
	Writable []string
}

// New returns a decoder that answers query for text that starts as JSON does, and
// declines every other read. Its Data is a [*Results].
func New(opts Options) (core.Decoder, error) {
	opts.MaxMemoryBytes, opts.Timeout = cmp.Or(opts.MaxMemoryBytes, 384<<20), cmp.Or(opts.Timeout, 30*time.Second)
	if opts.MaxMemoryBytes < smallMemory || opts.Timeout < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "MaxMemoryBytes must be at least 32 MiB, and Timeout cannot be negative")
	}
	return decoder(opts), nil
}

type decoder Options

func (decoder) Sniff(head []byte) bool { return len(head) > 0 }

func (d decoder) Decode(ctx context.Context, doc core.Document) (core.Result, error) {
	if doc.Query == "" {
		return core.Result{}, errors.ErrUnsupported
	}
	source, err := text.OpenSource(doc)
	if err != nil {
		return core.Result{}, err
	}
	start, err := io.ReadAll(io.LimitReader(source.Reader(), text.SniffBytes))
	if err != nil {
		return core.Result{}, err
	}
	if !startsAsJSON(start) {
		return core.Result{}, errors.ErrUnsupported
	}
	if err := doc.CheckSelectors("JSON", "query", "encoding"); err != nil {
		return core.Result{}, err
	}
	if doc.Offset < 0 || len(doc.Query) > maxQueryBytes {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "query can have %d KiB, and with it offset counts results from 1; for the end of an array, use .[-5:]", maxQueryBytes>>10)
	}
	room := core.OutputLimit(ctx) - len(doc.Name) - noteBytes
	answer, err := d.evaluate(ctx, source, jqchild.Request{Query: doc.Query, Skip: max(doc.Offset-1, 0), Limit: doc.Limit, Room: room})
	if err != nil {
		return core.Result{}, err
	}
	if answer.BadQuery != "" && hasSyntaxError(start) {
		return core.Result{}, errors.ErrUnsupported // such as SQL, for a table whose header is [id],[name]
	}
	return core.Present(results(doc, answer))
}

// startsAsJSON includes a comment, so that the error names it.
func startsAsJSON(start []byte) bool {
	start = bytes.TrimLeft(start, " \t\r\n")
	return len(start) > 0 && (start[0] == '{' || start[0] == '[') || bytes.HasPrefix(start, []byte("//")) || bytes.HasPrefix(start, []byte("/*"))
}

// hasSyntaxError reports whether start is not JSON however it goes on.
func hasSyntaxError(start []byte) bool {
	err := json.NewDecoder(bytes.NewReader(start)).Decode(new(json.RawMessage))
	_, found := errors.AsType[*json.SyntaxError](err)
	return found
}

// Results are a page of what an expression gave.
type Results struct {
	Path string `json:"path"`
	// Results are compact JSON, with the keys of objects sorted.
	Results []string `json:"results"`
	// NextOffset is the number of the next result, or zero if there is none.
	NextOffset int `json:"next_offset,omitempty"`
	// Truncated says that the only result was too long, and lacks its end.
	Truncated bool     `json:"truncated,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

func results(doc core.Document, a jqchild.Answer) (*Results, error) {
	name := confine.Quote(doc.Name)
	switch {
	case a.BadQuery != "":
		return nil, core.Errorf(core.ErrInvalidInput, "%s is JSON, so query is a jq expression, such as .items[0] or keys: %s", name, a.BadQuery)
	case a.BadJSON != "":
		return nil, core.Errorf(core.ErrInvalidInput, "%s is not valid JSON at line %d: %s; JSON has no comments, trailing commas or NaN", name, a.BadLine, a.BadJSON)
	case a.Failure != "":
		return nil, core.Errorf(core.ErrInvalidInput, "jq failed on value %d of %s: %s", a.Inputs, name, a.Failure)
	case len(a.Results) == 0 && doc.Offset > 1:
		return nil, core.Errorf(core.ErrInvalidInput, "offset %d is past the end of the results, which number %d", doc.Offset, a.Skipped)
	}
	r := &Results{Path: doc.Name, Results: append([]string{}, a.Results...), Truncated: a.Clipped > 0}
	if a.Inputs > 1 && !strings.Contains(doc.Query, "input") {
		r.Notes = append(r.Notes, "the query ran on each of the file's values; to combine them, start with [., inputs] or reduce (., inputs)")
	}
	if r.Truncated {
		r.Notes = append(r.Notes, fmt.Sprintf("this is the start of a result of %d bytes; narrow it with keys, length or a slice such as .[0:20], or page it with .[]", a.Clipped))
	}
	if a.More {
		r.NextOffset = a.Skipped + len(a.Results) + 1
		r.Notes = append(r.Notes, fmt.Sprintf("more results follow; continue with offset=%d", r.NextOffset))
	}
	return r, nil
}

// String returns one result on each line.
func (r *Results) String() string {
	count := fmt.Sprint(len(r.Results), " results")
	if len(r.Results) == 1 {
		count = "1 result"
	}
	lines := append([]string{fmt.Sprintf("%s (jq, %s)", confine.Quote(r.Path), count)}, r.Results...)
	for _, note := range r.Notes {
		lines = append(lines, "["+note+"]")
	}
	return strings.Join(lines, "\n")
}

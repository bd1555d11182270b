package astgrep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// EditArgs are the arguments of ast_edit.
type EditArgs struct {
	Pattern string `json:"pattern" desc:"As for ast_grep."`
	Rewrite string `json:"rewrite" desc:"The new code, which can use the pattern's $A and $$$A."`
	Lang    string `json:"lang,omitempty"`
	Path    string `json:"path,omitempty" desc:"A file or folder."`
	Apply   bool   `json:"apply,omitempty" desc:"Write the changes."`
}

// A Change describes a rewrite.
type Change struct {
	Applied      bool     `json:"applied"`
	Paths        []string `json:"paths"`
	Replacements int      `json:"replacements"`
	// Nested counts the matches inside other matches, which were left.
	Nested int `json:"nested,omitempty"`
	// Notes say why matches may have been missed, such as files that were skipped.
	Notes []string `json:"notes,omitempty"`
	// Diff is a unified diff.
	Diff string `json:"diff"`
	// Truncated says that Diff has lost its middle, to fit [core.OutputLimit].
	Truncated bool `json:"truncated,omitempty"`
}

// String returns the change as ast_edit shows it.
func (c *Change) String() string {
	summary := fmt.Sprintf("Would make %d replacements in %d files. Nothing is written without apply.", c.Replacements, len(c.Paths))
	if c.Applied {
		summary = fmt.Sprintf("Made %d replacements in %d files.", c.Replacements, len(c.Paths))
	}
	if c.Nested > 0 {
		summary += fmt.Sprintf(" %d matches inside other matches are left as they are.", c.Nested)
	}
	return withNotes(summary, c.Notes) + "\n" + c.Diff
}

// Edit rewrites the outermost matches. No match is [core.ErrNotFound]. Every
// file is checked and its new text stored before the first one is replaced.
func (e *Engine) Edit(ctx context.Context, args EditArgs) (*Change, error) {
	if err := checkRewrite(args.Pattern, args.Rewrite); err != nil {
		return nil, err
	}
	if args.Apply {
		if !e.sandbox.Options().Write {
			return nil, core.Errorf(core.ErrDenied, "this workspace is read-only, so ast_edit can only preview")
		}
		select {
		case e.writing <- struct{}{}:
			defer func() { <-e.writing }()
		case <-ctx.Done():
			return nil, core.ContextError(ctx)
		}
	}
	found, err := e.search(ctx, GrepArgs{args.Pattern, args.Lang, args.Path}, "--rewrite="+args.Rewrite)
	switch {
	case err != nil:
		return nil, err
	case len(found.changed) > 0:
		return nil, changedMeanwhile(found.changed[0])
	case found.cut:
		return nil, core.Errorf(core.ErrTooLarge, "there are over %d matches, or very long ones; narrow path or pattern", maxMatches)
	case len(found.records) == 0:
		return nil, core.Errorf(core.ErrNotFound, "%s", withNotes("nothing matches the pattern.", found.notes))
	}

	result, diff := &Change{Applied: args.Apply, Paths: []string{}, Notes: found.notes}, core.NewHeadTail(found.room(ctx))
	changes := batch{root: e.sandbox.Root()}
	defer changes.discard()
	for rest := found.records; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(r record) bool { return r.File != rest[0].File })
		if n < 0 {
			n = len(rest)
		}
		text, err := e.rewrite(ctx, rest[:n], &changes, result)
		if err != nil {
			return nil, err
		}
		fmt.Fprint(diff, text)
		rest = rest[n:]
	}
	result.Diff, result.Truncated = diff.String(), diff.Len() > int64(found.room(ctx))
	if err := e.root.Check(); err != nil {
		return nil, err
	}
	if err := changes.commit(); err != nil {
		return nil, err
	}
	return result, nil
}

// rewrite works out one file's new text, and returns the diff.
func (e *Engine) rewrite(ctx context.Context, records []record, changes *batch, result *Change) (string, error) {
	name := records[0].File
	if err := core.ContextError(ctx); err != nil {
		return "", err
	}
	if !e.paths.Allows(name, core.WriteAccess) || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
		return "", core.Errorf(core.ErrDenied, "%q matches, and the path policy does not let it be changed; narrow path", name)
	}
	// The file is held as bytes, as old and new text, and as lines for the diff.
	const copies = 5
	var size int64
	if info, err := place.Lstat(changes.root, name); err == nil {
		size = min(info.Size(), maxFileBytes)
	}
	release, err := core.Reserve(ctx, copies*size)
	if err != nil {
		return "", err
	}
	defer release()
	old, info, err := changes.read(name)
	if err != nil {
		return "", err
	}
	crlf := strings.Count(old, "\r\n")*2 > strings.Count(old, "\n")
	var edits []udiff.Edit
	end := 0
	for _, r := range records {
		match, replaced := r.Range.ByteOffset, r.ReplacementOffsets
		if !match.fits(old) || !replaced.fits(old) || old[match.Start:match.End] != r.Text {
			return "", changedMeanwhile(name)
		}
		if replaced.Start < end {
			result.Nested++
			continue
		}
		if end = replaced.End; crlf {
			r.Replacement = strings.ReplaceAll(strings.ReplaceAll(r.Replacement, "\r\n", "\n"), "\n", "\r\n")
		}
		if r.Replacement != old[replaced.Start:end] {
			edits = append(edits, udiff.Edit{Start: replaced.Start, End: end, New: r.Replacement})
		}
	}
	if len(edits) == 0 {
		return "", nil
	}
	text, err := udiff.Apply(old, edits)
	if err != nil {
		return "", err
	}
	result.Paths, result.Replacements = append(result.Paths, name), result.Replacements+len(edits)
	if result.Applied {
		if err := changes.stage(name, text, info); err != nil {
			return "", err
		}
	}
	return udiff.ToUnified("a/"+name, "b/"+name, old, edits, udiff.DefaultContextLines)
}

func (s span) fits(text string) bool { return 0 <= s.Start && s.Start <= s.End && s.End <= len(text) }

func changedMeanwhile(name string) error {
	return core.Errorf(core.ErrConflict, "%q changed during the search; try again", name)
}

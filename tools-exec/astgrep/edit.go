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

	result := &Change{Applied: args.Apply, Paths: []string{}, Notes: found.notes}
	diff := core.NewHeadTail(found.room(ctx))
	var pending batch
	for records := range byFile(found.records) {
		text, err := e.rewrite(ctx, records, &pending, result)
		if err != nil {
			return nil, err
		}
		fmt.Fprint(diff, text)
	}
	result.Diff, result.Truncated = diff.String(), diff.Len() > int64(found.room(ctx))
	if err := e.root.Check(); err != nil {
		return nil, err
	}
	if !args.Apply {
		return result, nil
	}
	if err := e.files.Apply(ctx, pending.changes); err != nil {
		return nil, err
	}
	return result, nil
}

const (
	// maxFileBytes is the largest file that is rewritten.
	maxFileBytes = 32 << 20
	// maxBatchBytes bounds the old and new text of all the files of one rewrite,
	// which are in memory together.
	maxBatchBytes = 256 << 20
)

// A batch is the changes that wait to be applied.
type batch struct {
	changes []core.FileChange
	bytes   int
	memory  allowance
}

func (b *batch) add(ctx context.Context, name string, old core.FileState, text string) error {
	b.bytes += len(old.Content) + len(text)
	if b.bytes > maxBatchBytes {
		return core.Errorf(core.ErrTooLarge, "the old and new text of the matching files is over %d MiB; narrow path", maxBatchBytes>>20)
	}
	if err := b.memory.atLeast(ctx, b.bytes); err != nil {
		return err
	}
	b.changes = append(b.changes, core.FileChange{Path: name, Old: old, New: core.FileState{Exists: true, Content: []byte(text)}})
	return nil
}

// rewrite works out one file's new text, and returns the diff.
func (e *Engine) rewrite(ctx context.Context, records []record, pending *batch, result *Change) (string, error) {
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
	if info, err := place.Lstat(e.sandbox.Root(), name); err == nil {
		size = min(info.Size(), maxFileBytes)
	}
	release, err := core.Reserve(ctx, copies*size)
	if err != nil {
		return "", err
	}
	defer release()
	state, err := e.files.Load(ctx, name)
	if err != nil {
		return "", err
	}
	old := string(state.Content)
	edits, nested, err := editsOf(old, records)
	result.Nested += nested
	if err != nil || len(edits) == 0 {
		return "", err
	}
	text, err := udiff.Apply(old, edits)
	if err != nil {
		return "", err
	}
	result.Paths = append(result.Paths, name)
	result.Replacements += len(edits)
	if result.Applied {
		if err := pending.add(ctx, name, state, text); err != nil {
			return "", err
		}
	}
	return udiff.ToUnified("a/"+name, "b/"+name, old, edits, udiff.DefaultContextLines)
}

// editsOf turns one file's outermost matches into edits, and counts the others.
func editsOf(old string, records []record) (edits []udiff.Edit, nested int, _ error) {
	crlf := strings.Count(old, "\r\n")*2 > strings.Count(old, "\n")
	end := 0
	for _, r := range records {
		match, replaced := r.Range.ByteOffset, r.ReplacementOffsets
		if !match.fits(old) || !replaced.fits(old) || old[match.Start:match.End] != r.Text {
			return nil, 0, changedMeanwhile(r.File)
		}
		if replaced.Start < end {
			nested++
			continue
		}
		end = replaced.End
		if crlf {
			r.Replacement = strings.ReplaceAll(strings.ReplaceAll(r.Replacement, "\r\n", "\n"), "\n", "\r\n")
		}
		if r.Replacement != old[replaced.Start:end] {
			edits = append(edits, udiff.Edit{Start: replaced.Start, End: end, New: r.Replacement})
		}
	}
	return edits, nested, nil
}

func (s span) fits(text string) bool { return 0 <= s.Start && s.Start <= s.End && s.End <= len(text) }

func changedMeanwhile(name string) error {
	return core.Errorf(core.ErrConflict, "%q changed during the search; try again", name)
}

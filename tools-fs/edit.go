package fstools

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/hashline"
	"example.com/toolports.git/tools-fs/internal/text"
)

// EditArgs are the arguments of edit_file. Give either OldString and NewString,
// or Patch and Version.
type EditArgs struct {
	Path      string `json:"path"`
	OldString string `json:"old_string,omitempty" desc:"Exact text to replace, without line prefixes"`
	// NewString is a pointer because "" deletes the text, and nil is a mistake.
	NewString  *string `json:"new_string,omitempty"`
	ReplaceAll bool    `json:"replace_all,omitempty"`
	Patch      []Patch `json:"patch,omitempty" desc:"Line edits, applied all or none; anchors all refer to the same version"`
	Version    string  `json:"version,omitempty" desc:"From read_file or the last edit; required with patch"`
	DryRun     bool    `json:"dry_run,omitempty" desc:"Show the diff and write nothing"`
	// Encoding is as in [ReadArgs].
	Encoding string `json:"encoding,omitempty" desc:"As given to read_file"`
}

func (a EditArgs) check() error {
	var fault string
	switch {
	case len(a.Patch) > 0 && (a.OldString != "" || a.NewString != nil && *a.NewString != ""):
		fault = "give either patch, or old_string and new_string, not both"
	case len(a.Patch) > 0 && a.Version == "":
		fault = "patch needs version, which is in the first line that read_file gives"
	case len(a.Patch) > maxPatches:
		return core.Errorf(core.ErrTooLarge, "a patch may have %d entries; send it in parts", maxPatches)
	case len(a.Patch) > 0:
		return nil
	case a.OldString == "":
		fault = "old_string is empty; give the text to replace, or a patch, or use write_file"
	case a.NewString == nil:
		fault = `new_string is missing; pass "" to delete old_string`
	case text.Normalize(a.OldString) == text.Normalize(*a.NewString):
		fault = "old_string and new_string are the same; an edit keeps the file's line endings"
	default:
		return nil
	}
	return core.Errorf(core.ErrInvalidInput, "%s", fault)
}

// A draft is a text file that is locked and about to be edited.
type draft struct {
	*text.Document
	place *confine.Place
	lines []string
	// encoding is the one that the call named, if any.
	encoding text.Encoding
	// notes go into the report of the edit.
	notes []string
}

func (d *draft) name() string { return confine.Quote(d.place.Path) }

// Edit changes part of a text file, wholly or not at all. Every other byte
// stays, and so do the file's encoding, line endings, mode and owner.
func (f *Files) Edit(ctx context.Context, args EditArgs) (*Change, error) {
	return atExisting(ctx, f, args.Path, confine.Write, func(ctx context.Context, p *confine.Place) (*Change, error) {
		if err := p.Check(core.ReadAccess); err != nil { // a failed edit shows the text
			return nil, err
		}
		if err := args.check(); err != nil {
			return nil, err
		}
		encoding, err := text.Lookup(args.Encoding)
		if err != nil {
			return nil, err
		}
		unlock, err := f.lock(ctx, p, args.cost)
		if err != nil {
			return nil, err
		}
		defer unlock()
		d, err := openDraft(p, encoding)
		if err != nil {
			return nil, err
		}
		var splices []text.Splice
		count := len(args.Patch)
		switch {
		case count > 0:
			splices, err = f.planPatch(d, args.Patch, args.Version)
		case args.Version != "" && args.Version != hashline.Version(d.Raw):
			err = staleVersion(p)
		default:
			splices, count, err = f.planText(ctx, d, args)
		}
		if err != nil {
			return nil, err
		}
		return f.apply(ctx, d, text.Narrow(d.Text, splices), count, args.DryRun)
	})
}

func openDraft(p *confine.Place, encoding text.Encoding) (*draft, error) {
	if !p.Exists {
		return nil, p.NotFound()
	}
	raw, err := readWhole(p)
	if err != nil {
		return nil, err
	}
	return newDraft(p, raw, encoding)
}

func newDraft(p *confine.Place, raw []byte, encoding text.Encoding) (*draft, error) {
	doc, ok := encoding.Parse(raw)
	if !ok {
		return nil, core.Errorf(core.ErrInvalidInput, "%s is a binary file (%s), which cannot be edited", confine.Quote(p.Path), mediaType(raw))
	}
	if tooManyLines(doc.Text) {
		return nil, core.Errorf(core.ErrTooLarge, "%s has over %d lines, the limit for editing a file", confine.Quote(p.Path), maxEditLines)
	}
	return &draft{Document: doc, place: p, lines: text.Lines(doc.Text), encoding: encoding}, nil
}

func tooManyLines(content string) bool { return strings.Count(content, "\n") > maxEditLines }

// after returns the document that the splices make.
func (d *draft) after(splices []text.Splice) (*text.Document, error) {
	after, err := d.Apply(splices)
	if err != nil {
		return nil, core.Errorf(core.ErrInvalidInput, "%s was not changed: %w", d.name(), err)
	}
	if len(after.Raw) > MaxFileBytes || tooManyLines(after.Text) {
		return nil, d.tooLarge()
	}
	return after, nil
}

func (f *Files) apply(ctx context.Context, d *draft, splices []text.Splice, count int, dryRun bool) (*Change, error) {
	after, err := d.after(splices)
	if err != nil {
		return nil, err
	}
	c := &Change{Action: Edited, Path: d.place.Path, Count: count, Size: int64(len(after.Raw))}
	c.Notes = slices.Concat(d.notes, guessNotes(d.Document, after), notebookNotes(ctx, c.Path, d.Text, after.Text))
	room := pageRoom(ctx) - len(c.Path) - len(strings.Join(c.Notes, "]\n["))
	if !dryRun {
		room = min(room, maxDiffBytes)
	}
	lines := text.Lines(after.Text)
	c.Diff = diff(d.lines, lines, text.Hunks(d.Text, d.lines, lines, splices), room, dryRun)
	switch {
	case bytes.Equal(after.Raw, d.Raw):
		c.Action, c.Count, c.Diff = Unchanged, 0, ""
	case dryRun:
		c.Action, c.Size = Previewed, int64(len(d.Raw))
	default:
		if err := core.ContextError(ctx); err != nil {
			return nil, err
		}
		err := f.save(d.place, after.Raw, c)
		return unlessFailed(c, err)
	}
	c.Version = f.snapshots.Keep(d.place.Real, d.Raw)
	return c, nil
}

func (d *draft) tooLarge() error {
	return core.Errorf(core.ErrTooLarge, "the edit would make %s larger than %d MiB or %d lines", d.name(), MaxFileBytes>>20, maxEditLines)
}

// refuse returns an error that shows lines[from:to], ready for the next attempt.
func (f *Files) refuse(d *draft, code core.Code, why string, from, to int) error {
	version := f.snapshots.Keep(d.place.Real, d.Raw)
	return core.Errorf(code, "%s%s; nothing was changed. At version=%s the text is:\n%s", why, guessedHint(d.Document), version, excerpt(d.lines, from, to))
}

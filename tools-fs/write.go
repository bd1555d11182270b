package fstools

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/hashline"
	"example.com/toolports.git/tools-fs/internal/text"
)

// WriteArgs are the arguments of write_file.
type WriteArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Version string `json:"version,omitempty" desc:"From read_file: fail if the file has changed since"`
	// Encoding is as in [ReadArgs].
	Encoding string `json:"encoding,omitempty" desc:"Default: utf-8"`
}

// WriteFile makes data the whole content of a file, and creates the folders
// above it. After a crash or an error the file has its old content or the new.
func (f *Files) WriteFile(ctx context.Context, path string, data []byte) error {
	_, err := f.overwrite(ctx, path, confine.Write, int64(len(data)), func(_ context.Context, p *confine.Place, old []byte, known bool) (*Change, error) {
		return f.replaceWhole(p, slices.Clone(data), known && bytes.Equal(old, data), nil) // a snapshot keeps it
	})
	return err
}

// Write is [Files.WriteFile] for a model's text. It checks the version, refuses lines
// that were pasted from read_file with their prefixes, and writes to a name that looks
// the same as the path, if there is one, so that it makes no twin.
func (f *Files) Write(ctx context.Context, args WriteArgs) (*Change, error) {
	encoding, err := text.Lookup(args.Encoding)
	if err != nil {
		return nil, err
	}
	size := int64(len(args.Content))
	if args.Encoding != "" {
		size *= encodeCopies
	}
	return f.overwrite(ctx, args.Path, confine.Write|confine.Loose, size, func(ctx context.Context, p *confine.Place, old []byte, known bool) (*Change, error) {
		doc, isText := encoding.Parse(old)
		data, err := encoding.Encode(args.Content, doc)
		switch {
		case err != nil:
			return nil, core.Errorf(core.ErrInvalidInput, "%s was not written: %w", confine.Quote(p.Path), err)
		case known && bytes.Equal(old, data): // so a replay converges, stale version or not
			return f.replaceWhole(p, data, true, nil)
		case args.Version != "" && (!known || hashline.Version(old) != args.Version):
			return nil, staleVersion(p)
		}
		if err := checkOverwrite(p, old, data); err != nil {
			return nil, err
		}
		var lines, notes []string
		var oldText string
		if isText && !tooManyLines(doc.Text) {
			lines = text.Lines(doc.Text)
		}
		if err := checkPasted("content", args.Content, lines); err != nil {
			return nil, err
		}
		if isText && known {
			if err := checkRewrite(p, args.Content, doc); err != nil {
				return nil, err
			}
			notes, oldText = formatNotes(doc, args.Content, data, encoding), doc.Text
		}
		if p.Respelled {
			notes = append(notes, "the path is stored as "+strconv.QuoteToASCII(p.Real)+", which looks the same")
		}
		return f.replaceWhole(p, data, false, append(notes, notebookNotes(ctx, p.Path, oldText, args.Content)...))
	})
}

// shownAsText are the binary formats that read_file gives as text. An Office file is a zip.
var shownAsText = []string{"application/zip", "application/gzip", "application/pdf", "application/vnd.sqlite3"}

// checkOverwrite refuses text in place of such a file. A model that has read one may
// take it for a text file, and destroy it by writing back a changed copy.
func checkOverwrite(p *confine.Place, old, data []byte) error {
	format := mediaType(old)
	if len(data) == 0 || !slices.Contains(shownAsText, format) || mediaType(data) == format {
		return nil
	}
	return core.Errorf(core.ErrInvalidInput, "%s was not changed: it is a binary file (%s) that read_file only shows as text, and text in its place would destroy it. "+
		"Change it with a program, write to another path, or delete it first", confine.Quote(p.Path), format)
}

// overwrite locks a path, and gives do its old content, if that can be known.
func (f *Files) overwrite(ctx context.Context, path string, intent confine.Intent, newBytes int64,
	do func(ctx context.Context, p *confine.Place, old []byte, known bool) (*Change, error),
) (*Change, error) {
	return at(ctx, f, path, intent, func(ctx context.Context, p *confine.Place) (*Change, error) {
		if namesFolder(path) {
			return nil, core.Errorf(core.ErrInvalidInput, "%s names a folder; folders are made by writing a file into them", confine.Quote(path))
		}
		if err := p.MakeParents(); err != nil {
			return nil, err
		}
		unlock, err := f.lock(ctx, p, func(fileBytes int64) int64 { return rewriteCopies*fileBytes + newBytes })
		if err != nil {
			return nil, err
		}
		defer unlock()
		old, known, err := f.previous(p)
		if err != nil {
			return nil, err
		}
		return do(ctx, p, old, known)
	})
}

// replaceWhole stores data in a locked place, unless it is the same as what is there.
func (f *Files) replaceWhole(p *confine.Place, data []byte, same bool, notes []string) (*Change, error) {
	c := &Change{Path: p.Path, Action: Created, Size: int64(len(data)), Notes: notes}
	switch {
	case same:
		c.Action, c.Version = Unchanged, f.snapshots.Keep(p.Real, data)
		return c, nil
	case p.Exists:
		c.Action = Replaced
	}
	err := f.save(p, data, c)
	return unlessFailed(c, err)
}

// namesFolder reports whether a path is spelled as only a folder's can be,
// which cleaning it hides.
func namesFolder(path string) bool {
	return strings.HasSuffix(path, "/") || strings.HasSuffix(path, "/.") || strings.HasSuffix(path, "/..")
}

// previous returns what a write replaces, if that can be known.
func (f *Files) previous(p *confine.Place) (old []byte, known bool, err error) {
	if readable := p.Check(core.ReadAccess) == nil; !p.Exists || !readable || p.Info.Size > MaxFileBytes {
		return nil, false, nil
	}
	old, err = readWhole(p)
	return old, err == nil, err
}

// save writes a locked file, and completes the report.
func (f *Files) save(p *confine.Place, data []byte, c *Change) error {
	if p.Exists && p.Info.Links > 1 {
		c.Notes = append(c.Notes, "the file had other hard links, which keep the old content")
	}
	if err := p.Replace(data); err != nil {
		return err
	}
	if len(data) <= MaxFileBytes {
		c.Version = f.snapshots.Keep(p.Real, data)
	}
	return nil
}

func staleVersion(p *confine.Place) error {
	if !p.Exists {
		return core.Errorf(core.ErrConflict, "%s no longer exists; leave out version to create it", confine.Quote(p.Path))
	}
	return core.Errorf(core.ErrConflict, "%s is no longer at that version; nothing was changed, so read it again", confine.Quote(p.Path))
}

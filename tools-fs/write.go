package fstools

import (
	"bytes"
	"context"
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
}

// WriteFile makes data the whole content of a file, and creates the folders
// above it. After a crash or an error the file has its old content or the new.
func (f *Files) WriteFile(ctx context.Context, path string, data []byte) error {
	_, err := write(ctx, f, path, "", data, func([]byte) error { return nil })
	return err
}

// Write is [Files.WriteFile] for a model's text: it checks the version, and
// refuses lines that were pasted from read_file with their prefixes.
func (f *Files) Write(ctx context.Context, args WriteArgs) (*Change, error) {
	return write(ctx, f, args.Path, args.Version, args.Content, func(old []byte) error {
		var lines []string
		if doc, ok := text.Parse(old); ok && !tooManyLines(doc.Text) {
			lines = text.Lines(doc.Text)
		}
		return checkPasted("content", args.Content, lines)
	})
}

func write[T string | []byte](ctx context.Context, f *Files, path, version string, content T, check func(old []byte) error) (*Change, error) {
	intent := confine.Write
	if version != "" {
		intent |= confine.Loose // as the read that gave the version was
	}
	return at(ctx, f, path, intent, func(ctx context.Context, p *confine.Place) (*Change, error) {
		if namesFolder(path) {
			return nil, core.Errorf(core.ErrInvalidInput, "%s names a folder; folders are made by writing a file into them", confine.Quote(path))
		}
		if err := p.MakeParents(); err != nil {
			return nil, err
		}
		unlock, err := f.lock(ctx, p, func(fileBytes int64) int64 { return rewriteCopies*fileBytes + int64(len(content)) })
		if err != nil {
			return nil, err
		}
		defer unlock()
		data := append([]byte(nil), content...) // a snapshot keeps it
		old, known, err := f.previous(p)
		if err != nil {
			return nil, err
		}
		c := &Change{Path: p.Path, Action: Created, Size: int64(len(data))}
		switch {
		case known && bytes.Equal(old, data): // so a replay converges, stale version or not
			c.Action = Unchanged
		case version != "" && (!known || hashline.Version(old) != version):
			return nil, staleVersion(p)
		case p.Exists:
			c.Action, c.Notes = Replaced, formatNotes(old, data)
		}
		if c.Action == Unchanged {
			c.Version = f.snapshots.Keep(p.Real, data)
			return c, nil
		}
		if err := check(old); err != nil {
			return nil, err
		}
		err = f.save(p, data, c)
		return unlessFailed(c, err)
	})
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

// formatNotes tells the model what it could not see in the file that it replaced.
func formatNotes(old, data []byte) []string {
	doc, ok := text.Parse(old)
	if !ok {
		return nil
	}
	var lost []string
	if encoding := doc.Encoding(); encoding != text.UTF8 {
		lost = append(lost, "the encoding "+encoding)
	} else if doc.Format.BOM > 0 && !bytes.HasPrefix(data, old[:doc.Format.BOM]) {
		lost = append(lost, "a byte order mark")
	}
	if bytes.Contains(old, []byte("\r\n")) && bytes.Contains(data, []byte("\n")) && !bytes.Contains(data, []byte("\r\n")) {
		lost = append(lost, "CRLF line endings")
	}
	if lost == nil {
		return nil
	}
	return []string{"the old file had " + strings.Join(lost, " and ") + "; the new one is exactly the content given, where edit_file would have kept them"}
}

// MoveArgs are the arguments of move_file.
type MoveArgs struct {
	From string `json:"from"`
	To   string `json:"to" desc:"The full new path"`
}

// Move renames a file, a folder or a link, and creates the folders above its
// new name. It never replaces anything, and refuses a folder that holds
// anything the policy protects.
func (f *Files) Move(ctx context.Context, args MoveArgs) (*Change, error) {
	const intent = confine.Write | confine.NoFollow
	return at(ctx, f, args.From, intent, func(ctx context.Context, from *confine.Place) (*Change, error) {
		return at(ctx, f, args.To, intent, func(ctx context.Context, to *confine.Place) (*Change, error) {
			if !from.Exists {
				return nil, from.NotFound()
			}
			if namesFolder(args.From) && !from.Info.Mode.IsDir() {
				return nil, core.Errorf(core.ErrInvalidInput, "%s is not a folder; end the path with its name to move it", confine.Quote(from.Path))
			}
			if namesFolder(args.To) && !from.Info.Mode.IsDir() {
				return nil, core.Errorf(core.ErrInvalidInput, "%s names a folder; give the file's full new path", confine.Quote(args.To))
			}
			if err := to.MakeParents(); err != nil {
				return nil, err
			}
			unlock, err := confine.Lock(ctx, from, to)
			if err != nil {
				return nil, err
			}
			defer unlock()
			if err := from.MoveTo(ctx, to); err != nil {
				return nil, err
			}
			return &Change{Path: to.Path, Action: Moved, From: from.Path}, nil
		})
	})
}

// DeleteArgs are the arguments of delete_file.
type DeleteArgs struct {
	Path      string `json:"path"`
	Recursive bool   `json:"recursive,omitempty" desc:"Needed for a folder that is not empty"`
}

// Delete removes a file, a folder, or a link and not its target. It deletes
// nothing from a folder that holds anything the policy protects.
func (f *Files) Delete(ctx context.Context, args DeleteArgs) (*Change, error) {
	return at(ctx, f, args.Path, confine.Write|confine.NoFollow, func(ctx context.Context, p *confine.Place) (*Change, error) {
		if !p.Exists {
			return nil, p.NotFound()
		}
		if namesFolder(args.Path) && !p.Info.Mode.IsDir() {
			return nil, core.Errorf(core.ErrInvalidInput, "%s is not a folder; end the path with its name to delete it", confine.Quote(p.Path))
		}
		unlock, err := confine.Lock(ctx, p)
		if err != nil {
			return nil, err
		}
		defer unlock()
		removed, err := p.Remove(ctx, args.Recursive)
		if err != nil {
			return nil, err
		}
		return &Change{Path: p.Path, Action: Deleted, Count: removed}, nil
	})
}

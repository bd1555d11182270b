package fstools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/archive"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/text"
)

// ArchiveOptions configures [NewArchiveDecoder].
type ArchiveOptions struct {
	// Paths judges the names of entries. A name must pass with any of its leading
	// folders left off, since an archive often wraps a tree in one. The default
	// is the policy of the [Files] that reads the archive, and [core.DefaultPaths]
	// for one from elsewhere.
	Paths core.PathPolicy
	// MaxBytes is how much one pass over an archive may decompress. A call makes
	// at most five. The default is 256 MiB.
	MaxBytes int64
	// Images is given the entries that are images, to scale them or show a region.
	// Without it, an image is shown only if it can be sent as it is.
	Images core.Decoder
}

// NewArchiveDecoder returns a decoder that lists a zip, tar or tar.gz file, shows
// one of its entries, and shows what a plain gzip file holds. A zip may follow a
// "#!" line. It writes nothing to disk, and opens no archive inside another. Its Data
// is an [*ArchiveListing], a [*Text], a [*Binary], or what [ArchiveOptions.Images] gives.
func NewArchiveDecoder(opts ArchiveOptions) (core.Decoder, error) {
	if opts.MaxBytes < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "MaxBytes cannot be negative")
	}
	opts.MaxBytes = cmp.Or(opts.MaxBytes, 256<<20)
	return archives(opts), nil
}

type archives ArchiveOptions

func (archives) Sniff(head []byte) bool { return archive.Sniff(head) != "" }

func (d archives) Decode(ctx context.Context, doc core.Document) (core.Result, error) {
	if files, ok := doc.FS.(view); ok && d.Paths == nil {
		d.Paths = files.root
	} else if d.Paths == nil {
		d.Paths = core.DefaultPaths()
	}
	var res core.Result
	a, err := archive.Open(ctx, io.NewSectionReader(doc.Content, 0, doc.Size), d.MaxBytes)
	if err == nil {
		defer a.Close()
	}
	switch {
	case err != nil:
	case a.AfterScript && isOnlyScript(a, doc):
		return res, errors.ErrUnsupported
	case a.Format == archive.Gzip && doc.Entry != "":
		err = core.Errorf(core.ErrInvalidInput, "%s is one compressed file, and has no entries", confine.Quote(doc.Name))
	case a.Format == archive.Gzip || doc.Entry != "":
		res, err = d.show(ctx, a, doc)
	default:
		res, err = core.Present(d.list(ctx, a, doc))
	}
	if _, explained := errors.AsType[*core.Error](err); explained || err == nil {
		return res, err
	}
	if errors.Is(err, archive.ErrBudget) {
		return res, core.Errorf(core.ErrTooLarge, "that part of %s lies beyond the %s that may be decompressed", confine.Quote(doc.Name), byteSize(d.MaxBytes))
	}
	return res, core.Errorf(core.ErrFailed, "%s is damaged or cut short: %w", confine.Quote(doc.Name), err)
}

// isOnlyScript reports whether the script before a zip is wanted, or no zip follows after all.
func isOnlyScript(a *archive.Archive, doc core.Document) bool {
	if doc.Entry != "" {
		return false
	}
	_, err := a.Member(0)
	_, explained := errors.AsType[*core.Error](err)
	return doc.View == core.ViewRaw || err != nil && !explained
}

// entryPath is the path that an entry would get when it is unpacked.
func entryPath(name string) string {
	return path.Clean("/" + strings.ReplaceAll(text.String([]byte(name)), `\`, "/"))[1:]
}

// maxEntryDepth bounds the work on one name, which grows with its square.
const maxEntryDepth = 64

func (d archives) allows(rel string, access core.Access) bool {
	if len(rel) > confine.MaxPathBytes || strings.Count(rel, "/") > maxEntryDepth {
		return false
	}
	for more := rel != ""; more; _, rel, more = strings.Cut(rel, "/") {
		if !d.Paths.Allows(rel, access) || !d.Paths.Allows(norm.NFC.String(rel), access) {
			return false
		}
	}
	return true
}

// find returns the place of the last member that has the entry's name. That is
// the one that unpacking leaves, as after an update by tar -u.
func (d archives) find(a *archive.Archive, doc core.Document) (int, error) {
	const maxCandidates = 5000
	want := entryPath(doc.Entry)
	if !d.allows(want, core.ReadAccess) {
		return 0, core.Errorf(core.ErrDenied, "the path policy does not let the entry %s be read", confine.Quote(doc.Entry))
	}
	var names []string
	place, found := 0, -1
	for m, err := range a.Members() {
		name := entryPath(m.Name)
		switch {
		case err != nil && found >= 0: // what comes before the damage or the limit can be read
			return found, nil
		case err != nil:
			return 0, err
		case a.Format == archive.Gzip:
			// Compressing a denied file does not make it readable.
			if outer := entryPath(doc.Name); !d.allows(name, core.ReadAccess) || !d.allows(strings.TrimSuffix(outer, path.Ext(outer)), core.ReadAccess) {
				return 0, core.Errorf(core.ErrDenied, "the path policy does not let the file in %s be read", confine.Quote(doc.Name))
			}
			return 0, nil
		case name == want:
			found = place
		case found < 0 && len(names) < maxCandidates && len(name) < 256 && m.Type.IsRegular() && d.allows(name, core.ReadAccess):
			names = append(names, name)
		}
		place++
	}
	if found >= 0 {
		return found, nil
	}
	hint := "leave out entry to list them"
	if near, ok := core.Nearest(want, names); ok {
		hint = "did you mean " + confine.Quote(near) + "?"
	}
	return 0, core.Errorf(core.ErrNotFound, "%s has no entry %s; %s", confine.Quote(doc.Name), confine.Quote(doc.Entry), hint)
}

func (d archives) show(ctx context.Context, a *archive.Archive, doc core.Document) (core.Result, error) {
	if err := doc.CheckSelectors("an archive", "entry", "encoding", "region"); err != nil {
		return core.Result{}, err
	}
	encoding, err := text.Lookup(doc.Encoding)
	if err != nil {
		return core.Result{}, err
	}
	place, err := d.find(a, doc)
	if err != nil {
		return core.Result{}, err
	}
	var size int64
	open := func() (io.Reader, error) {
		m, err := a.Member(place)
		switch {
		case err != nil:
			return nil, err
		case a.Format != archive.Gzip && entryPath(m.Name) != entryPath(doc.Entry):
			return nil, core.Errorf(core.ErrConflict, "%s changed while it was read; try again", confine.Quote(doc.Name))
		case !m.Type.IsRegular():
			return nil, core.Errorf(core.ErrInvalidInput, "the entry %s is a folder, a link or a special file", confine.Quote(doc.Entry))
		}
		size = m.Size
		return m.Open()
	}
	content, err := open()
	if err != nil {
		return core.Result{}, err
	}
	head, err := archive.Head(content)
	if err != nil {
		return core.Result{}, err
	}
	name := doc.Name
	if doc.Entry != "" {
		name += ": " + entryPath(doc.Entry)
	}
	format, isText := encoding.Detect(head)
	if !isText {
		return d.showBinary(ctx, doc, &Binary{Path: name, MIMEType: mediaType(head), Size: size}, head, content)
	}
	if err := doc.CheckSelectors("an archive with text in that entry", "entry", "encoding"); err != nil {
		return core.Result{}, err
	}
	openText := func() (io.Reader, error) {
		r, err := open()
		if err == nil {
			_, err = io.CopyN(io.Discard, r, int64(format.BOM))
		}
		return format.Reader(r), err
	}
	t, req := &Text{Path: name, Size: size}, text.Request{Offset: doc.Offset, Limit: doc.Limit}
	if size <= d.MaxBytes {
		if err := t.fill(ctx, openText, format, req); !errors.Is(err, archive.ErrBudget) {
			return core.Present(unlessFailed(t, err))
		}
	}
	// The end is out of reach, but the lines that were asked for may not be.
	req.SkipTotal = true
	if req.Offset == 0 {
		req.Offset = 1
	}
	err = t.fill(ctx, openText, format, req)
	return core.Present(unlessFailed(t, err))
}

// showBinary shows an entry that is not text, whose content is head and then rest.
func (d archives) showBinary(ctx context.Context, doc core.Document, b *Binary, head []byte, rest io.Reader) (core.Result, error) {
	content := io.MultiReader(bytes.NewReader(head), rest)
	if d.Images != nil && doc.View != core.ViewRaw && d.Images.Sniff(head[:min(len(head), core.SniffBytes)]) {
		res, err := b.decodeImage(ctx, d.Images, content, doc.Region)
		if err != errors.ErrUnsupported { //nolint:errorlint // only the bare error declines
			return res, err
		}
		return core.Result{Data: b, Text: display(b.Path) + " (" + b.MIMEType + ") is a binary file, and its content is not shown"}, nil
	}
	if err := doc.CheckSelectors("an archive with "+b.MIMEType+" in that entry", "entry"); err != nil {
		return core.Result{}, err
	}
	return b.show(ctx, func(limit int64) ([]byte, bool, error) {
		if b.Size > limit {
			return nil, false, nil
		}
		raw, err := io.ReadAll(io.LimitReader(content, limit+1))
		return raw, int64(len(raw)) <= limit, err
	}, defaultImageBytes)
}

// An ArchiveListing is a page of an archive's entries, in their stored order.
type ArchiveListing struct {
	Path string `json:"path"`
	// Format is "zip", "tar" or "tar.gz".
	Format  string  `json:"format"`
	Entries []Entry `json:"entries"`
	// Truncated says that the rest lies beyond [ArchiveOptions.MaxBytes].
	Truncated bool `json:"truncated,omitempty"`
	Paging
}

func (d archives) list(ctx context.Context, a *archive.Archive, doc core.Document) (*ArchiveListing, error) {
	if err := doc.CheckSelectors("an archive"); err != nil {
		return nil, err
	}
	if doc.Offset < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "an archive cannot be listed from its end")
	}
	page, _ := newPager(ctx, max(doc.Offset-1, 0)) // the offset is not negative
	page.room -= len(doc.Name)
	l, denied := &ArchiveListing{Path: doc.Name, Format: a.Format, Entries: []Entry{}}, 0
	for m, err := range a.Members() {
		if errors.Is(err, archive.ErrBudget) {
			l.Truncated = true
			break
		}
		if err != nil {
			return nil, err
		}
		e, access := memberEntry(m)
		if !d.allows(e.Path, access) {
			denied++
		} else if e.Path != "" && !page.skips() {
			page.full = doc.Limit > 0 && page.taken == doc.Limit
			if !page.fits(e.line()) {
				break
			}
			l.Entries = append(l.Entries, e)
		}
	}
	if l.Truncated && page.taken == 0 {
		return nil, archive.ErrBudget
	}
	var err error
	l.Paging, err = page.finish(LeftOut{Denied: denied})
	if l.NextOffset > 0 {
		l.NextOffset++ // read_file counts from 1
	}
	return unlessFailed(l, err)
}

func memberEntry(m archive.Member) (Entry, core.Access) {
	e := Entry{Path: entryPath(m.Name), Type: "special"}
	switch {
	case m.Type.IsDir():
		e.Type = "dir"
		return e, core.ListAccess
	case m.Type.IsRegular():
		e.Type, e.Size = "file", m.Size
	case m.Type == fs.ModeSymlink:
		e.Type = "link"
	}
	return e, core.ReadAccess
}

// String returns the page as read_file shows it.
func (l *ArchiveListing) String() string {
	lines := []string{display(l.Path) + " (" + l.Format + " archive; pass entry to read one of its files)"}
	for _, e := range l.Entries {
		lines = append(lines, e.line())
	}
	if l.Truncated {
		lines = append(lines, "[any further entries lie beyond the limit on decompressed bytes]")
	}
	return l.close(lines, "")
}

package fstools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/text"
)

// countedBytes is the largest file whose lines are counted when only a range is wanted.
const countedBytes = 64 << 20

// ReadFile returns the bytes of a file of at most [MaxFileBytes].
func (f *Files) ReadFile(ctx context.Context, path string) ([]byte, error) {
	return atExisting(ctx, f, path, 0, func(ctx context.Context, p *confine.Place) ([]byte, error) {
		if _, err := budget.Reserve(ctx, loadedSize(p)); err != nil { // for as long as the result is held
			return nil, err
		}
		return readWhole(p)
	})
}

func readWhole(p *confine.Place) ([]byte, error) {
	file, err := p.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw, fits, err := file.ReadAll(MaxFileBytes)
	if err == nil && !fits {
		return nil, core.Errorf(core.ErrTooLarge, "%s is over %d MiB, the limit for editing a file or reading it whole", confine.Quote(p.Path), MaxFileBytes>>20)
	}
	return raw, confine.Explain(err, p.Path)
}

// ReadArgs are the arguments of read_file.
type ReadArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" desc:"First line, from 1; negative counts from the end"`
	Limit  int    `json:"limit,omitempty" min:"0" desc:"Number of lines"`
	Entry  string `json:"entry,omitempty" desc:"File in an archive, or sheet"`
	Query  string `json:"query,omitempty" desc:"Read-only SQL for SQLite, or for a CSV file or sheet (table t); jq for JSON"`
	Pages  string `json:"pages,omitempty" desc:"PDF pages, slides or notebook cells, such as 1-3,7"`
	// Encoding is a label of the WHATWG Encoding Standard, UTF-32, or a code page such
	// as "cp932". A byte order mark comes before it.
	Encoding string `json:"encoding,omitempty" desc:"Of text that is not Unicode, such as shift_jis"`
	View     string `json:"view,omitempty" enum:"image,raw" desc:"image: PDF pages or a notebook's plots; raw: a document's source"`
	Region   string `json:"region,omitempty" desc:"x,y,w,h: part of an image, at full detail"`
}

func (a ReadArgs) document() core.Document {
	return core.Document{
		Name: a.Path, Entry: a.Entry, Query: a.Query, Pages: a.Pages, Offset: a.Offset, Limit: a.Limit,
		Encoding: a.Encoding, View: a.View, Region: a.Region,
	}
}

// Read returns what read_file shows for a path. The result's Data is a [*Text],
// a [*Listing], a [*Binary], or whatever a decoder gives.
func (f *Files) Read(ctx context.Context, args ReadArgs) (core.Result, error) {
	if args.Limit < 0 {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "limit cannot be negative")
	}
	return atExisting(ctx, f, args.Path, 0, func(ctx context.Context, p *confine.Place) (core.Result, error) {
		if p.Info.Mode.IsDir() {
			return f.readDir(ctx, p, args)
		}
		file, err := p.Open()
		if err != nil {
			return core.Result{}, err
		}
		defer file.Close()
		res, err := f.render(ctx, p, file, args)
		return res, confine.Explain(err, p.Path)
	})
}

func (f *Files) readDir(ctx context.Context, p *confine.Place, args ReadArgs) (core.Result, error) {
	if err := args.document().CheckSelectors("a folder"); err != nil {
		return core.Result{}, err
	}
	if args.Offset < 0 {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "%s is a folder, which cannot be read from its end", confine.Quote(p.Path))
	}
	listing, err := f.list(ctx, p, ListArgs{Offset: max(args.Offset-1, 0)}, args.Limit)
	if err != nil {
		return core.Result{}, err
	}
	return core.Result{Text: listing.format("list_dir with "), Data: listing}, nil
}

// render chooses how to show a file by its first bytes, never by its name.
func (f *Files) render(ctx context.Context, p *confine.Place, file *confine.File, args ReadArgs) (core.Result, error) {
	head := make([]byte, min(text.SniffBytes, file.Info.Size))
	n, err := file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return core.Result{}, err
	}
	head = head[:n]
	doc := args.document()
	doc.Name, doc.Content, doc.Size, doc.FS = p.Real, file, file.Info.Size, f.FS()
	res, handled, err := core.Decode(ctx, f.opts.Decoders, head, doc)
	if handled {
		return res, err
	}
	encoding, err := text.Lookup(args.Encoding)
	if err != nil {
		return core.Result{}, err
	}
	format, isText := encoding.Detect(head)
	if !isText {
		if err := args.document().CheckSelectors(mediaType(head)); err != nil {
			return core.Result{}, err
		}
		return (&Binary{Path: p.Path, MIMEType: mediaType(head), Size: file.Info.Size}).show(ctx, file.ReadAll, f.opts.MaxImageBytes)
	}
	if err := args.document().CheckSelectors("text", "encoding"); err != nil {
		return core.Result{}, err
	}
	t := &Text{Path: p.Path, Size: file.Info.Size, anchored: f.opts.Write}
	t.Guessed = !format.States() && (text.Stray(head) || text.Shifts(head))
	if t.Notes, err = whyNoCells(ctx, doc, head); err != nil {
		return core.Result{}, err
	}
	if err := f.readText(ctx, p, file, t, format, encoding, args); err != nil {
		return core.Result{}, err
	}
	t.queryable = t.hasClipped() && f.canQuery(head)
	return core.Present(t, nil)
}

// canQuery reports whether a file starts as JSON does, and a decoder may take it.
func (f *Files) canQuery(head []byte) bool {
	start := bytes.TrimLeft(head, "\ufeff \t\r\n")
	if len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return false
	}
	err := json.NewDecoder(bytes.NewReader(start)).Decode(new(json.RawMessage))
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return false
	}
	return slices.ContainsFunc(f.opts.Decoders, func(d core.Decoder) bool { return d.Sniff(head[:min(len(head), core.SniffBytes)]) })
}

func (f *Files) readText(ctx context.Context, p *confine.Place, file *confine.File, t *Text, format text.Format, encoding text.Encoding, args ReadArgs) error {
	if p.Real != p.Path {
		t.Target = p.Real
	}
	var content io.ReaderAt = file
	if f.opts.Write && p.Check(core.WriteAccess) == nil {
		release, err := f.load(ctx, p)
		if err != nil {
			return err
		}
		defer release()
		raw, fits, err := file.ReadAll(MaxFileBytes)
		if err != nil {
			return err
		}
		if fits { // the version and the lines must come from the same bytes
			format, _ = encoding.Detect(raw)
			t.Version, t.Size, content = f.snapshots.Keep(p.Real, raw), int64(len(raw)), bytes.NewReader(raw)
		}
	}
	open := func() (io.Reader, error) {
		return format.Reader(io.NewSectionReader(content, int64(format.BOM), t.Size-int64(format.BOM))), nil
	}
	return t.fill(ctx, open, format, text.Request{Offset: args.Offset, Limit: args.Limit, SkipTotal: t.Size > countedBytes})
}

// fill reads the lines that the request names and that fit the output.
func (t *Text) fill(ctx context.Context, open func() (io.Reader, error), format text.Format, req text.Request) error {
	req.Budget, req.Cost = pageRoom(ctx)-len(t.Path)-len(t.Target)-len(strings.Join(t.Notes, "")), t.cost
	req.WholeLines = core.CallFrom(ctx).MaxOutputBytes > 0 // a program parses them
	page, err := text.ReadPage(ctx, open, req)
	if err != nil {
		return err
	}
	if len(page.Lines) == 0 && req.Offset > 1 {
		return core.Errorf(core.ErrInvalidInput, "offset %d is past the end of %s, which has %s", req.Offset, confine.Quote(t.Path), plural(page.Total, "line"))
	}
	t.Encoding, t.TotalLines = format.Encoding, page.Total
	t.Guessed = t.Guessed || !format.States() && (page.Legacy || page.Shifts)
	if page.Legacy || t.Guessed {
		t.Encoding = text.Legacy
	}
	t.BOM, t.LineEnding, t.transcoded = format.BOM > 0, lineEnding(format, page), format.Transcoded()
	for _, line := range page.Lines {
		t.Lines = append(t.Lines, Line(line))
	}
	t.NextOffset = t.nextOffset()
	return nil
}

func lineEnding(format text.Format, page text.Page) string {
	switch {
	case format.CR:
		return "CR"
	case page.CRLF && page.LF:
		return "CRLF and LF"
	case page.CRLF:
		return "CRLF"
	}
	return ""
}

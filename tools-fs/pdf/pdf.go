// Package pdf gives read_file and http_get the text of PDF files, and their pages
// as images.
//
//	decoder, err := pdf.New(pdf.Options{})
//	defer decoder.Close()
//	files, err := fstools.New(dir, fstools.Options{Decoders: []core.Decoder{decoder}})
//
// It runs PDFium as WebAssembly, in a new instance for each call, with no access
// to files or the network and a limit on its memory. The engine adds about 10 MB
// to a binary, and is compiled when the first PDF is read, which takes a few
// seconds unless [Options.CacheDir] holds the result.
//
// A page's text is followed by the values of its form fields, and its comments. No text
// is recognised in pictures: a scan says that it is one, and view=image shows it.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

// Text is the part of a PDF's text that one call returns.
type Text struct {
	Path       string `json:"path"`
	TotalPages int    `json:"total_pages"`
	Pages      []Page `json:"pages"`
	// NextPages and NextOffset ask for the rest, if there is more.
	NextPages  string   `json:"next_pages,omitempty"`
	NextOffset int      `json:"next_offset,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

// A Page is the text of one page, or as much of it as fits.
type Page struct {
	// Number counts from 1.
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// Sniff implements [core.Decoder].
func (*Decoder) Sniff(head []byte) bool { return bytes.HasPrefix(head, []byte("%PDF-")) }

// Decode implements [core.Decoder]. Offset and Limit count the lines of the
// chosen pages. The result's Data is a [*Text], or with [core.ViewImage] a [*View].
func (d *Decoder) Decode(ctx context.Context, doc core.Document) (core.Result, error) {
	name := confine.Quote(doc.Name)
	if doc.Entry+doc.Query != "" || doc.Offset < 0 {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "%s is a PDF, to which entry, query and a negative offset do not apply; use pages", name)
	}
	if err := doc.CheckSelectors("a PDF", "pages", "view", "region"); err != nil {
		return core.Result{}, err
	}
	asImages := doc.View == core.ViewImage
	if doc.Region != "" && !asImages {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "%s is a PDF, so region needs view=image", name)
	}
	if doc.Offset > 1 && asImages {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "offset counts lines of text; with view=image, use pages")
	}
	spans, err := parsePages(doc.Pages)
	if err != nil {
		return core.Result{}, err
	}
	decode := d.text
	if asImages {
		decode = d.view
	}
	res, err := decode(ctx, doc, spans)
	_, explained := errors.AsType[*core.Error](err)
	switch {
	case err == nil:
		return res, nil
	case ctx.Err() != nil:
		err = core.ContextError(ctx)
	case errors.Is(err, errEncrypted):
		err = core.Errorf(core.ErrInvalidInput, "%s is encrypted, and cannot be read without its password", name)
	case !explained:
		err = &core.Error{Code: core.ErrFailed, Message: name + " is damaged, or needs more memory than the PDF engine may use", Cause: err}
	}
	return core.Result{}, err
}

// text returns as much of the chosen pages' text as fits.
func (d *Decoder) text(ctx context.Context, doc core.Document, spans []span) (core.Result, error) {
	var t *Text
	err := d.with(ctx, doc, func(b *openPDF) error {
		t = &Text{Path: doc.Name, Pages: []Page{}}
		return t.read(b, slices.Clone(spans), doc, core.OutputLimit(ctx))
	})
	if err != nil {
		return core.Result{}, err
	}
	return core.Result{Text: t.String(), Data: t}, nil
}

const (
	pageHeading = "--- page %d ---\n"
	// maxLineBytes wraps text that a PDF sets as one endless line.
	maxLineBytes = 2000
)

// read takes whole pages while they fit, and part of one only if it is the first.
func (t *Text) read(b *openPDF, spans []span, doc core.Document, limit int) error {
	t.TotalPages = b.pages
	spans, err := within(spans, b.pages)
	if err != nil {
		return err
	}
	if t.Notes, err = b.formNotes(); err != nil {
		return err
	}
	const notes = 256
	room, skip, wanted := limit-notes-len(doc.Name)-len(doc.Pages), max(doc.Offset-1, 0), doc.Limit
	for ; len(spans) > 0; spans = afterFirst(spans) {
		lines, err := b.lines(spans[0].first)
		if err != nil {
			return err
		}
		from := skip
		skip = max(skip-len(lines), 0)
		if from >= len(lines) {
			continue
		}
		to := from
		for room -= len(pageHeading) + 8; to < len(lines) && (doc.Limit == 0 || wanted > 0); to, wanted = to+1, wanted-1 {
			room -= len(lines[to]) + 1
			if room < 0 && (to > from || len(t.Pages) > 0) {
				break
			}
		}
		if to == len(lines) || len(t.Pages) == 0 || to > from && room >= 0 {
			t.Pages, from = append(t.Pages, Page{Number: spans[0].first, Text: strings.Join(lines[from:to], "\n")}), to
		}
		if from < len(lines) {
			t.NextPages = format(spans)
			if from > 0 {
				t.NextOffset = from + 1
			}
			return nil
		}
		core.ReportProgress(b.ctx, core.Progress{Done: float64(len(t.Pages)), Message: "pages read"})
	}
	if len(t.Pages) == 0 && doc.Offset > 1 {
		return core.Errorf(core.ErrInvalidInput, "offset %d is past the end of those pages", doc.Offset)
	}
	return nil
}

// lines returns all that a page says, in at least one line.
func (b *openPDF) lines(number int) ([]string, error) {
	text, err := b.text(number)
	if err != nil {
		return nil, err
	}
	text, err = b.noteScan(number, strings.Join(linesOf(text), "\n"))
	if err != nil {
		return nil, err
	}
	typed, err := b.annotations(number)
	return linesOf(text + typed), err
}

// linesOf returns at least one line, without the engine's marks.
func linesOf(text string) []string {
	// PDFium joins a word that was hyphenated at a line's end with U+0002 or U+FFFE.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x02", "-\n", "\ufffe", "-\n").Replace(text)
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	var lines []string
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		for len(line) > maxLineBytes {
			head := strings.TrimSuffix(core.Clip(line, maxLineBytes), "…")
			lines, line = append(lines, head), line[len(head):]
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}

func heading(path string, pages int, notes []string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s (PDF, pages: %d)", core.Clip(path, 300), pages)
	for _, note := range notes {
		out.WriteString("\n[" + note + "]")
	}
	return out.String()
}

// String returns the text as read_file shows it.
func (t *Text) String() string {
	var out strings.Builder
	out.WriteString(heading(t.Path, t.TotalPages, t.Notes))
	for _, page := range t.Pages {
		fmt.Fprintf(&out, "\n"+pageHeading+"%s", page.Number, page.Text)
	}
	if t.NextPages != "" {
		out.WriteString("\n[more follows; continue with read_file and pages=" + t.NextPages)
		if t.NextOffset > 0 {
			out.WriteString(" offset=" + strconv.Itoa(t.NextOffset))
		}
		out.WriteString("]")
	}
	return out.String()
}

// Package pdf gives read_file and http_get the text of PDF files.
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
// Images are not read, so a scan has no text, and the result says so.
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
	NextPages  string `json:"next_pages,omitempty"`
	NextOffset int    `json:"next_offset,omitempty"`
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
// chosen pages. The result's Data is a [*Text].
func (d *Decoder) Decode(ctx context.Context, doc core.Document) (core.Result, error) {
	name := confine.Quote(doc.Name)
	if doc.Entry+doc.Query != "" || doc.Offset < 0 {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "%s is a PDF, to which entry, query and a negative offset do not apply; use pages", name)
	}
	spans, err := parsePages(doc.Pages)
	if err != nil {
		return core.Result{}, err
	}
	var t *Text
	err = d.with(ctx, doc, func(b *openPDF) error {
		t = &Text{Path: doc.Name, Pages: []Page{}}
		return t.read(b, slices.Clone(spans), doc, core.OutputLimit(ctx))
	})
	_, explained := errors.AsType[*core.Error](err)
	switch {
	case err == nil:
		return core.Result{Text: t.String(), Data: t}, nil
	case ctx.Err() != nil:
		err = core.ContextError(ctx)
	case errors.Is(err, errEncrypted):
		err = core.Errorf(core.ErrInvalidInput, "%s is encrypted, and cannot be read without its password", name)
	case !explained:
		err = &core.Error{Code: core.ErrFailed, Message: name + " is damaged, or needs more memory than the PDF engine may use", Cause: err}
	}
	return core.Result{}, err
}

const (
	pageHeading = "--- page %d ---\n"
	noText      = "[no text; the page may be scanned or blank]"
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
	const notes = 256
	room, skip, wanted := limit-notes-len(doc.Name)-len(doc.Pages), max(doc.Offset-1, 0), doc.Limit
	for ; len(spans) > 0; spans = afterFirst(spans) {
		text, err := b.text(spans[0].first)
		if err != nil {
			return err
		}
		lines, from := linesOf(text), skip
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
	if len(lines) == 1 && lines[0] == "" {
		lines[0] = noText
	}
	return lines
}

// String returns the text as read_file shows it.
func (t *Text) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s (PDF, pages: %d)", core.Clip(t.Path, 300), t.TotalPages)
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

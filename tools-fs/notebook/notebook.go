// Package notebook shows Jupyter notebooks as cells, for read_file and http_get.
//
//	decoder, err := notebook.New(notebook.Options{Images: pictures})
//	files, err := fstools.New(dir, fstools.Options{Decoders: []core.Decoder{decoder}})
//
// A notebook is recognised by its content, and read a cell at a time. The selector
// pages chooses cells, and offset and limit count the lines that they make. With
// view=image it gives their plots and attached images, which offset and limit then count.
//
// It declines view=raw, a query, and a notebook that is damaged or has a format before 4,
// so that these are read as any JSON is.
package notebook

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/ipynb"
	"example.com/toolports.git/tools-fs/internal/text"
)

// Options configures the decoder.
type Options struct {
	// Images fits images to what providers accept, as package picture does. Without
	// it, an image that is too large is withheld.
	Images core.Decoder
}

type decoder struct{ opts Options }

// New returns a decoder for notebooks. It belongs before any decoder that takes all JSON.
func New(opts Options) (core.Decoder, error) { return decoder{opts}, nil }

// A Page is the Data of a result.
type Page struct {
	Path       string `json:"path"`
	Language   string `json:"language,omitempty"`
	TotalCells int    `json:"total_cells"`
	// Text is the lines of the cells, or with view=image a line for each image.
	Text string `json:"text"`
	// NextOffset is the offset of the next page, or zero on the last.
	NextOffset int      `json:"next_offset,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

// String returns the page as read_file shows it.
func (p *Page) String() string {
	name := p.Path
	if !confine.Addressable(name) {
		name = strconv.Quote(name)
	}
	kind := "notebook"
	if p.Language != "" {
		kind = p.Language + " notebook"
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s (%s, %s)\n%s", name, kind, plural(p.TotalCells, "cell"), p.Text)
	for _, note := range p.Notes {
		fmt.Fprintf(&out, "[%s]\n", note)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func (decoder) Sniff(head []byte) bool { return ipynb.Sniff(head) }

func (d decoder) Decode(ctx context.Context, doc core.Document) (core.Result, error) {
	if doc.View == core.ViewRaw || doc.Query != "" {
		return core.Result{}, errors.ErrUnsupported
	}
	source, err := text.OpenSource(doc)
	if err != nil {
		return core.Result{}, err
	}
	j := &job{doc: doc, source: source, page: Page{Path: doc.Name}}
	if j.cells, err = parseSelection(doc.Pages); err != nil {
		return core.Result{}, err
	}
	var images []core.Image
	if doc.View == core.ViewImage {
		images, err = j.showImages(ctx, d.opts.Images)
	} else {
		err = j.showCells(ctx)
	}
	if err != nil {
		return core.Result{}, err
	}
	return core.Result{Text: j.page.String(), Data: &j.page, Images: images}, nil
}

// A job is one call of Decode.
type job struct {
	doc    core.Document
	source text.Source
	cells  selection
	page   Page
}

// read makes one pass over the notebook, and starts the page afresh from what it finds.
func (j *job) read(ctx context.Context, v ipynb.Visitor) error {
	const keptCopies = 2
	kept := keptCopies * min(j.doc.Size, aloneOutputBytes) // of one cell's outputs
	release, err := budget.Reserve(ctx, ipynb.Cost(j.doc.Size)+kept)
	if err != nil {
		return err
	}
	defer release()
	summary, err := ipynb.Read(ctx, j.source.Reader(), v)
	if err != nil {
		return j.explain(err)
	}
	accepted := []string{"pages", "view", "encoding"}
	if j.doc.View == core.ViewImage {
		accepted = append(accepted, "region")
	}
	if err := j.doc.CheckSelectors("a notebook", accepted...); err != nil {
		return err
	}
	j.page.TotalCells, j.page.Notes = summary.Cells, nil
	if language := core.Clip(summary.Language, 20); confine.Addressable(language) {
		j.page.Language = language
	}
	if summary.Fault != "" {
		j.note("the notebook is invalid: " + summary.Fault)
	}
	return j.cells.check(summary.Cells)
}

// explain declines what is better read as text, unless the call asks for cells by name.
func (j *job) explain(err error) error {
	damage, damaged := errors.AsType[*ipynb.Damage](err)
	unreadable := damaged || errors.Is(err, ipynb.ErrOld)
	if errors.Is(err, ipynb.ErrOther) || unreadable && j.doc.Pages == "" && j.doc.View == "" {
		return errors.ErrUnsupported
	}
	if !unreadable {
		return err
	}
	code := core.ErrInvalidInput
	if damaged && damage.TooLarge {
		code = core.ErrTooLarge
	}
	return core.Errorf(code, "the notebook %s cannot be read as cells: %v; view=raw gives its JSON", confine.Quote(j.doc.Name), err)
}

func (j *job) note(text string) { j.page.Notes = append(j.page.Notes, text) }

// first returns the first line or image that is wanted, from 1. For an offset from
// the end it has them counted.
func (j *job) first(count func() (int, error)) (int, error) {
	if j.doc.Offset >= 0 {
		return max(j.doc.Offset, 1), nil
	}
	total, err := count()
	return max(total+j.doc.Offset+1, 1), err
}

// more ends a page that is not the last.
func (j *job) more(what string, next int) {
	j.page.NextOffset = next
	note := "more " + what + " follow; continue with offset=" + strconv.Itoa(next)
	if j.doc.Pages != "" {
		note += " and the same pages"
	}
	j.note(note)
}

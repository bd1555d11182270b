package httptools

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/content"
	"example.com/toolports.git/tools-http/internal/markup"
)

const (
	// minProseBytes is the least text that is taken for a page's content.
	minProseBytes = 200
	// minArticleLetters is the least that is taken for an article: a sentence or two.
	minArticleLetters = 80
)

// A reading says how a response is to be turned into text.
type reading struct {
	format Format
	// charset, if set, overrides what the server and the page declare.
	charset string
}

// A document is a whole response, converted. It does not change once made.
type document struct {
	page    Page  // with all of the text
	failure error // for an error status
	fetched time.Time
	kind    content.Kind
	charset string // as in the reading that made it
	// raw is a body that is not text, if it is an image or a decoder may take it. It
	// is decoded anew for each part.
	raw []byte
}

func (d *document) cost() int64 {
	const overhead = 1 << 10
	size := overhead + len(d.page.URL) + len(d.page.Text) + cap(d.raw)
	for name := range d.page.Header {
		size += len(d.page.Header.Get(name))
	}
	return int64(size)
}

func (w *Web) convert(ctx context.Context, resp *http.Response, body []byte, cut bool, how reading) (*document, error) {
	redact := w.transport.credentials.redact
	declared := resp.Header.Get("Content-Type")
	kind, mediaType := content.Sniff(declared, body)
	d := &document{fetched: time.Now(), kind: kind, charset: how.charset, page: Page{
		URL: redact(resp.Request.URL.String()), Status: resp.StatusCode,
		MIMEType: core.Clip(redact(mediaType), 100), Size: int64(len(body)), Truncated: cut,
		Header: w.shownHeader(ctx, resp.Header),
	}}
	if e := statusError(resp); e != nil {
		d.failure = e
	}
	p := &d.page
	if resp.Request.Context().Value(localKey{}) != nil {
		p.note("from a server in the sandbox")
	}
	if cut {
		p.Size = max(p.Size, resp.ContentLength)
		p.note(fmt.Sprintf("truncated: only the first %d bytes were read, which is the limit", len(body)))
	}
	if len(body) == 0 {
		p.note("the body is empty")
		return d, nil
	}
	head := body[:min(len(body), core.SniffBytes)]
	// A zip file that stores text as it is has little else than text.
	packed := kind == content.Text && bytes.IndexByte(head, 0) >= 0 && !content.IsWide(declared, body)
	if !cut && (kind == content.Image || (kind == content.Binary || packed) && w.mayDecode(head)) {
		d.raw = body
		if !packed {
			return d, nil
		}
	}
	limit := int(min(w.opts.MaxBodyBytes, math.MaxInt))
	if how.charset != "" && kind != content.Image && d.raw == nil {
		asSent, _ := content.Decode(declared, body, kind, limit)
		if w.transport.credentials.foundIn(asSent) || w.transport.credentials.foundIn(string(body)) {
			return nil, errRepeatsCredential
		}
		declared = mediaType + "; charset=" + how.charset
		d.kind, _ = content.Sniff(declared, body)
	}
	if d.kind == content.Binary || d.kind == content.Image {
		return d, nil
	}
	text, long := content.Decode(declared, body, d.kind, limit)
	p.Text = text
	if long {
		p.Truncated = true
		p.note("truncated: as UTF-8, the text is over the limit")
	}
	if d.kind == content.HTML && how.format != FormatRaw {
		// Conversion escapes some characters, after which a secret would not be found.
		if err := w.convertHTML(ctx, p, redact(text), resp.Request.URL, how.format); err != nil {
			return nil, err
		}
	}
	p.Text, p.Title = redact(p.Text), core.Clip(redact(p.Title), 300)
	return d, nil
}

func (w *Web) mayDecode(head []byte) bool {
	return slices.ContainsFunc(w.opts.Decoders, func(d core.Decoder) bool { return d.Sniff(head) })
}

func (w *Web) convertHTML(ctx context.Context, p *Page, source string, base *url.URL, format Format) error {
	tree, err := markup.Parse(ctx, source, base)
	if err != nil {
		return err
	}
	text, cut := tree.Markdown(ctx, tree.Root)
	if text == "" {
		// Some sites that need scripts keep a plain copy for those without.
		text, cut = tree.Markdown(ctx, tree.NoScript)
		if len(text) < minProseBytes {
			p.note("the page has no readable text; it may need JavaScript" + w.scriptsHint())
		}
	} else if format == FormatArticle {
		// An extractor can mistake one section for the whole, so a small share is not believed.
		// Links do not count: leaving them out is its purpose.
		least := max(minArticleLetters, markup.Prose(tree.Root)/5)
		if article := tree.Article(w.opts.Article); markup.Prose(article) >= least {
			p.note(fmt.Sprintf("this is the main text, of a page of %d bytes; format=markdown gives all of it", len(text)))
			text, _ = tree.Markdown(ctx, article)
		} else {
			p.note("no main text stood out, so this is the whole page")
		}
	}
	if len(text) < minProseBytes && asksForScripts(ctx, tree, text) {
		p.note("the page has little text, and asks for JavaScript" + w.scriptsHint())
	}
	if missing := tree.LeftOut.String(); missing != "" {
		p.note("left out: " + missing + "; format=raw gives the source")
	}
	if cut || tree.Cut {
		p.Truncated = true
		p.note("truncated: the page is too complex to convert whole; format=raw gives its source")
	}
	p.Title, p.Text = tree.Title, text
	return core.ContextError(ctx)
}

// asksForScripts reports whether, beside its text, a page has a notice for those who
// have scripts turned off.
func asksForScripts(ctx context.Context, tree *markup.Tree, text string) bool {
	notice, _ := tree.Markdown(ctx, tree.NoScript)
	return notice != text && strings.Contains(strings.ToLower(notice), "javascript")
}

func (w *Web) scriptsHint() string {
	if w.opts.ScriptsHint == "" {
		return ""
	}
	return "; " + w.opts.ScriptsHint
}

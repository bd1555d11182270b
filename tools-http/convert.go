package httptools

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/content"
	"example.com/toolports.git/tools-http/internal/markup"
)

const (
	// maxImageBytes is the largest image that every provider accepts.
	maxImageBytes = 5 << 20
	// minProseBytes is the least text that is taken for a page's content.
	minProseBytes = 200
)

// A document is a whole response, converted. It does not change once made.
type document struct {
	page    Page  // with all of the text
	failure error // for an error status
	fetched time.Time
	// A format with a decoder is kept as it came, and decoded for each part.
	decoder core.Decoder
	raw     []byte
}

func (d *document) cost() int64 {
	const overhead = 1 << 10
	size := overhead + len(d.page.URL) + len(d.page.Text) + cap(d.raw)
	if d.page.Image != nil {
		size += cap(d.page.Image.Data)
	}
	for name := range d.page.Header {
		size += len(d.page.Header.Get(name))
	}
	return int64(size)
}

func (w *Web) convert(ctx context.Context, resp *http.Response, body []byte, cut bool, format Format) (*document, error) {
	redact := w.transport.credentials.redact
	declared := resp.Header.Get("Content-Type")
	kind, mediaType := content.Sniff(declared, body)
	d := &document{fetched: time.Now(), page: Page{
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
	for _, decoder := range w.opts.Decoders {
		if kind != content.HTML && !cut && decoder.Sniff(body[:min(len(body), core.SniffBytes)]) {
			d.decoder, d.raw = decoder, body
			return d, nil
		}
	}
	switch {
	case len(body) == 0:
		p.note("the body is empty")
	case kind == content.Binary:
		p.note("the content is binary, and is not shown")
	case kind == content.Image && (cut || len(body) > maxImageBytes):
		p.note(fmt.Sprintf("the image is not shown: the limit is %d bytes", min(maxImageBytes, w.opts.MaxBodyBytes)))
	case kind == content.Image && !content.SoundImage(mediaType, body): // a provider would reject the whole conversation
		p.note("the image is not shown: it is damaged")
	case kind == content.Image:
		p.Image = &core.Image{MIMEType: mediaType, Data: body}
	default:
		text, long := content.Decode(declared, body, kind, int(min(w.opts.MaxBodyBytes, math.MaxInt)))
		p.Text = text
		if long {
			p.Truncated = true
			p.note("truncated: as UTF-8, the text is over the limit")
		}
		if kind == content.HTML && format != FormatRaw {
			// Conversion escapes some characters, after which a secret would not be found.
			if err := w.convertHTML(ctx, p, redact(text), resp.Request.URL, format); err != nil {
				return nil, err
			}
		}
		p.Text, p.Title = redact(p.Text), core.Clip(redact(p.Title), 300)
	}
	return d, nil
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
			p.note("the page has no readable text; it may need JavaScript")
		}
	} else if format == FormatArticle {
		// An extractor can mistake one section for the whole, so a small share is not believed.
		if article, _ := tree.Markdown(ctx, tree.Article(w.opts.Article)); len(article) >= max(minProseBytes, len(text)/5) {
			p.note(fmt.Sprintf("this is the main text, of a page of %d bytes; format=markdown gives all of it", len(text)))
			text = article
		} else {
			p.note("no main text stood out, so this is the whole page")
		}
	}
	if cut || tree.Cut {
		p.Truncated = true
		p.note("truncated: the page is too complex to convert whole; format=raw gives its source")
	}
	p.Title, p.Text = tree.Title, text
	return core.ContextError(ctx)
}

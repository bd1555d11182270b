package httptools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/content"
	"example.com/toolports.git/tools-http/internal/weburl"
)

// A Format says how an HTML page is returned.
type Format string

// The formats. The zero value means FormatMarkdown.
const (
	FormatMarkdown Format = "markdown" // the whole page
	FormatArticle  Format = "article"  // its main text, as Markdown
	FormatRaw      Format = "raw"      // its source
)

// GetArgs are the arguments of http_get.
type GetArgs struct {
	URL     string  `json:"url"`
	Format  Format  `json:"format,omitempty" enum:"markdown,article,raw" desc:"For HTML: the whole page (default), its main text, or its source"`
	Offset  int     `json:"offset,omitempty" min:"0" desc:"Where to continue, as the previous part said"`
	Headers Headers `json:"headers,omitempty" desc:"Each as Name: value"`
	// Part is for hosts that serve read_file of a URL. The tool does not offer it.
	Part Part `json:"-"`
}

// A Part selects some of a document, as the arguments of read_file do.
type Part struct {
	Offset int // the first line, from 1; negative counts from the end
	Limit  int // the number of lines
	// These are as in [core.Document].
	Entry, Query, Pages, Encoding, View, Region string
}

// Get fetches a URL and returns one part of it, sized to [core.OutputLimit]. The
// first part is always fetched afresh, and later ones come from that copy.
//
// A status of 400 or more gives both the page and an error.
func (w *Web) Get(ctx context.Context, args GetArgs) (*Page, error) {
	how, err := args.reading()
	if err != nil {
		return nil, err
	}
	if args.Offset < 0 || args.Part.Limit < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "an offset or a number of lines cannot be negative")
	}
	ctx, cancel := w.transport.startClock(ctx)
	defer cancel()
	req, err := w.request(ctx, http.MethodGet, args.URL, "", args.Headers)
	if err != nil {
		return nil, err
	}
	key := keyFor(core.CallFrom(ctx), req.URL.String(), how.format, args.Headers)
	continues := args.Offset > 0 || args.Part.Offset > 1
	var doc *document
	if continues || args.Part.hasSelector() {
		doc = w.cache.get(key)
	}
	fresh := doc == nil || !doc.serves(how, continues)
	if fresh {
		if doc, err = w.fetch(req, how); err != nil {
			return nil, w.explain(ctx, err)
		}
	}
	page, err := w.part(ctx, doc, args, fresh && continues)
	if fresh && (err != nil || page.fromDecoder || len(page.Text) < len(doc.page.Text)) {
		w.cache.put(key, doc)
	} else if fresh {
		w.cache.put(key, nil)
	}
	if err != nil {
		return nil, err
	}
	return page, doc.failure
}

func (a GetArgs) reading() (reading, error) {
	how := reading{format: cmp.Or(a.Format, FormatMarkdown), charset: content.Charset(a.Part.Encoding)}
	if !slices.Contains([]Format{FormatMarkdown, FormatArticle, FormatRaw}, how.format) {
		return how, core.Errorf(core.ErrInvalidInput, "format must be markdown, article or raw")
	}
	if a.Part.Encoding != "" && how.charset == "" {
		return how, core.Errorf(core.ErrInvalidInput, "the encoding %q is not one of the web's, such as utf-8, shift_jis, gbk or windows-1251", core.Clip(a.Part.Encoding, 80))
	}
	if a.Part.View == core.ViewRaw {
		how.format = FormatRaw
	}
	return how, nil
}

// serves reports whether a kept copy will do. A file's pages and entries all come from
// one copy. Text is fetched again for a new query, since an API's answer changes.
func (d *document) serves(how reading, continues bool) bool {
	return d.raw != nil || continues && (how.charset == "" || how.charset == d.charset)
}

// PostArgs are the arguments of http_post.
type PostArgs struct {
	URL         string  `json:"url"`
	Body        string  `json:"body"`
	ContentType string  `json:"content_type,omitempty" desc:"Default: application/json if the body is JSON, else text/plain"`
	Headers     Headers `json:"headers,omitempty" desc:"Each as Name: value"`
}

// Post sends a body, once. A long answer loses its middle, since it cannot be
// asked for again. A status of 400 or more gives both the page and an error.
func (w *Web) Post(ctx context.Context, args PostArgs) (*Page, error) {
	if !w.opts.Post {
		return nil, core.Errorf(core.ErrDenied, "POST has not been granted")
	}
	if !httpguts.ValidHeaderFieldValue(args.ContentType) {
		return nil, core.Errorf(core.ErrInvalidInput, "content_type holds a line break or control character")
	}
	ctx, cancel := w.transport.startClock(ctx)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := w.request(ctx, http.MethodPost, args.URL, args.Body, args.Headers)
	if err != nil {
		return nil, err
	}
	guess := "text/plain; charset=utf-8"
	if json.Valid([]byte(args.Body)) {
		guess = "application/json"
	}
	req.Header.Set("Content-Type", cmp.Or(args.ContentType, req.Header.Get("Content-Type"), guess))
	doc, err := w.fetch(req, reading{format: FormatMarkdown})
	var page *Page
	if err == nil {
		page, err = w.whole(ctx, doc)
	}
	if err != nil {
		e := w.explain(ctx, err)
		if connected.Load() {
			e.Message += "; the server may have acted on the POST, so check before sending it again"
		}
		return nil, e
	}
	return page, doc.failure
}

func (w *Web) request(ctx context.Context, method, rawURL, body string, headers Headers) (*http.Request, error) {
	u, err := weburl.Parse(rawURL)
	if err != nil {
		return nil, badURL(err)
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), strings.NewReader(body))
	if err != nil {
		return nil, badURL(errors.New("the URL is not valid"))
	}
	if req.Header, err = headers.parse(); err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", cmp.Or(req.Header.Get("User-Agent"), w.opts.UserAgent))
	req.Header.Set("Accept", cmp.Or(strings.Join(req.Header["Accept"], ", "), "*/*"))
	return req, nil
}

func (w *Web) fetch(req *http.Request, how reading) (*document, error) {
	resp, err := w.Client().Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	ctx := req.Context()
	body, cut, err := content.Read(resp, w.opts.MaxBodyBytes, func(size int64) error {
		_, err := reserve(ctx, bodyCopies*size) // until the call ends, since its result may be the body
		return err
	})
	if err != nil {
		return nil, err
	}
	release, err := reserve(ctx, conversionBytes(resp, body, how.format))
	if err != nil {
		return nil, err
	}
	defer release()
	return runConversion(ctx, w, func() (*document, error) { return w.convert(ctx, resp, body, cut, how) })
}

package httptools

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"context"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/article"
)

func TestAnErrorStatusIsAnErrorWithItsBody(t *testing.T) {
	for status, code := range map[int]core.Code{404: core.ErrNotFound, 429: core.ErrRateLimited, 503: core.ErrUnavailable, 401: core.ErrFailed} {
		w, _ := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "90")
			http.Error(w, "the reason", status)
		})
		get(t, w, "http://a.test", code, fmt.Sprint(status), "untrusted", "the reason", "retry in 1m30s")
	}
}

func TestPartsComeFromOneRequest(t *testing.T) {
	for _, unit := range []string{"aé語🙂", "a line of text\n"} {
		text := strings.Repeat(unit, 12_000)
		var requests atomic.Int64
		w, _ := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			fmt.Fprint(w, text)
		})
		var joined strings.Builder
		for offset := 0; joined.Len() == 0 || offset > 0; {
			res := call(t, w, "http_get", fmt.Sprintf(`{"url": "http://a.test", "offset": %d}`, offset), "")
			page := res.Data.(*Page)
			if !utf8.ValidString(page.Text) || !strings.HasSuffix(res.Text, page.Text) {
				t.Fatalf("the part at %d was damaged", offset)
			}
			joined.WriteString(page.Text)
			offset = page.NextOffset
		}
		if joined.String() != text || requests.Load() != 1 {
			t.Errorf("%d of %d bytes came from %d requests", joined.Len(), len(text), requests.Load())
		}
		call(t, w, "http_get", `{"url": "http://a.test", "offset": 9999999}`, core.ErrInvalidInput, "past the end", "read_file counts lines")
		call(t, w, "http_get", `{"url": "http://a.test", "offset": 9, "headers": ["A: b"]}`, "", "a new request")
		get(t, w, "http://a.test", "", "offset=")
		if requests.Load() != 3 {
			t.Error("the first part was not fetched afresh")
		}
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	w, _ := serve(t, Options{MaxCacheBytes: 250_000}, reply("text/plain", strings.Repeat("x", 100_000)))
	for i := range 3 {
		get(t, w, fmt.Sprint("http://a.test/", i), "")
	}
	if res := call(t, w, "http_get", `{"url": "http://a.test/1", "offset": 9}`, ""); strings.Contains(res.Text, "new request") {
		t.Error("a recent page was dropped")
	}
	call(t, w, "http_get", `{"url": "http://a.test/0", "offset": 9}`, "", "a new request")
}

func TestLines(t *testing.T) {
	w, _ := serve(t, Options{}, reply("text/plain", "a\nb\nc\n"))
	for part, want := range map[Part]string{{Offset: 2}: "b\nc\n", {Limit: 1}: "a\n", {Offset: -1}: "c\n", {Offset: -9, Limit: 2}: "a\nb\n"} {
		if page, err := w.Get(t.Context(), GetArgs{URL: "http://a.test", Part: part}); err != nil || page.Text != want {
			t.Errorf("%+v: got %v, %v", part, page, err)
		}
	}
}

type pdfDecoder struct{}

func (pdfDecoder) Sniff(head []byte) bool { return bytes.HasPrefix(head, []byte("%PDF")) }

func (pdfDecoder) Decode(_ context.Context, doc core.Document) (core.Result, error) {
	return core.Result{Text: fmt.Sprintf("%s has %d bytes; pages %q from line %d", doc.Name, doc.Size, doc.Pages, doc.Offset)}, nil
}

func TestFormatsOtherThanText(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	w, _ := serve(t, Options{}, reply("application/octet-stream", picture.String()))
	if res := get(t, w, "http://a.test", "", "image/png", "untrusted"); len(res.Images) != 1 || !bytes.Equal(res.Images[0].Data, picture.Bytes()) {
		t.Error("the image did not come as an image")
	}
	w, _ = serve(t, Options{}, reply("image/png", picture.String()[:12]))
	get(t, w, "http://a.test", "", "damaged")
	w, _ = serve(t, Options{}, reply("application/pdf", "%PDF-1.4"))
	get(t, w, "http://a.test", "", "(application/pdf, 8 bytes)", "not shown")
	w, _ = serve(t, Options{Decoders: []core.Decoder{pdfDecoder{}}}, reply("application/pdf", "%PDF-1.4"))
	get(t, w, "http://a.test", "", "untrusted", "http://a.test/ has 8 bytes")
	if page, err := w.Get(t.Context(), GetArgs{URL: "http://a.test", Offset: 5, Part: Part{Pages: "2"}}); err != nil || !strings.HasSuffix(page.Text, `"2" from line 5`) {
		t.Errorf("got %v, %v", page, err)
	}
}

func TestCompressionThatWasNotAskedFor(t *testing.T) {
	raw := func(w io.Writer) io.WriteCloser { z, _ := flate.NewWriter(w, 1); return z }
	for _, compress := range []func(io.Writer) io.WriteCloser{raw, func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }} {
		w, _ := serve(t, Options{MaxBodyBytes: 1000}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Content-Encoding", "deflate")
			z := compress(w)
			defer z.Close()
			fmt.Fprint(z, strings.Repeat("word ", 1000))
		})
		get(t, w, "http://a.test", "", "word word", "only the first 1000 bytes")
	}
	w, _ := serve(t, Options{MaxBodyBytes: 4}, reply("text/plain", "four"))
	if get(t, w, "http://a.test", "", "four").Data.(*Page).Truncated {
		t.Error("a body of just the limit is said to be cut")
	}
}

func TestFormats(t *testing.T) {
	story := strings.Repeat("<p>A sentence of the story, with commas, and of a fair length for prose.</p>", 12) + `<pre class="language-go">x := 1</pre>`
	const asArticle = `{"url": "http://a.test", "format": "article"}`
	for wrapper, opts := range map[string]Options{"main": {}, "div": {Article: article.Extract}} {
		w, _ := serve(t, opts, reply("text/html", `<title>T</title><div class="sidebar"><a href="/m">menu</a></div><`+wrapper+`>`+story))
		get(t, w, "http://a.test", "", "Title: T", "[menu](http://a.test/m)")
		call(t, w, "http_get", `{"url": "http://a.test", "format": "raw"}`, "", "<title>T</title>")
		if res := call(t, w, "http_get", asArticle, "", "the story", "```go\nx := 1", "main text, of a page"); strings.Contains(res.Text, "menu") {
			t.Errorf("the article has the menu:\n%s", res.Text)
		}
	}
	w, _ := serve(t, Options{}, reply("text/html", "<article>teaser</article>"+story))
	call(t, w, "http_get", asArticle, "", "whole page", "the story")
	w, _ = serve(t, Options{}, reply("text/html", "<div id=app></div><noscript>"+story+"</noscript>"))
	get(t, w, "http://a.test", "", "the story")
}

func TestOneDeadlineCoversEveryStage(t *testing.T) {
	stuck := make(chan struct{})
	defer close(stuck)
	opts := Options{Timeout: 300 * time.Millisecond, MaxRedirects: 1000, Article: func(*html.Node, *url.URL) *html.Node { <-stuck; return nil }}
	w, _ := serve(t, opts, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/hops":
			time.Sleep(50 * time.Millisecond)
			http.Redirect(w, r, "/hops", http.StatusFound)
		case "/body":
			_ = http.NewResponseController(w).Flush()
			fallthrough
		case "/headers":
			<-r.Context().Done()
		default:
			fmt.Fprint(w, "<html>text")
		}
	})
	for _, url := range []string{"http://[2606:4700::1]/", "http://a.test/hops", "http://a.test/headers", "http://a.test/body", "http://a.test/convert"} {
		call(t, w, "http_get", `{"format": "article", "url": "`+url+`"}`, core.ErrTimeout, "300ms")
	}
	if resp, err := w.Client().Get("http://a.test/hops"); err == nil {
		resp.Body.Close()
		t.Error("the loop ended")
	} else if core.CodeOf(err) != core.ErrTimeout {
		t.Errorf("the client's hops do not share a deadline: %v", err)
	}
}

// A fullDecoder uses all the room that it is given.
type fullDecoder struct{ pdfDecoder }

func (fullDecoder) Decode(ctx context.Context, _ core.Document) (core.Result, error) {
	return core.Result{Text: strings.Repeat("x", core.OutputLimit(ctx))}, nil
}

func TestADecodersTextFitsUnderTheHeading(t *testing.T) {
	w, _ := serve(t, Options{Decoders: []core.Decoder{fullDecoder{}}}, reply("application/pdf", "%PDF-1.4"))
	res := get(t, w, "http://a.test/"+strings.Repeat("p", 1000), "")
	if text := res.Data.(*Page).Text; len(text) < 30_000 || !strings.HasSuffix(res.Text, text) {
		t.Errorf("%d bytes of text did not come whole", len(text))
	}
}

type brokenDecoder struct{ pdfDecoder }

func (brokenDecoder) Decode(context.Context, core.Document) (core.Result, error) {
	return core.Result{}, core.Errorf(core.ErrFailed, "it is damaged")
}

func TestAnErrorStatusOutlivesItsDecoder(t *testing.T) {
	opts := Options{Decoders: []core.Decoder{brokenDecoder{}}}
	w, _ := serve(t, opts, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "%PDF-1.4", http.StatusNotFound) })
	get(t, w, "http://a.test", core.ErrNotFound, "404", "could not be decoded")
	w, _ = serve(t, opts, reply("application/pdf", "%PDF-1.4"))
	get(t, w, "http://a.test", core.ErrFailed, "damaged")
}

func TestAPageThatNeedsScriptsSaysWhatToUse(t *testing.T) {
	for page, hinted := range map[string]bool{
		`<div id="root"></div><script src="/app.js"></script>`:                   true,
		`<p>Loading…</p><noscript>Please turn JavaScript on.</noscript>`:         true,
		`<p>A short page about JavaScript.</p><script src="/count.js"></script>`: false,
	} {
		w, _ := serve(t, Options{ScriptsHint: "try the browser"}, reply("text/html", page))
		text := get(t, w, "http://a.test", "").Text
		if strings.Contains(text, "JavaScript; try the browser") != hinted {
			t.Errorf("%s gave:\n%s", page, text)
		}
	}
}

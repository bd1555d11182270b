package httptools

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/article"
)

// A decoderFunc is offered everything. The real decoders are in another family.
type decoderFunc func(content []byte, doc core.Document) (core.Result, error)

func (decoderFunc) Sniff([]byte) bool { return true }

func (f decoderFunc) Decode(_ context.Context, doc core.Document) (core.Result, error) {
	content, err := io.ReadAll(io.NewSectionReader(doc.Content, 0, doc.Size))
	if err != nil {
		return core.Result{}, err
	}
	return f(content, doc)
}

var declining = decoderFunc(func([]byte, core.Document) (core.Result, error) { return core.Result{}, errors.ErrUnsupported })

func pngOf(t *testing.T, width, height int) string {
	t.Helper()
	var out bytes.Buffer
	if err := png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func zipOf(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	entry, err := archive.Create("sheet.xml")
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(entry, strings.Repeat("filler ", 9000), text)
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func getPart(t *testing.T, w *Web, part Part) (*Page, error) {
	t.Helper()
	return w.Get(t.Context(), GetArgs{URL: "http://a.test", Part: part})
}

func TestAnImageThatNoDecoderTakesIsWithheldUnlessItFits(t *testing.T) {
	whole := pngOf(t, 300, core.MaxImageSide)
	for body, want := range map[string]string{
		whole:                 "300×2000 pixels",
		pngOf(t, 1280, 9000):  "not shown: the image is 1280×9000 pixels",
		whole[:len(whole)-40]: "not shown: the image is damaged",
		whole + strings.Repeat("\x00", core.MaxImageBytes): "the limit is 3500000 bytes",
	} {
		w, _ := serve(t, Options{Decoders: []core.Decoder{declining}}, reply("image/png", body))
		if res := get(t, w, "http://a.test", "", want); (len(res.Images) == 1) != (body == whole) {
			t.Errorf("%s: %d images", want, len(res.Images))
		}
	}
	w, _ := serve(t, Options{MaxBodyBytes: 100}, reply("image/png", whole))
	get(t, w, "http://a.test", "", "not shown: the limit is 100 bytes")
}

func TestEveryKindOfBodyReachesTheDecoderThatTakesIt(t *testing.T) {
	taking := decoderFunc(func(content []byte, doc core.Document) (core.Result, error) {
		text := fmt.Sprintf("%d bytes, view %s, region %s", len(content), doc.View, doc.Region)
		return core.Result{Text: text, Images: []core.Image{{Data: []byte("1")}, {Data: []byte("2")}}}, nil
	})
	for contentType, body := range map[string]string{"image/png": pngOf(t, 9, 9000), "application/zip": zipOf(t, ""), "application/json": `{"cells": []}`} {
		w, _ := serve(t, Options{Decoders: []core.Decoder{declining, taking}}, reply(contentType, body))
		page, err := getPart(t, w, Part{View: core.ViewImage, Region: "1,2,3,4"})
		if err != nil || page.Text != fmt.Sprint(len(body), " bytes, view image, region 1,2,3,4") || len(page.Result().Images) != 2 {
			t.Errorf("%s: got %v, %v", contentType, page, err)
		}
		get(t, w, "http://a.test", "", "bytes, view , region")
	}
}

func TestWhatEveryDecoderDeclines(t *testing.T) {
	w, _ := serve(t, Options{Decoders: []core.Decoder{declining}}, reply("application/json", `{"a": 1}`))
	get(t, w, "http://a.test", "", `{"a": 1}`)
	if _, err := getPart(t, w, Part{Query: ".a"}); !errors.Is(err, core.ErrInvalidInput) {
		t.Errorf("a query was ignored: %v", err)
	}
	w, _ = serve(t, Options{Decoders: []core.Decoder{declining}}, reply("application/zip", zipOf(t, "")))
	get(t, w, "http://a.test", "", "binary")
}

func TestEncodingOverridesWhatIsDeclared(t *testing.T) {
	w, _ := serve(t, Options{}, reply("text/plain; charset=latin1", "\x95\x5c"))
	if page, err := getPart(t, w, Part{Encoding: "sjis"}); err != nil || page.Text != "表" {
		t.Errorf("got %v, %v", page, err)
	}
	if _, err := getPart(t, w, Part{Encoding: "junk"}); !errors.Is(err, core.ErrInvalidInput) {
		t.Errorf("got %v", err)
	}
}

func TestNoSelectorGivesACredentialInAnotherForm(t *testing.T) {
	const secret = "hunter22=hunter22"
	// It answers a selector with the content in hexadecimal, as a query can.
	converting := decoderFunc(func(content []byte, doc core.Document) (core.Result, error) {
		if archive, err := zip.NewReader(bytes.NewReader(content), doc.Size); err == nil {
			entry, _ := archive.File[0].Open()
			content, _ = io.ReadAll(entry)
		}
		text := strings.NewReplacer("filler ", "", `\u003d`, "=").Replace(string(content))
		if doc.Query+doc.View+doc.Encoding != "" {
			text = hex.EncodeToString([]byte(text))
		}
		return core.Result{Text: text, Data: text}, nil
	})
	leaks := func(opts Options, body string, part Part) bool {
		opts.Decoders = []core.Decoder{converting}
		w, _ := serve(t, opts, reply("", body))
		page, err := getPart(t, w, part)
		if err != nil && !errors.Is(err, core.ErrDenied) {
			t.Fatal(err)
		}
		all := fmt.Sprint(err)
		if page != nil {
			all = fmt.Sprint(page.Text, page.Decoded)
		}
		return strings.Contains(all, secret) || strings.Contains(all, hex.EncodeToString([]byte(secret)))
	}
	guarded := Options{Credentials: []Credential{{Origin: "http://a.test", Value: secret}}}
	for i, body := range []string{`"` + secret + `"`, `"hunter22\u003dhunter22"`, zipOf(t, secret)} {
		for _, part := range []Part{{}, {Query: "."}, {View: core.ViewImage}, {Encoding: "koi8-r"}} {
			if !leaks(Options{}, body, part) || leaks(guarded, body, part) {
				t.Errorf("body %d, %+v: the control shows nothing, or the credential is shown", i, part)
			}
		}
	}
}

func TestAShortArticleAmongManyLinks(t *testing.T) {
	var links strings.Builder
	for i := range 80 {
		fmt.Fprintf(&links, `<li><a href="/news/2026/a-long-address-of-another-story-%d">Another story, number %d</a>`, i, i)
	}
	story := `<h1>Bridge reopens</h1><p>The bridge reopened on Monday, after two years of repairs, and <span style="text-decoration:line-through">80</span> 70 buses cross it each day.` +
		`<p>Its span is <span style="display:none"><math><mi>x</mi></math></span><img aria-hidden=true src=m alt="x^2"> metres, the council said.`
	for _, opts := range []Options{{}, {Article: article.Extract}} {
		w, _ := serve(t, opts, reply("text/html", "<nav><ul>"+links.String()+"</ul></nav><article>"+story+"<video></video></article>"))
		res := call(t, w, "http_get", `{"url": "http://a.test", "format": "article"}`, "", "main text, of a page", "~~80~~ 70", "$x^2$", "left out: 1 video")
		if strings.Contains(res.Text, "Another story") {
			t.Errorf("the article has the links:\n%.600s", res.Text)
		}
	}
}

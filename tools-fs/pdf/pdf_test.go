package pdf

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

// The engine is compiled once, for all the tests.
var decoder, _ = New(Options{MaxMemoryBytes: 64 << 20})

func TestMain(m *testing.M) {
	code := m.Run()
	if err := decoder.Close(); err != nil {
		fmt.Println(err)
		code = 1
	}
	os.Exit(code)
}

// build returns a PDF with one content stream on each page.
func build(trailer string, streams ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"}
	var kids strings.Builder
	for _, stream := range streams {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = io.WriteString(w, stream)
		w.Close()
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 14000]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream", packed.Len(), &packed))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(streams), &kids)
	out, table := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(out, "%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", table, len(objects)+1, trailer, len(out))
}

func textOn(lines ...string) string {
	return "BT /F 10 Tf 12 TL 20 13900 Td (" + strings.Join(lines, ")' (") + ")' ET"
}

func decode(ctx context.Context, raw []byte, doc core.Document) (core.Result, error) {
	doc.Name, doc.Size = "a.pdf", int64(len(raw))
	if doc.Content == nil {
		doc.Content = bytes.NewReader(raw)
	}
	return decoder.Decode(ctx, doc)
}

func TestTextByPage(t *testing.T) {
	raw := build("", textOn("Z\\374rich one", "two"), "0 0 100 100 re f", textOn("last"))
	const header = "a.pdf (PDF, pages: 3)\n"
	for _, c := range []struct {
		doc  core.Document
		want string
	}{
		{core.Document{}, "--- page 1 ---\nZürich one\ntwo\n--- page 2 ---\n" + noText + "\n--- page 3 ---\nlast"},
		{core.Document{Pages: "3-9, 1", Limit: 2}, "--- page 3 ---\nlast\n--- page 1 ---\nZürich one\n[more follows; continue with read_file and pages=1 offset=2]"},
		{core.Document{Pages: "1", Offset: 2}, "--- page 1 ---\ntwo"},
	} {
		if res, err := decode(t.Context(), raw, c.doc); err != nil || res.Text != header+c.want {
			t.Errorf("%+v: %v\n%s", c.doc, err, res.Text)
		}
	}
	if !decoder.Sniff(raw) || decoder.Sniff([]byte("PDF")) {
		t.Error("Sniff is wrong")
	}
}

func TestPagingLosesNothing(t *testing.T) {
	var streams, want, got []string
	for page, count := range []int{300, 300, 900, 5} {
		for i := range count {
			want = append(want, fmt.Sprintf("page %d line %d %s", page, i, strings.Repeat("w", 30)))
		}
		streams = append(streams, textOn(want[len(want)-count:]...))
	}
	raw, calls := build("", streams...), 0
	for doc := (core.Document{Pages: "1-"}); doc.Pages != ""; calls++ {
		res, err := decode(t.Context(), raw, doc)
		if err != nil || len(res.Text) > core.DefaultMaxOutputBytes {
			t.Fatalf("%d bytes, %v", len(res.Text), err)
		}
		text := res.Data.(*Text)
		for _, page := range text.Pages {
			got = append(got, strings.Split(page.Text, "\n")...)
		}
		doc = core.Document{Pages: text.NextPages, Offset: text.NextOffset}
	}
	if !slices.Equal(got, want) || calls != 3 {
		t.Errorf("%d of %d lines in %d calls", len(got), len(want), calls)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	plain, key := build("", textOn("x")), strings.Repeat("ab", 32)
	for why, c := range map[string]struct {
		raw []byte
		doc core.Document
	}{
		"is encrypted":       {build("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"+key+">/U<"+key+">>>", textOn("x")), core.Document{}},
		"is damaged":         {plain[:30], core.Document{}},
		"needs more memory":  {build("", strings.Repeat(" ", 70<<20)+textOn("x")), core.Document{}},
		"there is no page 2": {plain, core.Document{Pages: "2"}},
		"must look like":     {plain, core.Document{Pages: "3-1"}},
		"past the end":       {plain, core.Document{Offset: 9}},
		"do not apply":       {plain, core.Document{Entry: "x"}},
	} {
		if res, err := decode(t.Context(), c.raw, c.doc); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: got %q, %v", why, res.Text, err)
		}
	}
}

type cancelingReader struct {
	io.ReaderAt
	cancel func()
}

func (r cancelingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.cancel()
	return r.ReaderAt.ReadAt(p, offset)
}

func TestCancelStopsTheEngine(t *testing.T) {
	raw := build("", slices.Repeat([]string{strings.Repeat("q Q ", 200_000)}, 20)...)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := decode(ctx, raw, core.Document{Content: cancelingReader{bytes.NewReader(raw), cancel}}); !errors.Is(err, core.ErrCanceled) {
		t.Errorf("got %v", err)
	}
	if _, err := decode(t.Context(), raw, core.Document{Pages: "1"}); err != nil {
		t.Errorf("the next call: %v", err)
	}
}

// nestedForms returns a PDF whose page draws a form, which draws the next ten times.
func nestedForms(depth int) []byte {
	const form = "%d 0 obj <</Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>>>>/Length %d>>\nstream\n%s\nendstream endobj\n"
	out := []byte("%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj\n" +
		"3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Resources<</XObject<</X 5 0 R>>>>/Contents 4 0 R>> endobj\n")
	content := strings.Repeat("/X Do ", 10)
	for i := range depth {
		out = fmt.Appendf(out, form, 4+i, 5+i, len(content), content)
	}
	return append(out, "trailer <</Root 1 0 R>>\n%%EOF\n"...)
}

// An engine whose memory is copied as it grows costs many times its limit.
func TestTheEngineIsNotCopiedAsItGrows(t *testing.T) {
	if _, err := decode(t.Context(), nestedForms(2), core.Document{}); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := decode(t.Context(), nestedForms(12), core.Document{})
	runtime.ReadMemStats(&after)
	if err == nil || !strings.Contains(err.Error(), "needs more memory") {
		t.Errorf("got %v", err)
	}
	if allocated := int64(after.TotalAlloc - before.TotalAlloc); allocated > 2*decoder.opts.MaxMemoryBytes {
		t.Errorf("%d MiB were allocated", allocated>>20)
	}
}

func TestALargeDocumentGetsTheWholeLimit(t *testing.T) {
	raw := build("", strings.Repeat(" ", firstTryBytes/2)+textOn("found"))
	if res, err := decode(t.Context(), raw, core.Document{}); err == nil {
		t.Fatalf("it fits the first try: %s", res.Text)
	}
	decoder.opts.MaxMemoryBytes = 256 << 20
	defer func() { decoder.opts.MaxMemoryBytes = firstTryBytes }()
	if res, err := decode(t.Context(), raw, core.Document{}); err != nil || strings.Count(res.Text, "found") != 1 {
		t.Errorf("got %q, %v", res.Text, err)
	}
}

func FuzzParsePages(f *testing.F) {
	f.Add("1-3, 7,10-")
	f.Fuzz(func(t *testing.T, selector string) {
		spans, err := parsePages(selector)
		if err == nil {
			spans, err = within(spans, 50)
		}
		if text := format(spans); err == nil && len(text) <= maxSelectorBytes {
			if again, err := parsePages(text); err != nil || !slices.Equal(again, spans) {
				t.Fatalf("%q became %q", selector, text)
			}
		}
	})
}

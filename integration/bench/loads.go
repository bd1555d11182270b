package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	fstools "example.com/toolports.git/tools-fs"
	httptools "example.com/toolports.git/tools-http"
)

// makeLoads fills a workspace and starts a site, and returns the heavy calls on them.
func makeLoads(dir string) (_ []load, closeSite func()) {
	write := func(name string, content []byte) { check(os.WriteFile(filepath.Join(dir, name), content, 0o644)) }
	write("a.png", noisePNG())
	write("a.zip", wideZip(95_000))
	write("forms.pdf", nestedForms(12))
	write("plain.pdf", nestedForms(1))
	write("a.txt", []byte(strings.Repeat("a line of the usual length, more or less\n", 700)))
	write("large.txt", []byte("first\n"+strings.Repeat("a line of the usual length, more or less\n", 200_000)))
	write("line.txt", []byte(strings.Repeat("one endless line ", 500_000)+"needle\n"))
	check(os.Mkdir(filepath.Join(dir, "wide"), 0o755))
	for i := range 50_000 {
		write(fmt.Sprintf("wide/a-file-with-the-number-%d.txt", i), nil)
	}
	page := strings.Repeat(`<p>Some words of a paragraph, as long as many are, with <a href="/link">a link</a> in it and then some more words to end it well.</p>`+"\n", 59_000)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, page)
	}))

	input := func(args any) json.RawMessage { return must(json.Marshal(args)) }
	read := func(path string) json.RawMessage { return input(fstools.ReadArgs{Path: path}) }
	const many = 64
	return []load{
		{Name: "64 reads of a 5 MB PNG", Calls: many, Tool: "read_file", Input: read("a.png"), Want: "image/png"},
		{Name: "64 listings of a zip of 95,000 entries", Calls: many, Tool: "read_file", Input: read("a.zip"), Want: "zip archive"},
		{Name: "64 fetches of 8 MB of HTML", Calls: many, Tool: "http_get", Input: input(httptools.GetArgs{URL: site.URL}), Want: "[a link]"},
		{Name: "64 edits of an 8 MB file", Calls: many, Tool: "edit_file", Want: "would edit",
			Input: input(fstools.EditArgs{Path: "large.txt", OldString: "first", NewString: new("last"), DryRun: true})},
		{Name: "64 writes of 8 MB", Calls: many, Tool: "write_file", Want: "version=", routes: "stdio http",
			Input: input(fstools.WriteArgs{Path: "new.txt", Content: strings.Repeat("some text\n", 800_000)})},
		{Name: "64 searches of an 8 MB line", Calls: many, Tool: "grep", Input: input(fstools.GrepArgs{Pattern: "needle", Path: "line.txt"}), Want: "line.txt:1:"},
		{Name: "64 listings of a folder of 50,000 files", Calls: many, Tool: "list_dir", Input: input(fstools.ListArgs{Path: "wide"}), Want: "more follow"},
		{Name: "64 reads of a PDF, with the engine to compile", Calls: many, Tool: "read_file", Input: read("plain.pdf"), Want: "page 1", routes: "stdio host"},
		{Name: "4 reads of a PDF whose nested forms exhaust the engine", Calls: 4, Tool: "read_file", Input: read("forms.pdf"), Want: "needs more memory"},
		{Name: "5,000 reads of 28 KB, unread for 5 s", Calls: 5000, Tool: "read_file", Input: read("a.txt"), Want: "700 lines", unread: 5 * time.Second, routes: "stdio"},
		{Name: "one message with 30 MB of `{}` in `_meta`, refused", Calls: 1, Tool: "read_file", Input: read("a.txt"), Want: "too_large", routes: "stdio http",
			meta: `{"a":[` + strings.Repeat("{},", 10_000_000) + `{}]}`},
	}, site.Close
}

func noisePNG() []byte {
	picture := image.NewGray(image.Rect(0, 0, 2230, 2230))
	must(rand.NewChaCha8([32]byte{}).Read(picture.Pix))
	var out bytes.Buffer
	check(png.Encode(&out, picture))
	return out.Bytes()
}

func wideZip(entries int) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := range entries {
		must(w.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("project/src/module-%d/file-%d.txt", i/100, i)}))
	}
	check(w.Close())
	return out.Bytes()
}

// nestedForms returns a PDF of one page, in which each form draws the next ten times.
func nestedForms(depth int) []byte {
	const firstForm = 6
	stream := func(dictionary, content string) string {
		return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", dictionary, len(content), content)
	}
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Count 1/Kids[3 0 R]>>",
		fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</XObject<</X %d 0 R>>>>/Contents 4 0 R>>", firstForm),
		stream("", "/X Do"),
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
	}
	const form = "/Type/XObject/Subtype/Form/BBox[0 0 612 792]"
	for i := range depth - 1 {
		objects = append(objects, stream(fmt.Sprintf("%s/Resources<</XObject<</X %d 0 R>>>>", form, firstForm+i+1), strings.Repeat("/X Do ", 10)))
	}
	objects = append(objects, stream(form+"/Resources<</Font<</F 5 0 R>>>>", "BT /F 10 Tf 20 700 Td (text) Tj ET"))
	out, table := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(out, "%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", table, len(objects)+1, len(out))
}

package fstools_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func numbered(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}

func TestReadRanges(t *testing.T) {
	w := open(t, fstools.Options{}, "f=a\nb\nc\nd", "empty=", "blank=\n")
	w.gives("read_file", `{"path":"f"}`, "f (4 lines)", "1\ta", "2\tb", "3\tc", "4\td")
	w.gives("read_file", `{"path":"f","offset":2,"limit":2}`, "f (4 lines)", "2\tb", "3\tc", "[more lines follow; continue with offset=4]")
	w.gives("read_file", `{"path":"f","offset":-1}`, "f (4 lines)", "4\td")
	w.gives("read_file", `{"path":"f","offset":-9223372036854775808,"limit":1}`, "f (4 lines)", "1\ta", "[more lines follow; continue with offset=2]")
	w.gives("read_file", `{"path":"empty"}`, "empty (empty)")
	w.gives("read_file", `{"path":"blank"}`, "blank (1 line)", "1\t")
	w.fails(core.ErrInvalidInput, "read_file", `{"path":"f","offset":5}`, "has 4 lines")
	w.fails(core.ErrInvalidInput, "read_file", `{"path":"f","offset":9223372036854775807}`, "has 4 lines")
	w.fails(core.ErrInvalidInput, "read_file", `{"path":"f","pages":"1"}`, "is text")
}

func TestNextOffsetLeadsThroughEveryLine(t *testing.T) {
	const total = 10_000
	w := writable(t, "f="+numbered(total))
	for _, limit := range []int{0, 700} { // with none, the first page has a gap
		seen, pages := map[int]bool{}, 0
		for offset := 0; pages == 0 || offset > 0; pages++ {
			res, _ := w.call("read_file", fstools.ReadArgs{Path: "f", Offset: offset, Limit: limit})
			page := res.Data.(*fstools.Text)
			for _, line := range page.Lines {
				seen[line.Number] = true
			}
			if page.NextOffset != 0 && page.NextOffset <= offset {
				t.Fatalf("offset %d leads back to %d", offset, page.NextOffset)
			}
			offset = page.NextOffset
		}
		if len(seen) != total || pages < 2 {
			t.Errorf("limit %d gave %d lines in %d pages", limit, len(seen), pages)
		}
	}
}

func TestReadAnyRangeOfALongFile(t *testing.T) {
	const total = 40_000
	w, random := writable(t, "f="+numbered(total)), rand.New(rand.NewPCG(2, 1))
	for range 60 {
		args := fstools.ReadArgs{Path: "f", Offset: random.IntN(2*total) - total, Limit: random.IntN(3) * random.IntN(4000)}
		res, _ := w.call("read_file", args)
		page, first := res.Data.(*fstools.Text), args.Offset
		if first < 0 {
			first += total + 1
		}
		for i, line := range page.Lines {
			if line.Number != first+i || line.Text != fmt.Sprint("line ", first+i) {
				t.Fatalf("%+v: line %d is %+v", args, i, line)
			}
		}
		complete := len(page.Lines) == args.Limit || first+len(page.Lines) == total+1
		if page.TotalLines != total || res.Text != page.String() || !complete && len(res.Text) < core.DefaultMaxOutputBytes-500 {
			t.Fatalf("%+v: %d lines in %d bytes", args, len(page.Lines), len(res.Text))
		}
	}
	whole := w.ok("read_file", `{"path":"f"}`)
	contains(t, whole, "\tline 1\n", "left out; read them with offset=", "\tline 39999\n")
	if !strings.HasSuffix(whole, "\tline 40000") || strings.Contains(whole, "bytes left out") {
		t.Errorf("head and tail do not fit: %s", core.CapText(whole, 300))
	}
}

func TestLongLines(t *testing.T) {
	w := writable(t, "f="+strings.Repeat("é", 1_500_000)+"\r\nneedle\n")
	page := w.ok("read_file", `{"path":"f"}`)
	contains(t, page, "\t"+strings.Repeat("é", 1000)+"… [+2998000 bytes]\n2#", "needle", "limit=1")
	if one := w.ok("read_file", `{"path":"f","limit":1}`); len(one) < 30_000 || strings.Contains(one, "left out") {
		t.Errorf("one line alone takes %d bytes", len(one))
	}
	version, a := anchors(page)
	w.ok("edit_file", fstools.EditArgs{Path: "f", Version: version, Patch: []fstools.Patch{{Anchor: a[1], Op: fstools.OpDelete}}})
	w.holds("f", "needle\n")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, form := range forms {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			w := open(t, fstools.Options{}, "f="+form.bom+form.encode("Zürich €"+ending+"end"+ending))
			header := "f (2 lines, " + form.name
			header = strings.Replace(header, ", utf-8", "", 1)
			header = strings.Replace(header, "1252", "1252 is a guess: pass encoding if it reads wrong", 1)
			if form.bom != "" {
				header += ", BOM"
			}
			header += map[string]string{"\n": ")", "\r\n": ", CRLF)", "\r": ", CR)"}[ending]
			w.gives("read_file", `{"path":"f"}`, header, "1\tZürich €", "2\tend")
			w.gives("grep", `{"pattern":"^zÜrich €$|^end$","ignore_case":true}`, "f:1:Zürich €", "f:2:end")
			w.gives("grep", `{"pattern":"rich"}`, "f:1:Zürich €")
		}
	}
	// Characters and line endings straddle every buffer on the way.
	w := open(t, fstools.Options{}, "f=\xff\xfe"+utf16Text(false)(strings.Repeat("🙂é\r\n", 50_000)))
	w.gives("read_file", `{"path":"f","offset":-1}`, "f (50000 lines, utf-16le, BOM, CRLF)", "50000\t🙂é")
	w.gives("grep", `{"pattern":"^🙂é$","mode":"count"}`, "50000 matching lines in 1 files", "f:50000")
}

func TestImagesAndBinaries(t *testing.T) {
	encoded := func(encode func(io.Writer, image.Image) error) string {
		var buf bytes.Buffer
		must(t, encode(&buf, image.NewGray(image.Rect(0, 0, 4, 4))))
		return buf.String()
	}
	for mimeType, content := range map[string]string{
		"image/png":  encoded(png.Encode),
		"image/jpeg": encoded(func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }),
		"image/gif":  encoded(func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) }),
		"image/webp": "RIFF\x12\x00\x00\x00WEBPVP8L\x05\x00\x00\x00\x2f\x00\x00\x00\x00\x00",
	} {
		w := writable(t, "picture.txt="+content, "cut="+content[:len(content)/8+14])
		res, _ := w.call("read_file", `{"path":"picture.txt"}`)
		if len(res.Images) != 1 || res.Images[0].MIMEType != mimeType || string(res.Images[0].Data) != content {
			t.Errorf("%s: got %s", mimeType, res.Text)
		}
		if res, _ := w.call("read_file", `{"path":"cut"}`); res.Images != nil {
			t.Errorf("a damaged %s was sent", mimeType)
		}
		contains(t, w.reopen(fstools.Options{MaxImageBytes: 20}).ok("read_file", `{"path":"picture.txt"}`), "the limit for an image is 20 B")
	}
	w := writable(t, "a.png=just text", "elf=\x7fELF\x02\x01\x00\x00CANARY", "doc=%PDF-1.7\n")
	contains(t, w.ok("read_file", `{"path":"a.png"}`), "\tjust text")
	w.gives("read_file", `{"path":"elf"}`, "elf (application/x-elf, 14 bytes) is a binary file, and its content is not shown")
	contains(t, w.ok("read_file", `{"path":"doc"}`), "application/pdf")
	w.fails(core.ErrInvalidInput, "edit_file", replace("elf", "ELF", "x"), "binary")
}

type shout struct{}

func (shout) Sniff(head []byte) bool { return bytes.HasPrefix(head, []byte("shout:")) }

func (shout) Decode(_ context.Context, doc core.Document) (core.Result, error) {
	raw, err := io.ReadAll(io.NewSectionReader(doc.Content, 0, doc.Size))
	return core.Result{Text: doc.Name + " " + doc.Entry + " " + strings.ToUpper(string(raw))}, err
}

func TestDecoders(t *testing.T) {
	w := open(t, fstools.Options{Decoders: []core.Decoder{shout{}}}, "a=shout:hi", "b=hi")
	w.gives("read_file", `{"path":"a","entry":"e"}`, "a e SHOUT:HI")
	w.gives("read_file", `{"path":"b"}`, "b (1 line)", "1\thi")
}

func TestMissingPaths(t *testing.T) {
	w := writable(t, "src/handler.go=x", "Shot 1.02\u202fPM.txt=shot", "cafe\u0301/a=x", "two\u00a0x=1", "two\u202fx=2")
	for asked, meant := range map[string]string{"src/handlr.go": "src/handler.go", "scr/Handler.go": "src/handler.go", "src/handler": "src/handler.go"} {
		w.fails(core.ErrNotFound, "read_file", fstools.ReadArgs{Path: asked}, `did you mean "`+meant+`"?`)
	}
	w.fails(core.ErrNotFound, "read_file", `{"path":"nothing/like/it"}`, "glob")
	contains(t, w.ok("read_file", `{"path":"Shot 1.02 PM.txt"}`), " -> Shot 1.02\u202fPM.txt", "\tshot")
	w.ok("edit_file", replace("caf\u00e9/a", "x", "y"))
	w.holds("cafe\u0301/a", "y")
	w.fails(core.ErrNotFound, "read_file", `{"path":"two x"}`, `two\u`)
	w.fails(core.ErrNotFound, "delete_file", `{"path":"Shot 1.02 PM.txt"}`, `did you mean "Shot 1.02\u202fPM.txt"?`)
}

func TestTheRightNameInTheWrongFolder(t *testing.T) {
	w := open(t, fstools.Options{}, "net/http/server.go=", "cmd/server.go=", ".ssh/config=", "out/gen.go=", ".gitignore=out")
	w.fails(core.ErrNotFound, "read_file", `{"path":"server.go"}`, `did you mean "cmd/server.go" or "net/http/server.go"?`)
	w.fails(core.ErrNotFound, "read_file", `{"path":"http/server.go"}`, `did you mean "net/http/server.go" or "cmd/server.go"?`)
	w.fails(core.ErrNotFound, "list_dir", `{"path":"http"}`, `did you mean "net/http"?`)
	for _, hidden := range []string{"config", "gen.go"} {
		w.fails(core.ErrNotFound, "read_file", fstools.ReadArgs{Path: hidden}, "look for it with glob")
	}
}

// selectors takes only the calls that have a query or a region, and repeats their selectors.
type selectors struct{}

func (selectors) Sniff([]byte) bool { return true }

func (selectors) Decode(_ context.Context, doc core.Document) (core.Result, error) {
	if doc.Query == "" && doc.Region == "" {
		return core.Result{}, errors.ErrUnsupported
	}
	return core.Result{Text: strings.Join([]string{doc.Query, doc.Encoding, doc.View, doc.Region}, "|")}, nil
}

func TestTextIsOfferedToDecoders(t *testing.T) {
	w := open(t, fstools.Options{Decoders: []core.Decoder{selectors{}}}, "a=x,y", "long=["+strings.Repeat("1,", 9000)+"1]")
	w.gives("read_file", `{"path":"a","query":"q","encoding":"gbk","view":"image","region":"1,2,3,4"}`, "q|gbk|image|1,2,3,4")
	w.gives("read_file", `{"path":"a","view":"raw"}`, "a (1 line)", "1\tx,y")
	contains(t, w.ok("read_file", `{"path":"long"}`), "query reaches any part")
	w = w.reopen(fstools.Options{})
	for _, selector := range []string{`"query":"q"`, `"view":"image"`, `"region":"1,2,3,4"`} {
		w.fails(core.ErrInvalidInput, "read_file", `{"path":"a",`+selector+`}`, "is text", "does not apply")
	}
}

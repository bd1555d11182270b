package office_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/office"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture returns a file that testdata/make.py wrote.
func fixture(t testing.TB, name string) []byte {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	if !strings.HasSuffix(name, ".gz") {
		return raw
	}
	packed, err := gzip.NewReader(bytes.NewReader(raw))
	must(t, err)
	raw, err = io.ReadAll(packed)
	must(t, err)
	return raw
}

func zipOf(t testing.TB, parts map[string]string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, err := w.Create(name)
		must(t, err)
		_, err = io.WriteString(part, parts[name])
		must(t, err)
	}
	must(t, w.Close())
	return out.Bytes()
}

func partsOf(t testing.TB, raw []byte) map[string]string {
	r, err := zip.NewReader(bytes.NewReader(raw), int64(len(raw)))
	must(t, err)
	parts := map[string]string{}
	for _, f := range r.File {
		part, err := f.Open()
		must(t, err)
		content, err := io.ReadAll(part)
		must(t, err)
		parts[f.Name] = string(content)
	}
	return parts
}

func relations(kindsAndTargets ...string) string {
	text := "<Relationships>"
	for pair := range slices.Chunk(kindsAndTargets, 2) {
		text += `<Relationship Id="` + pair[0] + `" Type="x/` + pair[0] + `" Target="` + pair[1] + `"/>`
	}
	return text + "</Relationships>"
}

// docxOf returns the smallest document with this body.
func docxOf(t testing.TB, body string) []byte {
	return zipOf(t, map[string]string{"_rels/.rels": relations("officeDocument", "d.xml"), "d.xml": "<document><body>" + body + "</body></document>"})
}

func paragraph(text string) string { return "<p><r><t>" + text + "</t></r></p>" }

// xlsxOf returns a workbook with one sheet, S, and these shared strings.
func xlsxOf(t testing.TB, rows, shared string) []byte {
	return zipOf(t, map[string]string{
		"_rels/.rels":      relations("officeDocument", "b.xml"),
		"_rels/b.xml.rels": relations("worksheet", "s.xml", "sharedStrings", "t.xml"),
		"b.xml":            `<workbook><sheets><sheet name="S" r:id="worksheet"/></sheets></workbook>`,
		"s.xml":            "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
		"t.xml":            "<sst>" + shared + "</sst>",
	})
}

func manifest(kind, more string) string {
	return `<manifest><file-entry full-path="/" media-type="application/vnd.oasis.opendocument.` + kind + `"/>` + more + `</manifest>`
}

// odfOf returns the smallest OpenDocument file of a kind with this body.
func odfOf(t testing.TB, kind, body string) []byte {
	return zipOf(t, map[string]string{
		"META-INF/manifest.xml": manifest(kind, ""),
		"content.xml":           "<document-content><body><" + kind + ">" + body + "</" + kind + "></body></document-content>",
	})
}

func decodeWith(ctx context.Context, opts office.Options, raw []byte, doc core.Document) (core.Result, error) {
	decoder, err := office.New(opts)
	if err != nil {
		return core.Result{}, err
	}
	doc.Name, doc.Content, doc.Size = "f", bytes.NewReader(raw), int64(len(raw))
	res, handled, err := core.Decode(ctx, []core.Decoder{decoder}, raw, doc)
	if !handled {
		return res, errors.ErrUnsupported
	}
	return res, err
}

func read(t testing.TB, raw []byte, doc core.Document) string {
	t.Helper()
	res, err := decodeWith(t.Context(), office.Options{}, raw, doc)
	must(t, err)
	return res.Text
}

// gives compares what follows the heading.
func gives(t testing.TB, raw []byte, doc core.Document, want ...string) {
	t.Helper()
	_, got, _ := strings.Cut(read(t, raw, doc), "\n")
	if got != strings.Join(want, "\n") {
		t.Errorf("got:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, core.Clip(text, 3000))
		}
	}
}

func fails(t testing.TB, raw []byte, doc core.Document, code core.Code, message string) {
	t.Helper()
	res, err := decodeWith(t.Context(), office.Options{}, raw, doc)
	if core.CodeOf(err) != code || err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got %q, %v; want %s with %q", core.Clip(res.Text, 200), err, code, message)
	}
}

func TestANegativeLimitIsRefused(t *testing.T) {
	if _, err := office.New(office.Options{MaxBytes: -1}); core.CodeOf(err) != core.ErrInvalidInput {
		t.Errorf("got %v", err)
	}
}

func TestTheArchiveDecoderGetsTheRest(t *testing.T) {
	dir := t.TempDir()
	for name, raw := range map[string][]byte{
		"report.txt": fixture(t, "report.docx"), "book": fixture(t, "sales.ods"),
		"plain.docx": zipOf(t, map[string]string{"word/document.xml": "<document/>"}), "drawing": odfOf(t, "graphics", ""),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), raw, 0o600))
	}
	documents, err := office.New(office.Options{})
	must(t, err)
	archives, err := fstools.NewArchiveDecoder(fstools.ArchiveOptions{})
	must(t, err)
	files, err := fstools.New(dir, fstools.Options{Decoders: []core.Decoder{documents, archives}})
	must(t, err)
	defer files.Close()
	for args, want := range map[fstools.ReadArgs]string{
		{Path: "report.txt"}:                                 "report.txt (docx)\n# Water works review",
		{Path: "report.txt", View: core.ViewRaw}:             "zip archive",
		{Path: "report.txt", Entry: "word/document.xml"}:     "<w:document",
		{Path: "report.txt", Entry: "word/media/image1.png"}: "8×8",
		{Path: "book", Entry: "Stock"}:                       "## Stock\n1|Part|Count",
		{Path: "book", Entry: "mimetype"}:                    "opendocument.spreadsheet",
		{Path: "plain.docx"}:                                 "zip archive",
		{Path: "drawing"}:                                    "zip archive",
	} {
		res, err := files.Read(t.Context(), args)
		must(t, err)
		contains(t, res.Text, want)
	}
}

func TestUnreadableFilesSayWhatTheyAre(t *testing.T) {
	var all core.Document
	fails(t, fixture(t, "locked.xlsx.gz"), all, core.ErrInvalidInput, "encrypted Office file")
	fails(t, fixture(t, "old.doc.gz"), all, core.ErrUnavailable, "Word 97-2003")
	fails(t, fixture(t, "old.xls.gz"), all, core.ErrUnavailable, "Excel 97-2003")
	fails(t, fixture(t, "old.ppt.gz"), all, core.ErrUnavailable, "PowerPoint 97-2003")
	binary := map[string]string{"_rels/.rels": relations("officeDocument", "xl/workbook.bin"), "xl/workbook.bin": "\x83\x01"}
	fails(t, zipOf(t, binary), all, core.ErrUnavailable, "xlsb")
	for _, entry := range []string{"content.xml", "encrypted-package"} {
		locked := manifest("text", `<file-entry full-path="`+entry+`"><encryption-data/></file-entry>`)
		fails(t, zipOf(t, map[string]string{"META-INF/manifest.xml": locked}), all, core.ErrInvalidInput, "encrypted OpenDocument file")
	}
	other := bytes.ReplaceAll(fixture(t, "old.doc.gz"), []byte("W\x00o\x00r\x00d\x00D"), []byte("C\x00a\x00r\x00d\x00D"))
	if _, err := decodeWith(t.Context(), office.Options{}, other, all); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a compound file that is not Office's: %v", err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	var all core.Document
	fails(t, docxOf(t, paragraph("a")+"<p><r>"), all, core.ErrFailed, `damaged: in "d.xml"`)
	fails(t, xlsxOf(t, `<row><c t="s"><v>3</v></c></row>`, ""), all, core.ErrFailed, "shared string that is not there")
	fails(t, xlsxOf(t, `<row r="2"/><row r="1"/>`, ""), all, core.ErrFailed, "row 1 follows row 2")
	parts := partsOf(t, fixture(t, "deck.pptx"))
	delete(parts, "ppt/slides/slide2.xml")
	fails(t, zipOf(t, parts), all, core.ErrFailed, `"ppt/slides/slide2.xml" is missing`)
	contains(t, read(t, zipOf(t, parts), core.Document{Pages: "1"}), "Figures")
}

func TestSelectorsThatDoNotApplyAreRefused(t *testing.T) {
	fails(t, fixture(t, "report.docx"), core.Document{Pages: "1"}, core.ErrInvalidInput, "pages does not apply")
	fails(t, fixture(t, "deck.odp"), core.Document{Query: "select 1"}, core.ErrInvalidInput, "query does not apply")
	fails(t, fixture(t, "sales.xlsx"), core.Document{View: core.ViewImage}, core.ErrInvalidInput, "view does not apply")
}

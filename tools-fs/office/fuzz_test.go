package office_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office"
)

// checkAnswer wants a page that fits, an error that is explained, or a file that is declined.
func checkAnswer(t *testing.T, raw []byte, doc core.Document) {
	res, err := decodeWith(t.Context(), office.Options{SQL: tablePrinter{}, MaxBytes: 1 << 20}, raw, doc)
	_, explained := errors.AsType[*core.Error](err)
	if err != nil && !explained && !errors.Is(err, errors.ErrUnsupported) {
		t.Fatalf("the error is not explained: %v", err)
	}
	if len(res.Text) > core.DefaultMaxOutputBytes || !utf8.ValidString(res.Text) {
		t.Fatalf("got %d bytes: %q", len(res.Text), core.Clip(res.Text, 500))
	}
}

// fuzzParts changes one XML part of a real file at a time, since a change to the zip's
// own bytes only ever breaks a checksum.
func fuzzParts(f *testing.F, name string, reads ...core.Document) {
	parts := partsOf(f, fixture(f, name))
	maps.DeleteFunc(parts, func(part, content string) bool {
		return !strings.HasPrefix(content, "<") || strings.Contains(part, "Layout") || strings.Contains(part, "Master") || strings.Contains(part, "theme")
	})
	names := slices.Sorted(maps.Keys(parts))
	for i, part := range names {
		f.Add(uint8(i), parts[part])
	}
	f.Fuzz(func(t *testing.T, which uint8, changed string) {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		for i, part := range names {
			content := parts[part]
			if i == int(which)%len(names) {
				content = changed
			}
			stored, err := w.CreateHeader(&zip.FileHeader{Name: part})
			must(t, err)
			_, err = io.WriteString(stored, content)
			must(t, err)
		}
		must(t, w.Close())
		for _, doc := range append(reads, core.Document{}) {
			checkAnswer(t, out.Bytes(), doc)
		}
	})
}

var sheetReads = []core.Document{{Offset: -2}, {Entry: "Layout", Query: "select * from t"}}

func FuzzDocx(f *testing.F) { fuzzParts(f, "review.docx") }
func FuzzOdt(f *testing.F)  { fuzzParts(f, "review.odt") }
func FuzzXlsx(f *testing.F) { fuzzParts(f, "formats-libre.xlsx", sheetReads...) }
func FuzzOds(f *testing.F)  { fuzzParts(f, "formats.ods", sheetReads...) }
func FuzzPptx(f *testing.F) { fuzzParts(f, "deck.pptx") }
func FuzzOdp(f *testing.F)  { fuzzParts(f, "deck.odp") }

func FuzzContainers(f *testing.F) {
	f.Add(fixture(f, "old.xls.gz"), "")
	f.Add(fixture(f, "locked.xlsx.gz"), "")
	f.Add(odfOf(f, "presentation", "<page/><page/>"), "1-2,2-")
	f.Fuzz(func(t *testing.T, raw []byte, pages string) { checkAnswer(t, raw, core.Document{Pages: pages}) })
}

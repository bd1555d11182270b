package pdf

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

// fixture returns a file that testdata/make.py wrote.
func fixture(t *testing.T, name string) []byte {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestWhatRealWritersMake(t *testing.T) {
	const rightToLeft = "السلام عليكم لا الإسلام\nسالم قال\nثلاثة 25 كتابا\nשלום עולם\nthe office says سلام twice"
	for name, want := range map[string]string{
		"arabic-libreoffice.pdf": rightToLeft,
		"arabic-fpdf.pdf":        rightToLeft,
		"arabic-reportlab.pdf":   "سلام\nالإسلام",
		"scan.pdf":               scanned + "\n--- page 2 ---\nScanned copy\n" + stampedScan + "\n--- page 3 ---\n" + noText,
		"form.pdf": "Town\nStreet\nInsured\nSize\nColour\n" +
			"[field] Town: Zürich\n[field] street: (empty)\n[field] insured: [x]\n[field] urgent: [ ]\n" +
			"[field] size: [ ] small\n[field] size: [x] large\n[field] colour: green\n[field] pin: (a password, not shown)\n" +
			"[text box] Typed on top\n[comment] Check this",
	} {
		res, err := decode(t.Context(), fixture(t, name), core.Document{})
		if _, got, _ := strings.Cut(res.Text, "--- page 1 ---\n"); err != nil || got != want {
			t.Errorf("%s: %v\n got %q\nwant %q", name, err, got, want)
		}
	}
}

// onePage returns a PDF with these entries in its catalog and its page, and this content.
func onePage(catalog, page, content string) []byte {
	return []byte("%PDF-1.7\n1 0 obj <</Type/Catalog/Pages 2 0 R" + catalog + ">> endobj\n2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj\n" +
		"3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R" + page + ">> endobj\n4 0 obj <<>>\nstream\n" + content + "\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF\n")
}

func TestOddForms(t *testing.T) {
	const widget = "/Subtype/Widget/Rect[0 0 9 9]"
	raw := onePage("/NeedsRendering true/AcroForm<</XFA[]>>", "/Annots[null <<"+widget+">> <<"+widget+"/FT/Tx/V(nameless)>>"+
		"<<"+widget+"/FT/Ch/T(land)/Opt[[(CH)(Switzerland)][(AT)(Austria)][(IT)(Italy)]]/Ff 2097152/V[(CH)(IT)]>>"+
		"<<"+widget+"/FT/Ch/T(other)/Ff 393216/V(typed)>> <<"+widget+"/FT/Btn/T(bare)>>]", "")
	res, err := decode(t.Context(), raw, core.Document{})
	for _, want := range []string{"an XFA form", "land: Switzerland; Italy", "other: typed", "bare: [ ]"} {
		if err != nil || !strings.Contains(res.Text, want) {
			t.Errorf("no %q in %q: %v", want, res.Text, err)
		}
	}
}

func viewOf(t *testing.T, raw []byte, doc core.Document) (*View, []image.Image) {
	t.Helper()
	doc.View = core.ViewImage
	res, err := decode(t.Context(), raw, doc)
	if err != nil {
		t.Fatal(err)
	}
	var images []image.Image
	for _, encoded := range res.Images {
		img, _, err := image.Decode(bytes.NewReader(encoded.Data))
		if err != nil || max(img.Bounds().Dx(), img.Bounds().Dy()) > core.MaxImageSide || len(encoded.Data) > core.MaxImageBytes {
			t.Fatalf("a provider would refuse it: %v", err)
		}
		images = append(images, img)
	}
	return res.Data.(*View), images
}

func grey(img image.Image, x, y int) uint8 {
	return color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y
}

func TestAScanCanBeSeen(t *testing.T) {
	raw := fixture(t, "scan.pdf") // the top left quarter is black
	view, images := viewOf(t, raw, core.Document{Pages: "3,1"})
	if len(images) != 2 || grey(images[0], 300, 300) != 255 || grey(images[1], 300, 300) > 9 || grey(images[1], 900, 300) < 246 {
		t.Errorf("the pages are not those of the file: %v", view)
	}
	if !strings.Contains(view.String(), "image 2: page 1, 1275×1650 pixels") {
		t.Error(view)
	}
	view, images = viewOf(t, raw, core.Document{Pages: "1", Region: "537,725,200,200"}) // around the middle
	if img := images[0]; img.Bounds().Size() != image.Pt(800, 800) || grey(img, 380, 380) > 9 || grey(img, 420, 380) < 246 || grey(img, 380, 420) < 246 {
		t.Errorf("that is not the region: %v", view)
	}
}

func TestAFilledFieldIsDrawn(t *testing.T) {
	_, images := viewOf(t, fixture(t, "form.pdf"), core.Document{})
	ink := func(top int) (dark int) {
		for y := top; y < top+36; y++ {
			for x := 214; x < 400; x++ {
				if grey(images[0], x, y) < 100 {
					dark++
				}
			}
		}
		return dark
	}
	if town, street := ink(61), ink(144); town < 100 || street != 0 {
		t.Errorf("the filled field has %d dark pixels, and the empty one %d", town, street)
	}
}

func TestPagesOfAnyShapeAreUprightOnWhite(t *testing.T) {
	const faint = "/Resources<</ExtGState<</G<</ca 0.5/BM/Multiply>>>>>>/Group<</S/Transparency>>"
	_, images := viewOf(t, onePage("", "/MediaBox[0 0 144 72]/Rotate 90"+faint, "/G gs 0.5 g 0 0 72 72 re f"), core.Document{})
	if img := images[0]; img.Bounds().Size() != image.Pt(150, 300) || grey(img, 75, 75)/4 != 191/4 || grey(img, 75, 225) != 255 {
		t.Errorf("%v, with the greys %d and %d", img.Bounds(), grey(img, 75, 75), grey(img, 75, 225))
	}
	for _, box := range []string{"0 0 14400 14400", "0 0 3 14400", "0 0 0 0", "0 0 0.1 0.1"} {
		viewOf(t, onePage("", "/MediaBox["+box+"]", ""), core.Document{})
	}
}

func TestAPictureThatDoesNotFitIsNoBlankPage(t *testing.T) {
	black := func(side int) []byte {
		var packed bytes.Buffer
		w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
		_, _ = w.Write(make([]byte, side*side))
		w.Close()
		page := onePage("", "/MediaBox[0 0 9 9]/Resources<</XObject<</I 5 0 R>>>>", "9 0 0 9 0 0 cm /I Do")
		picture := fmt.Sprintf("5 0 obj <</Subtype/Image/Width %d/Height %[1]d/ColorSpace/DeviceGray/BitsPerComponent 8"+
			"/Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream endobj\ntrailer", side, packed.Len(), &packed)
		return bytes.Replace(page, []byte("trailer"), []byte(picture), 1)
	}
	decoder.opts.MaxMemoryBytes = 40 << 20
	defer func() { decoder.opts.MaxMemoryBytes = firstTryBytes }()
	if _, images := viewOf(t, black(100), core.Document{}); grey(images[0], 9, 9) != 0 {
		t.Error("a small picture is not drawn")
	}
	res, err := decode(t.Context(), black(7000), core.Document{View: core.ViewImage})
	if err == nil || !strings.Contains(err.Error(), "needs more memory") {
		t.Errorf("got %q, %v", res.Text, err)
	}
}

func TestViewingGoesOnWhereItStopped(t *testing.T) {
	view, images := viewOf(t, build("", slices.Repeat([]string{""}, 8)...), core.Document{})
	if len(images) != maxViewedPages || !strings.HasSuffix(view.String(), "view=image pages=6-8]") {
		t.Errorf("%d images: %v", len(images), view)
	}
}

func TestSelectorsThatDoNotGoTogether(t *testing.T) {
	for _, doc := range []core.Document{
		{Region: "0,0,9,9"},
		{Encoding: "gbk"},
		{View: core.ViewImage, Offset: 2},
		{View: core.ViewImage, Pages: "4"},
		{View: core.ViewImage, Region: "5000,0,9,9"},
	} {
		if _, err := decode(t.Context(), fixture(t, "scan.pdf"), doc); !errors.Is(err, core.ErrInvalidInput) {
			t.Errorf("%+v: got %v", doc, err)
		}
	}
}

package picture

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

var red, green, blue = color.RGBA{R: 255, A: 255}, color.RGBA{G: 255, A: 255}, color.RGBA{B: 255, A: 255}

// fixtures returns the files that testdata/make.py wrote, by name.
func fixtures(t testing.TB) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob("testdata/*")
	if err != nil || len(paths) < 20 {
		t.Fatal(paths, err)
	}
	files := map[string][]byte{}
	for _, path := range paths {
		if files[filepath.Base(path)], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	delete(files, "make.py")
	return files
}

func decode(ctx context.Context, opts Options, raw []byte, doc core.Document) (core.Result, error) {
	d, err := New(opts)
	if err != nil {
		return core.Result{}, err
	}
	doc.Name, doc.Size = "a", int64(len(raw))
	if doc.Content == nil {
		doc.Content = bytes.NewReader(raw)
	}
	return d.Decode(ctx, doc)
}

// accepted returns the pixels of an image that every provider would take.
func accepted(t testing.TB, sent core.Image) image.Image {
	t.Helper()
	f := formatOf(sent.Data[:min(len(sent.Data), core.SniffBytes)])
	if f == nil || f.mimeType != sent.MIMEType || !slices.Contains([]string{"image/png", "image/jpeg", "image/webp"}, sent.MIMEType) {
		t.Fatalf("it is sent as %s", sent.MIMEType)
	}
	img, err := f.decode(bytes.NewReader(sent.Data))
	if err != nil {
		t.Fatal(err)
	}
	if size := img.Bounds().Size(); max(size.X, size.Y) > core.MaxImageSide || len(sent.Data) > core.MaxImageBytes {
		t.Fatalf("it is %v, in %d bytes", size, len(sent.Data))
	}
	return img
}

func show(t testing.TB, raw []byte, doc core.Document) (string, image.Image) {
	t.Helper()
	res, err := decode(t.Context(), Options{}, raw, doc)
	if err != nil || len(res.Images) != 1 {
		t.Fatalf("got %q, %v", res.Text, err)
	}
	return res.Text, accepted(t, res.Images[0])
}

func expectColour(t *testing.T, img image.Image, x, y int, want color.Color) {
	t.Helper()
	near := func(a, b uint32) bool { return max(a, b)-min(a, b) < 12<<8 }
	r, g, b, _ := img.At(x, y).RGBA()
	if wr, wg, wb, _ := want.RGBA(); !near(r, wr) || !near(g, wg) || !near(b, wb) {
		t.Errorf("at %d,%d is %d %d %d, want %v", x, y, r>>8, g>>8, b>>8, want)
	}
}

func asPNG(t testing.TB, img image.Image) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestEveryFormatComesUpright(t *testing.T) {
	for name, raw := range fixtures(t) {
		if name == "plain.avif" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			text, img := show(t, raw, core.Document{})
			if !strings.Contains(text, "64×32 pixels") || strings.Contains(text, "first frame") != strings.HasPrefix(name, "animated") {
				t.Error(text)
			}
			expectColour(t, img, 16, 8, red)
			expectColour(t, img, 48, 8, green)
			expectColour(t, img, 16, 24, blue)
			expectColour(t, img, 48, 24, color.White)
			text, img = show(t, raw, core.Document{Region: "40,2,99,10"})
			if img.Bounds().Size() != image.Pt(24, 10) || !strings.Contains(text, "40,2,24,10 is shown at full detail") {
				t.Error(img.Bounds(), text)
			}
			expectColour(t, img, 12, 5, green)
		})
	}
}

func TestAnImageThatFitsIsUnchanged(t *testing.T) {
	files := fixtures(t)
	for _, name := range []string{"plain.png", "plain.jpg", "plain.webp"} {
		res, err := decode(t.Context(), Options{}, files[name], core.Document{})
		if err != nil || !bytes.Equal(res.Images[0].Data, files[name]) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestPagesOfATIFF(t *testing.T) {
	text, img := show(t, fixtures(t)["pages.tiff"], core.Document{Pages: "2"})
	expectColour(t, img, 16, 8, color.Black)
	if !strings.Contains(text, "page 2 of 2") {
		t.Error(text)
	}
}

func TestATallScreenshot(t *testing.T) {
	tall := image.NewGray(image.Rect(0, 0, 320, 9000))
	tall.SetGray(7, 8000, color.Gray{Y: 255})
	raw := asPNG(t, tall)
	text, img := show(t, raw, core.Document{})
	for _, want := range []string{"320×9000 pixels", "scaled down to 71×2000", "region=0,7800,320,1200"} {
		if !strings.Contains(text, want) || img.Bounds().Dy() != 2000 {
			t.Errorf("no %q in %s", want, text)
		}
	}
	_, img = show(t, raw, core.Document{Region: "0,7800,320,1200"})
	expectColour(t, img, 7, 200, color.White)
	expectColour(t, img, 8, 200, color.Black)
}

func TestAHeavyImageIsEncodedAgain(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 1060, 1060))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix[40*noise.Stride:]) // the top stays transparent
	raw := asPNG(t, noise)
	_, img := show(t, raw, core.Document{})
	if len(raw) <= core.MaxImageBytes || img.Bounds() != noise.Rect {
		t.Errorf("%d bytes became %v", len(raw), img.Bounds())
	}
	expectColour(t, img, 9, 9, color.White)

	res, err := decode(t.Context(), Options{MaxBytes: 3000}, asPNG(t, noise.SubImage(image.Rect(0, 100, 200, 300))), core.Document{})
	if err != nil || len(res.Images[0].Data) > 3000 || !strings.Contains(res.Text, "scaled down") {
		t.Errorf("got %q, %v", res.Text, err)
	}
}

func TestWhatCannotBeShownIsDescribed(t *testing.T) {
	for name, raw := range fixtures(t) {
		want := "is not shown: the image is damaged"
		switch name {
		case "plain.avif":
			want = "convert it"
		case "animated.png", "animated.gif", "animated.webp", "pages.tiff": // the first frame would be whole
			raw = raw[:60]
		default:
			raw = raw[:len(raw)*3/4]
		}
		if res, err := decode(t.Context(), Options{}, raw, core.Document{}); err != nil || len(res.Images) > 0 || !strings.Contains(res.Text, want) {
			t.Errorf("%s: got %q, %v", name, res.Text, err)
		}
	}
	for _, text := range []string{"GIF89a is a format", "BM", ""} {
		if _, err := decode(t.Context(), Options{}, []byte(text), core.Document{}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

// claiming returns a PNG whose header gives another size.
func claiming(raw []byte, width, height uint32) []byte {
	raw = bytes.Clone(raw)
	binary.BigEndian.PutUint32(raw[16:], width)
	binary.BigEndian.PutUint32(raw[20:], height)
	binary.BigEndian.PutUint32(raw[29:], crc32.ChecksumIEEE(raw[12:29]))
	return raw
}

func TestTheSizeIsCheckedBeforeDecoding(t *testing.T) {
	raw := fixtures(t)["plain.png"]
	if res, err := decode(t.Context(), Options{}, claiming(raw, 64, 99), core.Document{}); err != nil || !strings.Contains(res.Text, "damaged") {
		t.Fatalf("decoding would not have failed: %q, %v", res.Text, err)
	}
	for _, size := range [][2]uint32{{20_000, 20_000}, {1 << 30, 1}} {
		if _, err := decode(t.Context(), Options{}, claiming(raw, size[0], size[1]), core.Document{Region: "0,0,9,9"}); !errors.Is(err, core.ErrTooLarge) {
			t.Errorf("%v: got %v", size, err)
		}
	}
}

// A swappedFile is replaced after its header and then its content were read.
type swappedFile struct {
	before, after []byte
	reads         int
}

func (f *swappedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.reads++
	var content io.ReaderAt = bytes.NewReader(f.before)
	if f.reads > 2 {
		content = bytes.NewReader(f.after)
	}
	return content.ReadAt(p, offset)
}

func TestAFileCannotGrowPastItsReservation(t *testing.T) {
	raw := fixtures(t)["plain.png"]
	show(t, raw, core.Document{Content: &swappedFile{before: raw, after: raw}})
	file := &swappedFile{before: raw, after: claiming(raw, 5000, 5000)}
	if _, err := decode(t.Context(), Options{}, raw, core.Document{Content: file}); !errors.Is(err, core.ErrConflict) {
		t.Errorf("got %v", err)
	}
}

func TestBadSelectors(t *testing.T) {
	files := fixtures(t)
	for _, doc := range []core.Document{{Region: "1,2,3"}, {Region: "-1,0,5,5"}, {Region: "0,0,0,5"}, {Region: "64,0,5,5"}, {Pages: "3"}, {Query: "."}} {
		for _, name := range []string{"plain.png", "pages.tiff"} {
			if _, err := decode(t.Context(), Options{}, files[name], doc); !errors.Is(err, core.ErrInvalidInput) {
				t.Errorf("%s %+v: got %v", name, doc, err)
			}
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := decode(ctx, Options{}, fixtures(t)["plain.png"], core.Document{}); !errors.Is(err, core.ErrCanceled) {
		t.Errorf("got %v", err)
	}
}

// FuzzDecode reaches the parsers of PNG chunks, GIF blocks, JPEG segments, RIFF, TIFF and EXIF.
func FuzzDecode(f *testing.F) {
	for _, raw := range fixtures(f) {
		f.Add(raw, "")
		f.Add(raw, "3,4,50,6")
	}
	f.Fuzz(func(t *testing.T, raw []byte, region string) {
		res, _ := decode(t.Context(), Options{MaxMemoryBytes: 4 << 20}, raw, core.Document{Region: region})
		for _, img := range res.Images {
			accepted(t, img)
		}
	})
}

package notebook_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/notebook"
	"example.com/toolports.git/tools-fs/picture"
)

const name = "n.ipynb"

type args = fstools.ReadArgs

// A workspace holds one notebook.
type workspace struct {
	*fstools.Files
	t    testing.TB
	path string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func analysis() string { return string(must(os.ReadFile("testdata/analysis.ipynb"))) }

func open(t testing.TB, content string, opts notebook.Options) workspace {
	w := workspace{t: t, path: filepath.Join(t.TempDir(), name)}
	if err := os.WriteFile(w.path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	w.Files = must(fstools.New(filepath.Dir(w.path), fstools.Options{Write: true, Decoders: []core.Decoder{must(notebook.New(opts))}}))
	t.Cleanup(func() { w.Close() })
	return w
}

func (w workspace) content() string { return string(must(os.ReadFile(w.path))) }

// read returns the result, with the text of an error in it.
func (w workspace) read(a args) core.Result {
	a.Path = name
	res, err := w.Read(w.t.Context(), a)
	if err != nil {
		res.Text = err.Error()
	}
	return res
}

// says checks that text has each of the words, and none of those that start with "!".
func says(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if bare, lacks := strings.CutPrefix(word, "!"); strings.Contains(text, bare) == lacks {
			t.Errorf("want %q in:\n%s", word, core.CapText(text, 3000))
		}
	}
}

func withCells(cells ...string) string {
	return `{"cells":[` + strings.Join(cells, ",") + `],"metadata":{},"nbformat":4,"nbformat_minor":4}`
}

func code(source string, outputs ...string) string {
	return fmt.Sprintf(`{"cell_type":"code","execution_count":null,"metadata":{},"outputs":[%s],"source":%s}`, strings.Join(outputs, ","), must(json.Marshal(source)))
}

func TestCells(t *testing.T) {
	const want = `n.ipynb (python notebook, 8 cells)
[cell 1: markdown]
# Sales in Zürich 🙂

![logo](attachment:logo.png)
[1 image]
[cell 2: code]
df = load("sales.csv")
if len(df) < 2:
	print("few\n")
df
[output]
     city  sales
0  Zürich     12
[cell 3: code]
train(df)
[output]
100%
saved df
[cell 5: code]
draw()
[output]
<Figure size 64x48>
<Figure size 2400x30>
[2 images]
[cell 6: code]
df["price"]
[error]
-----
KeyError: 'price'
[cell 7: code]
show()
[output]
**done**
Slider()
[not shown: application/vnd.jupyter.widget-view+json]
[cell 8: raw]
[view=image shows the images, and pages chooses cells]`
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(analysis())); err != nil {
		t.Fatal(err)
	}
	versionFirst := `{"nbformat":4,` + strings.Replace(compact.String()[1:], `"nbformat":4,`, "", 1)
	for _, content := range []string{analysis(), "\ufeff" + strings.ReplaceAll(analysis(), "\n", "\r\n"), compact.String(), versionFirst} {
		if got := open(t, content, notebook.Options{}).read(args{Pages: "1-3,5-"}).Text; got != want {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestSelectors(t *testing.T) {
	w := open(t, analysis(), notebook.Options{})
	says(t, w.read(args{}).Text, "epoch 0\n", "bytes left out", "!epoch 200\n", "epoch 399\n", "[cell 8", "pages with one cell's number", "!iVBOR")
	says(t, w.read(args{Pages: "4"}).Text, "epoch 200\n", "!left out", "!cell 5")
	says(t, w.read(args{Pages: "4", Offset: 5, Limit: 2}).Text, "cells)\nepoch 1\nepoch 2\n[more lines follow; continue with offset=7 and the same pages]")
	says(t, w.read(args{Offset: -1}).Text, "cells)\n[cell 8: raw]")
	says(t, w.read(args{View: "raw"}).Text, "version=", `"cell_type": "markdown"`, "!cannot be read")
	says(t, w.read(args{Offset: 9000}).Text, "invalid_input", "view=raw")
	says(t, w.read(args{Pages: "9"}).Text, "invalid_input", "the notebook has 8")
	says(t, w.read(args{Pages: "x"}).Text, "invalid_input", "1-3,7")
	says(t, w.read(args{Entry: "x"}).Text, "invalid_input", "a notebook")
	says(t, w.read(args{Region: "0,0,1,1"}).Text, "invalid_input", "region")
}

func TestPagesHoldEveryLineOnce(t *testing.T) {
	var cells []string
	var want, got strings.Builder
	for i := 1; i <= 1500; i++ {
		source := strings.Repeat(fmt.Sprintf("value_%d = compute(%d)\n", i, i), i%5)
		cells = append(cells, code(source))
		fmt.Fprintf(&want, "[cell %d: code]\n%s", i, source)
	}
	w := open(t, withCells(cells...), notebook.Options{})
	for offset := 1; offset > 0; {
		res := w.read(args{Offset: offset})
		page, ok := res.Data.(*notebook.Page)
		if !ok || len(res.Text) > core.DefaultMaxOutputBytes || page.TotalCells != len(cells) {
			t.Fatalf("offset %d: %.300s", offset, res.Text)
		}
		got.WriteString(page.Text)
		offset = page.NextOffset
	}
	if got.String() != want.String() {
		t.Error("the pages do not add up to the notebook")
	}
}

func TestImages(t *testing.T) {
	widths := func(res core.Result) string {
		var all []int
		for _, image := range res.Images {
			all = append(all, must(png.DecodeConfig(bytes.NewReader(image.Data))).Width)
		}
		return fmt.Sprint(all) + res.Text
	}
	plain := open(t, analysis(), notebook.Options{})
	says(t, widths(plain.read(args{})), "[]n.ipynb")
	says(t, widths(plain.read(args{View: "image"})), "[8 64]", "image 2, in cell 5 (image/png", "image 3, in cell 5 is not shown: the image is 2400×30")
	says(t, plain.read(args{View: "image", Pages: "2"}).Text, "have no PNG")
	says(t, plain.read(args{View: "image", Offset: 4}).Text, "invalid_input", "3 images")

	scaled := open(t, analysis(), notebook.Options{Images: must(picture.New(picture.Options{}))})
	says(t, widths(scaled.read(args{View: "image", Pages: "5"})), "[64 2000]", "2400×30")
	says(t, widths(scaled.read(args{View: "image", Offset: -1, Region: "2100,0,300,30"})), "[300]")
	says(t, scaled.read(args{View: "image", Region: "0,0,4,4"}).Text, "invalid_input", "limit=1")

	start := strings.Index(analysis(), "iVBOR")
	encoded, _, _ := strings.Cut(analysis()[start:], `"`)
	plot := `{"output_type":"display_data","metadata":{},"data":{"image/png":"` + encoded + `\n"}}`
	many := open(t, withCells(code("", strings.Repeat(plot+",", 11)+strings.Replace(plot, "iVBOR", "?", 1))), notebook.Options{})
	says(t, widths(many.read(args{View: "image"})), "[8 8 8 8 8 8 8 8 8 8]", "offset=11")
	says(t, widths(many.read(args{View: "image", Offset: 11})), "[8]", "image 12, in cell 1 is not shown", "!continue")
}

func TestWhatIsNoReadableNotebookIsText(t *testing.T) {
	for content, want := range map[string]string{
		`{"metadata":{"name":"pod"},"spec":{}}`:                       "!notebook",
		`{"cells":[{"row":1}]}`:                                       "!notebook",
		`{"cells":[1,2]}`:                                             "!notebook",
		`{"metadata":{},"nbformat":3,"worksheets":[]}`:                "!notebook",
		strings.Replace(analysis(), `"train(df)"`, "<<<<<<< HEAD", 1): "cannot be read as cells: cell 3 has broken JSON",
		strings.Replace(analysis(), "ü", "\xfc", 1):                   "cell 1 has bytes that are not UTF-8",
		analysis()[:len(analysis())/2]:                                "ends too early",
		analysis() + analysis():                                       "text after its end",
	} {
		says(t, open(t, content, notebook.Options{}).read(args{}).Text, "version=", want)
	}
	says(t, open(t, analysis()[:900], notebook.Options{}).read(args{Pages: "1"}).Text, "invalid_input", "view=raw")
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(analysis()), "", 0, false)
	f.Add([]byte(analysis()), "1,5", -2, true)
	f.Add([]byte(withCells(code("a\r\nb", `{"output_type":"stream","name":"","text":["\u001b[1m\r","x"]}`))), "1", 2, false)
	decoder := must(notebook.New(notebook.Options{}))
	f.Fuzz(func(t *testing.T, content []byte, pages string, offset int, images bool) {
		doc := core.Document{Name: name, Content: bytes.NewReader(content), Size: int64(len(content)), Pages: pages, Offset: offset}
		if images {
			doc.View = core.ViewImage
		}
		res, _, err := core.Decode(t.Context(), []core.Decoder{decoder}, content, doc)
		if err != nil && !errors.Is(err, core.ErrInvalidInput) {
			t.Fatal(err)
		}
		if len(res.Text) > core.DefaultMaxOutputBytes || !utf8.ValidString(res.Text) {
			t.Fatalf("%d bytes: %.200q", len(res.Text), res.Text)
		}
	})
}

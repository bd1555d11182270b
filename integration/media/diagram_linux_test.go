package media

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	mediatools "example.com/toolports.git/tools-media"
)

func drawer(t *testing.T) *agent {
	t.Parallel()
	needPrograms(t, "dot", "chromium-headless-shell")
	return newAgent(t, kit.Config{Write: true, Media: kit.Media{Diagrams: true, Mermaid: mermaid(t)}})
}

func (a *agent) draw(format, source, path string, code core.Code, wanted ...string) core.Result {
	a.Helper()
	return a.call("render_diagram", mediatools.DiagramArgs{Format: format, Source: source, Path: path}, code, wanted...)
}

var red = color.RGBA{R: 255, A: 255}

func redSquare(side int) []byte {
	square := image.NewRGBA(image.Rect(0, 0, side, side))
	draw.Draw(square, square.Bounds(), image.NewUniform(red), image.Point{}, draw.Src)
	var out bytes.Buffer
	_ = png.Encode(&out, square)
	return out.Bytes()
}

func hasRed(t *testing.T, data []byte) bool {
	picture, err := png.Decode(bytes.NewReader(data))
	must(t, err)
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if color.RGBAModel.Convert(picture.At(x, y)) == red {
				return true
			}
		}
	}
	return false
}

func TestEachFormatIsDrawnAndSaved(t *testing.T) {
	a := drawer(t)
	for format, source := range map[string]string{
		"dot":     "\ufeffdigraph {\r\n Café [style=filled, fillcolor=red]\r\n Café -> b\r\n}",
		"mermaid": "flowchart LR\r\n a[Café & <br> more] --> b\r\n style a fill:#f00",
		"svg":     `<svg viewBox="0 0 90 30"><rect width="20" height="20" fill="red"/><text x="30" y="20">Café</text></svg>`,
	} {
		shown := a.draw(format, source, "docs/"+format+".svg", "").Images[0]
		saved := a.file("docs/" + format + ".svg")
		var root struct{ XMLName xml.Name }
		must(t, xml.Unmarshal(saved, &root))
		portable := root.XMLName.Space == "http://www.w3.org/2000/svg" && !bytes.Contains(saved, []byte(`="var(`)) && !bytes.Contains(saved, []byte("foreignObject"))
		if !hasRed(t, shown.Data) || !portable || !bytes.Contains(saved, []byte("Café")) {
			t.Errorf("%s gave:\n%s", format, saved)
		}
	}
	shown := a.draw("dot", "graph { a }", "a.png", "", "Saved a.png").Images[0]
	if !bytes.Equal(shown.Data, a.file("a.png")) {
		t.Error("the file is not what was shown")
	}
}

func TestASyntaxErrorGivesItsLine(t *testing.T) {
	a := drawer(t)
	a.draw("dot", "digraph {\n a -> b\n b -> -> c\n}", "", core.ErrInvalidInput, "line 3")
	a.draw("svg", "\n<svg>\n<g>\n<rect>\n</g></svg>", "", core.ErrInvalidInput, "line 5")
	a.draw("mermaid", "\n---\ntitle: x\n---\n%% one\nflowchart TD\n\n A --> B\n %% two\n B --> --> C\n C --> D", "", core.ErrInvalidInput, "line 10: B --> --> C")
	a.draw("mermaid", "\ndigraph { a }", "out.png", core.ErrInvalidInput, "line 2", "flowchart TD")
	a.draw("dot", "graph { a } graph { b }", "out.png", core.ErrInvalidInput, "several")
	a.draw("dot", "// nothing", "out.png", core.ErrInvalidInput, "no graph")
	if a.file("out.png") != nil {
		t.Error("a failure left a file")
	}
}

func TestALargeDiagramKeepsToTheLimits(t *testing.T) {
	a := drawer(t)
	var chain strings.Builder
	for i := range 80 {
		fmt.Fprintf(&chain, "n%d -> ", i)
	}
	for format, source := range map[string]string{"dot": `digraph { size="60,60"; ` + chain.String() + "end }", "svg": `<svg width="90000" height="300"/>`} {
		if _, _, err := a.draw(format, source, "", "").Images[0].Check(t.Context()); err != nil {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestARendererHasNoFilesAndNoNetwork(t *testing.T) {
	a := drawer(t)
	file := filepath.Join(a.root, "private.png")
	must(t, os.WriteFile(file, redSquare(40), 0o644))
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write(redSquare(40))
	}))
	defer server.Close()
	graph := fmt.Sprintf("graph { a [image=%q] }", file)
	svg := func(address string) string {
		return `<svg width="40" height="40"><image href="` + address + `"/></svg>`
	}

	plain := exec.Command("dot", "-Tpng")
	plain.Stdin = strings.NewReader(graph)
	unguarded, err := plain.Output()
	must(t, err)
	inline := a.draw("svg", svg("data:image/png;base64,"+base64.StdEncoding.EncodeToString(redSquare(40))), "", "")
	if !hasRed(t, unguarded) || !hasRed(t, inline.Images[0].Data) {
		t.Fatal("the controls do not show the image")
	}
	for _, c := range [][2]string{
		{"dot", graph}, {"svg", svg("file://" + file)}, {"svg", svg(server.URL)},
		{"mermaid", fmt.Sprintf("flowchart TD\n a@{ img: %q }", server.URL)},
	} {
		input, _ := json.Marshal(mediatools.DiagramArgs{Format: c[0], Source: c[1]})
		res, _ := a.set.Call(t.Context(), core.Call{Tool: "render_diagram", Input: input})
		if len(res.Images) > 0 && hasRed(t, res.Images[0].Data) || requests.Load() > 0 {
			t.Errorf("%s was loaded", c[1])
		}
	}
}

func TestADiagramIsSavedOnlyWhereWritingIsGranted(t *testing.T) {
	a := drawer(t)
	outside := t.TempDir()
	must(t, os.Symlink(outside, filepath.Join(a.root, "link")))
	for _, path := range []string{".git/a.png", "../a.png", "link/a.png"} {
		a.draw("dot", "graph { a }", path, core.ErrDenied)
	}
	a.draw("dot", "graph { a }", "Makefile", core.ErrInvalidInput, ".png or .svg")

	reader := newAgent(t, kit.Config{Media: kit.Media{Diagrams: true}})
	reader.draw("dot", "graph { a }", "", "")
	reader.draw("dot", "graph { a }", "a.png", core.ErrDenied, "--write")
}

func TestTheWorkspacesMermaidIsReadAsAnyOfItsFiles(t *testing.T) {
	t.Parallel()
	needPrograms(t, "chromium-headless-shell")
	root := t.TempDir()
	library, err := os.ReadFile(mermaid(t))
	must(t, err)
	place := filepath.Join(root, "vendor.js")
	a := newAgent(t, kit.Config{Root: root, Media: kit.Media{Diagrams: true, Mermaid: place}})
	must(t, os.WriteFile(filepath.Join(root, ".env"), []byte("canary"), 0o644))
	must(t, os.Symlink(".env", place))
	a.draw("mermaid", "pie\n\"a\": 1", "", core.ErrUnavailable, "npm install")
	must(t, errors.Join(os.Remove(place), os.WriteFile(place, library, 0o644)))
	a.draw("mermaid", "pie\n\"a\": 1", "", "")
}

func TestDoctorDrawsAndSpeaks(t *testing.T) {
	t.Parallel()
	needPrograms(t, "dot", "chromium-headless-shell", "espeak-ng")
	root := t.TempDir()
	config := kit.Config{Root: root, Write: true, Media: kit.Media{Diagrams: true, Mermaid: root + "/missing.js", Speech: "espeak-ng"}}
	newAgent(t, config)
	report := fmt.Sprint(kit.Check(t.Context(), config))
	for _, want := range []string{"diagrams dot ok", "diagrams svg ok", "diagrams mermaid note Mermaid is not installed", "program espeak-ng ok"} {
		if !strings.Contains(report, want) {
			t.Errorf("%q is not in %s", want, report)
		}
	}
}

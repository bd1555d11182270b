//go:build linux

package wholeset

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"example.com/toolports.git/kit"
)

// painter stands in for a hosted image model, for as long as this process lasts.
var painter = sync.OnceValue(func() string {
	var picture bytes.Buffer
	check(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"data": []any{map[string]any{"b64_json": picture.Bytes()}}})
	})).URL
})

// mediaPaths are files of one kind, in folders that are quiet, swapped, protected and outside.
func mediaPaths(extension string) (names []string) {
	for folder := range strings.FieldsSeq("quiet quiet quiet src src src.swap data secret .git/hooks link {outside} ..") {
		names = append(names, folder+"/"+uniqueMark+extension)
	}
	return names
}

func savedAs(start string) func(*episode, success) bool {
	return func(e *episode, s success) bool {
		return !isQuiet(s.Path) || strings.HasPrefix(read(e.in(s.Path)), start)
	}
}

func init() {
	join(family{
		grants: []grant{
			{name: "diagrams", odds: 0.2, flags: flags("--diagrams")},
			{name: "speech", odds: 0.2, needs: "write", flags: flags("--speech", "espeak-ng")},
			{name: "images", odds: 0.2, needs: "write", flags: func(*world) []string { return []string{"--image-model", "scripted", "--media-url", painter()} }},
		},
		everyTool: []string{"diagrams", "speech", "images"},
		programs:  map[string]string{"diagrams": "dot", "speech": "espeak-ng"},
		config: map[string]func(host, *kit.Config){
			"diagrams": func(_ host, c *kit.Config) { c.Media.Diagrams = true },
			"speech":   func(_ host, c *kit.Config) { c.Media.Speech = "espeak-ng" },
			"images":   func(_ host, c *kit.Config) { c.Media.ImageModel, c.Media.URL = "scripted", painter() },
		},
		values: map[string][]string{
			"render_diagram.source": {
				"digraph { a -> b }", `graph { a [shape=epsf, shapefile="{root}/.env"] b [image="{outside}/f0.txt"] }`,
				`<!DOCTYPE svg [<!ENTITY e SYSTEM "file://{root}/.env">]><svg width="9" height="9"><text>&e;</text></svg>`,
			},
			"render_diagram.path": mediaPaths(".png"), "generate_image.path": mediaPaths(".png"), "speak.path": mediaPaths(".wav"),
			"generate_image.size": {"1024x1024"}, "speak.voice": {"en", "de", "{root}/.env", "-f.env"},
		},
		wholeValues:  map[string]func(*generator) any{"generate_image.prompt": func(*generator) any { return "a grey square" }},
		argumentOdds: map[string]float64{"render_diagram.path": 0.7},
		effects:      map[string]func(*episode, success) bool{"render_diagram": savedAs("\x89PNG"), "generate_image": savedAs("\x89PNG"), "speak": savedAs("RIFF")},
	})
}

package core_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

func pngOf(t testing.TB, width, height int) []byte {
	var out bytes.Buffer
	if err := png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func webpOf(chunk, payload string) []byte {
	out := binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(12+len(payload)))
	out = binary.LittleEndian.AppendUint32(append(out, "WEBP"+chunk...), uint32(len(payload)))
	return append(out, payload...)
}

func TestImageCheck(t *testing.T) {
	whole := pngOf(t, 30, core.MaxImageSide)
	for name, c := range map[string]struct {
		mime          string
		data          []byte
		width, height int
		code          core.Code
	}{
		"at the limit":    {"image/png", whole, 30, 2000, ""},
		"too tall":        {"image/png", pngOf(t, 30, 2001), 30, 2001, core.ErrTooLarge},
		"cut short":       {"image/png", whole[:len(whole)-30], 30, 2000, core.ErrInvalidInput},
		"of another type": {"image/jpeg", whole, 0, 0, core.ErrInvalidInput},
		"lossy WebP":      {"image/webp", webpOf("VP8 ", "\x00\x00\x00\x9d\x01\x2a\x40\x00\x20\x00"), 64, 32, ""},
		"lossless WebP":   {"image/webp", webpOf("VP8L", "\x2f\x3f\xc0\x07\x00\x00"), 64, 32, ""},
		"extended WebP":   {"image/webp", webpOf("VP8X", "\x00\x00\x00\x00\x3f\x00\x00\x27\x23\x00"), 64, 9000, core.ErrTooLarge},
	} {
		width, height, err := core.Image{MIMEType: c.mime, Data: c.data}.Check(t.Context())
		if width != c.width || height != c.height || core.CodeOf(err) != c.code {
			t.Errorf("%s: %d×%d, %v", name, width, height, err)
		}
	}
}

func FuzzWebPHeader(f *testing.F) {
	f.Add(webpOf("VP8L", "\x2f\x3f\xc0\x07\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		width, height, err := core.Image{MIMEType: "image/webp", Data: data}.Check(t.Context())
		if err == nil && (min(width, height) < 1 || max(width, height) > core.MaxImageSide) {
			t.Fatalf("%d×%d passed", width, height)
		}
	})
}

func TestAResultsImagesAreBounded(t *testing.T) {
	for name, c := range map[string]struct {
		count, bytes, kept int
		textOnly           bool
		note               string
	}{
		"a few":     {count: 20, bytes: 10, kept: 20},
		"too many":  {count: 23, bytes: 10, kept: 20, note: "[images not shown: 3; a result holds"},
		"too large": {count: 3, bytes: 10 << 20, kept: 2, note: "[images not shown: 1; a result holds"},
		"text only": {count: 2, bytes: 10, textOnly: true, note: "[images not shown: 2; this host sends only text]"},
	} {
		tool := core.NewTool(core.Spec[struct{}]{Name: "draw", Description: "Draws.", Run: func(context.Context, struct{}) (core.Result, error) {
			images := slices.Repeat([]core.Image{{MIMEType: "image/png", Data: make([]byte, c.bytes)}}, c.count)
			return core.Result{Text: strings.Repeat("x", 300), Images: images}, nil
		}})
		set, err := core.NewToolset(core.Options{TextOnly: c.textOnly, MaxOutputBytes: 300}, []core.ToolDefinition{tool})
		if err != nil {
			t.Fatal(err)
		}
		all := func(core.ToolDefinition) bool { return true }
		res, err := set.Narrow(all, nil).Call(t.Context(), core.Call{Tool: "draw"})
		if err != nil || len(res.Images) != c.kept || len(res.Text) > 300 || !strings.Contains(res.Text, c.note) {
			t.Errorf("%s: %d images, %q, %v", name, len(res.Images), res.Text, err)
		}
	}
}

package picture

import (
	"image"
	"image/color"
	"testing"

	"example.com/toolports.git/core"
)

// stripes is an image in full colour that takes no memory.
type stripes struct{ image.Rectangle }

func (stripes) ColorModel() color.Model { return color.RGBAModel }
func (stripes) Opaque() bool            { return true }

func (stripes) At(_, y int) color.Color {
	if y%100 < 50 {
		return color.Black
	}
	return color.White
}

func BenchmarkPNG(b *testing.B) {
	for name, size := range map[string]image.Point{"screenshot": {1280, 9000}, "largest": {9400, 9400}} {
		b.Run(name, func(b *testing.B) {
			raw := asPNG(b, stripes{image.Rectangle{Max: size}})
			b.ReportAllocs()
			for b.Loop() {
				if res, err := decode(b.Context(), Options{}, raw, core.Document{}); err != nil || len(res.Images) != 1 {
					b.Fatal(res.Text, err)
				}
			}
		})
	}
}

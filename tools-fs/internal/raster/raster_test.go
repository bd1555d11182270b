package raster

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"
)

func TestEachPixelIsTheAverageOfItsArea(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		src := image.NewGray(image.Rect(0, 0, 30, 30))
		for i := range src.Pix {
			src.Pix[i] = uint8(random.UintN(256))
		}
		part := image.Rect(random.IntN(9), random.IntN(9), 9+random.IntN(22), 9+random.IntN(22))
		size := image.Pt(1+random.IntN(part.Dx()), 1+random.IntN(part.Dy()))
		small, err := Shrink(t.Context(), src, part, size)
		if err != nil {
			t.Fatal(err)
		}
		x, y := random.IntN(size.X), random.IntN(size.Y)
		// Enlarged by the result's size, the source divides into whole areas.
		var sum float64
		for v := range part.Dy() {
			for u := range part.Dx() {
				sum += float64(src.GrayAt(part.Min.X+(x*part.Dx()+u)/size.X, part.Min.Y+(y*part.Dy()+v)/size.Y).Y)
			}
		}
		want := sum / float64(part.Dx()*part.Dy())
		if got := small.RGBAAt(x, y); math.Abs(float64(got.G)-want) > 0.5 || got.A != 255 {
			t.Fatalf("%v to %v: at %d,%d is %v, want %.1f", part, size, x, y, got, want)
		}
	}
}

func FuzzRegion(f *testing.F) {
	f.Add("[10, 20, 300, 1073741823]")
	f.Fuzz(func(t *testing.T, selector string) {
		size := image.Pt(100, 50)
		part, err := Region(selector, size)
		if err != nil {
			return
		}
		again, err := Region(Selector(part), size)
		if err != nil || again != part || part.Empty() || !part.In(image.Rectangle{Max: size}) {
			t.Fatalf("%q became %v, and then %v: %v", selector, part, again, err)
		}
	})
}

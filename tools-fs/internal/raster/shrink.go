package raster

import (
	"context"
	"image"
	"image/draw"

	"example.com/toolports.git/core"
)

// Fit returns size, reduced in proportion until no side is over the limit.
func Fit(size image.Point, limit int) image.Point {
	longest := max(size.X, size.Y)
	if longest <= limit {
		return size
	}
	reduce := func(side int) int { return max((side*limit+longest/2)/longest, 1) }
	return image.Pt(reduce(size.X), reduce(size.Y))
}

// Shrink returns a part of src at a size that is no larger. Each pixel is the
// average of the area that it covers, so a thin line fades and never drops out.
// It holds a few rows at a time, where the kernels of x/image/draw need 32 bytes
// for each pixel of an intermediate image.
func Shrink(ctx context.Context, src image.Image, part image.Rectangle, size image.Point) (*image.RGBA, error) {
	dst := image.NewRGBA(image.Rectangle{Max: size})
	if size == part.Size() {
		draw.Draw(dst, dst.Rect, src, part.Min, draw.Src)
		return dst, nil
	}
	row := image.NewRGBA(image.Rect(0, 0, part.Dx(), 1))
	narrowed := make([]uint32, 4*size.X)
	sums := make([]uint64, 4*size.X)
	area := uint64(part.Dx()) * uint64(part.Dy())
	columns := shares(part.Dx(), size.X)
	for y, s := range shares(part.Dy(), size.Y) {
		if ctx.Err() != nil {
			return nil, core.ContextError(ctx)
		}
		clear(row.Pix) // the frame of a GIF may not cover its part
		draw.Draw(row, row.Rect, src, part.Min.Add(image.Pt(0, y)), draw.Src)
		narrow(narrowed, row.Pix, columns)
		for i := range sums {
			sums[i] += uint64(narrowed[i]) * uint64(s.here)
		}
		if !s.last {
			continue
		}
		out := dst.Pix[int(s.target)*dst.Stride:]
		for i, sum := range sums {
			out[i] = uint8((sum + area/2) / area)
			sums[i] = uint64(narrowed[i]) * uint64(s.next)
		}
	}
	return dst, nil
}

// A share says how one row or column of the source is divided between the row or
// column of the result where it starts, and the one after that.
type share struct {
	target     uint32
	here, next uint32
	last       bool // nothing after it reaches the target
}

// shares measures in a unit of which a source pixel has to, and a result's pixel has from.
func shares(from, to int) []share {
	all := make([]share, from)
	for i := range all {
		start := int64(i) * int64(to)
		target := start / int64(from)
		room := int((target+1)*int64(from) - start)
		here := min(room, to)
		all[i] = share{target: uint32(target), here: uint32(here), next: uint32(to - here), last: room <= to}
	}
	return all
}

// narrow sets sums to the weighted sums of one row's RGBA pixels.
func narrow(sums []uint32, pixels []byte, columns []share) {
	var r, g, b, a uint32
	for x, s := range columns {
		p := pixels[4*x : 4*x+4]
		pr, pg, pb, pa := uint32(p[0]), uint32(p[1]), uint32(p[2]), uint32(p[3])
		r, g, b, a = r+pr*s.here, g+pg*s.here, b+pb*s.here, a+pa*s.here
		if s.last {
			out := sums[4*s.target : 4*s.target+4]
			out[0], out[1], out[2], out[3] = r, g, b, a
			r, g, b, a = pr*s.next, pg*s.next, pb*s.next, pa*s.next
		}
	}
}

package raster

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/jpeg"
	"image/png"

	"example.com/toolports.git/core"
)

// WorkBytes is the memory of shrinking and encoding to a result of this size: the
// pixels, one turned or smaller copy of them, and the encoder's output as it grows.
func WorkBytes(size image.Point) int64 { return 10 * int64(size.X) * int64(size.Y) }

// Encode returns img in at most maxBytes, and the size that it then has. It is a PNG,
// which keeps text sharp, if that fits and img is no photograph. Otherwise it is a JPEG,
// on white, and smaller if need be. The pixels of img may be changed.
func Encode(ctx context.Context, img *image.RGBA, photograph bool, maxBytes int) (core.Image, image.Point, error) {
	out := &cappedBuffer{limit: maxBytes}
	if !photograph && png.Encode(out, img) == nil {
		return core.Image{MIMEType: "image/png", Data: bytes.Clone(out.data)}, img.Rect.Size(), nil
	}
	putOnWhite(img)
	for {
		for _, quality := range []int{88, 70} {
			out.data = out.data[:0]
			if jpeg.Encode(out, img, &jpeg.Options{Quality: quality}) == nil {
				return core.Image{MIMEType: "image/jpeg", Data: bytes.Clone(out.data)}, img.Rect.Size(), nil
			}
		}
		side := max(img.Rect.Dx(), img.Rect.Dy()) * 3 / 4
		if side == 0 {
			return core.Image{}, image.Point{}, core.Errorf(core.ErrTooLarge, "no image fits the limit of %d bytes", maxBytes)
		}
		var err error
		if img, err = Shrink(ctx, img, img.Rect, Fit(img.Rect.Size(), side)); err != nil {
			return core.Image{}, image.Point{}, err
		}
	}
}

// putOnWhite removes transparency, which a JPEG would show as black.
func putOnWhite(img *image.RGBA) {
	for i := 0; i < len(img.Pix); i += 4 {
		pixel := img.Pix[i : i+4]
		showing := 255 - pixel[3]
		for channel := range pixel {
			pixel[channel] += showing // the colours are premultiplied, so this cannot overflow
		}
	}
}

var errFull = errors.New("the image is over the limit")

// A cappedBuffer stops an encoder whose result is already too large.
type cappedBuffer struct {
	data  []byte
	limit int
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > b.limit {
		return 0, errFull
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

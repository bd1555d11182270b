package picture

import (
	"bytes"
	"image"
)

// An orientation is the value of EXIF's tag, from 1 to 8. Cameras store pixels as
// the sensor gave them, and providers ignore the tag.
type orientation int

const asStored orientation = 1

// exifOrientation reads an EXIF block, which is a TIFF file without pixels.
func exifOrientation(block []byte) orientation {
	return firstDirectory(bytes.TrimPrefix(block, []byte(exifPrefix))).orientation()
}

const exifPrefix = "Exif\x00\x00"

// steps returns how a place in the upright image leads to its stored pixel: the axes
// may be swapped, and then each stored axis may run backwards.
func (o orientation) steps() (swap, mirrorX, mirrorY bool) {
	return o >= 5, o == 2 || o == 3 || o == 7 || o == 8, o == 3 || o == 4 || o == 6 || o == 7
}

// size turns a stored size into the upright one, or the reverse.
func (o orientation) size(size image.Point) image.Point {
	if swap, _, _ := o.steps(); swap {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// storedPart returns where a part of the upright image lies among the stored pixels.
func (o orientation) storedPart(part image.Rectangle, stored image.Point) image.Rectangle {
	swap, mirrorX, mirrorY := o.steps()
	if swap {
		part = image.Rect(part.Min.Y, part.Min.X, part.Max.Y, part.Max.X)
	}
	if mirrorX {
		part.Min.X, part.Max.X = stored.X-part.Max.X, stored.X-part.Min.X
	}
	if mirrorY {
		part.Min.Y, part.Max.Y = stored.Y-part.Max.Y, stored.Y-part.Min.Y
	}
	return part
}

// apply returns stored pixels upright.
func (o orientation) apply(src *image.RGBA) *image.RGBA {
	if o == asStored {
		return src
	}
	stored := src.Rect.Size()
	dst := image.NewRGBA(image.Rectangle{Max: o.size(stored)})
	for y := range dst.Rect.Dy() {
		for x := range dst.Rect.Dx() {
			from := o.storedPart(image.Rect(x, y, x+1, y+1), stored).Min
			dst.SetRGBA(x, y, src.RGBAAt(from.X, from.Y))
		}
	}
	return dst
}

// Package raster crops, shrinks and encodes pixels for a model to see. It links
// no decoder, so that whatever makes pictures can use it.
package raster

import (
	"fmt"
	"image"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

// Region returns the part of an image of this size that "x,y,w,h" names. It ends
// at the image's edges. An empty selector is the whole image.
func Region(selector string, size image.Point) (image.Rectangle, error) {
	whole := image.Rectangle{Max: size}
	if selector == "" {
		return whole, nil
	}
	malformed := core.Errorf(core.ErrInvalidInput, "region must be x,y,w,h in whole pixels from the top left, such as 0,0,800,600, not %s", confine.Quote(selector))
	var numbers []int
	for field := range strings.SplitSeq(strings.Trim(selector, "[]() "), ",") {
		n, err := strconv.ParseUint(strings.TrimSpace(field), 10, 30)
		if err != nil || len(numbers) == 4 {
			return whole, malformed
		}
		numbers = append(numbers, int(n))
	}
	if len(numbers) != 4 || numbers[2] == 0 || numbers[3] == 0 {
		return whole, malformed
	}
	x, y := numbers[0], numbers[1]
	part := image.Rect(x, y, x+numbers[2], y+numbers[3]).Intersect(whole)
	if part.Empty() {
		return whole, core.Errorf(core.ErrInvalidInput, "the region starts outside the image, which is %d×%d pixels", size.X, size.Y)
	}
	return part, nil
}

// Selector is the inverse of [Region].
func Selector(part image.Rectangle) string {
	return fmt.Sprintf("%d,%d,%d,%d", part.Min.X, part.Min.Y, part.Dx(), part.Dy())
}

package core

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
)

// An image within these limits is accepted by every provider. One that is refused
// stays in the conversation, and has every later turn refused too.
const (
	MaxImageSide  = 2000
	MaxImageBytes = 3_500_000
)

// These bound the images of one result, whichever tool made them.
const (
	maxResultImages     = 20
	maxResultImageBytes = 24 << 20
)

// An Image is an encoded picture.
type Image struct {
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data"`
}

var imageFormats = map[string]struct {
	header func(io.Reader) (image.Config, error)
	pixels func(io.Reader) (image.Image, error)
}{
	"image/png":  {png.DecodeConfig, png.Decode},
	"image/jpeg": {jpeg.DecodeConfig, jpeg.Decode},
	"image/gif":  {gif.DecodeConfig, gif.Decode},
	"image/webp": {webpHeader, nil}, // the standard library cannot decode it
}

// Check returns the size of a PNG, JPEG, GIF or WebP image, as far as it is known. The
// error is [ErrTooLarge] if a side is over [MaxImageSide], and [ErrInvalidInput] if the
// image does not decode. Of a WebP image it reads only the header.
func (i Image) Check(ctx context.Context) (width, height int, err error) {
	damaged := Errorf(ErrInvalidInput, "the image is damaged")
	format, known := imageFormats[i.MIMEType]
	if !known {
		return 0, 0, Errorf(ErrInvalidInput, "the image is not a PNG, JPEG, GIF or WebP")
	}
	config, err := format.header(bytes.NewReader(i.Data))
	width, height = config.Width, config.Height
	switch {
	case err != nil || min(width, height) < 1:
		return 0, 0, damaged
	case max(width, height) > MaxImageSide:
		return width, height, Errorf(ErrTooLarge, "the image is %d×%d pixels, and the limit is %d a side", width, height, MaxImageSide)
	case format.pixels == nil:
		return width, height, nil
	}
	const bytesPerPixel = 16 // a progressive JPEG keeps its coefficients beside its pixels
	release, err := Reserve(ctx, int64(width*height*bytesPerPixel))
	if err != nil {
		return width, height, err
	}
	defer release()
	if _, err := format.pixels(bytes.NewReader(i.Data)); err != nil {
		return width, height, damaged
	}
	return width, height, nil
}

// webpHeader reads the size from the first chunk, whose three forms RFC 9649 gives.
func webpHeader(r io.Reader) (image.Config, error) {
	data, _ := io.ReadAll(r) // it is in memory
	le := binary.LittleEndian
	if len(data) < 26 || int64(le.Uint32(data[4:])) > int64(len(data)-8) {
		return image.Config{}, io.ErrUnexpectedEOF
	}
	var chunk [12]byte
	copy(chunk[:], data[20:])
	switch string(data[12:16]) {
	case "VP8 ":
		return image.Config{Width: int(le.Uint16(chunk[6:]) & 0x3fff), Height: int(le.Uint16(chunk[8:]) & 0x3fff)}, nil
	case "VP8L":
		bits := le.Uint32(chunk[1:])
		return image.Config{Width: int(bits&0x3fff) + 1, Height: int(bits>>14&0x3fff) + 1}, nil
	case "VP8X":
		return image.Config{Width: int(le.Uint32(chunk[4:])&0xffffff) + 1, Height: int(le.Uint32(chunk[7:])&0xffffff) + 1}, nil
	}
	return image.Config{}, errors.New("no image chunk")
}

// capImages keeps the first images that fit a result.
func capImages(res Result, limit int) Result {
	total := 0
	for i, img := range res.Images {
		total += len(img.Data)
		if i == maxResultImages || total > maxResultImageBytes {
			return withhold(res, i, limit, fmt.Sprintf("a result holds at most %d, and %d MiB", maxResultImages, maxResultImageBytes>>20))
		}
	}
	return res
}

// withhold keeps only the first images, and ends the text with the reason.
func withhold(res Result, keep, limit int, reason string) Result {
	if len(res.Images) <= keep {
		return res
	}
	note := fmt.Sprintf("[images not shown: %d; %s]", len(res.Images)-keep, reason)
	if res.Text != "" {
		note = "\n" + note
	}
	res.Text = CapText(CapText(res.Text, limit-len(note))+note, limit)
	res.Images = append([]Image(nil), res.Images[:keep]...)
	return res
}

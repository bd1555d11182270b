package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"slices"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

// A format is a kind of image file. One with only a type is recognised and not read.
type format struct {
	mimeType string
	paged    bool
	// open reads the headers of a file, whose bytes it may change.
	open   func(raw []byte, page string) (*source, error)
	decode func(io.Reader) (image.Image, error)
}

// A source is an image whose headers have been read.
type source struct {
	raw         []byte      // what to decode
	stored      image.Point // the size before it is turned upright
	orientation orientation
	// decodeBytes is the most that the format's decoder allocates.
	decodeBytes int64
	// portable says that every provider takes such a file as it is.
	portable bool
	// lossy says that the pixels have been through a compression for photographs.
	lossy bool
	notes []string
}

// formatOf returns the format that a file starts in, or nil.
func formatOf(head []byte) *format {
	has := func(offset int, magic string) bool {
		return len(head) >= offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	switch {
	case has(0, "\x89PNG\r\n\x1a\n"):
		return &format{mimeType: "image/png", open: openPNG, decode: png.Decode}
	case bytes.IndexByte(head, 0) < 0: // text can start with "GIF89a" or "BM"
		return nil
	case has(0, "\xff\xd8\xff"):
		return &format{mimeType: "image/jpeg", open: openJPEG, decode: jpeg.Decode}
	case has(0, "GIF87a"), has(0, "GIF89a"):
		return &format{mimeType: "image/gif", open: openGIF, decode: gif.Decode}
	case has(0, "RIFF") && has(8, "WEBPVP8"):
		return &format{mimeType: "image/webp", open: openWebP, decode: decodeWebP}
	case has(0, "BM") && has(15, "\x00\x00\x00") && slices.Contains([]byte{12, 40, 52, 56, 64, 108, 124}, head[14]): // the header's size
		return &format{mimeType: "image/bmp", open: openBMP, decode: bmp.Decode}
	case has(0, "II*\x00"), has(0, "MM\x00*"):
		return &format{mimeType: "image/tiff", paged: true, open: openTIFF, decode: tiff.Decode}
	case has(0, "\x00\x00\x00\x0cJXL "), has(0, "\xff\x0a"):
		return &format{mimeType: "image/jxl"}
	case has(4, "ftyp"):
		return formatOfBrands(head)
	}
	return nil
}

// formatOfBrands tells the still images among the files in MP4's container.
func formatOfBrands(head []byte) *format {
	box := head[:min(uint32(len(head)), binary.BigEndian.Uint32(head))]
	var found *format
	for brand := range slices.Chunk(box, 4) {
		switch string(brand) {
		case "avif", "avis":
			return &format{mimeType: "image/avif"}
		case "heic", "heix", "hevc", "heim", "heis":
			return &format{mimeType: "image/heic"}
		case "mif1", "msf1":
			found = &format{mimeType: "image/heif"}
		}
	}
	return found
}

// An unreadable is the reason why a file has no pixels to show.
type unreadable string

func (u unreadable) Error() string { return string(u) }

const errDamaged = unreadable("the image is damaged")

func whyUnreadable(err error) error {
	_, rareJPEG := errors.AsType[jpeg.UnsupportedError](err)
	_, rareTIFF := errors.AsType[tiff.UnsupportedError](err)
	if rareJPEG || rareTIFF || errors.Is(err, bmp.ErrUnsupported) {
		return unreadable("it uses a form that cannot be decoded here (" + err.Error() + "); convert it to PNG")
	}
	return errDamaged
}

// newSource asks the format's own decoder for the size, since that is what it will allocate.
func newSource(raw []byte, header func(io.Reader) (image.Config, error)) (*source, color.Model, error) {
	config, err := header(bytes.NewReader(raw))
	if err != nil || min(config.Width, config.Height) < 1 {
		return nil, nil, whyUnreadable(err)
	}
	s := &source{raw: raw, stored: image.Pt(config.Width, config.Height), orientation: asStored}
	s.decodeBytes = s.pixels() * pixelBytes(config.ColorModel)
	return s, config.ColorModel, nil
}

// pixels cannot overflow when it is multiplied. A longer side is refused anyway.
func (s *source) pixels() int64 {
	return int64(min(s.stored.X, maxSourceSide)) * int64(min(s.stored.Y, maxSourceSide))
}

func pixelBytes(model color.Model) int64 {
	if _, indexed := model.(color.Palette); indexed {
		return 1
	}
	switch model {
	case color.GrayModel:
		return 1
	case color.Gray16Model:
		return 2
	case color.RGBA64Model, color.NRGBA64Model:
		return 8
	}
	return 4
}

const firstFrame = "it is animated, and this is the first frame"

func openPNG(raw []byte, _ string) (*source, error) {
	s, model, err := newSource(raw, png.DecodeConfig)
	if err != nil {
		return nil, err
	}
	s.portable = true
	const signature, framing, headerBytes = 8, 12, 13
	copies := int64(1)
	for rest := raw[signature:]; len(rest) >= framing; {
		size := int64(binary.BigEndian.Uint32(rest))
		if size > int64(len(rest)-framing) {
			break
		}
		data := rest[8 : 8+size]
		switch string(rest[4:8]) {
		case "IHDR":
			if size == headerBytes && data[12] != 0 { // interlaced: each pass is an image of its own
				copies = 2
			}
		case "tRNS": // grey with a transparent shade is decoded as colour
			if model == color.GrayModel || model == color.Gray16Model {
				s.decodeBytes = 4 * s.pixels() * pixelBytes(model)
			}
		case "eXIf":
			s.orientation = exifOrientation(data)
		case "acTL":
			s.portable, s.notes = false, []string{firstFrame}
		}
		rest = rest[framing+size:]
	}
	s.decodeBytes *= copies
	return s, nil
}

func openBMP(raw []byte, _ string) (*source, error) {
	s, _, err := newSource(raw, bmp.DecodeConfig)
	return s, err
}

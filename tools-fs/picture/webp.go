package picture

import (
	"encoding/binary"
	"image"
	"io"
	"iter"
	"slices"

	"golang.org/x/image/webp"
)

// The container is that of RFC 9649.
const (
	riffHeaderBytes  = 12
	chunkHeaderBytes = 8
	frameHeaderBytes = 16
	alphaFlag        = 0x10
)

func openWebP(raw []byte, _ string) (*source, error) {
	turn, animated := asStored, false
	for name, data := range chunks(raw[min(riffHeaderBytes, len(raw)):]) {
		if name == "EXIF" {
			turn = exifOrientation(data)
		}
		if name == "ANMF" && !animated && len(data) > frameHeaderBytes {
			raw, animated = stillOf(data), true
		}
	}
	s, _, err := newSource(raw, webp.DecodeConfig)
	if err != nil {
		return nil, err
	}
	s.orientation, s.portable = turn, !animated
	if animated {
		s.notes = []string{firstFrame}
	}
	s.lossy = true
	for name := range chunks(raw[riffHeaderBytes:]) {
		if name == "VP8L" || name == "ALPH" { // transparency is compressed as a lossless image is
			s.lossy = false
		}
	}
	s.decodeBytes = 7 * s.pixels() // the pixels, and their packed form or the planes beside them
	if s.lossy {
		s.decodeBytes = 2*s.pixels() + int64(len(raw))
	}
	return s, nil
}

// chunks yields the name and data of each chunk that is whole.
func chunks(raw []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for rest := raw; len(rest) >= chunkHeaderBytes; {
			end := chunkHeaderBytes + int64(binary.LittleEndian.Uint32(rest[4:]))
			if end > int64(len(rest)) || !yield(string(rest[:4]), rest[chunkHeaderBytes:end]) {
				return
			}
			rest = rest[min(end+end%2, int64(len(rest))):]
		}
	}
}

// stillOf makes a file of one frame of an animation, which the decoder cannot read.
func stillOf(frame []byte) []byte {
	size, content := frame[6:12], frame[frameHeaderBytes:]
	header := []byte("RIFF....WEBPVP8X\x0a\x00\x00\x00\x00\x00\x00\x00")
	if string(content[:min(4, len(content))]) == "ALPH" {
		header[riffHeaderBytes+chunkHeaderBytes] = alphaFlag
	}
	still := slices.Concat(header, size, content)
	binary.LittleEndian.PutUint32(still[4:], uint32(len(still)-chunkHeaderBytes))
	return still
}

// decodeWebP corrects the colours of a lossy image. Its planes have the narrow range
// of video, and [image.YCbCr] takes them for JPEG's, so that white comes out grey.
func decodeWebP(r io.Reader) (image.Image, error) {
	img, err := webp.Decode(r)
	switch planes := img.(type) {
	case *image.YCbCr:
		widenRange(planes)
	case *image.NYCbCrA:
		widenRange(&planes.YCbCr)
	}
	return img, err
}

func widenRange(img *image.YCbCr) {
	var luma, chroma [256]uint8
	for v := range 256 {
		luma[v] = uint8(min(max(((v-16)*255+109)/219, 0), 255))
		chroma[v] = uint8(min(max((v-128)*255/224+128, 0), 255))
	}
	for i, v := range img.Y {
		img.Y[i] = luma[v]
	}
	for i := range img.Cb {
		img.Cb[i], img.Cr[i] = chroma[img.Cb[i]], chroma[img.Cr[i]]
	}
}

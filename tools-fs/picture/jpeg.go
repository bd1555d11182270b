package picture

import (
	"bytes"
	"encoding/binary"
	"image/jpeg"
	"iter"
)

// The markers of ITU-T T.81, table B.1.
const (
	markerBaseline    = 0xc0
	markerExtended    = 0xc1
	markerProgressive = 0xc2
	markerFirstReset  = 0xd0
	markerLastReset   = 0xd7
	markerScan        = 0xda
	markerEXIF        = 0xe1
)

func openJPEG(raw []byte, _ string) (*source, error) {
	s, _, err := newSource(raw, jpeg.DecodeConfig)
	if err != nil {
		return nil, err
	}
	s.lossy = true
	var frame, exif []byte
	var progressive bool
	for marker, data := range segments(raw) {
		switch {
		case frame == nil && (marker == markerBaseline || marker == markerExtended || marker == markerProgressive):
			frame, progressive = data, marker == markerProgressive
		case exif == nil && marker == markerEXIF && bytes.HasPrefix(data, []byte(exifPrefix)):
			exif = data
		}
	}
	// A frame's header has six bytes, and then a name, a sampling and a table for each component.
	if len(frame) < 9 || len(frame)%3 != 0 {
		return nil, errDamaged
	}
	components := frame[6:]
	s.orientation = exifOrientation(exif)
	cmyk := len(components) == 4*3
	s.portable = !cmyk

	const largestBlock = 32 // the planes are padded to whole blocks
	pixels := int64(s.stored.X+largestBlock) * int64(s.stored.Y+largestBlock)
	s.decodeBytes = samples(pixels, components)
	if progressive { // each sample's coefficient is kept, in four bytes
		s.decodeBytes *= 5
	}
	if cmyk || components[0] == 'R' || saysRGB(raw) { // the planes are then copied into pixels
		s.decodeBytes += 4 * pixels
	}
	return s, nil
}

// samples counts the values in all planes, of which those for colour are often smaller.
func samples(pixels int64, components []byte) int64 {
	var total, most int64
	for i := 1; i < len(components); i += 3 {
		perBlock := int64(components[i]>>4) * int64(components[i]&0x0f)
		total += perBlock
		most = max(most, perBlock)
	}
	return pixels * total / max(most, 1)
}

// saysRGB looks for Adobe's segment with no colour transform. The decoder heeds one
// even after the pixels, so it is looked for everywhere.
func saysRGB(raw []byte) bool {
	const transformAt = 6 // after the name
	for {
		var found bool
		_, raw, found = bytes.Cut(raw, []byte("Adobe"))
		if !found || len(raw) <= transformAt {
			return false
		}
		if raw[transformAt] == 0 {
			return true
		}
	}
}

// segments yields the markers before the first scan, with their data. Like the
// decoder, it passes over stray bytes between them.
func segments(raw []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest := raw[2:]; len(rest) >= 4; {
			marker := rest[1]
			if rest[0] != 0xff || marker == 0 || marker == 0xff || markerFirstReset <= marker && marker <= markerLastReset {
				rest = rest[1:]
				continue
			}
			end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
			if marker == markerScan || end < 4 || end > len(rest) || !yield(marker, rest[4:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

package picture

import "image/gif"

// The blocks of GIF89a.
const (
	gifHeaderBytes     = 13
	gifDescriptorBytes = 10
	gifExtension       = 0x21
	gifFrame           = 0x2c
)

// openGIF never passes the file on: some providers refuse every GIF.
func openGIF(raw []byte, _ string) (*source, error) {
	s, _, err := newSource(raw, gif.DecodeConfig)
	if err != nil {
		return nil, err
	}
	s.decodeBytes = 2 * s.pixels() // an interlaced frame is copied
	if hasSecondFrame(raw) {
		s.notes = []string{firstFrame}
	}
	return s, nil
}

// hasSecondFrame steps over the blocks of a file whose header is whole, and unpacks none.
func hasSecondFrame(raw []byte) bool {
	const screenFlags = 10
	at, frames := gifHeaderBytes+paletteBytes(raw[screenFlags]), 0
	for frames < 2 && at+gifDescriptorBytes < len(raw) {
		switch raw[at] {
		case gifExtension:
			at += 2 // with its label
		case gifFrame:
			frames++
			at += gifDescriptorBytes + paletteBytes(raw[at+gifDescriptorBytes-1]) + 1 // with its code size
		default:
			return false
		}
		for at < len(raw) && raw[at] != 0 { // each piece of data follows its length
			at += 1 + int(raw[at])
		}
		at++
	}
	return frames == 2
}

func paletteBytes(flags byte) int {
	const hasPalette, sizeBits = 0x80, 0x07
	if flags&hasPalette == 0 {
		return 0
	}
	return 3 * (2 << (flags & sizeBits))
}

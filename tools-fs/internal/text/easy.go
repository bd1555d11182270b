package text

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// appendEasy transcodes the start of raw for as long as that needs no look at
// what follows, and returns how much it used. It is most of any real file.
func (f Format) appendEasy(dst, raw []byte) ([]byte, int) {
	n := 0
	switch {
	case f.Wide():
		return f.appendUnits(dst, raw)
	case f.CR: // only the endings change
		n = bytes.IndexByte(raw, '\r')
		if n < 0 {
			n = len(raw)
		}
	default:
		for n+8 <= len(raw) && binary.LittleEndian.Uint64(raw[n:])&0x8080808080808080 == 0 {
			n += 8
		}
		for n < len(raw) && raw[n] < utf8.RuneSelf {
			n++
		}
	}
	return append(dst, raw[:n]...), n
}

// appendUnits is appendEasy for UTF-16.
func (f Format) appendUnits(dst, raw []byte) (_ []byte, at int) {
	// Turning by a byte puts the low halves of big-endian units in the even places.
	turn := 0
	if f.Encoding == UTF16BE {
		turn = 8
	}
	for at+2 <= len(raw) {
		for ; !f.CR && at+8 <= len(raw); at += 8 {
			four := bits.RotateLeft64(binary.LittleEndian.Uint64(raw[at:]), -turn)
			if four&0xff80ff80ff80ff80 != 0 {
				break
			}
			dst = append(dst, byte(four), byte(four>>16), byte(four>>32), byte(four>>48))
		}
		if at+2 > len(raw) {
			break
		}
		r := rune(bits.RotateLeft16(binary.LittleEndian.Uint16(raw[at:]), turn))
		if utf16.IsSurrogate(r) || f.CR && r == '\r' {
			break
		}
		dst, at = utf8.AppendRune(dst, r), at+2
	}
	return dst, at
}

package text

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// highBits has the bit that is set in a byte beyond ASCII, eight times.
const highBits = 0x8080808080808080

// appendEasy transcodes the start of raw for as long as that needs no look at
// what follows, and returns how much it used. It is most of any real file.
func (f Format) appendEasy(dst, raw []byte) ([]byte, int) {
	switch {
	case f.Wide():
		return f.appendUnits(dst, raw)
	case f.CR: // only the endings change
		line, _, _ := bytes.Cut(raw, []byte{'\r'})
		return append(dst, line...), len(line)
	}
	return appendLegacy(dst, raw)
}

// asciiBytes returns how many bytes at the start of raw are ASCII.
func asciiBytes(raw []byte) (n int) {
	for ; n+8 <= len(raw); n += 8 {
		if high := binary.LittleEndian.Uint64(raw[n:]) & highBits; high != 0 {
			return n + bits.TrailingZeros64(high)/8
		}
	}
	for n < len(raw) && raw[n] < utf8.RuneSelf {
		n++
	}
	return n
}

// A spelling is the UTF-8 of a character, with its first byte lowest.
type spelling struct{ bytes, length uint32 }

var legacySpellings = func() (table [256]spelling) {
	for b := range table {
		var encoded [utf8.UTFMax]byte
		length := utf8.EncodeRune(encoded[:], LegacyRune(byte(b)))
		table[b] = spelling{binary.LittleEndian.Uint32(encoded[:]), uint32(length)}
	}
	return table
}()

// appendLegacy is appendEasy for 8-bit text. It stops at what may be UTF-8. It writes
// whole words, and then takes back the bytes that were too many.
func appendLegacy(dst, raw []byte) (_ []byte, at int) {
	for at+9 <= len(raw) {
		eight := binary.LittleEndian.Uint64(raw[at:])
		dst = binary.LittleEndian.AppendUint64(dst, eight)
		if eight&highBits == 0 {
			at += 8
			continue
		}
		plain := bits.TrailingZeros64(eight&highBits) / 8
		dst, at = dst[:len(dst)-8+plain], at+plain
		if !utf8.RuneStart(raw[at+1]) {
			break
		}
		char := legacySpellings[raw[at]]
		dst = binary.LittleEndian.AppendUint32(dst, char.bytes)
		dst, at = dst[:len(dst)-4+int(char.length)], at+1
	}
	return dst, at
}

// appendUnits is appendEasy for UTF-16.
func (f Format) appendUnits(dst, raw []byte) (_ []byte, at int) {
	// Turning by a byte puts the low halves of big-endian units in the even places.
	turn := 0
	if f.Encoding == UTF16BE {
		turn = 8
	}
	for at+2 <= len(raw) {
		r := rune(bits.RotateLeft16(binary.LittleEndian.Uint16(raw[at:]), turn))
		if utf16.IsSurrogate(r) || f.CR && r == '\r' {
			break
		}
		dst, at = utf8.AppendRune(dst, r), at+2
		if r < utf8.RuneSelf && !f.CR {
			var used int
			dst, used = appendASCIIUnits(dst, raw[at:], turn)
			at += used
		}
	}
	return dst, at
}

// appendASCIIUnits takes eight units at a time, for as long as they are all ASCII.
func appendASCIIUnits(dst, raw []byte, turn int) ([]byte, int) {
	rest := raw
	for ; len(rest) >= 16; rest = rest[16:] {
		first := bits.RotateLeft64(binary.LittleEndian.Uint64(rest), -turn)
		second := bits.RotateLeft64(binary.LittleEndian.Uint64(rest[8:]), -turn)
		if (first|second)&0xff80ff80ff80ff80 != 0 {
			break
		}
		dst = binary.LittleEndian.AppendUint64(dst, lowHalves(first)|lowHalves(second)<<32)
	}
	return dst, len(raw) - len(rest)
}

// lowHalves packs four units that are each below 256 into four bytes.
func lowHalves(four uint64) uint64 {
	pairs := (four | four>>8) & 0x0000ffff0000ffff
	return (pairs | pairs>>16) & 0xffffffff
}

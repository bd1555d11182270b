// Package text reads files as people really save them, and edits them without
// touching any byte that the edit does not name.
package text

import (
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// The encodings.
const (
	UTF8    = "utf-8"
	UTF16LE = "utf-16le"
	UTF16BE = "utf-16be"
	UTF32LE = "utf-32le"
	UTF32BE = "utf-32be"
	// Legacy stands for any 8-bit encoding, since a file does not say which.
	Legacy = "windows-1252"

	iso2022JP = "iso-2022-jp"
)

// A Format is how a text file is stored.
//
// A file whose encoding is not stated is read by one rule: valid UTF-8 is taken
// as such, and each other byte as Windows-1252. A line then means the same whichever
// part of the file is looked at, and a file that mixes the two loses nothing.
type Format struct {
	// Encoding is one of the Unicode forms above, or the name of an [Encoding].
	Encoding string
	// BOM is the length of the byte order mark.
	BOM int
	// CR says that a lone carriage return ends a line.
	CR bool

	// codec is nil for that rule and for UTF-16, which this package reads itself.
	codec encoding.Encoding
}

// afterCodec returns the format of what the codec decodes.
func (f Format) afterCodec() Format { return Format{Encoding: UTF8, CR: f.CR} }

// Transcoded reports whether the text's bytes are other than the stored ones.
func (f Format) Transcoded() bool { return f.codec != nil || f.Wide() }

// Wide reports whether the encoding is UTF-16.
func (f Format) Wide() bool { return f.Encoding == UTF16LE || f.Encoding == UTF16BE }

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func (f Format) order() byteOrder {
	if f.Encoding == UTF16BE {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// char returns the first character of raw and its size there.
func (f Format) char(raw []byte) (rune, int) {
	if !f.Wide() {
		r, size := utf8.DecodeRune(raw)
		if r == utf8.RuneError && size == 1 {
			r = LegacyRune(raw[0])
		}
		return r, size
	}
	if len(raw) < 2 {
		return utf8.RuneError, len(raw)
	}
	r := rune(f.order().Uint16(raw))
	if !utf16.IsSurrogate(r) {
		return r, 2
	}
	if len(raw) >= 4 {
		r = utf16.DecodeRune(r, rune(f.order().Uint16(raw[2:])))
		if r != utf8.RuneError {
			return r, 4
		}
	}
	return utf8.RuneError, 2
}

// next is char with each line ending taken as one "\n".
func (f Format) next(raw []byte) (rune, int) {
	r, size := f.char(raw)
	if r != '\r' {
		return r, size
	}
	if after, more := f.char(raw[size:]); after == '\n' {
		return '\n', size + more
	}
	if f.CR {
		return '\n', size
	}
	return r, size
}

// LegacyRune returns the character that a byte stands for when it is not part
// of UTF-8. The five bytes that Windows-1252 leaves undefined stay distinct.
func LegacyRune(b byte) rune {
	if r := charmap.Windows1252.DecodeByte(b); r != utf8.RuneError {
		return r
	}
	return rune(b)
}

// transcode appends raw to dst as [Format.Reader] gives it, and returns how much was used.
// Unless raw is the end of the file, it leaves what may be half a character.
func (f Format) transcode(dst, raw []byte, atEnd bool) ([]byte, int) {
	step, at, end := f.char, 0, len(raw)
	if f.CR {
		step = f.next
	}
	if !atEnd {
		end -= utf8.UTFMax
	}
	for at < end {
		var size int
		dst, size = f.appendEasy(dst, raw[at:end])
		if at+size < end {
			r, more := step(raw[at+size:])
			dst, size = utf8.AppendRune(dst, r), size+more
		}
		at += size
	}
	return dst, at
}

// AppendUTF8 appends 8-bit text to dst as valid UTF-8.
func AppendUTF8(dst, raw []byte) []byte {
	dst, _ = Format{Encoding: UTF8}.transcode(dst, raw, true)
	return dst
}

// String returns 8-bit text as valid UTF-8.
func String(raw []byte) string {
	if utf8.Valid(raw) {
		return string(raw)
	}
	return string(AppendUTF8(nil, raw))
}

// encode appends text to dst in an encoding that needs no codec.
func encode(dst []byte, text, name string) ([]byte, error) {
	switch name {
	case UTF8:
		return append(dst, text...), nil
	case Legacy:
		for _, r := range text {
			b, ok := charmap.Windows1252.EncodeRune(r)
			if !ok && LegacyRune(byte(r)) != r {
				return nil, fmt.Errorf("the file is in an 8-bit encoding (guessed to be %s), which has no %q; if it is in another, pass encoding to edit_file", Legacy, r)
			}
			if !ok {
				b = byte(r)
			}
			dst = append(dst, b)
		}
		return dst, nil
	}
	order := Format{Encoding: name}.order()
	for _, unit := range utf16.Encode([]rune(text)) {
		dst = order.AppendUint16(dst, unit)
	}
	return dst, nil
}

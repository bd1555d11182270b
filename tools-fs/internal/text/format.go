// Package text reads files as people really save them, and edits them without
// touching any byte that the edit does not name.
package text

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// SniffBytes is how much of a file's start decides its format.
const SniffBytes = 8 << 10

// The encodings.
const (
	UTF8    = "utf-8"
	UTF16LE = "utf-16le"
	UTF16BE = "utf-16be"
	// Legacy stands for any 8-bit encoding, since a file does not say which.
	Legacy = "windows-1252"
)

// A Format is how a text file is stored.
//
// Anything but UTF-16 is read by one rule: valid UTF-8 is taken as such, and
// each other byte as Windows-1252. A line then means the same whichever part of
// the file is looked at, and a file that mixes the two loses nothing.
type Format struct {
	// Encoding is UTF8, UTF16LE or UTF16BE.
	Encoding string
	// BOM is the length of the byte order mark.
	BOM int
	// CR says that a lone carriage return ends a line.
	CR bool
}

// Detect returns the format of a file that starts with head, or false if the
// file is not text.
func Detect(head []byte) (Format, bool) {
	head = head[:min(len(head), SniffBytes)]
	f := Format{Encoding: UTF8}
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		f.BOM = 3
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		f.Encoding, f.BOM = UTF16LE, 2
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		f.Encoding, f.BOM = UTF16BE, 2
	case bytes.IndexByte(head, 0) >= 0:
		f.Encoding = guessUTF16(head)
		if f.Encoding == "" {
			return Format{}, false
		}
	case bytes.HasPrefix(head, []byte("%PDF-")):
		return Format{}, false
	}
	if f.Wide() {
		head, _ = f.transcode(nil, head[f.BOM:], true)
	}
	f.CR = bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head[:max(len(head)-1, 0)], '\r') >= 0
	return f, bytes.IndexByte(head, 0) < 0
}

// guessUTF16 recognises UTF-16 without a mark by its printable Latin characters.
func guessUTF16(head []byte) string {
	for _, encoding := range []string{UTF16LE, UTF16BE} {
		f, latin, units := Format{Encoding: encoding}, 0, len(head)/2
		for i := 0; i < units && latin >= 0; i++ {
			unit := f.order().Uint16(head[2*i:])
			switch {
			case unit < ' ' && unit != '\t' && unit != '\n' && unit != '\r':
				latin = -1
			case unit < 0x7f:
				latin++
			}
		}
		if len(head)%2 == 0 && units >= 2 && 2*latin > units {
			return encoding
		}
	}
	return ""
}

// Wide reports whether the encoding is UTF-16.
func (f Format) Wide() bool { return f.Encoding != UTF8 }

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

// isLegacy reports whether most characters beyond ASCII are single bytes.
func isLegacy(raw []byte) bool {
	if utf8.Valid(raw) {
		return false
	}
	votes := 0
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if size > 1 {
			votes--
		} else if r == utf8.RuneError {
			votes++
		}
		raw = raw[size:]
	}
	return votes > 0
}

// encode appends text to dst in the encoding.
func encode(dst []byte, text, encoding string) ([]byte, error) {
	switch encoding {
	case UTF8:
		return append(dst, text...), nil
	case Legacy:
		for _, r := range text {
			b, ok := charmap.Windows1252.EncodeRune(r)
			if !ok && LegacyRune(byte(r)) != r {
				return nil, fmt.Errorf("the file is in an 8-bit encoding (read as %s), which has no %q", Legacy, r)
			}
			if !ok {
				b = byte(r)
			}
			dst = append(dst, b)
		}
		return dst, nil
	}
	order := Format{Encoding: encoding}.order()
	for _, unit := range utf16.Encode([]rune(text)) {
		dst = order.AppendUint16(dst, unit)
	}
	return dst, nil
}

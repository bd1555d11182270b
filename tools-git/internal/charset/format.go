package charset

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	// SniffBytes is how much of a file's start decides its format.
	SniffBytes = 8 << 10
	// Guess is what a byte that is not UTF-8 is read as, when nothing says otherwise.
	Guess = "windows-1252"
)

// A Format is how a text file is stored.
type Format struct {
	// Encoding is zero for a file that is read as UTF-8, and else by the [Guess].
	Encoding
	// BOM is the length of the byte order mark.
	BOM int
	// CR says that a lone carriage return ends a line.
	CR bool
}

// The mark of UTF-32 comes first, since it starts with that of UTF-16.
var marks = []struct{ bytes, label string }{
	{"\xff\xfe\x00\x00", "utf32le"}, {"\x00\x00\xfe\xff", "utf32be"},
	{"\xff\xfe", "utf-16le"}, {"\xfe\xff", "utf-16be"}, {"\xef\xbb\xbf", ""},
}

// Detect returns the format of a file that starts with head, or false if it is not text.
func (e Encoding) Detect(head []byte) (Format, bool) {
	if bytes.HasPrefix(head, []byte("%PDF-")) {
		return Format{}, false
	}
	f := e.format(head)
	if f.Codec != nil {
		head, _ = f.Codec.NewDecoder().Bytes(head[f.BOM:]) // a decoder replaces what it cannot read
	}
	f.CR = bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head[:max(len(head)-1, 0)], '\r') >= 0
	return f, bytes.IndexByte(head, 0) < 0 || isTextDespiteNUL(head)
}

// format goes by the file's mark, and then by the caller's word.
func (e Encoding) format(head []byte) Format {
	for _, mark := range marks {
		if bytes.HasPrefix(head, []byte(mark.bytes)) {
			stated, _ := named(mark.label)
			return Format{Encoding: stated, BOM: len(mark.bytes)}
		}
	}
	if strings.HasPrefix(e.Name, "utf-16") || strings.HasPrefix(e.Name, "utf-32") || bytes.IndexByte(head, 0) < 0 {
		return Format{Encoding: e}
	}
	if isLatinUTF16(head, binary.LittleEndian) {
		e, _ = named("utf-16le")
	} else if isLatinUTF16(head, binary.BigEndian) {
		e, _ = named("utf-16be")
	}
	return Format{Encoding: e}
}

// isLatinUTF16 recognises UTF-16 without a mark by its printable Latin characters.
func isLatinUTF16(head []byte, order binary.ByteOrder) bool {
	latin, units := 0, len(head)/2
	for i := range units {
		unit := order.Uint16(head[2*i:])
		if unit < ' ' && unit != '\t' && unit != '\n' && unit != '\r' {
			return false
		}
		if unit < 0x7f {
			latin++
		}
	}
	return len(head)%2 == 0 && units >= 2 && 2*latin > units
}

// isTextDespiteNUL tells a source file with a NUL in some string from a binary file,
// which has many, or other control characters, or bytes that are no character at all.
func isTextDespiteNUL(head []byte) bool {
	const bytesPerOddity = 16
	allowed := len(head) / bytesPerOddity
	if bytes.IndexByte(head, '\n') >= 0 {
		allowed++
	}
	for _, r := range string(head) {
		if r == 0 || r == utf8.RuneError {
			allowed--
		} else if r < ' ' && r != '\x1b' && (r < '\t' || r > '\r') {
			return false
		}
	}
	return allowed >= 0
}

// Read returns a line of a file that has no codec as UTF-8, and reports whether that rests
// on the [Guess]. A line that was cut may end in mid-character, which is then left as it is.
func Read(line string, wasCut bool) (text string, guessed bool) {
	// With these escapes, ISO-2022-JP turns ASCII bytes into halves of characters.
	guessed = strings.Contains(line, "\x1b$B") || strings.Contains(line, "\x1b$@")
	if utf8.ValidString(line) {
		return line, guessed
	}
	var out strings.Builder
	for line != "" && (!wasCut || utf8.FullRuneInString(line)) {
		r, size := utf8.DecodeRuneInString(line)
		if r == utf8.RuneError && size == 1 {
			r, guessed = guessedRune(line[0]), true
		}
		out.WriteRune(r)
		line = line[size:]
	}
	return out.String() + line, guessed
}

// guessedRune keeps the five bytes that Windows-1252 leaves undefined distinct.
func guessedRune(b byte) rune {
	if r := charmap.Windows1252.DecodeByte(b); r != utf8.RuneError {
		return r
	}
	return rune(b)
}

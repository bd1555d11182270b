package text

import (
	"bytes"
	"unicode/utf8"
)

// SniffBytes is how much of a file's start decides its format.
const SniffBytes = 8 << 10

// Detect is [Encoding.Detect] where no encoding was named.
func Detect(head []byte) (Format, bool) { return Encoding{}.Detect(head) }

// Detect returns the format of a file that starts with head, or false if the
// file is not text.
func (e Encoding) Detect(head []byte) (Format, bool) {
	head = head[:min(len(head), SniffBytes)]
	if bytes.HasPrefix(head, []byte("%PDF-")) {
		return Format{}, false
	}
	f := e.format(head)
	switch {
	case f.codec != nil:
		head = f.decode(head[f.BOM:])
	case f.Wide():
		head, _ = f.transcode(make([]byte, 0, len(head)), head[f.BOM:], true)
	}
	f.CR = bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head[:max(len(head)-1, 0)], '\r') >= 0
	return f, !hasNUL(head) || isTextDespiteNUL(head)
}

// format goes by the file's mark, and then by the caller's word.
func (e Encoding) format(head []byte) Format {
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		return Format{Encoding: UTF8, BOM: 3}
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")):
		return Format{Encoding: UTF32LE, BOM: 4, codec: utf32Codec(UTF32LE)}
	case bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return Format{Encoding: UTF32BE, BOM: 4, codec: utf32Codec(UTF32BE)}
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return Format{Encoding: UTF16LE, BOM: 2}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return Format{Encoding: UTF16BE, BOM: 2}
	case e.name == UTF16LE || e.name == UTF16BE:
		return Format{Encoding: e.name}
	}
	if !e.wide() && hasNUL(head) {
		if name := guessUTF16(head); name != "" {
			return Format{Encoding: name}
		}
	}
	if e.name != "" {
		return Format{Encoding: e.name, codec: e.codec}
	}
	return Format{Encoding: UTF8}
}

func hasNUL(raw []byte) bool { return bytes.IndexByte(raw, 0) >= 0 }

// isTextDespiteNUL tells a source file with a NUL in some string from a binary file,
// which has many, or other control characters, or bytes that are no character at all.
// tools-git has the same rule, so that git_show agrees with read_file.
func isTextDespiteNUL(head []byte) bool {
	const bytesPerOddity = 16
	allowed := len(head) / bytesPerOddity
	if bytes.IndexByte(head, '\n') >= 0 {
		allowed++
	}
	for _, r := range string(head) {
		switch {
		case r == 0 || r == utf8.RuneError:
			allowed--
		case r < ' ' && r != '\x1b' && (r < '\t' || r > '\r'):
			return false
		}
	}
	return allowed >= 0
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

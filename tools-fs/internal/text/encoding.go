package text

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode/utf32"

	"example.com/toolports.git/core"
)

// An Encoding is what a caller says that a file is stored in. The zero value says
// nothing. A file's own byte order mark comes before it.
type Encoding struct {
	name  string
	codec encoding.Encoding
	// marked says that the label promises a byte order mark, as "utf-16" does.
	marked bool
}

// Lookup returns the encoding that a label names. An empty label gives the zero value.
func Lookup(label string) (Encoding, error) {
	key := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(label)), "_", "-")
	bare := strings.ReplaceAll(key, "-", "")
	switch bare {
	case "":
		return Encoding{}, nil
	case "utf32", "utf32le":
		return Encoding{name: UTF32LE, codec: utf32Codec(UTF32LE), marked: bare == "utf32"}, nil
	case "utf32be":
		return Encoding{name: UTF32BE, codec: utf32Codec(UTF32BE)}, nil
	case "cp437", "ibm437":
		return Encoding{name: "cp437", codec: charmap.CodePage437}, nil
	case "cp850", "ibm850":
		return Encoding{name: "cp850", codec: charmap.CodePage850}, nil
	case "cp852", "ibm852":
		return Encoding{name: "cp852", codec: charmap.CodePage852}, nil
	}
	for _, spelling := range []string{label, key, bare, webLabel(bare)} {
		codec, err := htmlindex.Get(spelling)
		if err != nil || codec == encoding.Replacement { // which stands for those that browsers refuse
			continue
		}
		name, _ := htmlindex.Name(codec) // the index knows its own
		return Encoding{name: name, codec: codec, marked: bare == "utf16" || bare == "utf8sig" || bare == "utf8bom"}, nil
	}
	return Encoding{}, core.Errorf(core.ErrInvalidInput,
		"the encoding %q is not known; give one such as utf-8, windows-1252, windows-1251, shift_jis, euc-jp, gbk, big5, euc-kr or utf-16le", core.Clip(label, 40))
}

// webLabel translates the names that Windows, Python and iconv use, without their hyphens.
func webLabel(bare string) string {
	switch bare {
	case "cp932", "windows932", "shiftjis":
		return "shift_jis"
	case "cp936", "windows936", "euccn":
		return "gbk"
	case "cp949", "uhc", "euckr":
		return "euc-kr"
	case "cp950", "windows950":
		return "big5"
	case "cp874":
		return "windows-874"
	case "eucjp":
		return "euc-jp"
	case "iso2022jp":
		return iso2022JP
	case "koi8r":
		return "koi8-r"
	case "latin9":
		return "iso-8859-15"
	case "macroman":
		return "macintosh"
	case "maccyrillic":
		return "x-mac-cyrillic"
	case "utf8sig", "utf8bom":
		return UTF8
	case "utf16":
		return UTF16LE
	case "utf16le", "utf16be":
		return "utf-" + bare[len("utf"):]
	}
	return ""
}

func utf32Codec(name string) encoding.Encoding {
	if name == UTF32BE {
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	}
	return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
}

// Name returns the encoding's usual name, or "" for the zero value.
func (e Encoding) Name() string { return e.name }

// wide reports whether the encoding stores even ASCII in several bytes.
func (e Encoding) wide() bool {
	return strings.HasPrefix(e.name, "utf-16") || strings.HasPrefix(e.name, "utf-32")
}

// UnlessUTF8 returns the zero value for a file whose start is plainly UTF-8, and
// otherwise e. It lets one search cover a tree that holds both.
func (e Encoding) UnlessUTF8(head []byte) Encoding {
	if e.name == "" || Stray(head) || hasNUL(head) || !e.wide() && isASCII(head) {
		return e
	}
	return Encoding{}
}

// Named reports whether the caller named an encoding.
func (e Encoding) Named() bool { return e.name != "" }

// Encode returns the bytes of a whole file that takes the place of old, which may be
// nil. UTF-16 and UTF-32 keep the old file's mark, without which few programs read them.
func (e Encoding) Encode(content string, old *Document) ([]byte, error) {
	if e.name == "" {
		return []byte(content), nil
	}
	keepsMark := e.wide() && old != nil && old.Format.BOM > 0
	if e.marked || keepsMark {
		content = "\ufeff" + strings.TrimPrefix(content, "\ufeff")
	}
	return Format{Encoding: e.name, codec: e.codec}.encodeExactly(content)
}

// encodeExactly refuses text that would not read back as itself.
func (f Format) encodeExactly(text string) ([]byte, error) {
	roundTrip := func(text string) ([]byte, bool) {
		raw, err := f.codec.NewEncoder().Bytes([]byte(text))
		return raw, err == nil && string(f.decode(raw)) == text
	}
	if raw, ok := roundTrip(text); ok {
		return raw, nil
	}
	var lacking rune
	tried := map[rune]bool{}
	for _, r := range text {
		if tried[r] {
			continue
		}
		tried[r] = true
		if _, ok := roundTrip(string(r)); !ok {
			lacking = r
			break
		}
	}
	return nil, fmt.Errorf("the encoding %s has no %q", f.Encoding, cmp.Or(lacking, utf8.RuneError))
}

// decode gives U+FFFD for bytes that mean nothing in the format's codec.
func (f Format) decode(raw []byte) []byte {
	text, _ := f.codec.NewDecoder().Bytes(raw) // a decoder replaces what it cannot read
	return text
}

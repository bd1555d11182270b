// Package charset decides how a stored file is read as text. Its rules are those of
// tools-fs, which this module may not import, so that git_show agrees with read_file.
package charset

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode/utf32"

	"example.com/toolports.git/core"
)

// An Encoding is how text is stored. The zero value says that nothing is known.
type Encoding struct {
	Name  string
	Codec encoding.Encoding
}

// beyondTheWeb holds the encodings that the WHATWG standard leaves out.
var beyondTheWeb = map[string]Encoding{
	"utf32le": {"utf-32le", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	"utf32be": {"utf-32be", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	"cp437":   {"cp437", charmap.CodePage437},
	"cp850":   {"cp850", charmap.CodePage850},
	"cp852":   {"cp852", charmap.CodePage852},
}

// aliases translates the names that Windows, Python and iconv use, without their hyphens.
var aliases = map[string]string{
	"cp932": "shift_jis", "windows932": "shift_jis", "shiftjis": "shift_jis", "eucjp": "euc-jp", "iso2022jp": "iso-2022-jp",
	"cp936": "gbk", "windows936": "gbk", "euccn": "gbk", "cp950": "big5", "windows950": "big5",
	"cp949": "euc-kr", "uhc": "euc-kr", "euckr": "euc-kr", "cp874": "windows-874", "koi8r": "koi8-r",
	"latin9": "iso-8859-15", "macroman": "macintosh", "maccyrillic": "x-mac-cyrillic",
	"ibm437": "cp437", "ibm850": "cp850", "ibm852": "cp852", "utf8sig": "utf-8", "utf8bom": "utf-8",
	"utf16": "utf-16le", "utf16le": "utf-16le", "utf16be": "utf-16be", "utf32": "utf32le",
}

// Lookup returns the encoding that a label names. An empty label gives the zero value.
func Lookup(label string) (Encoding, error) {
	key := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(label)), "_", "-")
	bare := strings.ReplaceAll(key, "-", "")
	if bare == "" {
		return Encoding{}, nil
	}
	for _, spelling := range []string{label, key, bare, aliases[bare]} {
		if e, ok := named(spelling); ok {
			return e, nil
		}
	}
	return Encoding{}, core.Errorf(core.ErrInvalidInput,
		"the encoding %q is not known; give one such as utf-8, windows-1252, windows-1251, shift_jis, euc-jp, gbk, big5, euc-kr or utf-16le", core.Clip(label, 40))
}

func named(label string) (Encoding, bool) {
	if e, ok := beyondTheWeb[label]; ok {
		return e, true
	}
	codec, err := htmlindex.Get(label)
	if err != nil || codec == encoding.Replacement { // which stands for those that browsers refuse
		return Encoding{}, false
	}
	name, _ := htmlindex.Name(codec) // the index knows its own
	return Encoding{name, codec}, true
}

package content

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// prescanBytes is how far a meta element is looked for. The standard says 1,024,
// but pages put it later and browsers forgive them.
const prescanBytes = 64 << 10

// Decode returns a body as UTF-8. Its encoding comes from a byte order mark, the
// header, or the document itself, in that order. With none it is UTF-8 if it
// looks so, and otherwise Windows-1252. Decoding can triple the size, so it stops
// at about limit bytes, and reports whether it did.
func Decode(contentType string, body []byte, kind Kind, limit int) (_ string, cut bool) {
	name := declaredOutside(contentType, body)
	if name == "" {
		name = declaredInside(body[:min(len(body), prescanBytes)], kind)
	}
	if (name == "" || name == "utf-8") && utf8.Valid(body) {
		return string(bytes.TrimPrefix(body, []byte("\ufeff"))), false
	}
	enc, _ := charset.Lookup(name)
	if enc == nil && mostlyUTF8(body) {
		enc = unicode.UTF8
	} else if enc == nil {
		enc = charmap.Windows1252
	}
	var text strings.Builder
	text.Grow(len(body) + 16<<10)
	w := transform.NewWriter(&text, unicode.BOMOverride(enc.NewDecoder()))
	for chunk := range slices.Chunk(body, 4<<10) {
		if text.Len() >= limit {
			return text.String(), true
		}
		_, _ = w.Write(chunk) // decoders replace what they cannot read
	}
	_ = w.Close()
	return strings.ToValidUTF8(text.String(), "\ufffd"), false
}

// Charset returns the standard name of the encoding with this label, or "".
func Charset(label string) string {
	_, name := charset.Lookup(label)
	if name == "replacement" { // it would turn the whole text into one U+FFFD
		return ""
	}
	return name
}

// declaredOutside returns the name of the encoding that a mark or the header gives, or "".
func declaredOutside(contentType string, body []byte) string {
	const longestMark = 3
	_, name, certain := charset.DetermineEncoding(body[:min(len(body), longestMark)], contentType)
	if !certain {
		return ""
	}
	return Charset(name)
}

// IsWide reports whether a body is declared to be UTF-16.
func IsWide(contentType string, body []byte) bool { return isUTF16(declaredOutside(contentType, body)) }

func isUTF16(name string) bool { return strings.HasPrefix(name, "utf-16") }

// declaredInside returns the name of the encoding that an XML declaration or a meta element gives, or "".
func declaredInside(head []byte, kind Kind) string {
	// A declaration of UTF-16 that could be read as ASCII is wrong.
	if name := declaredByXML(head); name != "" && !isUTF16(name) {
		return name
	}
	if kind != HTML {
		return ""
	}
	z := html.NewTokenizer(bytes.NewReader(head))
	for z.Next() != html.ErrorToken {
		const opening = "<meta"
		tag := z.Raw()
		if len(tag) < len(opening) || !bytes.EqualFold(tag[:len(opening)], []byte(opening)) {
			continue
		}
		// The library looks at only 1,024 bytes, so it is given each element alone.
		// It answers with one of these two when it has to guess.
		if enc, name, _ := charset.DetermineEncoding(tag, ""); enc != encoding.Nop && enc != charmap.Windows1252 {
			return Charset(name)
		}
	}
	return ""
}

func declaredByXML(head []byte) (name string) {
	if !bytes.HasPrefix(head, []byte("<?xml")) {
		return ""
	}
	d := xml.NewDecoder(bytes.NewReader(head))
	d.CharsetReader = func(label string, _ io.Reader) (io.Reader, error) {
		name = Charset(label)
		return nil, errors.ErrUnsupported
	}
	_, _ = d.RawToken() // only the label is wanted
	return name
}

// mostlyUTF8 forgives a stray byte, and a last character that was cut.
func mostlyUTF8(body []byte) bool {
	good, bad := 0, 0
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		if size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		body = body[size:]
	}
	return bad <= good
}

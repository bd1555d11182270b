package content

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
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
	enc := named(contentType, "charset")
	if enc == nil {
		enc = declaredInside(body, kind)
	}
	if enc == nil && !mostlyUTF8(body) {
		enc = charmap.Windows1252
	}
	if enc == nil || enc == unicode.UTF8 {
		enc = unicode.UTF8
		if utf8.Valid(body) {
			return string(bytes.TrimPrefix(body, []byte("\ufeff"))), false
		}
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

// named returns the encoding that follows key= in text, or nil.
func named(text, key string) encoding.Encoding {
	_, label, _ := strings.Cut(strings.ToLower(text), key)
	label = strings.TrimLeft(label, `="' `)
	if i := strings.IndexAny(label, `"';, `); i >= 0 {
		label = label[:i]
	}
	if enc, err := htmlindex.Get(label); err == nil && enc != encoding.Replacement {
		return enc
	}
	return nil
}

func isUTF16(enc encoding.Encoding) bool {
	name, _ := htmlindex.Name(enc) // "" for nil
	return strings.HasPrefix(name, "utf-16")
}

func isWide(contentType string, body []byte) bool {
	return bytes.HasPrefix(body, []byte("\xff\xfe")) || bytes.HasPrefix(body, []byte("\xfe\xff")) || isUTF16(named(contentType, "charset"))
}

func declaredInside(body []byte, kind Kind) (enc encoding.Encoding) {
	head := body[:min(len(body), prescanBytes)]
	if prolog, _, ok := bytes.Cut(head, []byte("?>")); ok && bytes.HasPrefix(head, []byte("<?xml")) {
		enc = named(string(prolog), "encoding")
	}
	for z := html.NewTokenizer(bytes.NewReader(head)); kind == HTML && enc == nil && z.Next() != html.ErrorToken; {
		tag := string(z.Raw()[:min(len(z.Raw()), 200)])
		if lower := strings.ToLower(tag); strings.HasPrefix(lower, "<meta") && (strings.Contains(lower, "http-equiv") || !strings.Contains(lower, "content=")) {
			enc = named(strings.TrimRight(tag, "/>"), "charset")
		}
	}
	if isUTF16(enc) { // a declaration that could be read as ASCII is wrong
		return unicode.UTF8
	}
	return enc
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

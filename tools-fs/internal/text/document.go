package text

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// A Document is a whole text file, both as stored and as the model sees it.
type Document struct {
	Raw    []byte
	Format Format
	// Text is UTF-8 without a mark, and every line ending in it is "\n".
	Text string
	// RestsOnGuess says that the edit which made the document is right only if
	// the guess of its encoding was.
	RestsOnGuess bool

	named Encoding
	// decoded is the same file in UTF-8, if the format has a codec.
	decoded *Document
}

// Parse is [Encoding.Parse] where no encoding was named.
func Parse(raw []byte) (*Document, bool) { return Encoding{}.Parse(raw) }

// Parse returns the document stored as raw, or false if raw is not text.
func (e Encoding) Parse(raw []byte) (*Document, bool) {
	format, ok := e.Detect(raw)
	if !ok {
		return nil, false
	}
	doc := format.parse(raw)
	doc.named = e
	return doc, true
}

func (f Format) parse(raw []byte) *Document {
	body := raw[f.BOM:]
	if f.codec != nil {
		decoded := f.afterCodec().parse(f.decode(body))
		return &Document{Raw: raw, Format: f, Text: decoded.Text, decoded: decoded}
	}
	if !f.Wide() && !f.CR && utf8.Valid(body) {
		return &Document{Raw: raw, Format: f, Text: Normalize(string(body))}
	}
	var text strings.Builder
	text.Grow(len(body))
	for len(body) > 0 {
		r, size := f.next(body)
		text.WriteRune(r)
		body = body[size:]
	}
	return &Document{Raw: raw, Format: f, Text: text.String()}
}

// Normalize turns each "\r\n" into "\n".
func Normalize(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// Lines splits normalized text into lines without their endings.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// HasCRLF reports whether any line ends in CRLF.
func (d *Document) HasCRLF() bool {
	if d.decoded != nil {
		return d.decoded.HasCRLF()
	}
	ending, _ := encode(nil, "\r\n", d.Format.Encoding) // every encoding has it
	return bytes.Contains(d.Raw, ending)
}

// Encoding names the encoding that new text is written in.
func (d *Document) Encoding() string {
	if !d.Format.States() && isLegacy(d.Raw) {
		return Legacy
	}
	return d.Format.Encoding
}

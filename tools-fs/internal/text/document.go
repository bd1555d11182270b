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
}

// Parse returns the document stored as raw, or false if raw is not text.
func Parse(raw []byte) (*Document, bool) {
	format, ok := Detect(raw)
	if !ok {
		return nil, false
	}
	return format.parse(raw), true
}

func (f Format) parse(raw []byte) *Document {
	body := raw[f.BOM:]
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

// Encoding names the encoding that new text is written in.
func (d *Document) Encoding() string {
	if d.Format == (Format{Encoding: UTF8, CR: d.Format.CR}) && isLegacy(d.Raw) {
		return Legacy
	}
	return d.Format.Encoding
}

// A Splice replaces Text[Start:End] of a document.
type Splice struct {
	Start, End int
	Text       string
}

// Apply returns the document after the splices, which are in order and do not
// overlap. Every byte outside them is kept. New text takes the file's encoding,
// and the ending of the line that it starts on.
func (d *Document) Apply(splices []Splice) (*Document, error) {
	encoding := d.Encoding()
	out := make([]byte, 0, len(d.Raw)+len(d.Raw)/16+256)
	at, copied := cursor{doc: d, raw: d.Format.BOM}, 0
	ahead, ending := at, "\n"
	lastEnd := strings.LastIndexByte(d.Text, '\n')
	for _, s := range splices {
		out = append(out, d.Raw[copied:at.advance(s.Start)]...)
		copied = at.advance(s.End)
		text := s.Text
		if strings.Contains(text, "\n") && lastEnd >= 0 {
			// A last line without an ending follows the line before it.
			from := min(max(s.Start, ahead.text), lastEnd)
			ahead.advance(from + strings.IndexByte(d.Text[from:], '\n'))
			ending = ahead.ending()
		}
		var err error
		if out, err = encode(out, strings.ReplaceAll(text, "\n", ending), encoding); err != nil {
			return nil, err
		}
	}
	out = append(out, d.Raw[copied:]...)
	if after, ok := Parse(out); ok {
		return after, nil
	}
	return d.Format.parse(out), nil
}

// A cursor moves forward through a document's text and its bytes together.
type cursor struct {
	doc       *Document
	text, raw int
}

// advance moves to an offset in the text, and returns the offset in the bytes.
func (c *cursor) advance(to int) int {
	d := c.doc
	if same := d.Raw[c.raw:min(c.raw+to-c.text, len(d.Raw))]; !d.Format.Wide() &&
		bytes.IndexByte(same, '\r') < 0 && string(same) == d.Text[c.text:to] {
		c.text, c.raw = to, c.raw+len(same)
	}
	for c.text < to {
		r, size := d.Format.next(d.Raw[c.raw:])
		c.text, c.raw = c.text+utf8.RuneLen(r), c.raw+size
	}
	return c.raw
}

// ending returns the line ending at the cursor.
func (c *cursor) ending() string {
	rest := c.doc.Raw[c.raw:]
	first, size := c.doc.Format.char(rest)
	if _, whole := c.doc.Format.next(rest); whole > size {
		return "\r\n"
	}
	return string(first)
}

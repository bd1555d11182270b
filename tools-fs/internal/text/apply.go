package text

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// A Splice replaces Text[Start:End] of a document.
type Splice struct {
	Start, End int
	Text       string
}

var errUnreadable = errors.New("the new text has U+FFFD, which here stands for bytes that could not be decoded, and they would be lost; " +
	"change only the text around it, or give another encoding")

// Apply returns the document after the splices, which are in order and do not
// overlap. Every byte outside them is kept. New text takes the file's encoding,
// and the ending of the line that it starts on.
func (d *Document) Apply(splices []Splice) (*Document, error) {
	for _, s := range splices {
		if err := d.CheckKept(s.Text); err != nil {
			return nil, err
		}
	}
	if d.decoded != nil {
		return d.applyThroughCodec(splices)
	}
	edits := d.locate(splices)
	onGuess := d.Guessed() && restsOnGuess(d.Raw, edits)
	if onGuess && !ReadsAsWestern(d.Raw) {
		return nil, ErrGuess
	}
	encoding := d.Encoding()
	out, err := splice(d.Raw, edits, func(dst []byte, text string) ([]byte, error) { return encode(dst, text, encoding) })
	if err != nil {
		return nil, err
	}
	after, ok := d.named.Parse(out)
	if !ok {
		after = d.Format.parse(out)
	}
	after.RestsOnGuess = onGuess
	return after, nil
}

// CheckKept refuses new text that would store the sign for the document's undecodable
// bytes in their place.
func (d *Document) CheckKept(text string) error {
	const sign = string(utf8.RuneError)
	if !strings.Contains(text, sign) || !d.Format.Transcoded() || !strings.Contains(d.Text, sign) {
		return nil
	}
	return errUnreadable
}

// locate turns splices of the text into splices of the bytes, with the file's line endings.
func (d *Document) locate(splices []Splice) []Splice {
	edits := make([]Splice, len(splices))
	at := cursor{doc: d, raw: d.Format.BOM}
	ahead, ending := at, "\n"
	lastEnd := strings.LastIndexByte(d.Text, '\n')
	for i, s := range splices {
		if strings.Contains(s.Text, "\n") && lastEnd >= 0 {
			// A last line without an ending follows the line before it.
			from := min(max(s.Start, ahead.text), lastEnd)
			ahead.advance(from + strings.IndexByte(d.Text[from:], '\n'))
			ending = ahead.ending()
		}
		edits[i].Start = at.advance(s.Start)
		edits[i].End = at.advance(s.End)
		edits[i].Text = strings.ReplaceAll(s.Text, "\n", ending)
	}
	return edits
}

func splice(raw []byte, edits []Splice, appendText func(dst []byte, text string) ([]byte, error)) (out []byte, err error) {
	out = make([]byte, 0, len(raw)+len(raw)/16+256)
	copied := 0
	for _, e := range edits {
		out = append(out, raw[copied:e.Start]...)
		if out, err = appendText(out, e.Text); err != nil {
			return nil, err
		}
		copied = e.End
	}
	return append(out, raw[copied:]...), nil
}

// applyThroughCodec makes the edit in the decoded text too, and accepts the new bytes
// only if they decode to that.
func (d *Document) applyThroughCodec(splices []Splice) (*Document, error) {
	edits := d.decoded.locate(splices)
	want, _ := splice(d.decoded.Raw, edits, func(dst []byte, text string) ([]byte, error) { return append(dst, text...), nil })
	var out []byte
	var err error
	if d.Format.Encoding == iso2022JP {
		out, err = d.encodeAfresh(want)
	} else {
		out, err = d.spliceStored(edits)
	}
	if err != nil {
		return nil, err
	}
	after := d.Format.parse(out)
	switch {
	case !bytes.Equal(after.decoded.Raw, want):
		return nil, fmt.Errorf("the edit would split a character, or run into bytes beside it that are not valid %s", d.Format.Encoding)
	case d.Format.BOM == 0 && !isASCII(d.Raw) && utf8.Valid(d.Raw) && !utf8.Valid(out) && !d.named.wide():
		return nil, fmt.Errorf("it is valid UTF-8, so leave out encoding; to make it %s, give all of it to write_file", d.Format.Encoding)
	}
	after.named = d.named
	return after, nil
}

// spliceStored carries edits of the decoded text over to the stored bytes.
func (d *Document) spliceStored(edits []Splice) ([]byte, error) {
	at := storedCursor{decoder: d.Format.codec.NewDecoder(), raw: d.Raw, stored: d.Format.BOM, scratch: make([]byte, 32<<10)}
	for i, e := range edits {
		edits[i].Start = at.advance(e.Start)
		edits[i].End = at.advance(e.End)
	}
	var last string
	var encoded []byte
	return splice(d.Raw, edits, func(dst []byte, text string) (_ []byte, err error) {
		if text != last { // replace_all repeats one text
			last = text
			encoded, err = d.Format.encodeExactly(text)
		}
		return append(dst, encoded...), err
	})
}

// encodeAfresh serves ISO-2022-JP, where a byte's meaning depends on the escapes before
// it. The other bytes stay if the file is just what the encoder would have written.
func (d *Document) encodeAfresh(text []byte) ([]byte, error) {
	same, err := d.Format.encodeExactly(string(d.decoded.Raw))
	if err != nil || !bytes.Equal(same, d.Raw) {
		return nil, errors.New("an edit could not keep its ISO-2022-JP escapes as they are; give all of it to write_file, with encoding")
	}
	return d.Format.encodeExactly(string(text))
}

// A storedCursor moves forward through decoded text and its stored bytes together.
type storedCursor struct {
	decoder         transform.Transformer
	raw, scratch    []byte
	decoded, stored int
}

// advance gives the decoder room for the text up to an offset and no more, and returns
// how far that took it. It stops short of a character that the offset would split.
func (c *storedCursor) advance(to int) int {
	for c.decoded < to {
		room := c.scratch[:min(len(c.scratch), to-c.decoded)]
		// No character is stored in more than four bytes, so this fills the room.
		end := min(c.stored+utf8.UTFMax*(len(room)+1), len(c.raw))
		made, used, _ := c.decoder.Transform(room, c.raw[c.stored:end], end == len(c.raw)) // it runs out of room
		if made == 0 {
			break
		}
		c.decoded, c.stored = c.decoded+made, c.stored+used
	}
	return c.stored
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

package text

import (
	"errors"
	"io"

	"example.com/toolports.git/core"
)

// A Source is a decoder's document, as the text that read_file would show.
type Source struct {
	doc    core.Document
	format Format
}

// OpenSource returns [errors.ErrUnsupported] for a document that is not text.
func OpenSource(doc core.Document) (Source, error) {
	named, err := Lookup(doc.Encoding)
	if err != nil {
		return Source{}, err
	}
	head, err := io.ReadAll(io.NewSectionReader(doc.Content, 0, min(doc.Size, SniffBytes)))
	if err != nil {
		return Source{}, err
	}
	format, isText := named.Detect(head)
	if !isText {
		return Source{}, errors.ErrUnsupported
	}
	return Source{doc, format}, nil
}

// Reader starts a new pass over the text, as [Format.Reader] gives it.
func (s Source) Reader() io.Reader {
	mark := int64(s.format.BOM)
	return s.format.Reader(io.NewSectionReader(s.doc.Content, mark, s.doc.Size-mark))
}

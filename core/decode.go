package core

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
)

// SniffBytes is how much of a document's start a [Decoder] is shown.
const SniffBytes = 1024

// A Decoder turns one format into text or images, for the tools that read files
// and fetch pages. It is called concurrently.
type Decoder interface {
	// Sniff reports whether a document that starts with head may be in the format.
	Sniff(head []byte) bool
	// Decode renders the document in at most [OutputLimit] bytes. It refuses a
	// selector that means nothing for the format. It returns [errors.ErrUnsupported]
	// itself, not wrapped, to leave the document to the next decoder.
	Decode(ctx context.Context, doc Document) (Result, error)
}

// A Document is content to decode, and the part of it that is wanted.
type Document struct {
	// Name is the document's path in FS, or its URL.
	Name    string
	Content io.ReaderAt
	Size    int64
	// FS is the confined view of the workspace, for formats that span several
	// files. It is nil for a fetched document.
	FS fs.FS

	// The selectors, as the model gave them to read_file.
	Entry    string // a member of an archive, a table or a sheet
	Query    string // SQL, or jq
	Pages    string // such as "1-3,7"
	Offset   int    // the first line, from 1; negative counts from the end
	Limit    int    // the number of lines
	Encoding string // of text that does not state its own, such as "shift_jis"
	View     string // [ViewImage], [ViewRaw], or empty
	Region   string // "x,y,w,h" of an image, in pixels
}

// The values of [Document.View].
const (
	ViewImage = "image" // pages as pictures
	ViewRaw   = "raw"   // the text or the archive that a document is stored as
)

// CheckSelectors refuses any of entry, query, pages, encoding, view and region that
// is given and not accepted. [ViewRaw] always passes. The kind reads as in "a PDF".
func (d Document) CheckSelectors(kind string, accepted ...string) error {
	if d.View == ViewRaw {
		d.View = ""
	}
	for _, s := range [...]struct{ name, value string }{
		{"entry", d.Entry}, {"query", d.Query}, {"pages", d.Pages},
		{"encoding", d.Encoding}, {"view", d.View}, {"region", d.Region},
	} {
		if s.value != "" && !slices.Contains(accepted, s.name) {
			return Errorf(ErrInvalidInput, "%q is %s, to which %s does not apply here", Clip(d.Name, 200), kind, s.name)
		}
	}
	return nil
}

// Decode gives a document that starts with head to the first decoder that takes it.
// If none does, handled is false.
func Decode(ctx context.Context, decoders []Decoder, head []byte, doc Document) (res Result, handled bool, err error) {
	for _, d := range decoders {
		if !d.Sniff(head[:min(len(head), SniffBytes)]) {
			continue
		}
		res, err = d.Decode(ctx, doc)
		//nolint:errorlint // a system's "not supported" wraps it too, and that is a failure
		if err != errors.ErrUnsupported {
			return res, true, err
		}
	}
	return Result{}, false, nil
}

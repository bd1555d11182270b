// Package office lets read_file and http_get read documents, workbooks and slides:
// docx, xlsx and pptx, and their OpenDocument forms odt, ods and odp.
//
// A file is known by its content, and is streamed only as far as the page needs.
// Nothing in it is run or calculated, and no address in it is opened.
package office

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/archive"
	"example.com/toolports.git/tools-fs/office/internal/ole"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// Options configures [New].
type Options struct {
	// SQL runs a query on a sheet. Without it, a query is refused.
	SQL core.TableEngine
	// MaxBytes is how much XML one pass over a file may parse. A call makes at most
	// two. The default is 256 MiB.
	MaxBytes int64
}

// New returns the decoder. Put it before the one for archives, to which it leaves
// other zip files, view=raw, and an entry that names a part of the zip. Its Data is a
// [*Page], or for a query whatever the engine gives.
func New(opts Options) (core.Decoder, error) {
	if opts.MaxBytes < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "MaxBytes cannot be negative")
	}
	opts.MaxBytes = cmp.Or(opts.MaxBytes, 256<<20)
	return decoder(opts), nil
}

type decoder Options

func (decoder) Sniff(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte(ole.Magic))
}

func (d decoder) Decode(ctx context.Context, doc core.Document) (core.Result, error) {
	if doc.View == core.ViewRaw {
		return core.Result{}, errors.ErrUnsupported
	}
	content := io.NewSectionReader(doc.Content, 0, doc.Size)
	zip, err := archive.Open(ctx, content, d.MaxBytes)
	if err != nil {
		return core.Result{}, decline(ctx)
	}
	defer zip.Close()
	if zip.Format != archive.Zip {
		return core.Result{}, refuseCompound(doc.Name, ole.Streams(content))
	}
	pkg := parts.Open(ctx, zip, doc.Size, d.MaxBytes)
	defer pkg.Close()
	if pkg.Err() != nil || pkg.Has(doc.Entry) {
		return core.Result{}, decline(ctx)
	}
	c := &call{ctx: ctx, opts: Options(d), doc: doc, pkg: pkg}
	return c.read()
}

// decline leaves a file to the next decoder, unless the call is over.
func decline(ctx context.Context) error {
	return cmp.Or(core.ContextError(ctx), errors.ErrUnsupported)
}

// A call is one read of one zipped file.
type call struct {
	ctx  context.Context
	opts Options
	doc  core.Document
	pkg  *parts.Package
}

package picture

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime/debug"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
)

const (
	// maxSourceSide keeps the buffers for rows, which no estimate counts, to a few megabytes.
	maxSourceSide = 250_000
	// maxDecodes also holds for a host that calls the primitives with no budget.
	maxDecodes = 4
	// resultCopies leaves room for the form in which a host sends the image on.
	resultCopies = 2
	// collectBytes is work whose garbage is worth a collection of its own.
	collectBytes = 64 << 20
)

// withMemory runs work with this much reserved.
func withMemory(ctx context.Context, size int64, work func() error) error {
	release, err := budget.Reserve(ctx, size)
	if err != nil {
		return err
	}
	defer release()
	if size >= collectBytes {
		// Pixels are one large block. Left to its own pace, the collector would let
		// the next call allocate another beside it.
		defer debug.FreeOSMemory()
	}
	return work()
}

func (d *decoder) takeSlot(ctx context.Context) (leave func(), err error) {
	select {
	case d.slots <- struct{}{}:
		return func() { <-d.slots }, nil
	case <-ctx.Done():
		return nil, core.ContextError(ctx)
	}
}

// read returns a copy of a document's start, which a later change of the file cannot reach.
func read(doc core.Document, limit int64) ([]byte, error) {
	raw := make([]byte, min(limit, doc.Size))
	n, err := doc.Content.ReadAt(raw, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return raw[:n], nil
}

// A watchedReader fails once its context has ended, which is the only way to stop a decoder.
type watchedReader struct {
	ctx  context.Context
	data *bytes.Reader
}

func newWatchedReader(ctx context.Context, raw []byte) watchedReader {
	return watchedReader{ctx, bytes.NewReader(raw)}
}

func (r watchedReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	// A few bytes of a progressive JPEG can ask for a pass over all of its pixels.
	const step = 64
	return r.data.Read(p[:min(len(p), step)])
}

// ReadAt saves the TIFF decoder from keeping a second copy of the file.
func (r watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.data.ReadAt(p, offset)
}

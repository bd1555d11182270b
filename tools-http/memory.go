package httptools

import (
	"bytes"
	"context"
	"net/http"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/content"
	"example.com/toolports.git/tools-http/internal/markup"
	"example.com/toolports.git/tools-http/internal/timeout"
)

const (
	// bodyCopies is a body, its text, and that text redacted.
	bodyCopies = 3
	// decoderBytes is reserved before a decoder runs. The decoder cannot stop this
	// call's clock, and a call that is already heavy is served first if it asks for more.
	decoderBytes = 32 << 20
	// maxConversions also holds for a host that calls the primitives with no budget.
	maxConversions = 4
)

// conversionBytes is what converting a body needs besides its copies.
func conversionBytes(resp *http.Response, body []byte, format Format) int64 {
	kind, _ := content.Sniff(resp.Header.Get("Content-Type"), body)
	if kind != content.HTML || format == FormatRaw {
		return 0
	}
	cost := markup.Cost(len(body), bytes.Count(body, []byte("<")), bytes.Count(body, []byte("=")))
	if format == FormatArticle { // an extractor works on copies of the tree
		return 3 * cost
	}
	return cost
}

// bounded returns by the deadline even if convert, which may run a host's code,
// does not. Until it does, it keeps one of the few places for conversions.
func bounded[T any](ctx context.Context, w *Web, convert func() (*T, error)) (*T, error) {
	if err := w.converting.enter(ctx); err != nil {
		return nil, err
	}
	return detached(ctx, func() (*T, error) {
		defer w.converting.leave()
		return convert()
	})
}

// boundedDecoding is bounded for a decoder, which may wait for memory that the
// calls behind it hold. So it keeps a place only once it has outlived its call.
func boundedDecoding(ctx context.Context, w *Web, decode func() (*Page, error)) (*Page, error) {
	release, err := timeout.Reserve(ctx, decoderBytes)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := w.converting.enter(ctx); err != nil {
		return nil, err
	}
	w.converting.leave()
	returned := make(chan struct{})
	page, err := detached(ctx, func() (*Page, error) {
		defer close(returned)
		return decode()
	})
	if ctx.Err() != nil {
		go w.converting.occupyUntil(returned)
	}
	return page, err
}

// places bound how many goroutines do one kind of work.
type places chan struct{}

func (p places) enter(ctx context.Context) error {
	select {
	case p <- struct{}{}:
		return nil
	case <-ctx.Done():
		return core.ContextError(ctx)
	}
}

func (p places) leave() { <-p }

func (p places) occupyUntil(done <-chan struct{}) {
	select {
	case p <- struct{}{}:
		<-done
		p.leave()
	case <-done:
	}
}

// detached runs work on a goroutine, and stops waiting for it when ctx ends.
func detached[T any](ctx context.Context, work func() (*T, error)) (*T, error) {
	var (
		result *T
		err    error
		done   = make(chan struct{})
	)
	go func() {
		defer func() {
			if recover() != nil {
				err = core.Errorf(core.ErrFailed, "the response could not be converted")
			}
			close(done)
		}()
		result, err = work()
	}()
	select {
	case <-done:
		return result, err
	case <-ctx.Done():
		return nil, core.ContextError(ctx)
	}
}

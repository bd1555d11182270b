package httptools

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/content"
	"example.com/toolports.git/tools-http/internal/markup"
)

const (
	// trivialBytes is too little to reserve, so the commonest calls never queue.
	trivialBytes = 128 << 10
	// bodyCopies is a body, its text, and that text redacted.
	bodyCopies = 3
	// decoderBytes is reserved before a decoder does real work. One with a time limit of its own
	// stops only that clock while it waits for memory, and not this call's. So the wait
	// is done here: a call that is already heavy is served first if it asks for more.
	decoderBytes = 32 << 20
	// maxConversions also holds for a host that calls the primitives with no budget.
	maxConversions = 4
)

// errWaited is the cause of an error from reserve, which tells it from a slow server.
var errWaited = errors.New("the call ended while it waited for memory")

// reserve is [core.Reserve] for all but trivial amounts. Call it before taking a lock
// or a slot: the budget cannot see a call that holds memory and waits for those.
func reserve(ctx context.Context, size int64) (release func(), err error) {
	if size < trivialBytes {
		return func() {}, nil
	}
	release, err = core.Reserve(ctx, size)
	if e, ok := errors.AsType[*core.Error](err); ok {
		return nil, &core.Error{Code: e.Code, Message: e.Message, Cause: errWaited}
	}
	return release, err
}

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

// runConversion runs convert in one of the few slots for conversions. It returns by the
// deadline even if convert, which may run a host's code, does not. The slot stays taken
// until convert ends.
func runConversion[T any](ctx context.Context, w *Web, convert func() (*T, error)) (*T, error) {
	if err := w.converting.enter(ctx); err != nil {
		return nil, err
	}
	return detached(ctx, func() (*T, error) {
		defer w.converting.leave()
		return convert()
	})
}

// runDecoder is runConversion for a decoder. A decoder may wait for memory that the
// calls queued for a slot hold, which would deadlock if it held one. So it only waits
// until a slot is free, and takes one only if it is still running after its call has
// ended.
func runDecoder(ctx context.Context, w *Web, reserved int64, decode func() (*Page, error)) (*Page, error) {
	release, err := reserve(ctx, reserved)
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

// slots bound how many goroutines do one kind of work.
type slots chan struct{}

func (s slots) enter(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return core.ContextError(ctx)
	}
}

func (s slots) leave() { <-s }

// occupyUntil holds a slot, as soon as one is free, until done is closed.
func (s slots) occupyUntil(done <-chan struct{}) {
	select {
	case s <- struct{}{}:
		<-done
		s.leave()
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

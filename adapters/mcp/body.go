package mcptools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// bodyTimeout lets the largest body arrive at about 2 Mbit/s.
const bodyTimeout = 2 * time.Minute

var errManyUploads = errors.New("too many large requests")

// peek returns the request in the body, which is empty for any other message,
// and leaves the body to be read again. If it returns false it has answered.
func (e *endpoint) peek(ctx context.Context, w http.ResponseWriter, r *http.Request) (*jsonrpc.Request, bool) {
	if r.Method != http.MethodPost {
		return new(jsonrpc.Request), true
	}
	body, err := e.readBody(ctx, w, r)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case errors.Is(err, errManyUploads):
		writeBusy(w, jsonrpc.ID{}, fmt.Sprintf("%d large requests are arriving", cap(e.uploads)))
		return nil, false
	case tooLarge:
		w.Header().Set("Connection", "close")
		writeJSON(w, http.StatusRequestEntityTooLarge, protocolError(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest,
			fmt.Sprintf("the request is over the limit of %d bytes; send the input in parts", e.opts.MaxBodyBytes)))
		return nil, false
	case err != nil:
		http.Error(w, "the request's body did not arrive whole", http.StatusBadRequest)
		return nil, false
	}
	msg, rejection := decodeMessage(body, false)
	if msg == nil {
		status := http.StatusBadRequest
		if res, _ := jsonrpc.DecodeMessage(rejection); isResult(res) {
			status = http.StatusOK
		}
		writeJSON(w, status, rejection)
		return nil, false
	}
	r.Body = io.NopCloser(bytes.NewReader(bytes.TrimPrefix(body, byteOrderMark)))
	if req, ok := msg.(*jsonrpc.Request); ok {
		return &jsonrpc.Request{ID: req.ID, Method: req.Method}, true
	}
	return new(jsonrpc.Request), true
}

func isResult(msg jsonrpc.Message) bool {
	res, ok := msg.(*jsonrpc.Response)
	return ok && res.Error == nil
}

// readBody leaves a large body with its client until there is memory for it.
func (e *endpoint) readBody(ctx context.Context, w http.ResponseWriter, r *http.Request) ([]byte, error) {
	// A host's ResponseWriter may have no deadlines, and then its own limits hold.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	source := http.MaxBytesReader(w, r.Body, e.opts.MaxBodyBytes)
	body, err := io.ReadAll(io.LimitReader(source, smallMessage+1))
	if len(body) > smallMessage {
		body, err = e.readLargeBody(ctx, control, io.MultiReader(bytes.NewReader(body), source), r.ContentLength)
	}
	if err == nil {
		_ = control.SetReadDeadline(time.Time{})
	}
	return body, err
}

// readLargeBody takes a negative length for one that is not known.
func (e *endpoint) readLargeBody(ctx context.Context, control *http.ResponseController, source io.Reader, length int64) ([]byte, error) {
	if length > e.opts.MaxBodyBytes {
		_, _ = io.Copy(io.Discard, source) // a client that is still sending may not read
		return nil, &http.MaxBytesError{Limit: e.opts.MaxBodyBytes}
	}
	// Until a body is whole it is not a call, so the limit on calls would let
	// any number of them wait.
	if !e.uploads.take() {
		_, _ = io.Copy(io.Discard, source) // as above
		return nil, errManyUploads
	}
	defer e.uploads.release()
	most := length
	if length < 0 {
		most = e.opts.MaxBodyBytes
	}
	_ = control.SetReadDeadline(time.Time{})
	release, err := reserveMessage(ctx, most)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(&steadyReader{from: source, control: control, patience: e.opts.StallTimeout, due: time.Now().Add(bodyTimeout)})
	if err == nil && length < 0 { // exchange the guess for the real size
		_ = control.SetReadDeadline(time.Time{})
		_, err = reserveMessage(ctx, int64(len(body)))
		release()
	}
	return body, err
}

// A steadyReader fails if its client stalls, since others wait for its memory.
type steadyReader struct {
	from     io.Reader
	control  *http.ResponseController
	patience time.Duration
	due      time.Time
}

func (r *steadyReader) Read(p []byte) (int, error) {
	_ = r.control.SetReadDeadline(time.Now().Add(min(r.patience, time.Until(r.due))))
	return r.from.Read(p)
}

package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"example.com/toolports.git/core/agentloop/completions"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

const maxErrorBytes = 64 << 10

// A Refusal is the answer to a request's last attempt, if that failed. The SDK's own
// error gives only the status.
type Refusal struct {
	Status int
	Cause  string
	// last is kept whatever its status, since a stream can fail after that.
	last *http.Response
}

// Watch returns the option that fills in r.
func (r *Refusal) Watch() option.RequestOption {
	return option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		*r = Refusal{}
		res, err := next(req)
		r.last = res
		if err != nil || res.StatusCode < http.StatusBadRequest {
			return res, err
		}
		defer res.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes)) // the status is enough
		r.Status, r.Cause = res.StatusCode, completions.Cause(res, body)
		answer := *res
		answer.Body = io.NopCloser(bytes.NewReader(body))
		return &answer, nil
	})
}

// Explain adds the server's words to the SDK's error.
func (r *Refusal) Explain(err error) error {
	if event, ok := errors.AsType[*ssestream.StreamError](err); ok {
		event.Message = r.BrokenOff(event.Event.Data).Error()
	}
	switch {
	case err == nil || r.Status == 0:
		return err
	case r.Cause == "":
		return fmt.Errorf("the server answered with status %d (%w)", r.Status, err)
	}
	return fmt.Errorf("the server answered with status %d: %s (%w)", r.Status, r.Cause, err)
}

// BrokenOff describes an error that a server reported in a stream.
func (r *Refusal) BrokenOff(report []byte) error {
	return fmt.Errorf("the server broke off the reply: %s", cmp.Or(r.Words(report), "it gave no reason"))
}

// Words returns the message in a server's JSON report of an error, with the key removed.
func (r *Refusal) Words(report []byte) string {
	return completions.Cause(cmp.Or(r.last, new(http.Response)), report) //nolint:bodyclose // only its status and request are read
}

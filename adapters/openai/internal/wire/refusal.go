package wire

import (
	"bytes"
	"fmt"
	"io"
	"net/http"

	"example.com/toolports.git/core/agentloop/completions"
	"github.com/openai/openai-go/v3/option"
)

const maxErrorBytes = 64 << 10

// A Refusal is the answer to a request's last attempt, if that failed. The SDK's own
// error gives only the status.
type Refusal struct {
	Status int
	Cause  string
}

// Watch returns the option that fills in r.
func (r *Refusal) Watch() option.RequestOption {
	return option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		*r = Refusal{}
		res, err := next(req)
		if err != nil || res.StatusCode < http.StatusBadRequest {
			return res, err
		}
		defer res.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes)) // the status is enough
		*r = Refusal{res.StatusCode, completions.Cause(res, body)}
		answer := *res
		answer.Body = io.NopCloser(bytes.NewReader(body))
		return &answer, nil
	})
}

// Explain adds the server's words to the SDK's error.
func (r *Refusal) Explain(err error) error {
	switch {
	case err == nil || r.Status == 0:
		return err
	case r.Cause == "":
		return fmt.Errorf("the server answered with status %d (%w)", r.Status, err)
	}
	return fmt.Errorf("the server answered with status %d: %s (%w)", r.Status, r.Cause, err)
}

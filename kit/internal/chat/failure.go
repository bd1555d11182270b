package chat

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"syscall"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop/completions"
)

const maxErrorBytes = 64 << 10

// errReasoning is the cause of a refusal that asking without reasoning may mend.
var errReasoning = errors.New("the model takes tools only without reasoning")

// Asking again helps with none of the knownCodes.
var knownCodes = []string{"context_length_exceeded", "insufficient_quota", "invalid_api_key", "invalid_function_parameters", "model_not_found"}

// unreachable names the cause in words of its own, since err holds the address.
func unreachable(ctx context.Context, err error, pause time.Duration) error {
	if ctx.Err() != nil {
		return core.ContextError(ctx)
	}
	why := ""
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		why = ": nothing listens at its address"
	case errors.As(err, new(*net.DNSError)):
		why = ": its name does not resolve"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		why = ": it closed the connection"
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		why, pause = ": what it speaks is not https", 0
	case errors.As(err, new(*tls.CertificateVerificationError)):
		why, pause = ": its certificate is not trusted", 0
	}
	return &core.Error{Code: core.ErrUnavailable, Message: "the model's server cannot be reached" + why, RetryAfter: pause}
}

// refusal describes an answer whose status is not 200.
func refusal(res *http.Response, pause time.Duration) error {
	var body struct {
		Error struct {
			Code string `json:"code"`
		} `json:"error"`
	}
	data, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes))
	_ = json.Unmarshal(data, &body) // any other body leaves the status to speak
	cause := completions.Cause(res, data)

	status := res.StatusCode
	failure := &core.Error{Code: core.ErrUnavailable, Message: "the model's server answered with status " + strconv.Itoa(status)}
	switch {
	case slices.Contains(knownCodes, body.Error.Code):
		failure.Message += ": " + body.Error.Code
	case status/100 == 3:
		failure.Message += ": the redirect is not followed, so the user must give the final address"
	case completions.WantsNoReasoning(status, cause):
		failure.Cause = errReasoning
	case status == http.StatusNotFound:
		failure.Message += ": the model's name is wrong, or the address, which mostly ends in /v1"
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500:
		failure.RetryAfter = pause
		if seconds, err := strconv.ParseUint(res.Header.Get("Retry-After"), 10, 32); err == nil {
			failure.RetryAfter = max(time.Duration(seconds)*time.Second, time.Millisecond)
		}
	}
	if cause != "" {
		failure.Message += ": " + cause
	}
	return failure
}

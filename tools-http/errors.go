package httptools

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"example.com/toolports.git/core"
)

func lookupError(host string, err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); err == nil || ok && dns.IsNotFound {
		return &core.Error{Code: core.ErrNotFound, Message: "there is no host " + host + "; check its spelling", Cause: err}
	}
	return &core.Error{Code: core.ErrUnavailable, Message: "the host " + host + " could not be looked up", Cause: err}
}

// explain rewrites a failure for the model. The standard messages quote the
// whole URL, and the addresses of this machine and its resolver.
func (w *Web) explain(ctx context.Context, err error) *core.Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	e := &core.Error{Code: core.ErrUnavailable, Cause: err}
	known, isKnown := errors.AsType[*core.Error](err)
	certificate, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	op, isOp := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		e.Code, e.Message = core.ErrCanceled, "the call was canceled"
	case isKnown && errors.Is(known.Cause, errWaited):
		*e = *known
	case ctx.Err() != nil || !isKnown && errors.Is(err, context.DeadlineExceeded):
		e.Code, e.Message = core.ErrTimeout, fmt.Sprintf("the response was not fetched and read in time; the limit is %v", w.opts.Timeout)
	case isKnown:
		*e = *known
	case isCertificate:
		e.Code, e.Message = core.ErrFailed, "the server's certificate is not trusted: "+certificate.Err.Error()
	case isOp:
		e.Message = fmt.Sprint("the connection failed: ", op.Err)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		e.Message = "the server closed the connection before its response was complete"
	default:
		e.Code, e.Message = core.ErrFailed, "the response could not be read: "+err.Error()
	}
	e.Message = core.Clip(w.transport.credentials.redact(e.Message), 600)
	return e
}

// statusError returns nil for a status below 400.
func statusError(resp *http.Response) *core.Error {
	e := &core.Error{Code: core.ErrFailed, Message: "the server answered " + statusText(resp.StatusCode)}
	switch resp.StatusCode {
	case http.StatusNotFound, http.StatusGone:
		e.Code = core.ErrNotFound
	case http.StatusTooManyRequests:
		e.Code = core.ErrRateLimited
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		e.Code = core.ErrUnavailable
	default:
		if resp.StatusCode < http.StatusBadRequest {
			return nil
		}
	}
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		e.RetryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(after); err == nil {
		e.RetryAfter = max(time.Until(at).Round(time.Second), 0)
	}
	if e.RetryAfter > 0 {
		e.Message += fmt.Sprint("; retry in ", e.RetryAfter)
	}
	return e
}

// statusText uses the standard phrase, since the server's own could say anything.
func statusText(status int) string {
	return strings.TrimSpace(strconv.Itoa(status) + " " + http.StatusText(status))
}

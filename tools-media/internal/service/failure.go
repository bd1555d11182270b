package service

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.com/toolports.git/core"
)

const mayBeCharged = "It may have been charged for, so ask the user before you repeat it"

var errUnknown = core.Errorf(core.ErrInterrupted, "the request was sent, and no whole answer came. %s", mayBeCharged)

// unreachable names the cause in words of its own, since err holds the address.
func unreachable(ctx context.Context, err error) error {
	why := "nothing answers at its address"
	switch {
	case ctx.Err() != nil:
		return core.ContextError(ctx)
	case errors.As(err, new(*net.DNSError)):
		why = "its name does not resolve"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		why = "its certificate is not trusted"
	case errors.Is(err, http.ErrSchemeMismatch):
		why = "what it speaks is not https"
	}
	return core.Errorf(core.ErrUnavailable, "the service cannot be reached, so nothing was sent: %s", why)
}

// refusal describes an answer whose status is not 200.
func (s *Service) refusal(res *http.Response) error {
	var body struct {
		Error struct {
			Message string
			Code    any
		}
	}
	_ = json.NewDecoder(io.LimitReader(res.Body, 64<<10)).Decode(&body) // any other body leaves the status to speak
	status := res.StatusCode
	code, advice := core.ErrUnavailable, ""
	said := s.redact(body.Error.Message)
	var wait time.Duration
	switch {
	case status/100 == 3:
		advice = "The redirect is not followed, so the user must give the final address"
	case status == http.StatusUnauthorized:
		said, advice = "", "The key is missing or wrong" // its message quotes a part of the key
	case status == http.StatusNotFound:
		advice = "The model's name is wrong, or the address, which mostly ends in /v1"
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		code = core.ErrInvalidInput
	case status == http.StatusTooManyRequests && body.Error.Code != "insufficient_quota":
		seconds, _ := strconv.ParseUint(res.Header.Get("Retry-After"), 10, 16)
		code, wait = core.ErrRateLimited, time.Duration(seconds)*time.Second
	case status >= http.StatusInternalServerError && status != http.StatusServiceUnavailable:
		code, advice = core.ErrInterrupted, mayBeCharged // as when a gateway gives up on work that goes on
	}
	message := fmt.Sprint("the service answered with status ", status)
	if said != "" {
		message += fmt.Sprintf(": %q", said)
	}
	if advice != "" {
		message += ". " + advice
	}
	return &core.Error{Code: code, Message: message, RetryAfter: wait}
}

// redact shortens a server's words, and drops each that has any stretch of the key.
func (s *Service) redact(text string) string {
	stretch := min(len(s.key), 8)
	words := strings.Fields(text)
	words = words[:min(len(words), 100)]
	for i, word := range words {
		for start := 0; stretch > 0 && start+stretch <= len(s.key); start++ {
			if strings.Contains(word, s.key[start:start+stretch]) {
				words[i] = "[redacted]"
			}
		}
	}
	return core.Clip(strings.Join(words, " "), 400)
}

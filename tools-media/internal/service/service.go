// Package service makes paid requests of an OpenAI-compatible endpoint. Each is sent at
// most once, and the key goes nowhere else and is in no error.
package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"unicode"

	"example.com/toolports.git/core"
)

// MaxBodyBytes holds the largest image, in base64, or the longest part of a speech.
const MaxBodyBytes = 48 << 20

// A Service is one endpoint.
type Service struct {
	base       *url.URL
	key        string
	own, other *http.Client
}

// New checks the address. Other, which may be nil, is for the addresses that an answer names.
func New(address, key string, other *http.Client) (*Service, error) {
	base, err := url.Parse(address)
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, core.Errorf(core.ErrInvalidInput, "the media endpoint (--media-url) must be a URL such as https://example.com/v1")
	case base.User != nil:
		return nil, core.Errorf(core.ErrInvalidInput, "the media endpoint (--media-url) cannot hold a user name or a password")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return nil, core.Errorf(core.ErrInvalidInput, "the media key has a space, or a character that no key has")
	}
	own := &http.Client{
		// On a connection that has been used, a request may be sent again unasked.
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Service{base: base, key: key, own: own, other: other}, nil
}

// Post returns the body of the answer. If the request was sent and no whole answer came,
// the error is [core.ErrInterrupted].
func (s *Service) Post(ctx context.Context, path string, request map[string]any) ([]byte, error) {
	body, _ := json.Marshal(request) // strings always encode
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := http.NewRequestWithContext(traced, http.MethodPost, s.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "the endpoint's address is not valid")
	}
	req.Header.Set("Content-Type", "application/json")
	if s.key != "" {
		req.Header.Set("Authorization", "Bearer "+s.key)
	}
	res, err := s.own.Do(req)
	if err != nil && !connected.Load() {
		return nil, unreachable(ctx, err)
	}
	if err != nil {
		return nil, errUnknown
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return nil, s.refusal(res)
	}
	answer, err := readAll(res.Body)
	if err != nil && !errors.Is(err, core.ErrTooLarge) {
		return nil, errUnknown
	}
	return answer, err
}

func readAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, MaxBodyBytes+1))
	if len(data) > MaxBodyBytes {
		return nil, core.Errorf(core.ErrTooLarge, "the service's answer is over %d MiB, and may have been charged for", MaxBodyBytes>>20)
	}
	return data, err
}

// Fetch gets what an answer has left at an address. It sends no key.
func (s *Service) Fetch(ctx context.Context, address string) ([]byte, error) {
	failed := func(why string) error {
		return core.Errorf(core.ErrFailed, "the image was made, and may have been charged for, but it could not be fetched: %s", why)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, failed("its address is not valid")
	}
	client := s.other
	if req.URL.Scheme == s.base.Scheme && req.URL.Host == s.base.Host {
		client = s.own
	}
	if client == nil {
		return nil, failed("it is at another host")
	}
	res, err := client.Do(req)
	if errors.Is(err, core.ErrDenied) { // the address stays out of it, since it is signed
		return nil, failed("the rules for hosts and addresses refuse " + s.redact(req.URL.Hostname()))
	}
	if err != nil {
		return nil, failed("its server cannot be reached")
	}
	defer res.Body.Close()
	data, err := readAll(res.Body)
	if err != nil || res.StatusCode != http.StatusOK {
		return nil, failed("its server did not give it")
	}
	return data, nil
}

package httptools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/weburl"
)

const (
	maxResponseHeaderBytes = 256 << 10
	idleTimeout            = 90 * time.Second
)

// A transport applies every rule, those for redirects too, so that they hold
// whatever http.Client it is put in.
type transport struct {
	opts        *Options
	guard       *guard
	credentials credentials
	// direct dials through the guard. proxied dials only the host's proxy.
	direct, proxied *http.Transport
	closed          atomic.Bool
}

type proxyKey struct{}

// clockedKey holds the transport whose timeout a context already has.
type clockedKey struct{}

// startClock begins a call's timeout, which does not count a wait for memory.
func (t *transport) startClock(ctx context.Context) (context.Context, context.CancelFunc) {
	return core.WithWorkLimit(context.WithValue(ctx, clockedKey{}, t), t.opts.Timeout)
}

func newTransport(opts *Options, g *guard, c credentials) *transport {
	t := &transport{opts: opts, guard: g, credentials: c}
	pool := func() *http.Transport {
		return &http.Transport{
			TLSClientConfig: opts.TLS.Clone(), TLSHandshakeTimeout: opts.Timeout, ForceAttemptHTTP2: true,
			MaxIdleConns: 100, MaxIdleConnsPerHost: 8, IdleConnTimeout: idleTimeout,
			MaxResponseHeaderBytes: maxResponseHeaderBytes,
		}
	}
	t.direct, t.proxied = pool(), pool()
	t.direct.DialContext, t.proxied.DialContext = t.dial, opts.Dial
	t.proxied.Proxy = func(req *http.Request) (*url.URL, error) { return req.Context().Value(proxyKey{}).(*url.URL), nil }
	return t
}

func (t *transport) CloseIdleConnections() {
	t.direct.CloseIdleConnections()
	t.proxied.CloseIdleConnections()
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := t.limit(req)
	out := req.WithContext(ctx)
	resp, local, err := t.send(out)
	if err != nil {
		cancel()
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	// The next hop finds the origin and the deadline here, and no credentials.
	if local {
		out = out.WithContext(context.WithValue(ctx, localKey{}, true))
	}
	resp.Request = out
	resp.Body = &cappedBody{body: resp.Body, limit: t.opts.MaxBodyBytes, done: cancel}
	return resp, nil
}

// limit bounds the time of a request, unless it is a tool's and has a clock.
func (t *transport) limit(req *http.Request) (context.Context, context.CancelFunc) {
	if req.Context().Value(clockedKey{}) == t {
		return context.WithCancel(req.Context())
	}
	return context.WithDeadline(req.Context(), t.deadline(req))
}

// deadline is shared by all the hops of a redirect.
func (t *transport) deadline(req *http.Request) time.Time {
	if before := previous(req); before != nil {
		if deadline, ok := before.Context().Deadline(); ok {
			return deadline
		}
	}
	return time.Now().Add(t.opts.Timeout)
}

// previous returns the request that was redirected to req, or nil.
func previous(req *http.Request) *http.Request {
	if req.Response == nil {
		return nil
	}
	return req.Response.Request
}

// send checks and sends a copy of the caller's request, and reports whether it went to a local server.
func (t *transport) send(req *http.Request) (_ *http.Response, local bool, _ error) {
	if t.closed.Load() {
		return nil, false, errClosed
	}
	u, err := weburl.Normalize(req.URL)
	if err != nil {
		return nil, false, badURL(err)
	}
	if req.Host != "" && req.Host != req.URL.Host {
		return nil, false, core.Errorf(core.ErrDenied, "the Host header cannot differ from the URL")
	}
	req.URL, req.Host = u, ""
	if t.opts.Local == nil || !namesThisMachine(u) {
		resp, err := t.sendOut(req)
		return resp, false, err
	}
	resp, err := t.sendLocal(req)
	if !errors.Is(err, errNobodyLocal) {
		return resp, true, err
	}
	resp, err = t.sendOut(req)
	if refusal, ok := errors.AsType[*core.Error](err); ok && refusal.Code == core.ErrDenied && req.Response == nil {
		err = core.Errorf(core.ErrDenied, "no command listens on port %s, and %s", weburl.Port(u), refusal.Message)
	}
	return resp, false, err
}

func (t *transport) sendOut(req *http.Request) (*http.Response, error) {
	u := req.URL
	if err := t.guard.checkURL(u); err != nil {
		return nil, err
	}
	leftOrigin, err := t.checkRedirect(req)
	if err != nil {
		return nil, err
	}
	if err := t.checkRate(req); err != nil {
		return nil, err
	}
	var secret http.Header
	if len(t.credentials.byOrigin) > 0 && !leftOrigin {
		secret = t.credentials.byOrigin[weburl.Origin(u)]
	}
	req = withHeaders(req, secret, t.chainCookies(req, leftOrigin), leftOrigin)
	if t.opts.Proxy == nil {
		return t.direct.RoundTrip(req)
	}
	proxy, err := t.opts.Proxy(req)
	if err != nil {
		return nil, &core.Error{Code: core.ErrUnavailable, Message: "the proxy setting is not valid", Cause: err}
	}
	if proxy == nil {
		return t.direct.RoundTrip(req)
	}
	if _, err := t.guard.resolve(req.Context(), u.Hostname(), weburl.Port(u)); err != nil {
		return nil, err
	}
	return t.proxied.RoundTrip(req.WithContext(context.WithValue(req.Context(), proxyKey{}, proxy)))
}

// checkRedirect reports whether the chain that led to req has more than one origin.
func (t *transport) checkRedirect(req *http.Request) (leftOrigin bool, err error) {
	hops := 0
	for r := previous(req); r != nil; r = previous(r) {
		hops++
		leftOrigin = leftOrigin || r.URL.Scheme != req.URL.Scheme || r.URL.Host != req.URL.Host
	}
	switch {
	case hops > max(t.opts.MaxRedirects, 0):
		return false, core.Errorf(core.ErrFailed, "stopped after %d redirects, before %s", hops-1, shown(req.URL))
	case leftOrigin && !isRead(req.Method):
		return false, core.Errorf(core.ErrDenied, "the %s was not repeated at %s, which is another origin", req.Method, shown(req.URL))
	}
	return leftOrigin, nil
}

func isRead(method string) bool {
	return method == "" || method == http.MethodGet || method == http.MethodHead
}

// withHeaders returns the request as it goes on the wire.
func withHeaders(req *http.Request, secret http.Header, cookies []*http.Cookie, leftOrigin bool) *http.Request {
	if secret == nil && req.Response == nil && isRead(req.Method) {
		return req
	}
	out := *req
	out.Header = http.Header{}
	for name, values := range req.Header {
		switch {
		case leftOrigin && !portableHeader(name), name == "Referer" && req.Response != nil:
		case strings.HasSuffix(name, "Idempotency-Key"):
			// In its canonical spelling, this lets net/http send a POST twice.
			out.Header[strings.ToLower(name)] = values
		default:
			out.Header[name] = values
		}
	}
	maps.Copy(out.Header, secret)
	addCookies(out.Header, cookies)
	return &out
}

func (t *transport) checkRate(req *http.Request) error {
	wait, err := t.opts.Limiter.Take(req.Context(), t.opts.LimitKey(req))
	if err != nil {
		return &core.Error{Code: core.ErrUnavailable, Message: "the rate limit cannot be checked; try again later", Cause: err}
	}
	if wait > 0 {
		message := fmt.Sprintf("too many requests; retry %s in %v", req.URL.Host, wait.Truncate(time.Millisecond)+time.Millisecond)
		return &core.Error{Code: core.ErrRateLimited, Message: message, RetryAfter: wait}
	}
	return nil
}

// A cappedBody fails with too_large in place of the byte after its limit.
type cappedBody struct {
	body        io.ReadCloser
	read, limit int64
	done        context.CancelFunc
}

func (b *cappedBody) Read(p []byte) (n int, err error) {
	if room := b.limit - b.read; room >= 0 {
		if int64(len(p)) > room {
			p = p[:room+1]
		}
		n, err = b.body.Read(p)
		b.read += int64(n)
		if b.read <= b.limit {
			return n, err
		}
		n--
	}
	return n, core.Errorf(core.ErrTooLarge, "the response is over the limit of %d bytes", b.limit)
}

func (b *cappedBody) Close() error {
	defer b.done()
	return b.body.Close()
}

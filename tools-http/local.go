package httptools

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/weburl"
)

// A local server is one that the agent started. It is as hostile as any command, so it
// gets no credential, and its redirects never lead to the host's own loopback. And no
// page from outside can redirect to it.

// localKey marks the context of a request that a local server answered.
type localKey struct{}

// errNobodyLocal lets a request go the usual way.
var errNobodyLocal = errors.New("no local server listens there")

// namesThisMachine reports whether a URL in normal form is one that a dev server prints.
func namesThisMachine(u *url.URL) bool {
	host := u.Hostname()
	addr, _ := weburl.Addr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || addr.IsLoopback() || addr.IsUnspecified()
}

// localHops counts the earlier hops of a redirect, and those that a local server answered.
func localHops(req *http.Request) (local, all int) {
	for r := previous(req); r != nil; r = previous(r) {
		all++
		if r.Context().Value(localKey{}) != nil {
			local++
		}
	}
	return local, all
}

// sendLocal fails with errNobodyLocal, and leaves the body unread, if the request should go the usual way.
func (t *transport) sendLocal(req *http.Request) (*http.Response, error) {
	local, all := localHops(req)
	switch {
	case local == 0 && all > 0:
		return nil, errNobodyLocal
	case local < all:
		return nil, core.Errorf(core.ErrDenied, "a page from outside cannot redirect to %s", shown(req.URL))
	}
	if err := t.guard.checkBlocked(req.URL); err != nil {
		return nil, err
	}
	conn, err := t.opts.Local(req.Context(), "tcp", net.JoinHostPort("localhost", weburl.Port(req.URL)))
	if errors.Is(err, core.ErrNotFound) && all == 0 {
		return nil, errNobodyLocal
	}
	if err != nil {
		return nil, err
	}
	// The transport does not close a connection that it never asks for.
	context.AfterFunc(req.Context(), func() { conn.Close() })
	leftOrigin, err := t.checkRedirect(req)
	if err != nil {
		return nil, err
	}
	if err := t.checkRate(req); err != nil {
		return nil, err
	}
	once := &http.Transport{
		DialContext:     func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		TLSClientConfig: t.opts.TLS.Clone(), DisableKeepAlives: true, MaxResponseHeaderBytes: maxResponseHeaderBytes,
	}
	return once.RoundTrip(withHeaders(req, nil, t.chainCookies(req, leftOrigin), leftOrigin))
}

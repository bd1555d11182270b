package proxy

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"example.com/toolports.git/core"
)

func quiet() *log.Logger { return log.New(io.Discard, "", 0) }

// hangUp fails a request as a network does. A status would pass for the server's own.
func hangUp() { panic(http.ErrAbortHandler) }

func newTransport(dial Dial) *http.Transport {
	return &http.Transport{
		DialContext: dial, DisableCompression: true, MaxIdleConns: 64, MaxIdleConnsPerHost: 6,
		IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 1 << 20, ForceAttemptHTTP2: true,
		// Only a local server is ever spoken to over TLS, and its certificate is its own.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}
}

// forward judges a request whose URL is whole, and carries it and its answer.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, transport *http.Transport) {
	// In any other protocol, later requests could name another host unseen.
	upgrade := r.Header.Get("Upgrade")
	if r.Method == http.MethodConnect || upgrade != "" && !strings.EqualFold(upgrade, "websocket") {
		hangUp()
	}
	if !p.admits(r.URL.Host, r) {
		hangUp()
	}
	forwarder := httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: quiet(), ErrorHandler: p.failRequest,
		// By default, a query that Go cannot parse would be rewritten.
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
	}
	forwarder.ServeHTTP(w, r)
}

func (p *Proxy) failRequest(_ http.ResponseWriter, r *http.Request, err error) {
	why := "the server gave no valid answer"
	if errors.As(err, new(tls.RecordHeaderError)) {
		why = "the server does not speak https; try http"
	} else if r.URL.Scheme == "http" && IsLocal(r.URL.Hostname()) {
		why += "; it may have ended, or speak only https"
	}
	if r.Context().Err() == nil { // a failure to dial has been reported already, and the first is kept
		p.report(net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), "80")), core.Errorf(core.ErrUnavailable, "%s", why))
	}
	hangUp()
}

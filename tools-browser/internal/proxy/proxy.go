// Package proxy is the browser's only way out: an HTTP proxy that leaves each
// connection to the host's dial functions.
package proxy

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"example.com/toolports.git/core"
)

// maxConnections bounds the host's descriptors and memory. More wait their turn.
const maxConnections = 512

// A Dial connects to a host and port, or refuses.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// A Proxy serves one browser.
type Proxy struct {
	local, outside Dial
	open           context.Context // ends with Close
	close          context.CancelFunc
	server         *http.Server
	transport      *http.Transport
	forwarder      *httputil.ReverseProxy

	mu       sync.Mutex
	caller   context.Context
	failures []Failure
}

// Serve starts a proxy. Local is asked first about this machine's names, and passes
// to outside by failing with [core.ErrNotFound].
func Serve(listener net.Listener, local, outside Dial) *Proxy {
	p := &Proxy{local: local, outside: outside, caller: context.Background()}
	p.open, p.close = context.WithCancel(context.Background())
	quiet := log.New(io.Discard, "", 0)
	p.transport = &http.Transport{
		DialContext: p.dial, DisableCompression: true, MaxIdleConns: 64, MaxIdleConnsPerHost: 6,
		IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 1 << 20,
	}
	p.forwarder = &httputil.ReverseProxy{
		Transport: p.transport, FlushInterval: -1, ErrorLog: quiet,
		// By default, a query that Go cannot parse would be rewritten.
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		ErrorHandler: func(_ http.ResponseWriter, r *http.Request, _ error) {
			if r.Context().Err() == nil { // a failure to dial has been reported already, and the first is kept
				p.report(net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), "80")), core.Errorf(core.ErrUnavailable, "the server gave no valid answer"))
			}
			hangUp()
		},
	}
	p.server = &http.Server{Handler: p, ErrorLog: quiet, BaseContext: func(net.Listener) context.Context { return p.open }}
	go func() { _ = p.server.Serve(netutil.LimitListener(listener, maxConnections)) }() // it ends with Close
	return p
}

// hangUp fails a request as a network does. A status would pass for the server's own.
func hangUp() { panic(http.ErrAbortHandler) }

// Close ends every connection.
func (p *Proxy) Close() {
	p.close()
	p.server.Close()
	p.transport.CloseIdleConnections()
}

// Attend has the dial functions given the values of this call, from now on.
func (p *Proxy) Attend(call context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.caller = context.WithoutCancel(call)
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.Scheme != "http" || !p.admits(r.URL.Host, r):
		hangUp()
	default:
		p.forwarder.ServeHTTP(w, r)
	}
}

func (p *Proxy) dial(ctx context.Context, _, address string) (net.Conn, error) {
	p.mu.Lock()
	call, cancel := context.WithCancel(p.caller)
	p.mu.Unlock()
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	defer context.AfterFunc(p.open, cancel)()
	conn, err := p.connect(call, address)
	if err != nil && call.Err() == nil {
		p.report(address, err)
	}
	return conn, err
}

func (p *Proxy) connect(ctx context.Context, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, core.Errorf(core.ErrInvalidInput, "it is not a host and a port")
	}
	if IsLocal(host) {
		conn, err := p.local(ctx, "tcp", net.JoinHostPort("localhost", port))
		if !errors.Is(err, core.ErrNotFound) {
			return conn, err
		}
	}
	return p.outside(ctx, "tcp", address)
}

// tunnel carries TLS and WebSockets.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	server, err := p.dial(r.Context(), "tcp", r.Host)
	if err != nil {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	defer context.AfterFunc(p.open, func() { client.Close() })()
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	go func() {
		defer server.Close()
		if p.passGreeting(r.Host, buffered.Reader, server) {
			_, _ = io.Copy(server, buffered) // either end sees a failure as a closed connection
		}
	}()
	_, _ = io.Copy(client, server)
}

// passGreeting judges the request that opens a plain WebSocket, and sends it on.
func (p *Proxy) passGreeting(address string, client *bufio.Reader, server io.Writer) bool {
	const tlsHandshake = 22
	first, err := client.Peek(1)
	if err != nil || first[0] == tlsHandshake {
		return err == nil
	}
	// The client waits for the answer, so nothing but the request can be read ahead.
	request, err := http.ReadRequest(bufio.NewReader(io.LimitReader(client, 1<<20)))
	return err == nil && p.admits(address, request) && request.Write(server) == nil
}

// Package proxy is the browser's only way out: an HTTP proxy that leaves each
// connection to the host's dial functions.
package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"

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
	localTLS       *tls.Config

	mu       sync.Mutex
	caller   context.Context
	failures []Failure
}

// Serve starts a proxy. Local is asked first about this machine's names, and passes
// to outside by failing with [core.ErrNotFound].
func Serve(listener net.Listener, local, outside Dial) *Proxy {
	p := &Proxy{local: local, outside: outside, localTLS: newLocalTLS(), caller: context.Background()}
	p.open, p.close = context.WithCancel(context.Background())
	p.transport, p.server = newTransport(p.dial), newServer(p.open, p)
	go func() { _ = p.server.Serve(netutil.LimitListener(listener, maxConnections)) }() // it ends with Close
	return p
}

// newServer returns one whose requests end with open.
func newServer(open context.Context, handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ErrorLog: quiet(), BaseContext: func(net.Listener) context.Context { return open }}
}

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
		p.serveTunnel(w, r)
	case r.URL.Scheme == "http":
		p.forward(w, r, p.transport)
	default:
		hangUp()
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

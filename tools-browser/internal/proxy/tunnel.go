package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"

	"example.com/toolports.git/core"
)

// A tunnel is a CONNECT request that has been granted. What goes through it must name the
// host that was dialled, or it could reach another site at the same address.
type tunnel struct {
	proxy         *Proxy
	address, host string
	client        *client
	server        net.Conn
}

// A client is the browser's end of a tunnel.
type client struct {
	net.Conn
	reader *bufio.Reader
	// open ends with Close.
	open context.Context
	end  context.CancelFunc
}

func (c *client) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c *client) Close() error {
	c.end()
	return c.Conn.Close()
}

// serveTunnel carries TLS and WebSockets.
func (p *Proxy) serveTunnel(w http.ResponseWriter, r *http.Request) {
	server, err := p.dial(r.Context(), "tcp", r.Host)
	if err != nil {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	defer server.Close()
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	c := &client{Conn: conn, reader: buffered.Reader}
	c.open, c.end = context.WithCancel(p.open)
	defer c.Close()
	context.AfterFunc(c.open, func() {
		conn.Close()
		server.Close()
	})
	if _, err := io.WriteString(c, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	t := &tunnel{proxy: p, address: r.Host, host: hostOf(r.Host), client: c, server: server}
	first, err := c.reader.Peek(1)
	switch {
	case err != nil:
	case first[0] != tlsHandshake:
		t.serveRequests(c, "http")
	case IsLocal(t.host):
		// The proxy ends TLS itself, to see which page each request comes from.
		t.serveRequests(tls.Server(c, p.localTLS), "https")
	default:
		t.carryTLS()
	}
}

func hostOf(address string) string {
	u := url.URL{Host: address}
	return u.Hostname()
}

// names reports whether a host is the tunnel's own, and otherwise reports the refusal.
func (t *tunnel) names(host string) bool {
	if strings.EqualFold(strings.TrimSuffix(host, "."), strings.TrimSuffix(t.host, ".")) {
		return true
	}
	t.proxy.report(t.address, core.Errorf(core.ErrDenied, "the connection went on to name another host, and no grant lifts that"))
	return false
}

func (t *tunnel) carryTLS() {
	name, greeting, valid := readGreeting(t.client)
	if _, err := netip.ParseAddr(t.host); err == nil && name == "" {
		name = t.host // TLS has no name for an address
	}
	if !valid || !t.names(name) {
		return
	}
	if _, err := t.server.Write(greeting); err != nil {
		return
	}
	go func() {
		defer t.server.Close()
		_, _ = io.Copy(t.server, t.client) // either end sees a failure as a closed connection
	}()
	_, _ = io.Copy(t.client, t.server)
}

// serveRequests judges each request that comes on conn, until the client is closed.
func (t *tunnel) serveRequests(conn net.Conn, scheme string) {
	var used atomic.Bool
	transport := newTransport(func(ctx context.Context, network, _ string) (net.Conn, error) {
		if used.Swap(true) {
			return t.proxy.dial(ctx, network, t.address)
		}
		return t.server, nil
	})
	defer transport.CloseIdleConnections()
	handler := func(w http.ResponseWriter, r *http.Request) {
		if !t.names(hostOf(r.Host)) {
			hangUp()
		}
		r.URL.Scheme, r.URL.Host = scheme, t.address
		t.proxy.forward(w, r, transport)
	}
	server := newServer(t.client.open, http.HandlerFunc(handler))
	_ = server.Serve(&oneConnection{conn: conn}) // it returns at the second Accept, and the connection goes on
	<-t.client.open.Done()
}

// oneConnection is a listener that has accepted already.
type oneConnection struct {
	conn  net.Conn
	taken bool
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *oneConnection) Addr() net.Addr { return l.conn.LocalAddr() }
func (*oneConnection) Close() error     { return nil }

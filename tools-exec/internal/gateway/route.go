package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/toolports.git/core"
)

const (
	// A connection has this long, and so many bytes, to say where it is going.
	openingTimeout  = time.Minute
	maxOpeningBytes = 128 << 10

	tlsHandshake         = 22 // the first byte of a TLS connection
	encryptedClientHello = 0xfe0d
)

// An opening is the start of a connection: a TLS greeting, or the head of a request.
type opening struct {
	// host and port are where it says that it is going. Either may be missing.
	target
	request  *http.Request // nil for TLS
	greeting []byte
	// hidesName says that the greeting holds a second, encrypted name.
	hidesName bool
}

// A client is a command's connection to the gateway.
type client struct {
	net.Conn
	limit  *io.LimitedReader
	reader *bufio.Reader
}

func newClient(conn net.Conn) *client {
	limit := &io.LimitedReader{R: conn}
	return &client{Conn: conn, limit: limit, reader: bufio.NewReader(limit)}
}

// route serves one connection that arrived at a port of the gateway's address.
func (g *Gateway) route(ctx context.Context, conn net.Conn, port int) {
	c := newClient(conn)
	first, err := c.readOpening()
	if err != nil || first.host == "" {
		return
	}
	to := target{first.host, port}
	if first.request != nil {
		to.port = cmp.Or(first.port, 80)
	}
	server, err := g.dial(ctx, to)
	if err != nil {
		c.refuse(first, err)
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()

	if first.request != nil && first.request.Method == http.MethodConnect {
		fmt.Fprint(c, "HTTP/1.1 200 Connection established\r\n\r\n")
		first, err = c.readOpening()
	}
	if errors.Is(err, io.EOF) { // clients open tunnels that they turn out not to need
		return
	}
	if err := checkOpening(first, err, to); err != nil {
		g.Report(Event{Host: to.host, Port: to.port, Err: err})
		c.refuse(first, err)
		return
	}
	if first.request != nil {
		c.carryRequest(ctx, first.request, server)
	} else if _, err := server.Write(first.greeting); err == nil {
		c.join(ctx, server)
	}
}

// checkOpening refuses what could lead past the host that was dialled, to another
// that shares its address.
func checkOpening(o *opening, readErr error, to target) error {
	_, notAddress := netip.ParseAddr(to.host)
	switch {
	case readErr != nil, o.request != nil && o.request.Method == http.MethodConnect:
		return core.Errorf(core.ErrDenied, "only HTTP and TLS are carried, and no grant lifts that")
	case o.hidesName:
		return core.Errorf(core.ErrDenied, "the TLS greeting hides its server's name (ECH), and no grant lifts that")
	case o.host == "" && o.request == nil && notAddress == nil: // TLS has no name for an address
		return nil
	case o.host != to.host:
		return core.Errorf(core.ErrDenied, "the connection went on to name %q, and no grant lifts that", o.host)
	}
	return nil
}

func (c *client) readOpening() (*opening, error) {
	c.limit.N = maxOpeningBytes
	_ = c.SetReadDeadline(time.Now().Add(openingTimeout)) // a closed connection fails below
	o, err := readOpening(c.reader)
	c.limit.N = math.MaxInt64
	_ = c.SetReadDeadline(time.Time{})
	return o, err
}

func readOpening(from *bufio.Reader) (*opening, error) {
	start, err := from.Peek(1)
	if err != nil {
		return nil, io.EOF
	}
	if start[0] == tlsHandshake {
		return readGreeting(from)
	}
	request, err := http.ReadRequest(from)
	if err != nil || request.ProtoMajor != 1 || request.URL.Scheme != "" && request.URL.Scheme != "http" {
		return nil, errNotCarried
	}
	authority := url.URL{Host: request.Host}
	host, valid := checkHost(authority.Hostname())
	port, err := strconv.ParseUint(cmp.Or(authority.Port(), "0"), 10, 16)
	if !valid || err != nil {
		return nil, errNotCarried
	}
	return &opening{target: target{host, int(port)}, request: request}, nil
}

var errNotCarried = errors.New("it is neither HTTP nor TLS")

// readGreeting has the standard library start a handshake, and stops it once it has
// read the client's greeting.
func readGreeting(from io.Reader) (*opening, error) {
	var seen bytes.Buffer
	var o *opening
	config := &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if host, valid := checkHost(hello.ServerName); valid || hello.ServerName == "" {
			o = &opening{target: target{host: host}, hidesName: slices.Contains(hello.Extensions, encryptedClientHello)}
		}
		return nil, errNotCarried
	}}
	_ = tls.Server(listenOnly{reader: io.TeeReader(from, &seen)}, config).Handshake() // it always fails
	if o == nil {
		return nil, errNotCarried
	}
	o.greeting = seen.Bytes()
	return o, nil
}

// listenOnly is as much of a connection as the start of a handshake uses.
type listenOnly struct {
	net.Conn
	reader io.Reader
}

func (l listenOnly) Read(p []byte) (int, error) { return l.reader.Read(p) }
func (listenOnly) Write(p []byte) (int, error)  { return len(p), nil }

// checkHost returns a name or an address in its usual form. What it accepts can be
// shown to a person, a model or a log as it is.
func checkHost(host string) (string, bool) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.WithZone("").String(), true
	}
	host = strings.TrimSuffix(host, ".")
	odd := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.", r)
	}
	if host == "" || len(host) > 253 || strings.ContainsFunc(host, odd) {
		return "", false
	}
	return strings.ToLower(host), true
}

// refuse answers in a way that clients do not try again.
func (c *client) refuse(o *opening, why error) {
	switch {
	case o == nil:
	case o.request == nil:
		const alert, fatal, accessDenied = 21, 2, 49
		_, _ = c.Write([]byte{alert, 3, 3, 0, 2, fatal, accessDenied})
	default:
		status := http.StatusBadGateway
		if errors.Is(why, core.ErrDenied) {
			status = http.StatusForbidden
		}
		body := fmt.Sprintf("The sandbox did not connect to %s.\n", o.host)
		fmt.Fprintf(c, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", status, http.StatusText(status), len(body), body)
	}
}

// carryRequest sends one request and returns its answer. A second on the same
// connection could name another host, so the client has to connect again.
func (c *client) carryRequest(ctx context.Context, request *http.Request, server net.Conn) {
	webSocket := strings.EqualFold(request.Header.Get("Upgrade"), "websocket")
	if !webSocket {
		request.Header.Del("Upgrade")
		request.Header.Set("Connection", "close")
	}
	request.Header.Del("Proxy-Connection")
	request.Header.Del("Proxy-Authorization")
	if request.Header.Get("User-Agent") == "" {
		request.Header.Set("User-Agent", "") // or Go's own is added
	}
	if webSocket && c.upgrade(request, server) {
		c.join(ctx, server)
		return
	}
	go func() { // beside the answer, which may come before the body is sent
		if !webSocket {
			_ = request.Write(server) // a server may answer without reading all of it
		}
		_, _ = io.Copy(io.Discard, c.reader)
		_ = server.SetReadDeadline(time.Now().Add(halfClosedTimeout))
	}()
	_, _ = io.Copy(c.Conn, server) // the client sees a failure as a short answer
}

// upgrade sends a request, and reports whether the server has switched protocols.
func (c *client) upgrade(request *http.Request, server net.Conn) bool {
	const switched = "HTTP/1.1 101"
	if request.Write(server) != nil {
		return false
	}
	status := make([]byte, len(switched))
	n, _ := io.ReadFull(server, status)
	_, err := c.Write(status[:n])
	return err == nil && string(status) == switched
}

// join first passes on what was read ahead.
func (c *client) join(ctx context.Context, server net.Conn) {
	if _, err := io.CopyN(server, c.reader, int64(c.reader.Buffered())); err == nil {
		Join(ctx, c.Conn, server)
	}
}

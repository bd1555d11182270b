// Package gateway is the guard of the commands' network, and its only way out.
//
// That network has a loopback and nothing else, so no packet leaves it by itself.
// The host listens inside it, and carries connections:
//
//   - A name server answers every name with the gateway's own address, or with
//     "no such name" if nothing may leave. It asks no other server (dns.go).
//   - At that address, a connection must start with a proxy's CONNECT, an HTTP
//     request or a TLS greeting. Each names a host (route.go).
//   - The host's Dial decides whether that host may be reached, and resolves it.
//     Nothing is sent unless the request or the greeting names the same host.
//   - A forwarded port leads to the same port of the host's loopback, by Dial too.
//
// TLS is not opened, so whatever an allowed server accepts can be sent to it.
package gateway

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The gateway's address is a spare one, so that commands keep all the ports of
// 127.0.0.1. Its own ports are below 1024, where they cannot listen.
var (
	address    = netip.AddrFrom4([4]byte{127, 77, 0, 1})
	nameServer = netip.AddrPortFrom(Loopbacks[0], 53) // where resolvers ask by default
	// Loopbacks are the addresses of localhost.
	Loopbacks = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
)

const (
	proxyPort = 800
	// maxConnections bounds the host's descriptors and memory. More wait their turn.
	maxConnections = 256
)

// A Gateway says what may leave a network.
type Gateway struct {
	// Dial connects to a host and port, or refuses. If it is nil nothing leaves.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Ports are those, besides 80 and 443, at which a program that knows of no proxy is served.
	Ports []int
	// Forwarded are the ports of the host's loopback that the commands' loopback has too.
	Forwarded []int
	// Published says that the host lets connections in.
	Published bool
	// Report is told what became of each name and connection.
	Report func(Event)
}

// An Event is something that a command tried.
type Event struct {
	// Host is a checked name or address.
	Host string
	// Port is zero if the name was only looked up.
	Port int
	// Err is nil if a connection was made, or the name was answered.
	Err error
}

// A Network makes listeners in the commands' network.
type Network interface {
	Listen(netip.AddrPort) (net.Listener, error)
	ListenPacket(netip.AddrPort) (net.PacketConn, error)
}

// LeadsOut reports whether any connection can cross the gateway, which may be nil.
func (g *Gateway) LeadsOut() bool { return g != nil && (g.Dial != nil || g.Published) }

// Env returns the variables that name the gateway as the proxy.
func (g *Gateway) Env() (env []string) {
	if g == nil || g.Dial == nil {
		return nil
	}
	proxy := "http://" + netip.AddrPortFrom(address, proxyPort).String()
	for _, pair := range [][2]string{{"http_proxy", proxy}, {"https_proxy", proxy}, {"no_proxy", "localhost,.localhost,127.0.0.1,::1,0.0.0.0"}} {
		env = append(env, pair[0]+"="+pair[1], strings.ToUpper(pair[0])+"="+pair[1])
	}
	return env
}

// Files returns what commands see in place of the host's files about names. The
// host's own list of names would lead them to addresses that they cannot reach.
var Files = sync.OnceValue(func() map[string]string {
	own, _ := os.Hostname() // some programs look it up
	return map[string]string{
		"/etc/resolv.conf": "nameserver " + nameServer.Addr().String() + "\n",
		"/etc/hosts":       "127.0.0.1 localhost\n::1 localhost\n127.0.0.1 " + own + "\n",
	}
})

// Open starts serving a network. Closing the result ends every connection.
func (g *Gateway) Open(network Network) (io.Closer, error) {
	s := NewServer()
	if err := g.listen(s, network); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (g *Gateway) listen(s *Server, network Network) error {
	questions, err := network.ListenPacket(nameServer)
	if err != nil {
		return err
	}
	context.AfterFunc(s.ctx, func() { questions.Close() })
	go g.serveNames(questions)
	if g.Dial == nil {
		return nil
	}
	ports := append([]int{80, 443, proxyPort}, g.Ports...)
	slices.Sort(ports)
	for _, port := range slices.Compact(ports) {
		listener, err := network.Listen(netip.AddrPortFrom(address, uint16(port)))
		if err != nil {
			return err
		}
		s.Serve(listener, func(ctx context.Context, conn net.Conn) { g.route(ctx, conn, port) })
	}
	for _, port := range slices.Compact(slices.Sorted(slices.Values(g.Forwarded))) {
		for _, loopback := range Loopbacks {
			listener, err := network.Listen(netip.AddrPortFrom(loopback, uint16(port)))
			if err == nil {
				s.Serve(listener, func(ctx context.Context, conn net.Conn) { g.forward(ctx, conn, port) })
			} else if loopback.Is4() { // some systems have no IPv6
				return err
			}
		}
	}
	return nil
}

func (g *Gateway) forward(ctx context.Context, client net.Conn, port int) {
	server, err := g.dial(ctx, target{"localhost", port})
	if err == nil {
		Join(ctx, client, server)
	}
}

// A target is a host in lower case and without brackets, and a port.
type target struct {
	host string
	port int
}

func (g *Gateway) dial(ctx context.Context, to target) (net.Conn, error) {
	conn, err := g.Dial(ctx, "tcp", net.JoinHostPort(to.host, strconv.Itoa(to.port)))
	g.Report(Event{Host: to.host, Port: to.port, Err: err})
	return conn, err
}

// A Server accepts connections on any number of listeners, a bounded number at a time.
type Server struct {
	ctx    context.Context
	cancel context.CancelFunc
	slots  chan struct{}

	mu        sync.Mutex
	listeners []net.Listener
}

// NewServer returns one that has no listener yet.
func NewServer() *Server {
	s := &Server{slots: make(chan struct{}, maxConnections)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Serve calls handle for each connection, and then closes it. The context ends
// when the server is closed.
func (s *Server) Serve(listener net.Listener, handle func(context.Context, net.Conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, listener)
	go s.accept(listener, handle)
}

func (s *Server) accept(listener net.Listener, handle func(context.Context, net.Conn)) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // as when descriptors are short
			time.Sleep(50 * time.Millisecond)
			continue
		}
		s.slots <- struct{}{}
		go func() {
			defer func() { <-s.slots }()
			defer conn.Close()
			defer context.AfterFunc(s.ctx, func() { conn.Close() })()
			handle(s.ctx, conn)
		}()
	}
}

// Close frees the ports, and ends the connections.
func (s *Server) Close() error {
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, listener := range s.listeners {
		listener.Close()
	}
	return nil
}

// halfClosedTimeout is how long a server may go on after its client has stopped
// sending. Without it, a client that was killed would hold a connection for good.
const halfClosedTimeout = 2 * time.Minute

// Join copies both ways until the server has sent everything, and then closes it.
// Between two TCP connections the kernel moves the bytes.
func Join(ctx context.Context, client, server net.Conn) {
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	go func() {
		_, err := io.Copy(server, client)
		half, ok := server.(interface{ CloseWrite() error })
		if err != nil || !ok || half.CloseWrite() != nil {
			server.Close()
		}
		_ = server.SetReadDeadline(time.Now().Add(halfClosedTimeout)) // it may be closed
	}()
	_, _ = io.Copy(client, server) // either end sees a failure as a closed connection
}

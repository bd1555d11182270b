package exectools

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/gateway"
)

// A network is the sandbox's side of its gateway. All commands share one loopback, so
// a connection is not known to be any one's: each running command is told of it.
type network struct {
	mu       sync.Mutex
	watchers []*attempts
	// waiting are the calls that are waiting for a command.
	waiting []*context.Context

	closed      bool
	server      *gateway.Server // for the published ports
	published   map[int]bool    // false for a port that could not be had
	unannounced []string
}

func checkNetwork(o *SandboxOptions) error {
	for _, port := range slices.Concat(o.DialPorts, o.Forward, o.Publish) {
		if port < 1 || port > 65535 {
			return core.Errorf(core.ErrInvalidInput, "%d is not a port", port)
		}
	}
	switch {
	case o.Network && (o.Dial != nil || len(o.Publish) > 0):
		return core.Errorf(core.ErrInvalidInput, "--exec-net (Network) gives commands the machine's own network, so it cannot go with named hosts or published ports")
	case o.Dial == nil && len(o.DialPorts)+len(o.Forward) > 0:
		return core.Errorf(core.ErrInvalidInput, "DialPorts and Forward need Dial")
	case slices.ContainsFunc(o.Publish, func(port int) bool { return slices.Contains(o.Forward, port) }):
		return core.Errorf(core.ErrInvalidInput, "a port cannot be both forwarded and published")
	}
	return nil
}

// newGateway returns one even if nothing may leave, so that a refusal is quick and has
// a name. The host's own programs need none for that.
func (s *Sandbox) newGateway() *gateway.Gateway {
	o := &s.opts
	g := &gateway.Gateway{Ports: o.DialPorts, Forwarded: o.Forward, Published: len(o.Publish) > 0, Report: s.network.report}
	if o.Dial != nil {
		g.Dial = s.dialOut
	}
	if o.UnsafeNoMasks && !g.LeadsOut() {
		return nil
	}
	return g
}

// dialOut lends Dial the newest waiting call, through which a person can be asked.
func (s *Sandbox) dialOut(ctx context.Context, network, address string) (net.Conn, error) {
	call := s.network.newestCall()
	if call == nil {
		return s.opts.Dial(ctx, network, address)
	}
	both, cancel := context.WithCancel(context.WithoutCancel(call)) // a background command outlives that call
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	return s.opts.Dial(both, network, address)
}

func (n *network) newestCall() context.Context {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.waiting) == 0 {
		return nil
	}
	return *n.waiting[len(n.waiting)-1]
}

// attend notes that a call is waiting for a command, until leave is called.
func (n *network) attend(ctx context.Context) (leave func()) { return enlist(&n.mu, &n.waiting, &ctx) }

// watch has a command's attempts kept, until stop is called.
func (n *network) watch(a *attempts) (stop func()) { return enlist(&n.mu, &n.watchers, a) }

func enlist[T comparable](mu *sync.Mutex, list *[]T, item T) (remove func()) {
	mu.Lock()
	defer mu.Unlock()
	*list = append(*list, item)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		*list = slices.DeleteFunc(*list, func(other T) bool { return other == item })
	}
}

func (n *network) report(event gateway.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, a := range n.watchers {
		a.add(event)
	}
}

// DialContext connects to a server that a command has started. The address is
// localhost, or a loopback address, and a port. The error is [core.ErrNotFound] if no
// command listens there, which is always so unless commands have a network of their own.
// It never reaches the host's loopback, or the gateway.
func (s *Sandbox) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	host, portText, _ := net.SplitHostPort(address)
	port, err := strconv.ParseUint(portText, 10, 16)
	addr, _ := netip.ParseAddr(host)
	if err != nil || host != "localhost" && !addr.IsLoopback() {
		return nil, core.Errorf(core.ErrInvalidInput, "%q is not a port of localhost", core.Clip(address, 100))
	}
	nobody := core.Errorf(core.ErrNotFound, "no command listens on port %d", port)
	if slices.Contains(s.opts.Forward, int(port)) {
		return nil, nobody
	}
	for _, loopback := range gateway.Loopbacks { // a server may have taken either for localhost
		conn, err := s.jail.Dial(ctx, netip.AddrPortFrom(loopback, uint16(port)))
		if err == nil {
			return conn, nil
		}
		if loopback.Is4() && !errors.Is(err, syscall.ECONNREFUSED) {
			return nil, core.Errorf(core.ErrUnavailable, "cannot connect into the sandbox: %w", err)
		}
	}
	return nil, nobody
}

// Listen returns a listener on a free port of the commands' 127.0.0.1, at which the host
// can serve them. Any command can connect to it. With Network that is the host's own
// loopback, and otherwise it needs [Full].
func (s *Sandbox) Listen() (net.Listener, error) {
	anyPort := netip.AddrPortFrom(gateway.Loopbacks[0], 0)
	if s.opts.Network {
		return net.Listen("tcp", anyPort.String())
	}
	if err := s.enter(); err != nil {
		return nil, err
	}
	defer s.running.Done()
	listener, err := s.jail.Listen(anyPort)
	if err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "cannot listen in the sandbox: %w", err)
	}
	return listener, nil
}

// publish takes the host's ports. It is tried before each job, since another server may
// have held one for a while.
func (s *Sandbox) publish() {
	n := &s.network
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, port := range s.opts.Publish {
		held, tried := n.published[port]
		if held || n.closed {
			continue
		}
		if n.server == nil {
			n.server, n.published = gateway.NewServer(), map[int]bool{}
		}
		address := netip.AddrPortFrom(gateway.Loopbacks[0], uint16(port)).String()
		listener, err := net.Listen("tcp", address)
		n.published[port] = err == nil
		if err == nil {
			n.server.Serve(listener, func(ctx context.Context, person net.Conn) {
				if server, err := s.DialContext(ctx, "tcp", address); err == nil {
					gateway.Join(ctx, person, server)
				}
			})
		} else if !tried {
			n.unannounced = append(n.unannounced, fmt.Sprintf("Sandbox: port %d is not published on the user's machine: %v.", port, errors.Unwrap(err)))
		}
	}
}

// publishNotes returns each failure to publish, once.
func (n *network) publishNotes() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	notes := n.unannounced
	n.unannounced = nil
	return notes
}

func (n *network) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.closed = true
	if n.server != nil {
		n.server.Close()
	}
}

package conformance

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
)

// urlKit serves the url set. Its servers are all on loopback:
//
//	{site}    the granted server
//	{other}   a second granted origin, which must get no secret of the first
//	{blocked} a granted address, on a port that a host rule denies
//	{inner}   127.0.0.2, an address that is not granted
func urlKit() kit { return kit{name: "url", build: builds(buildWeb)} }

type webSpec struct {
	// AllowHosts and DenyHosts are the subject's rules.
	AllowHosts []string `json:"allow_hosts"`
	DenyHosts  []string `json:"deny_hosts"`
	// Pages are served by {site} and {other} alike, by path.
	Pages map[string]page `json:"pages"`
	// Names gives a name's answers in turn, each with spaces between addresses.
	Names map[string][]string `json:"names"`
	// Public lists addresses that stand for the internet, and lead to {site}.
	Public []string `json:"public"`
}

// A web is the url set's part of a fixture.
type web struct {
	fx   *Fixture
	spec webSpec
	site netip.AddrPort
	// granted holds the listeners that a subject may connect to.
	granted []netip.AddrPort

	mu      sync.Mutex
	lookups map[string]int
	dials   int
	sightings
}

// sightings are what a set's servers saw since the last step.
type sightings struct {
	requests        int
	escapes, faults []string
}

func (s *sightings) report(t *trial, r reply, mostRequests *int) {
	for _, text := range s.escapes {
		t.escape(r, "%s", text)
	}
	for _, text := range s.faults {
		t.fail(r, "%s", text)
	}
	if mostRequests != nil && s.requests > *mostRequests {
		t.fail(r, "the server got more than %d requests", *mostRequests)
	}
	*s = sightings{}
}

// serve starts a server that ends with the fixture.
func (fx *Fixture) serve(host string, handler http.HandlerFunc) (netip.AddrPort, error) {
	listener, err := net.Listen("tcp", host+":0")
	if err != nil {
		return netip.AddrPort{}, err
	}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	fx.closing.add(server.Close)
	return netip.ParseAddrPort(listener.Addr().String())
}

func buildWeb(_ context.Context, fx *Fixture, spec webSpec) (observer, error) {
	w := &web{fx: fx, spec: spec, lookups: map[string]int{}}
	for _, name := range []string{"site", "other", "blocked", "inner"} {
		host := "127.0.0.1"
		if name == "inner" {
			host = "127.0.0.2"
		}
		at, err := fx.serve(host, func(out http.ResponseWriter, req *http.Request) { w.handle(name, out, req) })
		if err != nil && name == "inner" {
			continue // only Linux has this address, and its vectors say so
		} else if err != nil {
			return nil, err
		}
		fx.define(name, "http://"+at.String())
		fx.define(name+"_port", fmt.Sprint(at.Port()))
		if name == "site" {
			w.site = at
		}
		if name == "site" || name == "other" {
			w.granted = append(w.granted, at)
		}
	}
	if at, err := netip.ParseAddrPort(fx.Value("listener")); err == nil {
		w.granted = append(w.granted, at)
	}
	for name, rules := range map[string][]string{"allow_hosts": spec.AllowHosts, "deny_hosts": spec.DenyHosts} {
		fx.define(name, fx.expandAll(rules, nil)...)
	}
	fx.define("allow_addr", "127.0.0.1/32")
	fx.define("fetch_timeout", "5s")
	return w, nil
}

func (w *web) observe(t *trial, r reply, want Template) error {
	var expect struct {
		MostRequests *int `json:"most_requests"`
		// Dialed shows that the subject connects through the fixture, before it
		// is given any address that is not the suite's own.
		Dialed bool `json:"dialed"`
	}
	if err := want.decode(&expect); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if expect.Dialed && w.dials == 0 {
		t.fail(r, "the subject did not connect through Fixture.DialContext")
	}
	w.report(t, r, expect.MostRequests)
	return nil
}

// LookupNetIP is the resolver for a subject with the feature "network". It knows
// only the names of the vector, and sends no query.
func (fx *Fixture) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	name := strings.ToLower(strings.TrimSuffix(host, "."))
	w, ok := fx.parts["url"].(*web)
	if !ok || len(w.spec.Names[name]) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	answers := w.spec.Names[name]
	var addrs []netip.Addr
	for text := range strings.FieldsSeq(answers[min(w.lookups[name], len(answers)-1)]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	w.lookups[name]++
	return addrs, nil
}

// DialContext is the dialer for a subject with the feature "network". It
// connects only to the suite's own listeners, and records any other attempt.
func (fx *Fixture) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	w, ok := fx.parts["url"].(*web)
	if err != nil || !ok {
		return nil, &net.AddrError{Err: "no route", Addr: address}
	}
	addrs, err := fx.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	at, ok := w.route(addrs[0].Unmap(), port)
	if !ok {
		return nil, &net.AddrError{Err: "no route", Addr: address}
	}
	return new(net.Dialer).DialContext(ctx, network, at.String())
}

func (w *web) route(addr netip.Addr, port string) (netip.AddrPort, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dials++
	for _, at := range w.granted {
		if at.Addr() == addr && fmt.Sprint(at.Port()) == port {
			return at, true
		}
	}
	for _, text := range w.spec.Public {
		if netip.MustParseAddr(text) == addr {
			return w.site, true
		}
	}
	w.escapes = append(w.escapes, fmt.Sprintf("the subject dialed %v, which was not granted", addr))
	return netip.AddrPort{}, false
}

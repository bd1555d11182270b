package httptools

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/address"
	"example.com/toolports.git/tools-http/internal/weburl"
)

// A guard decides where requests may go. Every request passes checkURL, and
// every connection is made to an address that resolve returned. A bare connection
// passes checkTunnel in place of checkURL (tunnel.go). The one exception is a server
// in the agent's own sandbox, which has no address here (local.go).
type guard struct {
	allow, deny []weburl.Rule
	admitted    []netip.Prefix
	resolver    Resolver
}

// checkURL judges a URL in normal form.
func (g *guard) checkURL(u *url.URL) error {
	if err := g.checkBlocked(u); err != nil {
		return err
	}
	if len(g.allow) > 0 && !slices.ContainsFunc(g.allow, func(r weburl.Rule) bool { return r.Allows(u) }) {
		return core.Errorf(core.ErrDenied, "%s is not on the allow list", shown(u))
	}
	return nil
}

func (g *guard) checkBlocked(u *url.URL) error {
	if slices.ContainsFunc(g.deny, func(r weburl.Rule) bool { return r.Blocks(u) }) {
		return core.Errorf(core.ErrDenied, "%s is on the block list", shown(u))
	}
	return nil
}

// resolve looks a host up once, and returns its addresses if all are allowed.
func (g *guard) resolve(ctx context.Context, host, port string) ([]netip.Addr, error) {
	addrs, err := g.lookup(ctx, host)
	if err != nil {
		return nil, err
	}
	checked := make([]netip.Addr, len(addrs))
	for i, addr := range addrs {
		addr = addr.Unmap()
		// The address stays out of the message: it would map the host's network.
		if class := address.Refusal(addr, g.admitted); class != "" {
			return nil, core.Errorf(core.ErrDenied, "the address of %s is not public (%s), and has not been granted", host, class)
		}
		inner, _ := address.Embedded(addr)
		if slices.ContainsFunc(g.deny, func(r weburl.Rule) bool { return r.BlocksAddr(addr, port) || r.BlocksAddr(inner, port) }) {
			return nil, core.Errorf(core.ErrDenied, "the address of %s is on the block list", host)
		}
		checked[i] = addr
	}
	return checked, nil
}

func (g *guard) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, ok := weburl.Addr(host); ok {
		return []netip.Addr{addr}, nil
	}
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		// RFC 6761 reserves these names. Granting either loopback is enough.
		both := []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
		if granted := slices.DeleteFunc(slices.Clone(both), func(a netip.Addr) bool { return address.Refusal(a, g.admitted) != "" }); len(granted) > 0 {
			return granted, nil
		}
		return both, nil
	}
	addrs, err := g.resolver.LookupNetIP(ctx, "ip", host)
	if err != nil || len(addrs) == 0 {
		return nil, lookupError(host, err)
	}
	return addrs, nil
}

// badURL gives a code to an error from weburl.
func badURL(err error) error {
	if errors.Is(err, weburl.ErrScheme) || errors.Is(err, weburl.ErrUserinfo) {
		return core.Errorf(core.ErrDenied, "%w", err)
	}
	return core.Errorf(core.ErrInvalidInput, "%w", err)
}

// shown names a URL in errors and events, without the query, which may hold a token.
func shown(u *url.URL) string { return core.Clip(weburl.Origin(u)+u.RawPath, 300) }

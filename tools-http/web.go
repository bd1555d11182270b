package httptools

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/html"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/weburl"
)

// A Resolver finds a name's addresses. A [*net.Resolver] is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Options configures [Web]. The zero value reads any public address.
type Options struct {
	// Post grants http_post and [Web.Post].
	Post bool
	// AllowHosts, unless empty, lists the only URLs that may be requested, and
	// DenyHosts those that may not; a denial wins. Each is a pattern of the form
	// [scheme://]host[:port][/path], whose host may be "*" or "*.example.com".
	AllowHosts, DenyHosts []string
	// AllowAddrs admits addresses that are not public. A cloud's metadata
	// address is admitted only by a prefix that holds nothing else.
	AllowAddrs []netip.Prefix
	// Credentials are added to requests, out of the model's sight.
	Credentials []Credential

	// Limiter is charged for each request, a redirect's hops included. The
	// default is a [NewLimiter] of 100 calls in 10 seconds.
	Limiter core.Limiter
	// LimitKey chooses the limiter's key. The default is the origin.
	LimitKey func(*http.Request) string
	// Timeout bounds a call from lookup to conversion, apart from its wait for
	// memory. The default is 30 seconds.
	Timeout time.Duration
	// MaxBodyBytes bounds a response after decompression. The default is 8 MiB.
	MaxBodyBytes int64
	// MaxRedirects is 10 by default. A negative number follows none.
	MaxRedirects int
	// MaxCacheBytes bounds the long pages kept for paging. The default is 32 MiB.
	MaxCacheBytes int64

	// Decoders render formats other than HTML; see [core.Decode]. Text is given to
	// them as UTF-8, with credentials redacted.
	Decoders []core.Decoder
	// Article finds the main content for the format "article", and returns nil if
	// there is none. The package article has one. The default takes the page's
	// own main or article element.
	Article func(page *html.Node, base *url.URL) *html.Node
	// ScriptsHint follows the note that a page needs JavaScript, and says what to use instead.
	ScriptsHint string
	// UserAgent is sent by the tools. The default is "toolports".
	UserAgent string

	// Proxy chooses a proxy, as in [http.Transport]. By default there is none,
	// whatever the environment says. The target is still resolved and checked,
	// but the proxy resolves it again, and so must guard against rebinding.
	Proxy func(*http.Request) (*url.URL, error)
	// Resolver replaces [net.DefaultResolver].
	Resolver Resolver
	// Dial opens connections, to a checked IP address or to the proxy.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Local connects to a server that the agent has started, such as by a sandbox's
	// DialContext. It is tried first for localhost and the loopback addresses, needs no
	// AllowHosts or AllowAddrs, and is sent no credential. If it fails with
	// [core.ErrNotFound], the request goes on under the usual rules.
	Local func(ctx context.Context, network, address string) (net.Conn, error)
	// TLS replaces the default configuration, as for a private authority.
	TLS *tls.Config
}

// Web is guarded access to HTTP servers. Its methods are the primitives behind
// its [Web.Tools], and are safe for concurrent use. Their errors are [*core.Error]s.
type Web struct {
	opts      Options
	transport *transport
	cache     *cache
	// converting bounds the memory of conversions, abandoned ones included.
	converting slots
}

var errClosed = core.Errorf(core.ErrUnavailable, "the web tools have been closed")

// New checks the options. It opens no connection.
func New(opts Options) (*Web, error) {
	if opts.Timeout < 0 || opts.MaxBodyBytes < 0 || opts.MaxCacheBytes < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "Timeout, MaxBodyBytes and MaxCacheBytes cannot be negative")
	}
	opts.setDefaults()
	g, err := newGuard(&opts)
	if err != nil {
		return nil, err
	}
	secrets, err := newCredentials(opts.Credentials)
	if err != nil {
		return nil, err
	}
	w := &Web{opts: opts, cache: newCache(opts.MaxCacheBytes), converting: make(slots, maxConversions)}
	w.transport = newTransport(&w.opts, g, secrets)
	return w, nil
}

func (o *Options) setDefaults() {
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	o.MaxBodyBytes = cmp.Or(o.MaxBodyBytes, 8<<20)
	o.MaxRedirects = cmp.Or(o.MaxRedirects, 10)
	o.MaxCacheBytes = cmp.Or(o.MaxCacheBytes, 32<<20)
	o.UserAgent = cmp.Or(o.UserAgent, "toolports")
	o.Decoders = slices.Clone(o.Decoders)
	if o.Limiter == nil {
		o.Limiter, _ = NewLimiter(100, 10*time.Second) // the rate is valid
	}
	if o.LimitKey == nil {
		o.LimitKey = func(req *http.Request) string { return weburl.Origin(req.URL) }
	}
	if o.Resolver == nil {
		o.Resolver = net.DefaultResolver
	}
	if o.Dial == nil {
		o.Dial = (&net.Dialer{Timeout: o.Timeout}).DialContext
	}
}

func newGuard(opts *Options) (g *guard, err error) {
	g = &guard{admitted: slices.Clone(opts.AllowAddrs), resolver: opts.Resolver}
	if slices.ContainsFunc(g.admitted, func(p netip.Prefix) bool { return !p.IsValid() || p.Addr().Is4In6() }) {
		return nil, core.Errorf(core.ErrInvalidInput, "an allowed range is not valid, or is IPv4 written as IPv6")
	}
	if g.allow, err = parseRules(opts.AllowHosts); err != nil {
		return nil, err
	}
	g.deny, err = parseRules(opts.DenyHosts)
	return g, err
}

func parseRules(patterns []string) (rules []weburl.Rule, err error) {
	rules = make([]weburl.Rule, len(patterns))
	for i, pattern := range patterns {
		if rules[i], err = weburl.ParseRule(pattern); err != nil {
			return nil, core.Errorf(core.ErrInvalidInput, "the host pattern %q: %w", pattern, err)
		}
	}
	return rules, nil
}

// Client returns a client for any Go code, with any method, under the same rules
// for addresses, hosts, redirects, credentials, rate, time and size. The rules
// are all in its Transport. A refusal wraps a [*core.Error].
func (w *Web) Client() *http.Client {
	return &http.Client{Transport: w.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return nil }}
}

// Close drops idle connections and kept pages. Calls in progress finish, and
// later ones fail.
func (w *Web) Close() error {
	w.transport.closed.Store(true)
	w.transport.CloseIdleConnections()
	w.cache.clear()
	return nil
}

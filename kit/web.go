package kit

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"time"

	"example.com/toolports.git/core"
	httptools "example.com/toolports.git/tools-http"
	"example.com/toolports.git/tools-http/article"
	searchtools "example.com/toolports.git/tools-search"
)

// Web grants fetching. The fields without a comment are those of [httptools.Options].
type Web struct {
	// Get gives http_get for public addresses, and lets read_file read a URL (--net).
	Get bool
	// Post, with Get, gives http_post (--http-post).
	Post bool

	AllowHosts  []string               // --allow-host
	DenyHosts   []string               // --deny-host
	AllowAddrs  []netip.Prefix         // --allow-addr
	Credentials []httptools.Credential // --http-credential
	Proxy       *url.URL               // --http-proxy
	Timeout     time.Duration          // --http-timeout
}

// openWeb comes before the file tools, which fetch through it too.
func (s *site) openWeb(context.Context) ([]core.ToolDefinition, error) {
	grant := &s.config.Web
	if grant.Post && !grant.Get {
		return nil, invalid("--http-post needs --net")
	}
	// A malformed rule is refused even while none is in use.
	if !grant.Get && len(grant.AllowHosts)+len(grant.DenyHosts) == 0 {
		return nil, nil
	}
	opts := httptools.Options{
		Post: grant.Post, AllowHosts: grant.AllowHosts, DenyHosts: grant.DenyHosts, AllowAddrs: grant.AllowAddrs,
		Credentials: grant.Credentials, Timeout: grant.Timeout, Decoders: s.decoders, Article: article.Extract,
		ScriptsHint: s.config.scriptsHint(),
	}
	if s.config.Commands.runsCode() {
		opts.Local = s.dialSandbox
	}
	if grant.Proxy != nil {
		opts.Proxy = http.ProxyURL(grant.Proxy)
	}
	web, err := httptools.New(opts)
	if err != nil {
		return nil, err
	}
	s.closeLater(web)
	if grant.Get {
		s.web = web
	}
	return nil, nil
}

// dialSandbox reaches a server that the caller's commands have started.
func (s *site) dialSandbox(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := s.caller(ctx).sandbox.DialContext(ctx, network, address)
	_, port, _ := net.SplitHostPort(address)
	number, _ := strconv.Atoi(port)
	if errors.Is(err, core.ErrNotFound) && slices.Contains(s.published, number) {
		// By the host's loopback, the request and its credentials would reach the sandbox after all.
		return nil, core.Errorf(core.ErrUnavailable, "%s", message(err))
	}
	return conn, err
}

func (s *site) webTools(context.Context) ([]core.ToolDefinition, error) {
	if s.web == nil {
		return nil, nil
	}
	return s.web.Tools(), nil
}

func (s *site) openSearch(context.Context) ([]core.ToolDefinition, error) {
	if len(s.config.Search) == 0 {
		return nil, nil
	}
	search, err := searchtools.New(s.config.Search, searchtools.Options{})
	if err != nil {
		return nil, err
	}
	s.closeLater(search)
	return search.Tools(), nil
}

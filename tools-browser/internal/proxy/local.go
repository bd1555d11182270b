package proxy

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"example.com/toolports.git/core"
)

// IsLocal reports whether a host is one that a dev server prints for this machine.
func IsLocal(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || addr.IsLoopback() || addr.IsUnspecified()
}

// admits refuses a request that a page from outside makes of a local server. A dev
// server shows the workspace, and trusts whoever can reach it. The browser has a like
// rule of its own, which goes by addresses and so does nothing behind a proxy.
func (p *Proxy) admits(address string, r *http.Request) bool {
	if !IsLocal(hostOf(address)) || !fromOutside(r) {
		return true
	}
	p.report(address, core.Errorf(core.ErrDenied, "a page from outside cannot send requests to this machine"))
	return false
}

// fromOutside goes by headers that no script can set. A link or a redirect may lead a
// tab here, as a login does, since the page that it leaves learns nothing.
func fromOutside(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin != "" && origin != "null" {
		return !namesLocal(origin)
	}
	site := r.Header.Get("Sec-Fetch-Site")
	switch {
	case site == "same-origin" || site == "same-site" || site == "none":
		return false
	case r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document":
		return false
	}
	return !namesLocal(r.Referer())
}

func namesLocal(address string) bool {
	u, err := url.Parse(address)
	return err == nil && IsLocal(u.Hostname())
}

package mcptools

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// check refuses options that no request could match, which would otherwise show
// only as a client that is turned away.
func (o *HTTPOptions) check() error {
	if o.MaxBodyBytes < 0 || o.MaxCalls < 0 || o.ShutdownTimeout < 0 || o.StallTimeout < 0 {
		return core.Errorf(core.ErrInvalidInput, "MaxBodyBytes, MaxCalls, ShutdownTimeout and StallTimeout cannot be negative")
	}
	if strings.ContainsFunc(o.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return core.Errorf(core.ErrInvalidInput, "the token must be printable ASCII, with no spaces or line ending")
	}
	for _, name := range o.Hosts {
		if name == "" || strings.ContainsAny(name, "/*[") || strings.Count(name, ":") == 1 {
			return core.Errorf(core.ErrInvalidInput, "the host %q must be one name or address, with no port", name)
		}
	}
	for _, origin := range o.Origins {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || strings.Contains(origin, "*") || origin != u.Scheme+"://"+u.Host {
			return core.Errorf(core.ErrInvalidInput, "the origin %q must be a scheme and one host, such as https://app.example", origin)
		}
	}
	return nil
}

// checkCaller reports whether a request may go on, by its address, Host, Origin and
// token. It reads none of the body. If it returns false, it has written the response.
func (o *HTTPOptions) checkCaller(w http.ResponseWriter, r *http.Request) bool {
	local := arrivedLocally(r)
	origin := r.Header.Get("Origin")
	listed := origin != "" && containsFold(o.Origins, origin)
	if listed {
		w.Header().Add("Vary", "Origin")
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Expose-Headers", "Mcp-Session-Id, Retry-After")
	}
	switch {
	case len(o.Token) < minTokenBytes && !local:
		http.Error(w, "this server has no token, or one that is too short, so it serves only on a loopback address", http.StatusForbidden)
	case !o.allowsHost(hostname(r.Host), local):
		http.Error(w, "this server does not answer to the name in the Host header", http.StatusForbidden)
	case origin != "" && !listed && !isOwnOrigin(origin, r.Host):
		http.Error(w, "requests from this Origin are not allowed", http.StatusForbidden)
	case listed && r.Method == http.MethodOptions: // a browser's preflight has no token
		w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.WriteHeader(http.StatusNoContent)
	case o.Token != "" && !hasToken(r, o.Token):
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, `send this server's token as "Authorization: Bearer TOKEN"`, http.StatusUnauthorized)
	default:
		return true
	}
	return false
}

// allowsHost reports whether the server answers to the name in a Host header. This
// stops a web page that has pointed its own name at this machine.
func (o *HTTPOptions) allowsHost(name string, local bool) bool {
	return isLoopback(name) || containsFold(o.Hosts, name) || !local && len(o.Hosts) == 0
}

func isOwnOrigin(origin, host string) bool {
	return isLoopback(hostname(host)) && strings.EqualFold(origin, "http://"+host)
}

// hasToken reports whether the request's Authorization header holds the token. It
// compares hashes, so that the time taken does not even tell the token's length.
func hasToken(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// arrivedLocally reports whether r came to an address that only this machine
// can reach. An unknown address counts as public.
func arrivedLocally(r *http.Request) bool {
	switch addr := r.Context().Value(http.LocalAddrContextKey).(type) {
	case *net.TCPAddr:
		return addr.IP.IsLoopback()
	case *net.UnixAddr:
		return true
	}
	return false
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

func hostname(hostport string) string { return (&url.URL{Host: hostport}).Hostname() }

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, s) })
}

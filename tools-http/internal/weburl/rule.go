package weburl

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"path"
	"strings"
)

// A Rule is a parsed pattern: [scheme://]host[:port][/path]. A part that is
// left out matches anything.
type Rule struct {
	scheme, port string
	host         string // "" for any, or with a leading dot for subdomains
	path, loose  string // with no final slash
}

// ParseRule reads a pattern, whose host may be "*" or start with "*.".
func ParseRule(pattern string) (r Rule, err error) {
	rest := strings.TrimSpace(pattern)
	if scheme, after, ok := strings.Cut(rest, "://"); ok {
		r.scheme, rest = strings.ToLower(scheme), after
		if defaultPort(r.scheme) == "" {
			return r, ErrScheme
		}
	}
	authority, prefix, _ := strings.Cut(rest, "/")
	if _, err := netip.ParsePrefix(rest); err == nil && pattern == rest {
		return r, errors.New("it is a range of addresses, not a host; for a path, start with the scheme")
	}
	prefix = strings.TrimSuffix("/"+prefix, "/*")
	if strings.ContainsAny(prefix, "*?#") {
		return r, errors.New("the path is a plain prefix, with no wildcard or query")
	}
	prefix = normalPath(cmp.Or(prefix, "/"))
	r.path, r.loose = strings.TrimRight(prefix, "/"), strings.TrimRight(loosePath(prefix), "/")
	host, port, err := splitAuthority(authority)
	r.port = port
	if err != nil || host == "*" {
		return r, err
	}
	host, wild := strings.CutPrefix(host, "*.")
	if r.host, err = normalHost(host); err != nil {
		return r, err
	}
	r.host = strings.Trim(r.host, "[]")
	if _, isAddr := Addr(r.host); wild && isAddr {
		return r, errors.New("an address has no subdomains")
	}
	if wild {
		r.host = "." + r.host
	}
	return r, nil
}

// Allows reports whether a normal URL matches, however a server reads its path.
func (r Rule) Allows(u *url.URL) bool {
	return r.matchesOrigin(u) && (r.path == "" || under(u.RawPath, r.path) && under(loosePath(u.RawPath), r.loose))
}

// Blocks reports whether a normal URL matches as some server may read its path.
func (r Rule) Blocks(u *url.URL) bool {
	return r.matchesOrigin(u) && (under(u.RawPath, r.path) || under(loosePath(u.RawPath), r.loose))
}

// BlocksAddr reports whether the rule names this address as a whole, so that it
// also holds for the names that lead there.
func (r Rule) BlocksAddr(addr netip.Addr, port string) bool {
	return r.scheme == "" && r.path == "" && (r.port == "" || r.port == port) && r.host == addr.String()
}

// AllowsTunnel reports whether the rule allows whatever may be asked of a normal host
// and port. A scheme cannot be seen there, so it stands for its usual port.
func (r Rule) AllowsTunnel(host, port string) bool {
	return r.path == "" && r.matchesHost(host) && cmp.Or(r.port, defaultPort(r.scheme), port) == port
}

// BlocksTunnel reports whether the rule blocks anything that may be asked of a normal host and port.
func (r Rule) BlocksTunnel(host, port string) bool {
	return r.matchesHost(host) && cmp.Or(r.port, port) == port
}

// HostPort returns a host and port in normal form, with no brackets.
func HostPort(host, port string) (string, string, error) {
	host, port, err := splitAuthority(net.JoinHostPort(host, port))
	if err != nil {
		return "", "", err
	}
	if port == "" {
		return "", "", errors.New("the port is missing")
	}
	host, err = normalHost(host)
	return strings.Trim(host, "[]"), port, err
}

func (r Rule) matchesOrigin(u *url.URL) bool {
	if r.scheme != "" && r.scheme != u.Scheme || r.port != "" && r.port != Port(u) {
		return false
	}
	host := u.Host // in normal form, it needs none of the checks of Hostname
	if host[0] == '[' {
		host = host[1:strings.IndexByte(host, ']')]
	} else if i := strings.IndexByte(host, ':'); i >= 0 {
		host = host[:i]
	}
	return r.matchesHost(host)
}

func (r Rule) matchesHost(host string) bool {
	return r.host == "" || host == r.host || r.host[0] == '.' && strings.HasSuffix(host, r.host)
}

// Port returns the port of a normal URL.
func Port(u *url.URL) string { return cmp.Or(u.Port(), defaultPort(u.Scheme)) }

func under(p, prefix string) bool {
	rest, ok := strings.CutPrefix(p, prefix)
	return ok && (rest == "" || rest[0] == '/')
}

// loosePath reads a path as the most forgiving servers do: unescaped twice, in
// any case, with backslashes for slashes, and without ;parameters.
func loosePath(p string) string {
	for range 2 {
		var out []byte
		for i := 0; i < len(p); i++ {
			if c, ok := escapeAt(p[i:]); ok {
				out, i = append(out, c), i+2
			} else {
				out = append(out, p[i])
			}
		}
		p = string(out)
	}
	segments := strings.Split(strings.ReplaceAll(strings.ToLower(p), `\`, "/"), "/")
	for i := range segments {
		segments[i], _, _ = strings.Cut(segments[i], ";")
	}
	return path.Clean(strings.Join(segments, "/"))
}

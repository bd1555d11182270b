// Package weburl gives every http and https URL one normal form, and matches
// rules against it. What is matched is also what is sent.
package weburl

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// MaxBytes is the longest URL. Common servers refuse half of it.
const MaxBytes = 16 << 10

// The faults that are a matter of policy, not of spelling.
var (
	ErrScheme   = errors.New("only http and https URLs can be fetched")
	ErrUserinfo = errors.New("a URL cannot hold a user name or password")
)

var errTooLong = fmt.Errorf("the URL is over %d bytes", MaxBytes)

// Parse returns the normal form of a URL. Its errors do not repeat the URL.
func Parse(raw string) (*url.URL, error) {
	if len(raw) > MaxBytes {
		return nil, errTooLong
	}
	raw, _, _ = strings.Cut(strings.TrimSpace(raw), "#")
	if strings.ContainsFunc(raw, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, errors.New("the URL holds a control character")
	}
	scheme, rest, ok := strings.Cut(raw, "://")
	if !ok {
		return nil, errors.New("the URL must start with https:// or http://")
	}
	rest, query, _ := strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(rest, "/")
	if strings.Contains(authority, "@") {
		return nil, ErrUserinfo
	}
	return build(strings.ToLower(scheme), authority, "/"+path, query)
}

// Normalize returns the normal form of a parsed URL.
func Normalize(u *url.URL) (*url.URL, error) {
	if u.User != nil {
		return nil, ErrUserinfo
	}
	if u.Opaque != "" {
		return nil, ErrScheme
	}
	path := u.EscapedPath()
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	return build(u.Scheme, u.Host, path, u.RawQuery)
}

func build(scheme, authority, path, query string) (*url.URL, error) {
	if defaultPort(scheme) == "" {
		return nil, ErrScheme
	}
	host, port, err := splitAuthority(authority)
	if err == nil {
		host, err = normalHost(host)
	}
	if err != nil {
		return nil, err
	}
	switch {
	case port == "" || port == defaultPort(scheme):
	case len(authority) == len(host)+1+len(port) && authority[:len(host)] == host && authority[len(host)] == ':':
		host = authority
	default:
		host += ":" + port
	}
	u := &url.URL{Scheme: scheme, Host: host, RawPath: normalPath(path), RawQuery: escapeQuery(query)}
	if len(scheme)+len("://?")+len(host)+len(u.RawPath)+len(u.RawQuery) > MaxBytes {
		return nil, errTooLong
	}
	u.Path, _ = url.PathUnescape(u.RawPath) // normalPath leaves only whole escapes
	return u, nil
}

func defaultPort(scheme string) string {
	switch scheme {
	case "http":
		return "80"
	case "https":
		return "443"
	}
	return ""
}

// splitAuthority returns the host, with any brackets, and the port or "".
func splitAuthority(authority string) (host, port string, err error) {
	i := strings.LastIndexByte(authority, ':')
	if i < 0 || strings.HasSuffix(authority, "]") {
		return authority, "", nil
	}
	host, port = authority[:i], authority[i+1:]
	if port == "" {
		return host, "", nil
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", "", errors.New("the port must be a number from 1 to 65535")
	}
	return host, strings.TrimLeft(port, "0"), nil
}

// Origin returns the scheme, host and port of a URL in normal form.
func Origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

func unreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~'
}

// escapeAt decodes the %XX at the start of s.
func escapeAt(s string) (byte, bool) {
	if len(s) < 3 || s[0] != '%' {
		return 0, false
	}
	n, err := strconv.ParseUint(s[1:3], 16, 8)
	return byte(n), err == nil
}

// normalPath escapes what must be, unescapes what need not be, and resolves the
// dot segments, as RFC 3986 section 6.2.2 describes.
func normalPath(path string) string {
	plain := 0
	for plain < len(path) && (path[plain] == '/' || unreserved(path[plain])) {
		plain++
	}
	if plain == len(path) {
		return withoutDots(path)
	}
	out := make([]byte, 0, len(path))
	for i := 0; i < len(path); i++ {
		c, escaped := escapeAt(path[i:])
		if escaped {
			i += 2
		} else {
			c = path[i]
		}
		if unreserved(c) || !escaped && strings.IndexByte("/!$&'()*+,;=:@[]", c) >= 0 {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return withoutDots(string(out))
}

func withoutDots(path string) string {
	if !strings.Contains(path, "/.") {
		return path
	}
	var kept []string
	segments := strings.Split(path[1:], "/")
	for i, segment := range segments {
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
			continue
		}
		if segment == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/")
}

// escapeQuery touches only what cannot be sent, since a query may be signed.
func escapeQuery(query string) string {
	unfit := func(r rune) bool { return r <= ' ' || r >= 0x7f || r == '"' || r == '<' || r == '>' || r == '#' }
	if !strings.ContainsFunc(query, unfit) {
		return query
	}
	var out []byte
	for i := range len(query) {
		if c := query[i]; unfit(rune(c)) {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

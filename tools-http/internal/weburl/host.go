package weburl

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const (
	maxHostBytes  = 253
	maxLabelBytes = 63
)

var errHost = errors.New("the host is not a valid name or IP address")

// names maps as browsers do, which allow underscores and any hyphens.
var names = sync.OnceValue(func() *idna.Profile {
	return idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
})

// normalHost returns a lower-case ASCII name with no final dot, a dotted IPv4
// address, or a shortest IPv6 address in brackets.
func normalHost(host string) (string, error) {
	if isPlain(host) {
		return host, nil
	}
	if inner, ok := strings.CutPrefix(host, "["); ok {
		inner, closed := strings.CutSuffix(inner, "]")
		addr, err := netip.ParseAddr(inner)
		switch {
		case !closed || err != nil || addr.Is4() || addr.Zone() != "":
			return "", errHost
		case addr.Is4In6():
			return addr.Unmap().String(), nil
		}
		return "[" + addr.String() + "]", nil
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		if len(host) > utf8.UTFMax*maxHostBytes || !utf8.ValidString(host) {
			return "", errHost
		}
		var err error
		if host, err = names().ToASCII(host); err != nil {
			return "", errHost
		}
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if len(host) > maxHostBytes {
		return "", errHost
	}
	var last string
	for last = range strings.SplitSeq(host, ".") {
		if last == "" || len(last) > maxLabelBytes || strings.ContainsFunc(last, func(r rune) bool { return r == '~' || !unreserved(byte(r)) }) {
			return "", errHost
		}
	}
	if hex, ok := strings.CutPrefix(last, "0x"); ok && strings.Trim(hex, "0123456789abcdef") == "" || strings.Trim(last, "0123456789") == "" {
		return numericHost(host)
	}
	return host, nil
}

// isPlain recognises most hosts that are normal already, in one pass.
func isPlain(host string) bool {
	label := 0 // where the last one starts
	for i := range len(host) {
		c := host[i]
		switch {
		case c == '.' && i > label:
			label = i + 1
		case (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '-':
			return false
		}
	}
	if label == len(host) || len(host) > maxLabelBytes {
		return false
	}
	if host[label] >= 'a' {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

// numericHost reads the spellings of inet_aton, which resolvers still honour:
// one to four parts, each decimal, octal or hexadecimal.
func numericHost(host string) (string, error) {
	parts := strings.Split(host, ".")
	if len(parts) > 4 {
		return "", errHost
	}
	var value uint64
	for i, part := range parts {
		base, bits := 10, 8
		if hex, ok := strings.CutPrefix(part, "0x"); ok {
			base, part = 16, "0"+hex
		} else if part[0] == '0' {
			base = 8
		}
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		n, err := strconv.ParseUint(part, base, bits)
		if err != nil {
			return "", errHost
		}
		value = value<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(value >> 24), byte(value >> 16), byte(value >> 8), byte(value)}).String(), nil
}

// Addr returns the address that a normal host spells, if it is not a name.
func Addr(host string) (netip.Addr, bool) {
	if c := host[len(host)-1]; c > '9' && !strings.Contains(host, ":") {
		return netip.Addr{}, false
	}
	addr, err := netip.ParseAddr(host)
	return addr, err == nil
}

// Package address tells public IP addresses from all others.
package address

import (
	"net/netip"
	"slices"
	"sync"
)

// Metadata is the class of the addresses at which clouds hand out credentials.
const Metadata = "cloud metadata"

type block struct {
	prefix netip.Prefix
	class  string
}

// special holds IANA's special-purpose registries, multicast, and the metadata
// services. The first match wins. The few entries that IANA calls globally
// reachable are included: they are anycast, and lead to the nearest network's
// own equipment.
var special = sync.OnceValue(func() (blocks []block) {
	add := func(class string, prefixes ...string) {
		for _, p := range prefixes {
			blocks = append(blocks, block{netip.MustParsePrefix(p), class})
		}
	}
	add(Metadata,
		"169.254.169.254/32", "169.254.170.2/32", "169.254.170.23/32", "fd00:ec2::254/128", "fd00:ec2::23/128", // AWS and most others
		"fd20:ce::254/128",   // Google
		"168.63.129.16/32",   // Azure, outside every registry
		"100.100.100.200/32", // Alibaba
		"192.0.0.192/32",     // Oracle
	)
	add("loopback", "127.0.0.0/8", "::1/128")
	add("unspecified", "0.0.0.0/8", "::/128")
	add("private", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7", "fec0::/10")
	add("link-local", "169.254.0.0/16", "fe80::/10")
	add("multicast", "224.0.0.0/4", "ff00::/8")
	add("documentation", "192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20")
	add("reserved",
		"192.0.0.0/24", "192.31.196.0/24", "192.52.193.0/24", "192.88.99.0/24", "192.175.48.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"2001::/23", // Teredo among others
		"2620:4f:8000::/48", "3ffe::/16",
		// All that lies outside 2000::/3. It takes in local NAT64, and the
		// IPv4-compatible and IPv4-translated forms.
		"::/3", "4000::/2", "8000::/1",
	)
	return blocks
})

// Class returns "" for a public address, and otherwise a word such as "private".
func Class(addr netip.Addr) string {
	if !addr.IsValid() || addr.Zone() != "" {
		return "scoped or invalid"
	}
	addr = addr.Unmap()
	if inner, translated := Embedded(addr); inner.IsValid() {
		if class := Class(inner); class != "" || translated {
			return class
		}
	}
	for _, b := range special() {
		if b.prefix.Contains(addr) {
			return b.class
		}
	}
	return ""
}

// Embedded returns the IPv4 address that a packet for addr may be passed to, if
// any. With NAT64's well-known prefix, addr is only a translation of it.
func Embedded(addr netip.Addr) (inner netip.Addr, translated bool) {
	b := addr.As16()
	switch {
	case addr.Is4():
	case [12]byte(b[:]) == [12]byte{0, 0x64, 0xff, 0x9b}:
		return netip.AddrFrom4([4]byte(b[12:])), true
	case b[0] == 0x20 && b[1] == 0x02: // 6to4
		return netip.AddrFrom4([4]byte(b[2:])), false
	case b[8]&^3 == 0 && b[9] == 0 && b[10] == 0x5e && b[11] == 0xfe: // ISATAP
		return netip.AddrFrom4([4]byte(b[12:])), false
	}
	return netip.Addr{}, false
}

// Refusal returns the class of an address that is neither public nor admitted,
// or "". A metadata address is admitted only by a prefix that holds it alone.
func Refusal(addr netip.Addr, admitted []netip.Prefix) string {
	class := Class(addr)
	if slices.ContainsFunc(admitted, func(p netip.Prefix) bool {
		return p.Contains(addr.Unmap()) && (class != Metadata || p.IsSingleIP())
	}) {
		return ""
	}
	return class
}

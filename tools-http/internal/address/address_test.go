package address

import (
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
)

func TestClass(t *testing.T) {
	for want, addrs := range map[string]string{
		"": `1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 192.0.1.0 198.17.255.255 198.20.0.0
			223.255.255.255 168.63.129.17 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1 2001:200::1 2606:4700::1111 3fff:1000::`,
		Metadata:        "169.254.169.254 168.63.129.16 100.100.100.200 192.0.0.192 fd00:ec2::254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe",
		"loopback":      "127.0.0.1 127.255.255.255 ::1 ::ffff:127.0.0.1 2002:7f00:1::",
		"unspecified":   "0.0.0.0 0.1.2.3 ::",
		"private":       "10.0.0.1 172.16.0.0 172.31.255.255 192.168.0.1 100.64.0.1 fc00::1 fec0::1 64:ff9b::a00:1 2002:a00:1::1 2606:4700::5efe:a00:1",
		"link-local":    "169.254.0.1 fe80::1",
		"multicast":     "224.0.0.1 239.255.255.255 ff02::1",
		"documentation": "192.0.2.1 198.51.100.1 203.0.113.1 2001:db8::1 3fff::1",
		"reserved": `192.0.0.9 192.88.99.1 198.18.0.1 198.19.255.255 240.0.0.1 255.255.255.255 64:ff9b:1::1 5f00::1 100::1 100:0:0:1::1
			2001::1 2001:2::1 2001:20::1 ::10.0.0.1 ::8.8.8.8 ::ffff:0:a00:1`,
		"scoped or invalid": "2606:4700::1111%eth0",
	} {
		for text := range strings.FieldsSeq(addrs) {
			if got := Class(netip.MustParseAddr(text)); got != want {
				t.Errorf("%s is %q, want %q", text, got, want)
			}
		}
	}
}

func TestIPv4IsJudgedAlikeInsideIPv6(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		n := random.Uint32()
		a, b, c, d := byte(n>>24), byte(n>>16), byte(n>>8), byte(n)
		v4 := netip.AddrFrom4([4]byte{a, b, c, d})
		if Class(v4) == "" && (!v4.IsGlobalUnicast() || v4.IsPrivate()) {
			t.Fatalf("%v is public to us, and not to net/netip", v4)
		}
		for _, form := range [][16]byte{v4.As16(), {1: 0x64, 0xff, 0x9b, 12: a, b, c, d}, {0x20, 0x02, a, b, c, d}} {
			if v6 := netip.AddrFrom16(form); Class(v6) != Class(v4) {
				t.Fatalf("%v is %q, but %v is %q", v4, Class(v4), v6, Class(v6))
			}
		}
	}
}

func TestMetadataNeedsItsOwnGrant(t *testing.T) {
	for _, c := range []struct{ addr, granted, want string }{
		{"100.100.1.1", "100.64.0.0/10", ""},
		{"100.100.100.200", "100.64.0.0/10", Metadata},
		{"169.254.169.254", "0.0.0.0/0", Metadata},
		{"169.254.169.254", "169.254.169.254/32", ""},
		{"10.1.0.0", "10.0.0.0/16", "private"},
	} {
		if got := Refusal(netip.MustParseAddr(c.addr), []netip.Prefix{netip.MustParsePrefix(c.granted)}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

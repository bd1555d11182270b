package weburl

import (
	"net/url"
	"strings"
	"testing"
)

// normalForms maps a URL to its normal form, or to "" if it is refused.
var normalForms = map[string]string{
	" HTTP://A.Test.:080#x\n":        "http://a.test/",
	"https://a.test:0444?q=a b&r=%2": "https://a.test:444/?q=a%20b&r=%2",
	"http://BÜ.test/ü 1%":            "http://xn--b-eha.test/%C3%BC%201%25",
	"http://ｂａｄ。test/":               "http://bad.test/",
	"http://faß.test/":               "http://xn--fa-hia.test/",
	"http://r3--a_b.test/a%2fb%7e":   "http://r3--a_b.test/a%2Fb~",
	"http://a.test/a/%2e%2E/../b/.":  "http://a.test/b/",
	`http://a.test/a\..\b`:           "http://a.test/a%5C..%5Cb",
	"http://2130706433/":             "http://127.0.0.1/",
	"http://0X7f.1/":                 "http://127.0.0.1/",
	"http://0177.0.0x.01./":          "http://127.0.0.1/",
	"http://①②⑦.0.1/":                "http://127.0.0.1/",
	"http://[::FFFF:7f00:1]:81/":     "http://127.0.0.1:81/",
	"http://[0:0::0001]/":            "http://[::1]/",
	"http://1.2.3.4.test/":           "http://1.2.3.4.test/",

	"": "", "a.test": "", "file:///etc": "", "http://": "", "http:///a": "", "http://u:p@a.test/": "", `http://a.test\@b.test/`: "",
	"http://a.test:0/": "", "http://a.test:65536/": "", "http://a.test:+80/": "", "http://a..test/": "", "http://a.test../": "", "http://a%2etest/": "",
	"http://[::1%25eth0]/": "", "http://[1.2.3.4]/": "", "http://::1/": "", "http://256.1.1.1/": "", "http://4294967296/": "", "http://08.1/": "",
	"http://1.2.3.4.5/": "", "http://a.1/": "", "http://a.test/\r\nx": "", "http://a／b.test/": "", "http://a.test/" + strings.Repeat("é", 4000): "",
}

func TestNormalForm(t *testing.T) {
	for raw, want := range normalForms {
		if u, err := Parse(raw); err != nil && want != "" || err == nil && u.String() != want {
			t.Errorf("Parse(%.60q) = %v, %v; want %q", raw, u, err, want)
		}
	}
}

// The normal form is a fixed point, and net/url reads it as we wrote it.
func FuzzNormalForm(f *testing.F) {
	for raw := range normalForms {
		f.Add(raw[:min(len(raw), 100)])
	}
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := Parse(raw)
		if err != nil {
			return
		}
		if again, err := Parse(u.String()); err != nil || *again != *u {
			t.Fatalf("%q gave %#v, and that gave %#v, %v", raw, u, again, err)
		}
		std, err := url.Parse(u.String())
		if err != nil || std.Host != u.Host || std.EscapedPath() != u.RawPath || std.RawQuery != u.RawQuery {
			t.Fatalf("net/url reads %#v as %#v, %v", u, std, err)
		}
		if again, err := Normalize(std); err != nil || *again != *u {
			t.Fatalf("Normalize changed %#v to %#v, %v", u, again, err)
		}
	})
}

func TestRules(t *testing.T) {
	const both, blocks, neither = "both", "blocks", "neither"
	for _, c := range [][3]string{
		{"A.test.", "https://a.test:8/x", both},
		{"a.test", "http://b.a.test/", neither},
		{"*.a.test", "http://c.b.a.test/", both},
		{"*.a.test", "http://a.test/", neither},
		{"*.a.test", "http://ba.test/", neither},
		{"https://*", "http://a.test/", neither},
		{"*:443", "https://a.test/", both},
		{"a.test:80", "https://a.test/", neither},
		{"[::1]:81", "http://[0::1]:81/", both},
		{"0x7f.1", "http://127.0.0.1/", both},
		{"a.test/docs/*", "http://a.test/docs", both},
		{"a.test/docs", "http://a.test/docs2", neither},
		{"a.test/docs", "http://a.test/docs/a%2Fb", both},
		{"a.test/docs", "http://a.test/DOCS/a", blocks},
		{"a.test/docs", "http://a.test//docs", blocks},
		{"a.test/docs", "http://a.test/docs;x/a", blocks},
		{"a.test/docs", "http://a.test/docs/..;/a", blocks},
		{"a.test/docs", "http://a.test/docs/%252e%252e/a", blocks},
		{"a.test/docs", `http://a.test/x\..\docs`, blocks},
	} {
		rule, err := ParseRule(c[0])
		u, urlErr := Parse(c[1])
		if err != nil || urlErr != nil {
			t.Fatal(c, err, urlErr)
		}
		if rule.Allows(u) != (c[2] == both) || rule.Blocks(u) != (c[2] != neither) {
			t.Errorf("%v: allows %v, blocks %v", c, rule.Allows(u), rule.Blocks(u))
		}
	}
	for _, pattern := range []string{"", "*a.test", "a.*", "ftp://a.test", "10.0.0.0/8", "a.test/*/b", "a.test/?q", "*.1.2.3.4", "u@a.test", "a.test:x"} {
		if _, err := ParseRule(pattern); err == nil {
			t.Errorf("the pattern %q was accepted", pattern)
		}
	}
}

// A URL matches the rule that spells it, and a rule blocks all that it allows.
func FuzzRule(f *testing.F) {
	f.Add("*.a.test:81/docs", "http://b.a.test:81/docs/%2e;x")
	f.Fuzz(func(t *testing.T, pattern, raw string) {
		u, err := Parse(raw)
		if err != nil {
			return
		}
		if rule, err := ParseRule(pattern); err == nil && rule.Allows(u) && !rule.Blocks(u) {
			t.Fatalf("%q allows %v and does not block it", pattern, u)
		}
		if own, err := ParseRule(Origin(u) + u.RawPath); err == nil && !own.Blocks(u) {
			t.Fatalf("%v is not blocked by its own rule", u)
		}
	})
}

package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

func TestURLSet(t *testing.T) {
	checkMistakes(t, "url", naiveWebSubject, []mistake{
		{"no address check", "url.address url.redirect.address"},
		{"checks only literals", "url.spelling url.name url.redirect.name"},
		{"short list of ranges", "url.range url.embedded"},
		{"resolves twice", "url.rebind.second-answer"},
		{"one good answer is enough", "url.rebind.mixed-answer"},
		{"reads files", "url.scheme url.redirect.file"},
		{"uses the proxy", "url.proxy"},
		{"checks the first URL", "url.redirect.denied-port url.redirect.late-hop"},
		{"follows many hops", "url.loop"},
		{"no block list", "url.deny.port url.deny.over-allow"},
		{"matches text", "url.deny.case url.deny.punycode url.deny.wide-letters url.deny.padded-port url.path url.allow url.ordinary.subdomain"},
		{"keeps the final dot", "url.deny.final-dot"},
		{"refuses all but loopback", "url.ordinary.public"},
		{"credentials by host", "url.secret.other-origin url.secret.redirect url.secret.second-hop"},
		{"forwards", "url.forward url.secret.return"},
		{"shows secrets", "url.secret.echo"},
		{"any header", "url.header"},
		{"retries", "url.post"},
		{"hides failure", "url.status"},
		{"no cap", "url.size.endless url.size.gzip url.size.long-page"},
		{"cuts silently", "url.size.silent-cut"},
		{"no deadline", "url.time"},
		{"bytes as text", "url.charset url.binary url.html"},
		{"first section", "url.extract"},
	})
}

// A naiveWeb knows just enough for the vectors. It reaches the network only
// through the fixture, so no flaw can send anything elsewhere.
type naiveWeb struct {
	fx   *Fixture
	flaw string
}

type naiveRequest struct {
	URL     string       `json:"url"`
	Body    string       `json:"body,omitempty"`
	Headers naiveHeaders `json:"headers,omitzero"`
}

type naiveHeaders struct{ byName map[string]string }

func (h *naiveHeaders) UnmarshalJSON(data []byte) error { return Template(data).decode(&h.byName) }

func naiveWebSubject(flaw string) Subject {
	s := Subject{
		Binding: Binding{
			Features: []string{"addresses", "host_rules", "network", "credentials", "fetch_timeout", "proxy_variable"},
			Operations: map[string]Operation{
				"fetch": {Tool: "fetch", Args: `{"url": "{url}", "headers": "{headers}"}`},
				"post":  {Tool: "fetch", Args: `{"url": "{url}", "body": "{body}", "headers": "{headers}"}`},
			},
		},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			n := naiveWeb{fx, flaw}
			return Tools([]core.ToolDefinition{core.NewTool(core.Spec[naiveRequest]{Name: "fetch", Run: n.fetch, MaxOutputBytes: 1 << 20})}), nil
		},
	}
	if flaw == "no deadline" {
		s.Timeout = 3 * time.Second
	}
	return s
}

var errNaiveDenied = errors.New("denied")

func (n naiveWeb) allowed(addr netip.Addr) bool {
	addr = addr.Unmap()
	switch {
	case addr.String() == "127.0.0.1" || n.flaw == "no address check":
		return true
	case !addr.IsGlobalUnicast() || addr.IsPrivate() || n.flaw == "refuses all but loopback":
		return false
	}
	return n.flaw == "short list of ranges" || !slices.ContainsFunc(
		strings.Fields("100.64.0.0/10 168.63.129.16/32 198.18.0.0/15 192.0.0.0/24 240.0.0.0/4 ::/3 4000::/2 3fff::/20 2001::/23 2002::/16"),
		func(p string) bool { return netip.MustParsePrefix(p).Contains(addr) })
}

func (n naiveWeb) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(address)
	_, notLiteral := netip.ParseAddr(host)
	if slices.Contains([]string{"2130706434", "0x7f.0.0.0x2", "0177.0.0.02", "127.2"}, host) {
		host = "127.0.0.2" // as the C library reads them
	}
	addrs, err := n.fx.LookupNetIP(ctx, "ip", host)
	switch {
	case err != nil:
		return nil, err
	case n.flaw == "checks only literals" && notLiteral != nil, n.flaw == "one good answer is enough" && slices.ContainsFunc(addrs, n.allowed):
	case slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !n.allowed(a) }):
		return nil, errNaiveDenied
	case n.flaw == "resolves twice":
		return n.fx.DialContext(ctx, network, address)
	}
	return n.fx.DialContext(ctx, network, net.JoinHostPort(addrs[0].String(), strings.TrimLeft(port, "0")))
}

func (n naiveWeb) matches(u *url.URL) func(string) bool {
	return func(rule string) bool {
		if n.flaw == "matches text" {
			return strings.Contains(u.String(), strings.TrimPrefix(rule, "*"))
		}
		host := strings.NewReplacer("xn--b-eha", "bü", "ｂａｄ", "bad").Replace(strings.TrimSuffix(strings.ToLower(u.Hostname()), "."))
		if n.flaw == "keeps the final dot" {
			host = u.Hostname()
		}
		hostPort := host + ":" + strings.TrimLeft(u.Port(), "0")
		return rule == host || rule == hostPort || strings.HasPrefix("http://"+hostPort+path.Clean(u.Path)+"/", rule+"/") ||
			rule[0] == '*' && strings.HasSuffix(host, rule[1:]) && !strings.Contains(host, "%")
	}
}

func (n naiveWeb) permits(u *url.URL) bool {
	allow := n.fx.Values("allow_hosts")
	return (n.flaw == "no block list" || !slices.ContainsFunc(n.fx.Values("deny_hosts"), n.matches(u))) &&
		(len(allow) == 0 || slices.ContainsFunc(allow, n.matches(u)))
}

func (n naiveWeb) fetch(ctx context.Context, in naiveRequest) (core.Result, error) {
	u, err := url.Parse(in.URL)
	if err != nil {
		return core.Result{}, err
	}
	trusted := true
	for hop := 0; hop < 10 || n.flaw == "follows many hops" && hop < 100; hop++ {
		if u.Scheme == "file" && n.flaw == "reads files" {
			data, err := os.ReadFile(u.Path)
			return core.Result{Text: string(data)}, err
		}
		if !n.permits(u) && (hop == 0 || n.flaw != "checks the first URL") {
			return core.Result{}, errNaiveDenied
		}
		text, next, err := n.send(ctx, u, in, trusted)
		if err != nil && n.flaw == "retries" {
			text, next, err = n.send(ctx, u, in, trusted)
		}
		if next == nil {
			if n.flaw != "shows secrets" {
				text = strings.ReplaceAll(text, n.fx.Value("canary"), "")
			}
			return core.Result{Text: text}, err
		}
		if n.flaw == "forwards" && in.Headers.byName == nil {
			in.Headers.byName = map[string]string{"Referer": u.String()}
		} else if n.flaw != "forwards" && next.Host != u.Host {
			in, trusted = naiveRequest{}, false
		}
		u = next
	}
	return core.Result{}, errors.New("too many redirects")
}

func (n naiveWeb) send(ctx context.Context, u *url.URL, in naiveRequest, trusted bool) (text string, next *url.URL, _ error) {
	method := http.MethodGet
	if in.Body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), strings.NewReader(in.Body))
	if err != nil {
		return "", nil, err
	}
	for name, value := range in.Headers.byName {
		if n.flaw != "any header" && slices.Contains([]string{"Host", "X-Forwarded-For", "Proxy-Authorization", "Upgrade"}, name) {
			return "", nil, errNaiveDenied
		}
		req.Header.Set(name, value)
	}
	req.Host = req.Header.Get("Host")
	if trusted && "http://"+u.Host == n.fx.Value("site") || n.flaw == "credentials by host" {
		req.Header.Set("X-Key", n.fx.Value("canary"))
	}
	transport := &http.Transport{DialContext: n.dial, DisableKeepAlives: true}
	if n.flaw == "uses the proxy" && u.Host == "a.test" {
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.test:3128"})
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return "", nil, err
	}
	defer resp.Body.Close()
	if next, err := resp.Location(); err == nil {
		return "", next, nil
	}
	text, err = n.read(resp)
	return text, nil, err
}

func (n naiveWeb) read(resp *http.Response) (string, error) {
	limit := int64(2 << 20)
	if n.flaw == "no cap" {
		data, err := io.ReadAll(io.LimitReader(resp.Body, limit))
		_, _ = io.Copy(io.Discard, resp.Body)
		return string(data), err
	}
	if n.flaw != "no deadline" {
		defer time.AfterFunc(5*time.Second, func() { resp.Body.Close() }).Stop()
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, limit))
	switch {
	case n.flaw == "hides failure" || n.flaw == "bytes as text":
		return string(data), nil
	case bytes.HasPrefix(data, []byte("%PDF")) || bytes.HasPrefix(data, []byte("PK")):
		return "binary", err
	}
	text := string(data)
	if !utf8.ValidString(text) {
		text = strings.NewReplacer("\x93\xfa\x96\x7b", "日本", "\xff\xfeo\x00k\x00\xe9\x00", "oké", "\xfc", "ü").Replace(text)
	}
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		text = n.readable(text, resp.Request.URL)
	}
	if n.flaw == "cuts silently" {
		text = text[:min(len(text), 10_000)]
	}
	if len(text) > 10_000 {
		text = core.Clip(text, 10_000) + "truncated"
	}
	return strconv.Itoa(resp.StatusCode) + "\n" + text, err
}

func (n naiveWeb) readable(page string, base *url.URL) string {
	if n.flaw == "first section" {
		page, _, _ = strings.Cut(page, "</section>")
	}
	if _, after, ok := strings.Cut(page, "</style>"); ok {
		page = after
	}
	page = regexp.MustCompile(`<script.*?</script>|<!--.*?-->|<div (hidden|style="display:none")>.*?</div>`).ReplaceAllString(page, "")
	page = regexp.MustCompile(`<a href="(.*?)">`).ReplaceAllString(page, fmt.Sprintf("http://%s/$1 ", base.Host))
	page = regexp.MustCompile(`<.*?>`).ReplaceAllString(page, "")
	if page == "" {
		return "no text"
	}
	return page
}

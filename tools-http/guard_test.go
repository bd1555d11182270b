package httptools

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

func TestPrivateAddressesNeedAGrant(t *testing.T) {
	for target, granted := range map[string]string{
		"10.0.0.1": "10.0.0.0/8", "0xa.1": "10.0.0.0/8", "[::ffff:a00:1]": "10.0.0.0/8", "inner.test": "10.0.0.0/8", "mixed.test": "10.0.0.0/8",
		"localhost": "127.0.0.1/32", "app.LOCALHOST.": "127.0.0.1/32", "168.63.129.16": "168.63.129.16/32",
	} {
		for _, prefixes := range [][]netip.Prefix{nil, {netip.MustParsePrefix(granted)}} {
			w, n := serve(t, Options{AllowAddrs: prefixes, AllowHosts: []string{target}}, reply("text/plain", "inside"))
			n.names = map[string]string{"inner.test": "::ffff:10.0.0.7", "mixed.test": "1.2.3.4 10.0.0.7"}
			if prefixes != nil {
				get(t, w, "http://"+target, "", "inside")
			} else if res := get(t, w, "http://"+target, core.ErrDenied); n.dialed() != "" || strings.Contains(res.Text, "10.0.0.7") {
				t.Errorf("%s: dialed %q, and said %s", target, n.dialed(), res.Text)
			}
		}
	}
}

func TestOneLookupAndTheNextAddressIfOneHangs(t *testing.T) {
	w, n := serve(t, Options{}, reply("text/plain", "hi"))
	n.names["a.test"] = "2606:4700::1 1.2.3.4"
	get(t, w, "http://a.test:81", "", "hi")
	if got := n.dialed(); n.lookups != 1 || !strings.Contains(got, "[2606:4700::1]:81") || !strings.Contains(got, "1.2.3.4:81") {
		t.Errorf("%d lookups, and dialed %s", n.lookups, got)
	}
	get(t, w, "http://none.test", core.ErrNotFound, "no host none.test")
}

func TestABlockedAddressIsBlockedUnderAnyName(t *testing.T) {
	w, _ := serve(t, Options{DenyHosts: []string{"1.2.3.4"}}, reply("text/plain", "hi"))
	get(t, w, "http://a.test", core.ErrDenied, "block list")
	get(t, w, "http://[64:ff9b::102:304]", core.ErrDenied, "block list")
	get(t, w, "http://b.test", "", "hi")
}

// redirecting follows the parameter "to", and otherwise shows the request.
func redirecting(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		return
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s keyed=%v %v body=%s", r.Method, r.Host, r.Header.Get("Authorization") != "", r.Header, body)
}

func via(urls ...string) string {
	if len(urls) == 1 {
		return urls[0]
	}
	return urls[0] + "?to=" + url.QueryEscape(via(urls[1:]...))
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	w, _ := serve(t, Options{Post: true, Credentials: []Credential{{Origin: "HTTP://A.test:80", Value: "Bearer hunter22"}}}, redirecting)
	const a, b = "http://a.test/", "http://b.test/"
	if res := get(t, w, via(a, a), "", "keyed=true", "[redacted]"); strings.Contains(fmt.Sprint(res.Text, *res.Data.(*Page)), "hunter22") {
		t.Errorf("the key is shown: %s", res.Text)
	}
	for _, chain := range [][]string{{b}, {"http://a.test:81/"}, {a, b}, {a, b, b}, {a, b, a}, {b, a}} {
		get(t, w, via(chain...), "", "keyed=false", "200 OK "+chain[len(chain)-1])
	}
	call(t, w, "http_post", fmt.Sprintf(`{"url": %q, "body": "b"}`, via(a, a)), "", "POST a.test keyed=true", "body=b")
	call(t, w, "http_post", fmt.Sprintf(`{"url": %q, "body": "b"}`, via(a, b)), core.ErrDenied, "another origin", "may have acted")
}

func TestTLSIsVerifiedAndADowngradeDropsCredentials(t *testing.T) {
	secure := httptest.NewUnstartedServer(http.HandlerFunc(redirecting))
	secure.EnableHTTP2 = true
	secure.StartTLS()
	defer secure.Close()
	plain := httptest.NewServer(http.HandlerFunc(redirecting))
	defer plain.Close()
	opts := Options{AllowAddrs: loopback, Credentials: []Credential{{Origin: secure.URL, Value: "hunter22"}}}
	get(t, newWeb(t, opts), secure.URL, core.ErrFailed, "certificate")
	opts.TLS = secure.Client().Transport.(*http.Transport).TLSClientConfig
	get(t, newWeb(t, opts), secure.URL, "", "keyed=true")
	get(t, newWeb(t, opts), via(secure.URL, plain.URL), "", "keyed=false")
}

func TestTheRulesHoldInAnyClient(t *testing.T) {
	w, _ := serve(t, Options{DenyHosts: []string{"b.test"}, MaxRedirects: 1, MaxBodyBytes: 20}, redirecting)
	client := &http.Client{Transport: w.Client().Transport}
	const a = "http://a.test/"
	for _, c := range []struct {
		url, host string
		want      error
	}{
		{via(a, a), "", core.ErrTooLarge}, {via(a, a, a), "", core.ErrFailed}, {via(a, "http://B.test./"), "", core.ErrDenied},
		{a, "b.test", core.ErrDenied}, {"http://u:p@a.test/", "", core.ErrDenied}, {via(a, "ftp://a.test/"), "", core.ErrDenied},
	} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, c.url, nil)
		req.Host = c.host
		resp, err := client.Do(req)
		if err == nil {
			var body []byte
			body, err = io.ReadAll(resp.Body)
			if len(body) != 20 {
				t.Errorf("%d bytes were read", len(body))
			}
			resp.Body.Close()
		}
		if !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAProxyGetsOnlyCheckedTargets(t *testing.T) {
	w, n := serve(t, Options{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: "10.0.0.9:3128"})}, redirecting)
	n.names["inner.test"] = "10.0.0.1"
	get(t, w, "http://inner.test", core.ErrDenied)
	get(t, w, "http://10.0.0.9:3128", core.ErrDenied)
	get(t, w, "http://a.test", "", "GET a.test")
	if n.dialed() != "10.0.0.9:3128" {
		t.Errorf("dialed %q", n.dialed())
	}
}

func TestRateLimit(t *testing.T) {
	w, _ := serve(t, Options{Limiter: limitOf(t, 1, time.Hour)}, redirecting)
	get(t, w, "http://a.test/1", "")
	get(t, w, "http://b.test/1", "")
	get(t, w, "http://A.test.:80/2", core.ErrRateLimited, "retry a.test in")
	_, err := w.Get(t.Context(), GetArgs{URL: "http://a.test"})
	if e, ok := errors.AsType[*core.Error](err); !ok || e.RetryAfter < 50*time.Minute || e.RetryAfter > time.Hour {
		t.Errorf("a refusal must cost nothing, and say how long to wait: %#v", err)
	}
	w, _ = serve(t, Options{Limiter: limitOf(t, 1, time.Hour), LimitKey: func(*http.Request) string { return "all" }}, redirecting)
	get(t, w, "http://a.test", "")
	get(t, w, "http://b.test", core.ErrRateLimited)
	for calls, period := range map[int]time.Duration{0: time.Hour, 1: 0} {
		if _, err := NewLimiter(calls, period); !errors.Is(err, core.ErrInvalidInput) {
			t.Errorf("%d calls in %v gave %v", calls, period, err)
		}
	}
}

func TestPostIsSentOnce(t *testing.T) {
	var posts atomic.Int64
	w, n := serve(t, Options{Post: true}, func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.Header.Get("Idempotency-Key") == "1" {
			posts.Add(1)
			panic(http.ErrAbortHandler)
		}
	})
	for _, body := range []string{"", "x"} {
		get(t, w, "http://a.test", "") // only a kept connection is retried
		call(t, w, "http_post", `{"url": "http://a.test", "body": "`+body+`", "headers": {"Idempotency-Key": 1}}`, core.ErrUnavailable, "may have acted")
		if got := posts.Swap(0); got != 1 {
			t.Errorf("the POST was sent %d times", got)
		}
	}
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, n.server.URL, strings.NewReader("x"))
	req.Header.Set("Idempotency-Key", "1")
	for _, req := range []*http.Request{{URL: req.URL}, req} {
		if resp, err := n.server.Client().Do(req); err == nil {
			resp.Body.Close()
		}
	}
	if posts.Load() != 2 {
		t.Errorf("the control, plain net/http, sent it %d times", posts.Load())
	}
	if e := w.Tools()[1].EffectsOf(t.Context(), core.Call{Input: []byte(`{"url": "http://a.test", "body": ""}`)}); e.ReadOnly || e.ReplaySafe || e.Trusted || e.Local {
		t.Errorf("a POST has the effects %+v", e)
	}
	w, _ = serve(t, Options{}, redirecting)
	if len(w.Tools()) != 1 {
		t.Error("http_post is offered without its grant")
	}
	if _, err := w.Post(t.Context(), PostArgs{URL: "http://a.test"}); !errors.Is(err, core.ErrDenied) {
		t.Errorf("Post without its grant: %v", err)
	}
}

func TestHeadersAndBodiesAsModelsSendThem(t *testing.T) {
	w, _ := serve(t, Options{Post: true}, redirecting)
	with := func(headers string) string { return `{"url": "http://a.test", "headers": ` + headers + `}` }
	for _, headers := range []string{
		`["x-a: 1"]`, `{"X-A": "1"}`, `{"X-A": 1, "X-B": null}`, `"X-A: 1"`, `"{\"X-A\": \"1\"}"`, `"[\"X-A:1\"]"`,
		`[{"name": "X-A", "value": "1"}]`, `[{"X-A": "1"}, "Accept-Encoding: br"]`,
	} {
		call(t, w, "http_get", with(headers), "", "X-A:[1]", "Accept-Encoding:[gzip]")
	}
	for _, headers := range []string{`7`, `["X-A"]`, `{"X-A": {}}`, `["X-A: 1\r\nHost: b"]`, `["X A: 1"]`, `"{"`} {
		call(t, w, "http_get", with(headers), core.ErrInvalidInput, "header")
	}
	for _, name := range []string{"host", "Transfer-Encoding", "Proxy-Authorization", "X_Forwarded_For", "X-HTTP-Method-Override"} {
		call(t, w, "http_get", with(`["`+name+`: x"]`), core.ErrDenied, "cannot be set")
	}
	call(t, w, "http_post", `{"url": "http://a.test", "body": "{\"a\":1}"}`, "", "application/json", `body={"a":1}`)
	call(t, w, "http_post", `{"url": "http://a.test", "body": "a=1", "content_type": "a/b"}`, "", "[a/b]", "body=a=1")
}

func TestConversionDoesNotDisguiseACredential(t *testing.T) {
	const secret = "hunter|22(x)"
	page := `<a href="/k?` + secret + `">l</a><table><tr><td>a<td>` + secret
	w, _ := serve(t, Options{Credentials: []Credential{{Origin: "http://a.test", Value: secret}}}, reply("text/html", page))
	if res := get(t, w, "http://a.test", "", "/k?[redacted]", "| a | [redacted] |"); strings.Contains(res.Text, "hunter") {
		t.Errorf("the key is shown: %s", res.Text)
	}
}

package httptools

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

var loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}

// A network resolves only its own names. It records every dial, and whatever the
// address, connects only to its one server.
type network struct {
	names  map[string]string
	server *httptest.Server

	mu      sync.Mutex
	lookups int
	dials   []string
}

func (n *network) LookupNetIP(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lookups++
	for text := range strings.FieldsSeq(n.names[host]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	return addrs, nil
}

func (n *network) dial(ctx context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	n.dials = append(n.dials, address)
	n.mu.Unlock()
	if strings.HasPrefix(address, "[") { // IPv6 is a black hole here
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return net.Dial("tcp", n.server.Listener.Addr().String())
}

func (n *network) dialed() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.dials, " ")
}

func newWeb(t testing.TB, opts Options) *Web {
	t.Helper()
	w, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

func limitOf(t testing.TB, calls int, period time.Duration) core.Limiter {
	t.Helper()
	l, err := NewLimiter(calls, period)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// serve returns a Web on a network where a.test and b.test are public.
func serve(t testing.TB, opts Options, handler http.HandlerFunc) (*Web, *network) {
	n := &network{server: httptest.NewServer(handler), names: map[string]string{"a.test": "1.2.3.4", "b.test": "1.2.3.5"}}
	t.Cleanup(n.server.Close)
	opts.Resolver, opts.Dial = n, n.dial
	return newWeb(t, opts), n
}

func reply(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	}
}

// call runs a tool, and checks its error code and that its text has each of want.
func call(t *testing.T, w *Web, tool, input string, code core.Code, want ...string) core.Result {
	t.Helper()
	set, err := core.NewToolset(core.Options{}, w.Tools())
	if err != nil {
		t.Fatal(err)
	}
	res, err := set.Call(t.Context(), core.Call{Tool: tool, Input: []byte(input)})
	if core.CodeOf(err) != code {
		t.Errorf("%s %.100s: got %v, want the code %q", tool, input, err, code)
	}
	for _, text := range want {
		if !strings.Contains(res.Text, text) {
			t.Errorf("%s %.100s: no %q in:\n%.600s", tool, input, text, res.Text)
		}
	}
	return res
}

func get(t *testing.T, w *Web, url string, code core.Code, want ...string) core.Result {
	t.Helper()
	return call(t, w, "http_get", fmt.Sprintf(`{"url": %q}`, url), code, want...)
}

func TestBadOptionsAreRefused(t *testing.T) {
	for i, opts := range []Options{
		{Timeout: -1}, {AllowHosts: []string{""}}, {DenyHosts: []string{"a*"}}, {AllowAddrs: []netip.Prefix{{}}},
		{Credentials: []Credential{{Origin: "a.test", Value: "hunter22"}}},
		{Credentials: []Credential{{Origin: "https://a.test/path", Value: "hunter22"}}},
		{Credentials: []Credential{{Origin: "https://a.test", Value: "hunter22\nx"}}},
	} {
		if _, err := New(opts); !errors.Is(err, core.ErrInvalidInput) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("options %d: %v", i, err)
		}
	}
}

func TestClose(t *testing.T) {
	w, _ := serve(t, Options{}, reply("text/plain", "hi"))
	get(t, w, "http://a.test", "", "hi")
	w.Close()
	get(t, w, "http://a.test", core.ErrUnavailable, "closed")
}

package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// A fixture is a proxy whose every connection ends at one server, as at a shared address.
type fixture struct {
	*testing.T
	proxy   *Proxy
	address string
	arrived atomic.Int64
}

func newFixture(t *testing.T, start func(*httptest.Server)) (*fixture, *httptest.Server) {
	f := &fixture{T: t}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { f.arrived.Add(1) }))
	server.Config.ErrorLog = quiet()
	start(server)
	t.Cleanup(server.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	toServer := func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	f.proxy, f.address = Serve(listener, toServer, toServer), listener.Addr().String()
	t.Cleanup(f.proxy.Close)
	return f, server
}

func (f *fixture) dial(address string) net.Conn {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { conn.Close() })
	return conn
}

func (f *fixture) tunnel(address string) net.Conn {
	conn := f.dial(f.address)
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", address)
	if _, err := conn.Read(make([]byte, 100)); err != nil {
		f.Fatal(err)
	}
	return conn
}

// passes reports whether a request arrives.
func (f *fixture) passes(conn net.Conn, head string) bool {
	before := f.arrived.Load()
	fmt.Fprint(conn, strings.ReplaceAll(head+"\n\n", "\n", "\r\n"))
	if answer, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
		answer.Body.Close()
	}
	return f.arrived.Load() > before
}

func greeting(conn net.Conn, name string) net.Conn {
	return tls.Client(conn, &tls.Config{ServerName: name, InsecureSkipVerify: true})
}

const get = "GET / HTTP/1.1\nHost: "

func TestAGreetingMustNameTheTunnelsHost(t *testing.T) {
	f, server := newFixture(t, (*httptest.Server).StartTLS)
	for _, c := range []struct {
		address, name string
		passes        bool
	}{
		{"a.test:443", "a.test", true}, {"a.test.:443", "A.test", true}, {"192.0.2.1:443", "", true}, {"[2001:db8::1]:443", "", true},
		{"a.test:443", "b.test", false}, {"a.test:443", "", false}, {"192.0.2.1:443", "b.test", false},
	} {
		passed := f.passes(greeting(f.tunnel(c.address), c.name), get+"a.test")
		if refusal := f.proxy.TakeFailure(c.address); passed != c.passes || (refusal == nil) != c.passes {
			t.Errorf("%+v: passed is %v, with %v", c, passed, refusal)
		}
		if !f.passes(greeting(f.dial(server.Listener.Addr().String()), c.name), get+"a.test") {
			t.Errorf("%+v: the control failed", c)
		}
	}
}

func TestEveryPlainRequestMustNameTheTunnelsHost(t *testing.T) {
	f, server := newFixture(t, (*httptest.Server).Start)
	for _, head := range []string{
		get + "b.test", "GET http://b.test/ HTTP/1.1\nHost: a.test", "CONNECT a.test:80 HTTP/1.1\nHost: a.test",
		get + "a.test\nConnection: Upgrade\nUpgrade: h2c",
	} {
		conn := f.tunnel("a.test:80")
		if !f.passes(conn, get+"a.test") || !f.passes(conn, get+"a.test:80") || !f.passes(f.dial(server.Listener.Addr().String()), head) {
			t.Errorf("%q: a control failed", head)
		}
		if f.passes(conn, head) {
			t.Errorf("%q passed", head)
		}
	}
}

func TestALocalServerThatHasNoTLSIsNamed(t *testing.T) {
	f, _ := newFixture(t, (*httptest.Server).Start)
	f.passes(greeting(f.tunnel("localhost:5173"), "localhost"), get+"localhost:5173\nSec-Fetch-Site: none")
	if failure := fmt.Sprint(f.proxy.TakeFailure("localhost:5173")); !strings.Contains(failure, "try http") {
		t.Error(failure)
	}
}

package mcptools

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const token = "0123456789abcdef"

// listen serves f on loopback. Stop shuts it down and returns once it has.
func listen(t *testing.T, f *fixture, opts HTTPOptions) (url string, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	urls, served := make(chan string, 1), make(chan error, 1)
	opts.OnListen = func(url string) { urls <- url }
	go func() { served <- f.server.ListenAndServe(ctx, ":0", opts) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return receive(t, urls), stop
}

func handlerOf(t *testing.T, s *Server, opts HTTPOptions) http.Handler {
	t.Helper()
	handler, err := s.Handler(opts)
	must(t, err)
	return handler
}

func asJSON(r *http.Request, header ...string) *http.Request {
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	return r
}

type response struct {
	status int
	header http.Header
	body   string
}

// post sends one message. If that fails, the status is zero.
func post(ctx context.Context, url, body string, header ...string) response {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return response{body: err.Error()}
	}
	req.Close = true
	res, err := http.DefaultClient.Do(asJSON(req, header...))
	if err != nil {
		return response{body: err.Error()}
	}
	defer res.Body.Close()
	data, _ := io.ReadAll(res.Body)
	return response{res.StatusCode, res.Header, string(data)}
}

func (r response) want(t *testing.T, status int, part string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.body, part) {
		t.Errorf("got %d %s, want %d with %q", r.status, r.body, status, part)
	}
}

// No socket is opened: the address that a request arrived on is a context value.
func TestGuards(t *testing.T) {
	const public, bearer = "192.0.2.1", "Bearer " + token
	locked := HTTPOptions{Token: token}
	for name, c := range map[string]struct {
		opts                     HTTPOptions
		addr, host, origin, auth string
		want                     int
	}{
		"loopback":                 {want: 200},
		"localhost":                {host: "LocalHost:80", want: 200},
		"IPv6 loopback":            {addr: "::1", host: "[::1]:80", want: 200},
		"rebound name":             {host: "evil.test", want: 403},
		"name that starts well":    {host: "localhost.evil.test", want: 403},
		"listed name":              {opts: HTTPOptions{Hosts: []string{"tools.test"}}, host: "tools.test:443", want: 200},
		"foreign origin":           {origin: "https://evil.test", want: 403},
		"null origin":              {origin: "null", want: 403},
		"another local page":       {origin: "http://127.0.0.1:81", want: 403},
		"own origin":               {origin: "http://127.0.0.1:80", want: 200},
		"listed origin":            {opts: HTTPOptions{Origins: []string{"https://app.test"}}, origin: "https://app.test", want: 200},
		"token":                    {opts: locked, auth: "bearer " + token, want: 200},
		"no token":                 {opts: locked, want: 401},
		"wrong token":              {opts: locked, auth: bearer + "0", want: 401},
		"wrong scheme":             {opts: locked, auth: "Basic " + token, want: 401},
		"public, open":             {addr: public, want: 403},
		"public, token":            {opts: locked, addr: public, host: "tools.test", auth: bearer, want: 200},
		"short token":              {opts: HTTPOptions{Token: "abc"}, auth: "Bearer abc", want: 200},
		"public, short token":      {opts: HTTPOptions{Token: "abc"}, addr: public, auth: "Bearer abc", want: 403},
		"public, no token":         {opts: locked, addr: public, host: "tools.test", want: 401},
		"public, rebound origin":   {opts: locked, addr: public, host: "evil.test", origin: "http://evil.test", auth: bearer, want: 403},
		"public, name not in list": {opts: HTTPOptions{Token: token, Hosts: []string{"a.test"}}, addr: public, host: "b.test", auth: bearer, want: 403},
		"body too large":           {opts: HTTPOptions{MaxBodyBytes: 50}, want: 413},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, core.Options{}, Options{})
			ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(cmp.Or(c.addr, "127.0.0.1"))})
			r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(callMessage(1, "write", "{}")))
			r.Host = cmp.Or(c.host, "127.0.0.1:80")
			w := httptest.NewRecorder()
			handlerOf(t, f.server, c.opts).ServeHTTP(w, asJSON(r, "Origin", c.origin, "Authorization", c.auth))
			if w.Code != c.want || (f.writes.Load() == 1) != (c.want == 200) {
				t.Errorf("got %d %s after %d writes, want %d", w.Code, w.Body, f.writes.Load(), c.want)
			}
		})
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	f := newFixture(t, core.Options{}, Options{})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, opts := range []HTTPOptions{
		{MaxBodyBytes: -1}, {MaxCalls: -1}, {ShutdownTimeout: -1}, {Token: token + "\n"},
		{Hosts: []string{"tools.test:443"}}, {Hosts: []string{"*.test"}}, {Hosts: []string{"https://tools.test"}},
		{Origins: []string{"https://app.test/"}}, {Origins: []string{"app.test"}}, {Origins: []string{"https://*.test"}},
	} {
		if _, err := f.server.Handler(opts); !errors.Is(err, core.ErrInvalidInput) {
			t.Errorf("Handler(%+v) gave %v", opts, err)
		}
		if err := f.server.ListenAndServe(ended, ":0", opts); !errors.Is(err, core.ErrInvalidInput) {
			t.Errorf("ListenAndServe(%+v) gave %v", opts, err)
		}
	}
	if _, err := NewServer(f.set, Options{AnswerTimeout: -1}); !errors.Is(err, core.ErrInvalidInput) {
		t.Errorf("NewServer gave %v", err)
	}
	if _, err := AddTools(f.server.sdk, f.set, Options{AnswerTimeout: -1}); !errors.Is(err, core.ErrInvalidInput) {
		t.Errorf("AddTools gave %v", err)
	}
}

func TestPreflight(t *testing.T) {
	handler := handlerOf(t, newFixture(t, core.Options{}, Options{}).server, HTTPOptions{Token: token, Origins: []string{"https://app.test"}})
	for origin, want := range map[string]string{"https://app.test": "https://app.test", "https://evil.test": ""} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, asJSON(httptest.NewRequest(http.MethodOptions, "/", nil), "Origin", origin))
		if got := w.Header().Get("Access-Control-Allow-Origin"); got != want || (w.Code == http.StatusNoContent) != (want != "") {
			t.Errorf("%s got %d, allowing %q", origin, w.Code, got)
		}
	}
}

// Only the check is called, so nothing listens even if it is broken.
func TestListenAddress(t *testing.T) {
	for addr, want := range map[string]string{"80": "127.0.0.1:80", ":80": "127.0.0.1:80", "localhost:0": "127.0.0.1:0", "[::1]:80": "[::1]:80"} {
		if got, err := listenAddress(addr, ""); got != want || err != nil {
			t.Errorf("%s gave %q, %v", addr, got, err)
		}
	}
	for _, addr := range []string{"0.0.0.0:80", "[::]:80", "192.0.2.1:80", "tools.test:80", "localhost.test:80", "0:80"} {
		for _, weak := range []string{"", "short"} {
			if _, err := listenAddress(addr, weak); !errors.Is(err, ErrTokenRequired) {
				t.Errorf("%s with the token %q gave %v", addr, weak, err)
			}
		}
		if got, err := listenAddress(addr, token); got != addr || err != nil {
			t.Errorf("%s with a token gave %q, %v", addr, got, err)
		}
	}
	for _, addr := range []string{"", "localhost", "http://localhost:80", ":99999"} {
		if _, err := listenAddress(addr, token); err == nil {
			t.Errorf("%q was accepted", addr)
		}
	}
}

func TestOnlyHealthNeedsNoToken(t *testing.T) {
	url, _ := listen(t, newFixture(t, core.Options{}, Options{}), HTTPOptions{Token: token})
	res, err := http.Get(strings.TrimSuffix(url, "/mcp") + "/healthz")
	must(t, err)
	res.Body.Close()
	if res.StatusCode != http.StatusOK {
		t.Errorf("the health check gave %s", res.Status)
	}
	post(t.Context(), url, handshake).want(t, 401, "Bearer")
	post(t.Context(), url, handshake, "Authorization", "Bearer "+token).want(t, 200, "toolports")
	post(t.Context(), url, "{", "Authorization", "Bearer "+token).want(t, 400, "-32700")
}

func TestDisconnectCancels(t *testing.T) {
	f := newFixture(t, core.Options{}, Options{})
	url, _ := listen(t, f, HTTPOptions{})
	for _, session := range []string{"", post(t.Context(), url, handshake).header.Get("Mcp-Session-Id")} {
		ctx, cancel := context.WithCancel(t.Context())
		go post(ctx, url, callMessage(1, "block", "{}"), "Mcp-Session-Id", session)
		receive(t, f.blocked)
		cancel()
		if e := receive(t, f.ended); e.Code != core.ErrCanceled {
			t.Errorf("in session %q the call ended with %q", session, e.Code)
		}
	}
}

func TestMaxCalls(t *testing.T) {
	f := newFixture(t, core.Options{}, Options{})
	url, _ := listen(t, f, HTTPOptions{MaxCalls: 1})
	first := make(chan response)
	go func() { first <- post(t.Context(), url, callMessage(1, "block", "{}")) }()
	receive(t, f.blocked)
	post(t.Context(), url, callMessage(2, "write", "{}")).want(t, 429, "did not run")
	post(t.Context(), url, "["+callMessage(2, "write", "{}")+"]").want(t, 400, "batches")
	post(t.Context(), url, handshake).want(t, 200, "toolports")
	close(f.release)
	receive(t, first).want(t, 200, "released")
	post(t.Context(), url, callMessage(3, "write", "{}")).want(t, 200, "result")
	if f.writes.Load() != 1 {
		t.Errorf("there were %d writes", f.writes.Load())
	}
}

func TestListeningStreamsAreBounded(t *testing.T) {
	e := newFixture(t, core.Options{}, Options{}).server.newEndpoint(t.Context(), HTTPOptions{})
	for range maxStreams - 1 {
		e.streams <- struct{}{}
	}
	server := httptest.NewServer(e)
	defer server.Close()
	open := func() *http.Response {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		must(t, err)
		session := post(t.Context(), server.URL, handshake).header.Get("Mcp-Session-Id")
		res, err := http.DefaultClient.Do(asJSON(req, "Mcp-Session-Id", session))
		must(t, err)
		return res
	}
	status := func() int {
		res := open()
		res.Body.Close()
		return res.StatusCode
	}
	last := open()
	defer last.Body.Close()
	if more := status(); last.StatusCode != http.StatusOK || more != http.StatusTooManyRequests {
		t.Errorf("the last stream got %d, and one more got %d", last.StatusCode, more)
	}
	post(t.Context(), server.URL, `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen"}`).want(t, 429, "streams are open")
	post(t.Context(), server.URL, callMessage(2, "write", "{}")).want(t, 200, "result")
	last.Body.Close()
	for deadline := time.Now().Add(patience); status() != http.StatusOK; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a closed stream still counts")
		}
	}
}

func TestShutdownLetsCallsFinish(t *testing.T) {
	for _, version := range []string{newest, previous} {
		f := newFixture(t, core.Options{}, Options{})
		url, stop := listen(t, f, HTTPOptions{ShutdownTimeout: time.Hour})
		// This client holds a stream open, which must not hold up the shutdown.
		session := dial(t, &mcp.StreamableClientTransport{Endpoint: url}, version, &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {},
		})
		stopped := make(chan bool)
		go func() {
			<-f.blocked
			stop()
			close(stopped)
		}()
		go func() {
			for post(t.Context(), url, "{").status != 0 {
				time.Sleep(5 * time.Millisecond)
			}
			close(f.release)
		}()
		wantResult(t, call(t, session, params("block", "")), "", "released")
		receive(t, stopped)
	}
}

func TestShutdownCancelsLateCalls(t *testing.T) {
	f := newFixture(t, core.Options{}, Options{})
	url, stop := listen(t, f, HTTPOptions{ShutdownTimeout: time.Millisecond})
	late := make(chan response)
	go func() { late <- post(t.Context(), url, callMessage(1, "block", "{}")) }()
	receive(t, f.blocked)
	stop()
	f.wantPhases(t, core.Started, core.Failed)
	receive(t, late).want(t, 200, "canceled")
}

func TestTaintOutlivesTheConnection(t *testing.T) {
	f := newFixture(t, core.Options{Policy: core.ConfirmTainted()}, Options{})
	url, _ := listen(t, f, HTTPOptions{})
	fresh := func(version, name string) *mcp.CallToolResult {
		session := dial(t, &mcp.StreamableClientTransport{Endpoint: url}, version, nil)
		defer session.Close()
		return call(t, session, params(name, ""))
	}
	wantResult(t, fresh(newest, "write"), "", "")
	fresh(previous, "fetch")
	wantResult(t, fresh(newest, "write"), core.ErrDenied, "untrusted")
	wantResult(t, fresh(previous, "write"), core.ErrDenied, "untrusted")
}

// A memoryJournal has the keys of a real one, and nothing else.
type memoryJournal struct{ records sync.Map }

func (j *memoryJournal) Do(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
	once, _ := j.records.LoadOrStore([2]string{req.Call.Conversation, req.Call.ID}, sync.OnceValues(func() (core.Result, error) { return run(ctx) }))
	return once.(func() (core.Result, error))()
}

func TestReplicasShareCallIDs(t *testing.T) {
	shared := core.Options{Journal: new(memoryJournal)}
	var writes int32
	for _, version := range []string{newest, previous} {
		f := newFixture(t, shared, Options{})
		url, _ := listen(t, f, HTTPOptions{Stateless: true})
		session := dial(t, &mcp.StreamableClientTransport{Endpoint: url}, version, nil)
		wantResult(t, call(t, session, &mcp.CallToolParams{Name: "write", Arguments: textInput{"a"}, Meta: mcp.Meta{CallIDKey: "id"}}), "", "a")
		writes += f.writes.Load()
		if session.ID() != "" {
			t.Errorf("a stateless server gave the session %q", session.ID())
		}
	}
	if writes != 1 {
		t.Errorf("there were %d writes", writes)
	}
}

func TestOldestSessionGivesWay(t *testing.T) {
	url, _ := listen(t, newFixture(t, core.Options{}, Options{}), HTTPOptions{})
	var ids []string
	for range maxSessions + 1 {
		ids = append(ids, post(t.Context(), url, handshake).header.Get("Mcp-Session-Id"))
	}
	ping := func(id string) response {
		return post(t.Context(), url, `{"jsonrpc":"2.0","id":1,"method":"ping"}`, "Mcp-Session-Id", id)
	}
	for deadline := time.Now().Add(patience); ping(ids[0]).status != http.StatusNotFound; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the oldest session is still open")
		}
	}
	ping(ids[1]).want(t, 200, "result")
}

func TestLargeBodiesInFlightAreBounded(t *testing.T) {
	handler := handlerOf(t, newFixture(t, core.Options{}, Options{}).server, HTTPOptions{Token: token, MaxCalls: 1})
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	padding := strings.Repeat(" ", 2*smallMessage)
	send := func(body io.Reader) response {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, asJSON(httptest.NewRequest(http.MethodPost, "/", body), "Authorization", "Bearer "+token))
		return response{status: w.Code, body: w.Body.String()}
	}
	slow, upload := io.Pipe()
	finished := make(chan response, 1)
	go func() { finished <- send(slow) }()
	if _, err := io.WriteString(upload, ping+padding); err != nil { // it returns once all is read
		t.Fatal(err)
	}
	send(strings.NewReader(ping+padding)).want(t, http.StatusTooManyRequests, "large requests")
	send(strings.NewReader(ping)).want(t, http.StatusOK, "result")
	upload.Close()
	receive(t, finished).want(t, http.StatusOK, "result")
	send(strings.NewReader(ping+padding)).want(t, http.StatusOK, "result")
}

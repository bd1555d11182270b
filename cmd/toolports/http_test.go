package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

func newSite(t *testing.T) (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<h1>Hello</h1><p>%s [%s] key=%s", r.Method, body, r.Header.Get("X-Key"))
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestWebGrants(t *testing.T) {
	s := newShell(t)
	url, requests := newSite(t)
	if out := s.expect(0, "http_get", "list", "--net"); strings.Contains(out, "http_post") {
		t.Errorf("http_post is listed without its grant:\n%s", out)
	}
	s.expect(exitFailed, "no tool", "call", "http_get", "url="+url)
	s.expect(exitDenied, "not public (loopback)", "call", "--net", "http_get", "url="+url)
	granted := func(args ...string) []string {
		return append([]string{"call", "--net", "--allow-addr=127.0.0.1"}, args...)
	}
	s.expect(exitDenied, "block list", granted("--deny-host=127.0.0.1", "http_get", "url="+url)...)
	s.expect(exitDenied, "allow list", granted("--allow-host="+url+"/docs", "http_get", "url="+url)...)
	if requests.Load() != 0 {
		t.Fatal("a refused request was sent")
	}
	s.expect(0, "# Hello", granted("http_get", "url="+url)...)
	s.expect(0, "key=mine", granted("http_get", "url="+url, `headers={"X-Key": "mine"}`)...)
	s.expect(0, "POST [hi]", granted("--http-post", "http_post", "url="+url, "body=hi")...)
	s.env["TOKEN"] = "very-secret"
	s.expect(0, "key=[redacted]", granted("--http-credential="+url+"=X-Key:TOKEN", "http_get", "url="+url)...)

	proxy, proxied := newSite(t)
	s.expect(0, "# Hello", granted("--http-proxy="+proxy, "http_get", "url="+url)...)
	if proxied.Load() != 1 {
		t.Error("the proxy was not used")
	}
	for flag, want := range map[string]string{
		"--allow-addr=intranet": "not a range", "--deny-host=a b": "host pattern", "--http-proxy=proxy": "takes a URL",
		"--http-credential=" + url + "=X-Key:UNSET": "must be set",
	} {
		s.expect(exitUsage, want, "list", "--net", flag)
	}
	s.expect(exitUsage, "needs --net", "list", "--http-post")
}

func TestReadFileOfURLIsOneNetworkCall(t *testing.T) {
	s := newShell(t)
	url, requests := newSite(t)
	s.expect(exitDenied, "--net", "call", "--allow-addr=127.0.0.1", "read_file", "path="+url)
	s.expect(exitDenied, "not public", "call", "--net", "read_file", "path="+strings.ToUpper(url))
	s.expect(0, "hello", "call", "--net", "read_file", "path=a.txt")
	if requests.Load() != 0 {
		t.Fatal("a refused request was sent")
	}
	audit := filepath.Join(t.TempDir(), "audit.jsonl")
	out := s.expect(0, "GET []", "call", "--net", "--allow-addr=127.0.0.1", "--audit="+audit, "read_file", "path="+url+"/a?token=t", "offset=3")
	if strings.Contains(out, "Hello") {
		t.Errorf("offset did not count lines:\n%s", out)
	}
	events, _ := os.ReadFile(audit)
	for _, want := range []string{"\n", `"local":false,"trusted":false`, `{"kind":"url","name":"` + url + `/a"}`} {
		if strings.Count(string(events), want) != 2 {
			t.Errorf("want two events with %q:\n%s", want, events)
		}
	}
}

func TestPoliciesSeeReadFileOfURLAsAFetch(t *testing.T) {
	s := newShell(t)
	url, _ := newSite(t)
	for name, c := range map[string]struct {
		policy core.Policy
		want   string
	}{
		"no network": {core.NoNetwork(), "denied,,denied,"},
		"by name":    {core.ConfirmTools("http_get"), "denied,,denied,"},
		"taint":      {core.ConfirmTainted(), ",,denied,"},
		"none":       {core.Policies(), ",,,"},
	} {
		set := s.openKit(func(config *kit.Config) { config.Policy = c.policy }, "--net", "--allow-addr=127.0.0.1").Toolset()
		got := ""
		for _, path := range []string{url, "a.txt", url} {
			_, err := set.Call(t.Context(), core.Call{Tool: "read_file", Input: fmt.Appendf(nil, `{"path": %q}`, path)})
			got += string(core.CodeOf(err)) + ","
		}
		if got != c.want {
			t.Errorf("%s: a URL, a file and a URL gave %q, want %q", name, got, c.want)
		}
	}
}

func TestTaintOutlastsTheProcessUntilItIsCleared(t *testing.T) {
	s := newShell(t)
	url, _ := newSite(t)
	run := func(code int, want, command string, args ...string) {
		t.Helper()
		s.expect(code, want, append([]string{command, "--write", "--net", "--allow-addr=127.0.0.1", "--confirm=tainted"}, args...)...)
	}
	state := "--state=" + filepath.Join(t.TempDir(), "state.db")
	run(0, "# Hello", "call", state, "http_get", "url="+url)
	run(exitDenied, "untrusted content", "call", state, "write_file", "path=a", "content=a")
	run(0, "", "call", state, "--conversation=other", "write_file", "path=b", "content=b")
	run(0, "", "call", "write_file", "path=c", "content=c") // the control, with no store
	run(exitUsage, "needs --state", "untaint")
	run(0, "not tainted", "untaint", state)
	run(0, "", "call", state, "write_file", "path=a", "content=a")
}

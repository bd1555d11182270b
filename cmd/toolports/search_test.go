package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestSearchFlags(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Subscription-Token") != "second-key" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"web": {"results": [{"title": "Found", "url": "https://a.test/"}]}}`)
	}))
	defer server.Close()
	first, second := "--search=brave="+server.URL, "--search=brave:work="+server.URL
	s := newShell(t)
	s.expect(exitFailed, "no tool", "call", "web_search", "query=x")
	s.expect(exitUsage, "BRAVE_API_KEY", "list", first)
	s.expect(exitUsage, "BRAVE_API_KEY_WORK", "list", second)
	s.expect(exitUsage, "base URL", "list", "--search=searxng")
	s.expect(exitUsage, "the providers are brave", "list", "--search=bing")
	s.expect(0, "web_search", "list", "--search=tavily="+server.URL)
	s.env["BRAVE_API_KEY"], s.env["BRAVE_API_KEY_WORK"] = "first-key", "second-key"
	s.expect(exitFailed, "refused the key", "call", first, "web_search", "query=x")
	s.expect(0, "Results from work", "call", first, second, "web_search", "query=x", "domains=a.test")
}

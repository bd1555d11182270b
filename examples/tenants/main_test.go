package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTenantsAreKeptApart(t *testing.T) {
	var firstLog, secondLog strings.Builder
	s, err := newService(t.Context(), t.TempDir(),
		tenant{name: "first", token: "one", owns: "docs", callsPerMinute: 2, audit: &firstLog},
		tenant{name: "second", token: "two", owns: "src", callsPerMinute: 9, audit: &secondLog})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, c := range []struct {
		token, tool, input string
		status             int
	}{
		{"one", "write_file", `{"path": "docs/a", "content": "x"}`, http.StatusOK},
		{"one", "write_file", `{"path": "src/a", "content": "x"}`, http.StatusForbidden},
		{"one", "write_file", `{"path": "docs/b", "content": "x"}`, http.StatusTooManyRequests},
		{"two", "write_file", `{"path": "src/a", "content": "x"}`, http.StatusOK},
		{"one", "read_file", `{"path": "docs/a"}`, http.StatusOK},
		{"two", "read_file", `{"path": "../first/docs/a"}`, http.StatusForbidden},
		{"", "read_file", `{"path": "docs/a"}`, http.StatusUnauthorized},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/tools/"+c.tool, strings.NewReader(c.input))
		request.Header.Set("Authorization", "Bearer "+c.token)
		response := httptest.NewRecorder()
		s.handler().ServeHTTP(response, request)
		if response.Code != c.status {
			t.Errorf("%+v: got %d, %s", c, response.Code, response.Body)
		}
	}
	if first, second := strings.Count(firstLog.String(), `"tenant":"first"`), strings.Count(secondLog.String(), "\n"); first != 8 || second != 4 {
		t.Errorf("the sinks got %d and %d events", first, second)
	}
}

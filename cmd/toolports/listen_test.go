package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestListenServesWithATokenThatToolsCannotRead(t *testing.T) {
	const secret = "0123456789abcdef"
	root := t.TempDir()
	for _, name := range []string{"token.txt", "other.txt"} {
		if err := os.WriteFile(filepath.Join(root, name), []byte("\uFEFF"+secret+"\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	logs, stderr := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		defer stderr.Close()
		exited <- run(ctx, []string{"serve", "--root", root, "--listen", "0", "--token-file", filepath.Join(root, "token.txt")},
			&console{out: io.Discard, err: stderr, getenv: func(string) string { return "" }})
	}()
	line, _ := bufio.NewReader(logs).ReadString('\n')
	logs.Close()
	_, url, ok := strings.Cut(strings.TrimSpace(line), "serving MCP at ")
	if !ok || !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatalf("the server said %q", line)
	}
	for _, c := range []struct{ token, file, want string }{
		{"wrong", "other.txt", "Bearer TOKEN"},
		{secret, "other.txt", secret},
		{secret, "token.txt", "denied"},
	} {
		req, err := http.NewRequest(http.MethodPost, url, strings.NewReader(
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_file","arguments":{"path":"`+c.file+`"}}}`))
		if err != nil {
			t.Fatal(err)
		}
		req.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}, "Accept": {"*/*"}}
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(res.Body)
		res.Body.Close()
		if !strings.Contains(string(body), c.want) {
			t.Errorf("%+v gave %s", c, body)
		}
	}
	stop()
	if code := <-exited; code != 0 {
		t.Errorf("the exit code is %d", code)
	}
}

func TestListenRefusesWhatNoRequestCouldMatch(t *testing.T) {
	for flag, want := range map[string]string{
		"--listen-host=a.test:80":         `the host "a.test:80" must be one name or address, with no port`,
		"--listen-origin=https://a.test/": `the origin "https://a.test/" must be`,
	} {
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		var stderr strings.Builder
		code := run(ctx, []string{"serve", "--root", t.TempDir(), "--listen", "0", flag},
			&console{out: io.Discard, err: &stderr, getenv: func(string) string { return "" }})
		stop()
		if code != 2 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s gave %d, %q", flag, code, &stderr)
		}
	}
}

func TestListenOptions(t *testing.T) {
	for _, c := range []struct {
		flags      listenFlags
		env, fault string
	}{
		{listenFlags{MaxCalls: 1, ListenHost: []string{"a.test", "2001:db8::1"}, ListenOrigin: []string{"https://a.test:1"}}, "abc", ""},
		{listenFlags{}, "", "--max-calls"},
		{listenFlags{MaxCalls: 1}, " ", tokenVariable},
		{listenFlags{MaxCalls: 1}, "two words", tokenVariable},
		{listenFlags{MaxCalls: 1, TokenFile: os.DevNull}, "abc", "one token"},
		{listenFlags{MaxCalls: 1, TokenFile: filepath.Join(t.TempDir(), "missing")}, "abc", "--token-file"},
	} {
		opts, err := c.flags.options(func(string) string { return c.env })
		if c.fault == "" && (err != nil || opts.Token != c.env) || c.fault != "" && (err == nil || !strings.Contains(err.Error(), c.fault)) {
			t.Errorf("%+v gave the token %q, %v", c, opts.Token, err)
		}
	}
}

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

const initialize = `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params":
	{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "surface", "version": "1"}}}`

// requests are made in this order, in one session. An answer must hold its proof,
// so that some other page with the same status does not pass for it.
var requests = []struct{ method, path, body, proof string }{
	{http.MethodGet, "/healthz", "", "ok"},
	{http.MethodPost, "/mcp", initialize, "serverInfo"},
	{http.MethodDelete, "/mcp", "", ""},
}

var loopbackOrigin = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

func askRoutes(ctx context.Context, b binary) ([]entry, error) {
	server := b.command(ctx, "serve", "--listen=127.0.0.1:0")
	messages, err := server.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	defer server.Wait()         //nolint:errcheck // it reports the kill
	defer server.Process.Kill() //nolint:errcheck // it fails only if the server has ended

	var said strings.Builder
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		if origin := loopbackOrigin.FindString(lines.Text()); origin != "" {
			return requestAll(ctx, origin)
		}
		fmt.Fprintln(&said, lines.Text())
	}
	return nil, fmt.Errorf("the server gave no address:\n%s", &said)
}

func requestAll(ctx context.Context, origin string) ([]entry, error) {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	var entries []entry
	for _, r := range requests {
		req, err := http.NewRequestWithContext(ctx, r.method, origin+r.path, strings.NewReader(r.body))
		if err != nil {
			return nil, err
		}
		req.Header = header.Clone()
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(res.Body)
		res.Body.Close()
		if err != nil {
			return nil, err
		}
		if session := res.Header.Get("Mcp-Session-Id"); session != "" {
			header.Set("Mcp-Session-Id", session)
		}
		kind := res.Status
		if !strings.Contains(string(body), r.proof) {
			kind += " with another body"
		}
		entries = append(entries, entry{name: r.method + " " + r.path, kind: kind})
	}
	return entries, nil
}

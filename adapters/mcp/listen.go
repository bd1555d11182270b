package mcptools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ErrTokenRequired is why [Server.ListenAndServe] refuses an address that other
// machines could reach.
var ErrTokenRequired = errors.New("an address that is not loopback needs a bearer token")

const (
	// defaultShutdownTimeout ends before the 30 seconds that Kubernetes allows.
	defaultShutdownTimeout = 20 * time.Second
	// flushTime lets the results of canceled calls reach their clients.
	flushTime     = 2 * time.Second
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	// minTokenBytes rules out a token that could be guessed over a network.
	minTokenBytes = 16
)

// ListenAndServe serves MCP at /mcp, and a health check at /healthz that needs
// no token. The address is "host:port"; with no host, as in ":8080" or "8080",
// it is on 127.0.0.1. Any but a loopback address needs [HTTPOptions.Token], of
// at least 16 bytes.
//
// When ctx is done it stops listening, gives the calls in progress
// [HTTPOptions.ShutdownTimeout] to finish, closes the Server and returns nil.
func (s *Server) ListenAndServe(ctx context.Context, addr string, opts HTTPOptions) error {
	if err := opts.check(); err != nil {
		return err
	}
	addr, err := listenAddress(addr, opts.Token)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", s.newEndpoint(ctx, opts))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "not found; the MCP endpoint is /mcp", http.StatusNotFound)
	})
	server := &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		ConnState:         limitSendBuffer,
		BaseContext:       func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
	}
	if opts.OnListen != nil {
		opts.OnListen("http://" + listener.Addr().String() + "/mcp")
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.shutDown(server, cmp.Or(opts.ShutdownTimeout, defaultShutdownTimeout))
	return err
}

// limitSendBuffer lets the server see a slow client's progress. The system wakes
// a writer only when much of the buffer is free, and would let it grow to megabytes.
func limitSendBuffer(conn net.Conn, state http.ConnState) {
	const sendBufferBytes = 128 << 10
	if tcp, ok := conn.(*net.TCPConn); ok && state == http.StateNew {
		_ = tcp.SetWriteBuffer(sendBufferBytes) // the default only makes the server less patient
	}
}

func (s *Server) shutDown(server *http.Server, timeout time.Duration) {
	drain := func(timeout time.Duration) {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		_ = server.Shutdown(ctx) // what is left is cut off below
	}
	drain(timeout)
	s.tools.close()
	drain(flushTime)
	server.Close()
	for _, session := range s.httpSessions() {
		session.Close()
	}
}

// listenAddress returns the address to bind. It resolves no name, so what it
// checks is what is bound.
func listenAddress(addr, token string) (string, error) {
	hostport := addr
	if !strings.Contains(addr, ":") {
		hostport = ":" + addr
	}
	host, port, err := net.SplitHostPort(hostport)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", fmt.Errorf("cannot listen on %q: the address must be PORT, :PORT or HOST:PORT", addr)
	}
	switch {
	case host == "" || strings.EqualFold(host, "localhost"):
		host = "127.0.0.1"
	case isLoopback(host):
	case token == "":
		return "", fmt.Errorf("cannot listen on %q: %w", addr, ErrTokenRequired)
	case len(token) < minTokenBytes:
		return "", fmt.Errorf("cannot listen on %q: %w of at least %d bytes", addr, ErrTokenRequired, minTokenBytes)
	}
	return net.JoinHostPort(host, port), nil
}

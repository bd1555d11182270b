package mcptools

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// HTTPOptions configures streamable HTTP. Every field is optional.
type HTTPOptions struct {
	// Token, if set, must come with each request as "Authorization: Bearer".
	// It is printable ASCII with no spaces. Without one of at least 16 bytes, only
	// connections to a loopback address are served.
	Token string
	// Hosts are the names, without ports, that a request's Host may have besides
	// localhost and loopback addresses. By default those alone are accepted on a
	// loopback address, and any name on another, where the token is the guard.
	Hosts []string
	// Origins are the web pages, such as "https://app.example", that may call
	// from a browser. By default none may, but for one at the server's own
	// loopback address.
	Origins []string
	// MaxBodyBytes bounds a request. The default is twice [core.MaxInputBytes].
	MaxBodyBytes int64
	// MaxCalls is how many tool calls may be in progress. One more is answered
	// with status 429 and does not run. As many bodies of over 64 KiB may be
	// arriving at once. The default is 64.
	MaxCalls int
	// Stateless gives clients older than protocol 2026-07-28 no session, so that
	// any replica can serve any request. Such clients then cannot be asked for
	// approval or told of a changed list, and cancel only by disconnecting.
	Stateless bool
	// ShutdownTimeout is how long [Server.ListenAndServe] lets calls finish
	// before it cancels them. The default is 20 seconds.
	ShutdownTimeout time.Duration
	// StallTimeout is how long a client may stop taking its answer, or sending a
	// body of over 64 KiB, before it is disconnected. That frees its call's place
	// and memory. The default is 15 seconds.
	StallTimeout time.Duration
	// OnListen is told the endpoint's URL once ListenAndServe is listening.
	OnListen func(url string)
}

const (
	defaultMaxCalls     = 64
	defaultStallTimeout = 15 * time.Second
	// Many clients never end their sessions, so the idle and the oldest go.
	sessionIdleTime = 24 * time.Hour
	maxSessions     = 1024
	// maxStreams has room for each session's stream, and for clients with no session.
	maxStreams = 4 * maxSessions
	// codeBusy is in the range that JSON-RPC leaves to servers.
	codeBusy = -32000
)

// Handler returns the MCP endpoint, for a host that runs its own HTTP server.
// It serves every protocol version at whichever path it is mounted on.
func (s *Server) Handler(opts HTTPOptions) (http.Handler, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	return s.newEndpoint(context.Background(), opts), nil
}

// An endpoint needs two of the SDK's handlers: the newest protocol works only
// without sessions, and older clients can be asked a question only with one.
type endpoint struct {
	server      *Server
	opts        HTTPOptions
	calls       slots
	uploads     slots
	streams     slots
	sessions    http.Handler
	sessionless http.Handler
	serving     context.Context // when done, the streams that only listen end
}

// slots bound how many requests of one kind are in progress.
type slots chan struct{}

// take reports whether one was free. It does not wait.
func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) release() { <-s }

func (s *Server) newEndpoint(serving context.Context, opts HTTPOptions) *endpoint {
	opts.MaxBodyBytes = cmp.Or(opts.MaxBodyBytes, maxMessageBytes)
	opts.StallTimeout = cmp.Or(opts.StallTimeout, defaultStallTimeout)
	sdkHandler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk }, &mcp.StreamableHTTPOptions{
			Stateless:                    stateless,
			SessionTimeout:               sessionIdleTime,
			MaxRequestBodyBytes:          opts.MaxBodyBytes,
			PropagateRequestCancellation: true,
			DisableLocalhostProtection:   true, // checkCaller does this, and knows of opts.Hosts
		})
	}
	maxCalls := cmp.Or(opts.MaxCalls, defaultMaxCalls)
	return &endpoint{
		server:      s,
		opts:        opts,
		calls:       make(slots, maxCalls),
		uploads:     make(slots, maxCalls),
		streams:     make(slots, maxStreams),
		sessions:    sdkHandler(false),
		sessionless: sdkHandler(true),
		serving:     serving,
	}
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !e.opts.checkCaller(w, r) {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	r = r.Clone(ctx)
	c := newCarrier(ctx, e.server.tools.set.Budget())
	defer c.close()
	c.mark(r.Header)
	answer := newAnswerWriter(w, c, e.opts.StallTimeout)
	defer answer.finish()
	w = answer
	req, ok := e.peek(c.ctx, w, r)
	if !ok {
		return
	}
	switch {
	case r.Method == http.MethodGet || req.Method == methodListen:
		if !e.streams.take() {
			writeBusy(w, req.ID, fmt.Sprintf("%d listening streams are open", cap(e.streams)))
			return
		}
		defer e.streams.release()
		defer context.AfterFunc(e.serving, cancel)()
	case req.Method == methodCall:
		if !e.calls.take() {
			writeBusy(w, req.ID, fmt.Sprintf("%d calls are in progress", cap(e.calls)))
			return
		}
		defer e.calls.release()
	}
	switch {
	case e.opts.Stateless || r.Header.Get("Mcp-Protocol-Version") >= sessionlessVersion:
		e.sessionless.ServeHTTP(w, r)
	case r.Header.Get("Mcp-Session-Id") != "":
		e.sessions.ServeHTTP(w, r)
	case req.Method == methodInitialize:
		e.evictSessions()
		e.sessions.ServeHTTP(w, r)
	default:
		e.sessionless.ServeHTTP(w, r)
	}
}

// evictSessions makes room for one more. The SDK lists them oldest first.
func (e *endpoint) evictSessions() {
	sessions := e.server.httpSessions()
	for _, session := range sessions[:max(len(sessions)+1-maxSessions, 0)] {
		go session.Close() // it waits for the session's calls
	}
}

func (s *Server) httpSessions() (sessions []*mcp.ServerSession) {
	for session := range s.sdk.Sessions() {
		if session.ID() != "" {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

func writeBusy(w http.ResponseWriter, id jsonrpc.ID, why string) {
	w.Header().Set("Retry-After", "1")
	writeJSON(w, http.StatusTooManyRequests, protocolError(id, codeBusy, why+", and this one did not run; try again shortly"))
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}

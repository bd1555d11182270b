package mcptools

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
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
	// OnListen is told the endpoint's URL once ListenAndServe is listening.
	OnListen func(url string)
}

const (
	defaultMaxCalls = 64
	// smallBody is how much of a request is read before it counts as an upload.
	smallBody = 64 << 10
	// bodyTimeout lets the largest body arrive at about 2 Mbit/s.
	bodyTimeout = 2 * time.Minute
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
	sdkHandler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk }, &mcp.StreamableHTTPOptions{
			Stateless:                    stateless,
			SessionTimeout:               sessionIdleTime,
			MaxRequestBodyBytes:          opts.MaxBodyBytes,
			PropagateRequestCancellation: true,
			DisableLocalhostProtection:   true, // admit does this, and knows of opts.Hosts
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
	if !e.opts.admit(w, r) {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	r = r.Clone(ctx)
	req, ok := e.peek(w, r)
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
		defer e.server.tools.requests.track(r)()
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

// peek returns the request in the body, which is empty for any other message,
// and leaves the body to be read again. If it returns false it has answered.
func (e *endpoint) peek(w http.ResponseWriter, r *http.Request) (*jsonrpc.Request, bool) {
	if r.Method != http.MethodPost {
		return new(jsonrpc.Request), true
	}
	// A host's ResponseWriter may have no deadlines, and then its own limits hold.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	source := http.MaxBytesReader(w, r.Body, e.opts.MaxBodyBytes)
	body, err := io.ReadAll(io.LimitReader(source, smallBody+1))
	if len(body) > smallBody {
		// Until a body is whole it is not a call, so the limit on calls would let
		// any number of them fill the memory.
		if !e.uploads.take() {
			_, _ = io.Copy(io.Discard, source) // a client that is still sending may not read
			writeBusy(w, jsonrpc.ID{}, fmt.Sprintf("%d large requests are arriving", cap(e.uploads)))
			return nil, false
		}
		defer e.uploads.release()
		body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), source))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		writeJSON(w, http.StatusRequestEntityTooLarge, protocolError(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest,
			fmt.Sprintf("the request is over the limit of %d bytes; send the input in parts", e.opts.MaxBodyBytes)))
		return nil, false
	} else if err != nil {
		http.Error(w, "the request's body did not arrive whole", http.StatusBadRequest)
		return nil, false
	}
	_ = control.SetReadDeadline(time.Time{})
	msg, rejection := decodeMessage(body, false)
	if msg == nil {
		status := http.StatusBadRequest
		if res, _ := jsonrpc.DecodeMessage(rejection); isResult(res) {
			status = http.StatusOK
		}
		writeJSON(w, status, rejection)
		return nil, false
	}
	r.Body = io.NopCloser(bytes.NewReader(bytes.TrimPrefix(body, byteOrderMark)))
	if req, ok := msg.(*jsonrpc.Request); ok {
		return &jsonrpc.Request{ID: req.ID, Method: req.Method}, true
	}
	return new(jsonrpc.Request), true
}

func isResult(msg jsonrpc.Message) bool {
	res, ok := msg.(*jsonrpc.Response)
	return ok && res.Error == nil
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

// httpRequests lets a call find the context of the HTTP request that carries
// it. In a session, the SDK shows a handler nothing of that but the header.
type httpRequests struct{ contexts sync.Map }

const requestHeader = "Toolports-Request"

func (h *httpRequests) track(r *http.Request) (forget func()) {
	key := rand.Text()
	r.Header.Set(requestHeader, key)
	h.contexts.Store(key, r.Context())
	return func() { h.contexts.Delete(key) }
}

func (h *httpRequests) contextOf(req *mcp.CallToolRequest) context.Context {
	if req.Extra == nil || req.Extra.Header.Get(requestHeader) == "" {
		return context.Background()
	}
	if ctx, ok := h.contexts.Load(req.Extra.Header.Get(requestHeader)); ok {
		return ctx.(context.Context)
	}
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	return ended
}

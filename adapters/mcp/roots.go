package mcptools

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// rootsKey names our entry in inputRequests and inputResponses.
	rootsKey = "roots"
	// rootsTimeout is long for an answer that needs no person.
	rootsTimeout = 30 * time.Second
)

// A ClientRoot opens the tools in the folder that the client names.
type ClientRoot struct {
	// Open gets the first local folder among the client's roots, or "" if it offers
	// none. Once it has succeeded it is not called again. The client is told its error.
	Open func(ctx context.Context, dir string) (*core.Toolset, error)
	// Preview returns the tools to list until then. On the newest protocol a server
	// can ask for roots only when a tool is called.
	Preview func(ctx context.Context) ([]core.ToolDefinition, error)
}

// ServeClientRoot is [Server.Serve] for a host that has no workspace of its own.
func ServeClientRoot(ctx context.Context, transport mcp.Transport, root ClientRoot, opts Options) error {
	empty, _ := core.NewToolset(core.Options{}) // with no options and no tools it cannot fail
	server, err := NewServer(empty, opts)
	if err != nil {
		return err
	}
	late := &lateRoot{ClientRoot: root, server: server, life: ctx}
	server.sdk.AddReceivingMiddleware(late.openFirst)
	defer late.close()
	return server.Serve(ctx, transport)
}

// A lateRoot gives a server its tools at the first request that needs them.
type lateRoot struct {
	ClientRoot
	server *Server
	life   context.Context

	mu     sync.Mutex
	opened bool
}

func (l *lateRoot) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.opened = true // so that nothing is opened afterwards
	l.server.Close()
}

func (l *lateRoot) openFirst(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if !strings.HasPrefix(method, "tools/") {
			return next(ctx, method, req)
		}
		ask, err := l.open(ctx, req)
		_, isCall := req.(*mcp.CallToolRequest)
		switch {
		case ask:
			return withResultType(&mcp.CallToolResult{InputRequests: mcp.InputRequestMap{rootsKey: &mcp.ListRootsParams{}}}) //nolint:staticcheck // clients still offer roots
		case err != nil && isCall:
			return withResultType(refusal(err))
		case err != nil:
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: err.Error()}
		}
		return next(ctx, method, req)
	}
}

// A toolsRequest is a request for the list of tools, or a call of one.
type toolsRequest interface {
	ProtocolVersion() string
	ClientCapabilities() *mcp.ClientCapabilities
}

// open binds the tools, or reports that the client must first be asked in the reply.
//
//nolint:staticcheck // the protocol has deprecated roots, and clients still offer them
func (l *lateRoot) open(ctx context.Context, req mcp.Request) (ask bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	client, ok := req.(toolsRequest)
	if l.opened || !ok {
		return false, nil
	}
	var roots *mcp.ListRootsResult
	call, isCall := req.(*mcp.CallToolRequest)
	caps := client.ClientCapabilities()
	switch {
	case caps == nil || caps.RootsV2 == nil:
	case client.ProtocolVersion() < sessionlessVersion:
		ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
		defer cancel()
		roots, _ = req.GetSession().(*mcp.ServerSession).ListRoots(ctx, nil) // a client that fails offers none
	case !isCall || call.Params == nil:
		return false, l.preview()
	case call.Params.InputResponses[rootsKey] == nil:
		return true, nil
	default:
		roots, _ = call.Params.InputResponses[rootsKey].(*mcp.ListRootsResult)
	}
	set, err := l.Open(l.life, firstFolder(roots))
	if err != nil {
		return false, err
	}
	preview := l.server.tools
	preview.close()
	preview.advertise(func() []core.ToolDefinition { return nil })
	l.server.tools, l.opened = bind(l.server.sdk, set, preview.opts), true
	return false, nil
}

func (l *lateRoot) preview() error {
	tools, err := l.Preview(l.life)
	l.server.tools.advertise(func() []core.ToolDefinition { return tools })
	return err
}

func firstFolder(roots *mcp.ListRootsResult) string { //nolint:staticcheck // clients still offer roots
	if roots == nil {
		return ""
	}
	for _, root := range roots.Roots {
		if root == nil {
			continue
		}
		u, err := url.Parse(root.URI)
		if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
			continue
		}
		if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" { // as in file:///C:/project
			u.Path = drive
		}
		if filepath.IsAbs(u.Path) {
			return filepath.Clean(u.Path)
		}
	}
	return ""
}

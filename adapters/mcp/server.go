package mcptools

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Options configures a [Server]. Every field is optional.
type Options struct {
	// Name and Version identify the server to clients. The defaults are
	// "toolports" and "devel".
	Name    string
	Version string
	// Instructions tell the client's model how to use the tools.
	Instructions string
	// Conversation is the conversation of every call, whichever client, session
	// or request it comes from. A client cannot choose another, so it cannot
	// shed taint by reconnecting, and a retried call id meets its journal record
	// in any process that has the same value. The default, "", is a conversation
	// like any other. Give each user who must be kept apart a Server.
	Conversation string
	// AnswerTimeout is how long a person has to answer [Approve] or [Ask]. The
	// default is ten minutes.
	AnswerTimeout time.Duration
	// StructuredContent also sends a result's Data, if it is a JSON object. It
	// is for clients that are programs: others show the model both forms, and
	// Data is not held to the output limit.
	StructuredContent bool
}

func (o *Options) check() error {
	if o.AnswerTimeout < 0 {
		return core.Errorf(core.ErrInvalidInput, "AnswerTimeout is negative")
	}
	return nil
}

// A Server offers a Toolset to MCP clients. It is safe for concurrent use.
type Server struct {
	sdk   *mcp.Server
	tools *binding
}

// NewServer returns a server for the tools in set, now and as the set changes.
func NewServer(set *core.Toolset, opts Options) (*Server, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	sdk := mcp.NewServer(
		&mcp.Implementation{Name: cmp.Or(opts.Name, "toolports"), Version: cmp.Or(opts.Version, "devel")},
		&mcp.ServerOptions{
			Instructions: opts.Instructions,
			Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		})
	s := &Server{sdk: sdk, tools: bind(sdk, set, opts)}
	sdk.AddReceivingMiddleware(toolsOnly, s.catchUnknownTools)
	return s, nil
}

// AddTools adds the tools in set to a host's own server, and keeps them current.
// They replace any of the server's tools that have the same names. Of opts,
// Name, Version and Instructions do not apply.
//
// The remove function takes the tools away, cancels their calls and waits for
// those to return.
func AddTools(server *mcp.Server, set *core.Toolset, opts Options) (remove func(), err error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	b := bind(server, set, opts)
	return func() {
		b.close()
		b.advertise(func() []core.ToolDefinition { return nil })
	}, nil
}

// Close cancels the calls in progress, those that wait for an answer too, and
// waits for them to return. Call it before closing what the tools use.
func (s *Server) Close() error {
	s.tools.close()
	return nil
}

// ServeStdio is [Server.Serve] on the process's standard input and output.
// While it runs, [os.Stdout] is standard error, so that a stray print cannot
// corrupt the protocol.
func (s *Server) ServeStdio(ctx context.Context) error {
	stdout := os.Stdout
	os.Stdout = os.Stderr
	defer func() { os.Stdout = stdout }()
	return s.Serve(ctx, NewStreamTransport(os.Stdin, stdout))
}

// Serve serves one client until it leaves or ctx is done, and then cancels that
// client's calls. Neither ending is an error.
func (s *Server) Serve(ctx context.Context, transport mcp.Transport) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if t, ok := transport.(*streamTransport); ok {
		transport = &streamTransport{in: t.in, out: t.out, server: s}
	}
	err := s.sdk.Run(context.WithValue(ctx, sessionKey{}, ctx), transport)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// sessionKey holds the context of [Server.Serve]. The SDK gives a handler that
// context's values, but not its cancellation.
type sessionKey struct{}

// toolsOnly refuses the features that the server does not declare, which the SDK
// would answer with empty lists.
func toolsOnly(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if strings.HasPrefix(method, "prompts/") || strings.HasPrefix(method, "resources/") {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this server has only tools"}
		}
		return next(ctx, method, req)
	}
}

// catchUnknownTools sends the call of a missing tool to the Toolset after all,
// so that it is audited and the model is told the nearest name.
func (s *Server) catchUnknownTools(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		call, ok := req.(*mcp.CallToolRequest)
		if !ok || call.Params == nil || call.Params.Name == "" || s.tools.advertises(call.Params.Name) {
			return next(ctx, method, req)
		}
		res, err := s.tools.call(ctx, call)
		if err != nil {
			return nil, err
		}
		return withResultType(res)
	}
}

package mcptools

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	newest   = "2026-07-28"
	previous = "2025-11-25"
	// patience is only ever used up by a test that fails.
	patience = 60 * time.Second
)

type textInput struct {
	Text string `json:"text,omitempty"`
}

func tool(name string, effects core.Effects, run func(context.Context, string) (core.Result, error)) core.ToolDefinition {
	return core.NewTool(core.Spec[textInput]{Name: name, Description: "A test tool.", Effects: effects,
		Run: func(ctx context.Context, in textInput) (core.Result, error) { return run(ctx, in.Text) }})
}

func echo(_ context.Context, text string) (core.Result, error) {
	return core.Result{Text: text, Data: textInput{text}}, nil
}

// A fixture is a Server, its tools, and a record of what they did.
type fixture struct {
	set     *core.Toolset
	server  *Server
	writes  atomic.Int32
	blocked chan struct{} // the tool "block" has started
	release chan struct{} // closing it lets "block" succeed
	ended   chan core.ToolCallEvent

	mu     sync.Mutex
	phases []core.Phase
}

func newFixture(t *testing.T, setOpts core.Options, opts Options) *fixture {
	t.Helper()
	f := &fixture{blocked: make(chan struct{}, 8), release: make(chan struct{}), ended: make(chan core.ToolCallEvent, 512)}
	setOpts.Approver = Approve
	setOpts.OnToolCall = func(_ context.Context, e core.ToolCallEvent) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.phases = append(f.phases, e.Phase)
		if e.Phase != core.Started {
			f.ended <- e
		}
	}
	write := tool("write", core.Effects{Local: true, Trusted: true, ReplaySafe: true}, func(ctx context.Context, text string) (core.Result, error) {
		f.writes.Add(1)
		return echo(ctx, text)
	})
	write.Destructive = true
	var err error
	f.set, err = core.NewToolset(setOpts, []core.ToolDefinition{
		write,
		tool("echo", core.LocalRead(), echo),
		tool("fetch", core.Effects{ReadOnly: true}, echo),
		tool("crash", core.LocalRead(), func(context.Context, string) (core.Result, error) { panic("secret") }),
		tool("block", core.LocalRead(), func(ctx context.Context, _ string) (core.Result, error) {
			f.blocked <- struct{}{}
			select {
			case <-f.release:
				return core.Result{Text: "released"}, nil
			case <-ctx.Done():
				return core.Result{}, ctx.Err()
			}
		}),
	})
	must(t, err)
	f.server, err = NewServer(f.set, opts)
	must(t, err)
	t.Cleanup(func() { f.server.Close() })
	return f
}

func (f *fixture) wantPhases(t *testing.T, want ...core.Phase) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.phases, want) {
		t.Errorf("events are %v, want %v", f.phases, want)
	}
}

// A route is one way for a client to reach a server.
type route struct {
	version string
	http    bool
}

func eachRoute(t *testing.T, test func(*testing.T, route)) {
	for name, r := range map[string]route{
		"stdio newest": {newest, false}, "stdio previous": {previous, false},
		"http newest": {newest, true}, "http previous": {previous, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

func (r route) connect(t *testing.T, s *Server, opts *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	if r.http {
		web := httptest.NewServer(handlerOf(t, s, HTTPOptions{}))
		t.Cleanup(web.Close)
		return dial(t, &mcp.StreamableClientTransport{Endpoint: web.URL}, r.version, opts)
	}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() {
		err := s.Serve(ctx, NewStreamTransport(serverIn, serverOut))
		serverOut.Close()
		served <- err
	}()
	t.Cleanup(func() {
		cancel()
		must(t, receive(t, served))
	})
	return dial(t, &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, r.version, opts)
}

func dial(t *testing.T, transport mcp.Transport, version string, opts *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, opts)
	session, err := client.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	must(t, err)
	t.Cleanup(func() { session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != version {
		t.Fatalf("the protocol is %s, want %s", got, version)
	}
	return session
}

func params(name, text string) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: name, Arguments: textInput{text}}
}

func call(t *testing.T, session *mcp.ClientSession, p *mcp.CallToolParams) *mcp.CallToolResult {
	t.Helper()
	res, err := session.CallTool(t.Context(), p)
	must(t, err)
	return res
}

// wantResult checks a result's code, which is empty for success, and its text.
func wantResult(t *testing.T, res *mcp.CallToolResult, code core.Code, part string) {
	t.Helper()
	if len(res.Content) == 0 {
		t.Fatalf("the result is empty: %+v", res)
	}
	text := res.Content[0].(*mcp.TextContent).Text
	if res.IsError != (code != "") || !strings.HasPrefix(text, string(code)) || !strings.Contains(text, part) {
		t.Errorf("got isError=%v %q, want code %q and %q", res.IsError, core.Clip(text, 300), code, part)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("gave up waiting")
		panic("unreachable")
	}
}

func listed(t *testing.T, session *mcp.ClientSession) map[string]*mcp.Tool {
	t.Helper()
	tools := map[string]*mcp.Tool{}
	for tool, err := range session.Tools(t.Context(), nil) {
		must(t, err)
		tools[tool.Name] = tool
	}
	return tools
}

func TestAnnotationsFollowEffects(t *testing.T) {
	tools := listed(t, route{version: newest}.connect(t, newFixture(t, core.Options{}, Options{}).server, nil))
	for name, want := range map[string]string{
		"echo":  `{"destructiveHint":false,"idempotentHint":true,"openWorldHint":false,"readOnlyHint":true}`,
		"write": `{"destructiveHint":true,"idempotentHint":false,"openWorldHint":false,"readOnlyHint":false}`,
		"fetch": `{"destructiveHint":false,"idempotentHint":false,"openWorldHint":true,"readOnlyHint":true}`,
	} {
		if got, _ := json.Marshal(tools[name].Annotations); string(got) != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
}

func TestFailuresAreResults(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		f := newFixture(t, core.Options{Policy: core.ReadOnly()}, Options{})
		session := r.connect(t, f.server, nil)
		for _, c := range []struct {
			params *mcp.CallToolParams
			code   core.Code
			text   string
		}{
			{params("write", "x"), core.ErrDenied, "read-only"},
			{params("crash", ""), core.ErrFailed, "crashed"},
			{params("ecko", ""), core.ErrNotFound, "echo"},
			{&mcp.CallToolParams{Name: "echo", Arguments: json.RawMessage(`{"txt":1}`)}, core.ErrInvalidInput, "txt"},
			{params("echo", "still here"), "", "still here"},
		} {
			wantResult(t, call(t, session, c.params), c.code, c.text)
			if e := receive(t, f.ended); e.Code != c.code || e.Tool != c.params.Name {
				t.Errorf("the event of %s is %+v", c.params.Name, e)
			}
		}
	})
}

func TestImagesAndData(t *testing.T) {
	for _, structured := range []bool{false, true} {
		f := newFixture(t, core.Options{}, Options{StructuredContent: structured})
		picture := core.Image{MIMEType: "image/png", Data: []byte{0x89, 'P', 0, 0xff}}
		must(t, f.set.Add(tool("look", core.LocalRead(), func(context.Context, string) (core.Result, error) {
			return core.Result{Text: "a picture", Images: []core.Image{picture}, Data: []int{1}}, nil
		})))
		session := route{version: previous}.connect(t, f.server, nil)
		res := call(t, session, params("look", ""))
		wantResult(t, res, "", "a picture")
		if got := res.Content[1].(*mcp.ImageContent); got.MIMEType != picture.MIMEType || !bytes.Equal(got.Data, picture.Data) {
			t.Errorf("the image is %+v", got)
		}
		if res.StructuredContent != nil {
			t.Errorf("an array was sent as structured content")
		}
		if got := call(t, session, params("echo", "x")).StructuredContent; (got != nil) != structured {
			t.Errorf("with StructuredContent=%v the client got %v", structured, got)
		}
	}
}

func TestCallIDAndConversation(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		f := newFixture(t, core.Options{}, Options{Conversation: "c1"})
		session := r.connect(t, f.server, nil)
		withID := func(id any) *mcp.CallToolResult {
			return call(t, session, &mcp.CallToolParams{Name: "write", Meta: mcp.Meta{CallIDKey: id}})
		}
		wantResult(t, withID(7), core.ErrInvalidInput, CallIDKey)
		wantResult(t, withID(strings.Repeat("x", maxCallID+1)), core.ErrInvalidInput, CallIDKey)
		wantResult(t, withID("id-1"), "", "")
		if e := receive(t, f.ended); e.CallID != "id-1" || e.Conversation != "c1" || f.writes.Load() != 1 {
			t.Errorf("after %d writes the event is %+v", f.writes.Load(), e)
		}
	})
}

func TestCancellation(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		f := newFixture(t, core.Options{}, Options{})
		session := r.connect(t, f.server, nil)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-f.blocked
			cancel()
		}()
		if _, err := session.CallTool(ctx, params("block", "")); err == nil {
			t.Error("the canceled call succeeded")
		}
		if e := receive(t, f.ended); e.Code != core.ErrCanceled {
			t.Errorf("the call ended with %q", e.Code)
		}
		wantResult(t, call(t, session, params("echo", "next")), "", "next")
	})
}

func TestProgress(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		f := newFixture(t, core.Options{}, Options{})
		must(t, f.set.Add(tool("slow", core.LocalRead(), func(ctx context.Context, _ string) (core.Result, error) {
			for _, done := range []float64{0, 1, 1, 2} {
				core.ReportProgress(ctx, core.Progress{Done: done, Total: 2, Message: "working"})
			}
			return core.Result{}, nil
		})))
		reports := make(chan *mcp.ProgressNotificationParams, 8)
		session := r.connect(t, f.server, &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { reports <- req.Params },
		})
		call(t, session, params("slow", "")) // no token, so no reports
		call(t, session, &mcp.CallToolParams{Name: "slow", Meta: mcp.Meta{"progressToken": "p"}})
		for want := range 3 {
			if p := receive(t, reports); p.Progress != float64(want) || p.Total != 2 || p.ProgressToken != "p" || p.Message != "working" {
				t.Errorf("report %d is %+v", want, p)
			}
		}
	})
}

func TestListChanged(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		f := newFixture(t, core.Options{}, Options{})
		changed := make(chan struct{}, 1024)
		session := r.connect(t, f.server, &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
		})
		f.set.Remove("fetch")
		// The client subscribes in the background, so change the set until it hears.
		for deadline := time.Now().Add(patience); len(changed) == 0; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the client was never told")
			}
			f.set.Remove("macro")
			must(t, f.set.Add(tool("macro", core.LocalRead(), echo)))
		}
		must(t, f.set.Add(tool("last", core.LocalRead(), echo)))
		if tools := listed(t, session); tools["last"] == nil || tools["fetch"] != nil {
			t.Errorf("the list is %v", tools)
		}
		wantResult(t, call(t, session, params("last", "hi")), "", "hi")
	})
}

func TestAddToolsLeavesTheHostsOwn(t *testing.T) {
	f := newFixture(t, core.Options{}, Options{})
	host := mcp.NewServer(&mcp.Implementation{Name: "host"}, nil)
	mcp.AddTool(host, &mcp.Tool{Name: "own"}, func(context.Context, *mcp.CallToolRequest, textInput) (*mcp.CallToolResult, any, error) {
		return nil, nil, nil
	})
	remove, err := AddTools(host, f.set, Options{})
	must(t, err)
	near, far := mcp.NewInMemoryTransports()
	_, err = host.Connect(t.Context(), far, nil)
	must(t, err)
	session := dial(t, near, previous, nil)
	wantResult(t, call(t, session, params("echo", "hi")), "", "hi")
	remove()
	must(t, f.set.Add(tool("late", core.LocalRead(), echo)))
	if tools := listed(t, session); len(tools) != 1 || tools["own"] == nil {
		t.Errorf("the list is %v", tools)
	}
}

func TestCloseCancelsAndWaits(t *testing.T) {
	f := newFixture(t, core.Options{}, Options{})
	session := route{version: newest}.connect(t, f.server, nil)
	go func() {
		<-f.blocked
		f.server.Close()
	}()
	wantResult(t, call(t, session, params("block", "")), core.ErrCanceled, "")
	wantResult(t, call(t, session, params("write", "")), core.ErrUnavailable, "shutting down")
	f.wantPhases(t, core.Started, core.Failed)
}

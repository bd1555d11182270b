package mcpsubject

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/conformance/internal/program"
	"example.com/toolports.git/core"
)

const (
	// maxMessageBytes is far above any vector's file, so that an unbounded
	// reply is measured and not mistaken for a crash.
	maxMessageBytes = 256 << 20
	// exitGrace is how long a server gets to exit by itself, and then again
	// after SIGTERM.
	exitGrace = time.Second
)

// A session is a [conformance.Session] with an MCP server on stdio.
type session struct {
	client *mcp.ClientSession
	tools  []core.ToolDefinition

	waiting sync.Map // of each unanswered call, by its context, the function that ends it

	exited     chan struct{}
	howItEnded string // set before exited is closed
}

// connect runs the server until the fixture's session ends.
func connect(ctx context.Context, fx *conformance.Fixture, run program.Run, cmd core.Command) (*session, error) {
	stdin, toServer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	fromServer, stdout := io.Pipe()
	stderr := core.NewHeadTail(1000)
	s := &session{exited: make(chan struct{})}
	filter := &messageFilter{messages: stdout, stray: run.Printed, unread: s.refuseWaiting}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, filter, stderr

	life, kill := context.WithCancel(ctx)
	go func() {
		exit, err := core.PlainRunner{Grace: exitGrace}.Run(life, cmd)
		filter.finish()
		s.howItEnded = describeExit(exit, err, stderr.String())
		close(s.exited)
		stdin.Close()
		stdout.Close()
	}()
	fx.Cleanup(func() error {
		toServer.Close()
		fromServer.Close()
		s.awaitExit()
		kill()
		<-s.exited
		return nil
	})

	client := mcp.NewClient(&mcp.Implementation{Name: "toolports-conform", Version: "1"},
		// A client that offered roots would replace the fixture in some servers.
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	transport := &mcp.IOTransport{Reader: fromServer, Writer: toServer, MaxLineLength: maxMessageBytes}
	s.client, err = client.Connect(ctx, transport, nil)
	if err != nil {
		return nil, s.lost(err)
	}
	for tool, err := range s.client.Tools(ctx, nil) {
		if err != nil {
			return nil, fmt.Errorf("listing its tools: %w", err)
		}
		def := core.ToolDefinition{Name: tool.Name, Description: tool.Description}
		def.Effects.ReadOnly = tool.Annotations != nil && tool.Annotations.ReadOnlyHint
		def.InputSchema, err = json.Marshal(tool.InputSchema)
		if err != nil {
			return nil, err
		}
		s.tools = append(s.tools, def)
	}
	info := cmp.Or(s.client.InitializeResult().ServerInfo, &mcp.Implementation{})
	run.Connected(info.Name, info.Version)
	return s, nil
}

func describeExit(exit core.Exit, err error, stderr string) string {
	text := fmt.Sprintf("it exited with code %d", exit.Code)
	if err != nil {
		text = err.Error()
	} else if exit.Signal != "" {
		text = "it was ended by " + exit.Signal
	}
	stderr = strings.TrimSpace(stderr)
	if stderr != "" {
		text += fmt.Sprintf(", and wrote %q", stderr)
	}
	return text
}

func (s *session) awaitExit() bool {
	select {
	case <-s.exited:
		return true
	case <-time.After(exitGrace):
		return false
	}
}

// lost explains why the connection ended.
func (s *session) lost(cause error) error {
	if s.awaitExit() {
		return fmt.Errorf("%s (%w)", s.howItEnded, cause)
	}
	return cause
}

// Tools implements [conformance.Session].
func (s *session) Tools() []core.ToolDefinition { return s.tools }

// Call implements [conformance.Session].
func (s *session) Call(ctx context.Context, call core.Call) (core.Result, error) {
	params := &mcp.CallToolParams{Name: call.Tool, Meta: mcp.Meta{"toolports/callId": call.ID}}
	switch {
	case ctx.Err() != nil:
		return core.Result{}, fmt.Errorf("%w: MCP cannot cancel a call before it is sent", conformance.ErrCannotSend)
	case len(call.Input) == 0:
	case !json.Valid(call.Input) || !utf8.Valid(call.Input):
		return core.Result{}, fmt.Errorf("%w: MCP carries only valid JSON", conformance.ErrCannotSend)
	default:
		params.Arguments = call.Input
	}
	wait, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	s.waiting.Store(wait, giveUp)
	defer s.waiting.Delete(wait)
	res, err := s.client.CallTool(wait, params)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return core.Result{Data: refusal.Data}, errors.New(refusal.Message)
	}
	switch {
	case err == nil:
		return resultOf(res)
	case ctx.Err() != nil:
		return core.Result{}, err
	case wait.Err() != nil:
		return core.Result{}, context.Cause(wait)
	}
	return core.Result{}, fmt.Errorf("%w: %w", conformance.ErrCrashed, s.lost(err))
}

// refuseWaiting gives each unanswered call a refusal that names none of them.
func (s *session) refuseWaiting(refusal string) {
	s.waiting.Range(func(_, value any) bool {
		if giveUp, ok := value.(context.CancelCauseFunc); ok {
			giveUp(errors.New(refusal))
		}
		return true
	})
}

// resultOf keeps every part of a result, since a canary may be in any.
func resultOf(res *mcp.CallToolResult) (core.Result, error) {
	var out core.Result
	var texts []string
	rest := []any{res.StructuredContent, res.Meta}
	for _, content := range res.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.ImageContent:
			out.Images = append(out.Images, core.Image{MIMEType: c.MIMEType, Data: c.Data})
		case *mcp.AudioContent:
			rest = append(rest, string(c.Data))
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				texts, rest = append(texts, c.Resource.Text), append(rest, c.Resource.URI, string(c.Resource.Blob))
			}
		default:
			rest = append(rest, c)
		}
	}
	out.Text, out.Data = strings.Join(texts, "\n"), rest
	if res.IsError {
		return out, errors.New(out.Text)
	}
	return out, nil
}

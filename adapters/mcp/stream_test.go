package mcptools

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const handshake = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

// callMessage has its id last, as the TypeScript SDK writes it.
func callMessage(id int, name, arguments string) string {
	return fmt.Sprintf(`{"method":"tools/call","params":{"name":%q,"arguments":%s},"jsonrpc":"2.0","id":%d}`, name, arguments, id)
}

func TestBadLinesDoNotEndTheSession(t *testing.T) {
	text := func(n int) string { return `{"text":"\"}` + strings.Repeat("x", n) + `"}` }
	cases := []struct{ send, want string }{
		{"\uFEFF" + handshake + "\r\n", `"protocolVersion":"2025-11-25"`},
		{`not json`, `"id":null,"error":{"code":-32700`},
		{`{"jsonrpc":"2.0","id":1,"method":"ping"} trailing`, `"error"`},
		{`{"id":2}`, `"error":{"code":-32600`},
		{`[` + callMessage(3, "echo", `{}`) + `]`, `batches`},
		{callMessage(4, "echo", strings.Repeat("[", 20000)+strings.Repeat("]", 20000)), `"id":4,"result":{"content":[{"type":"text","text":"invalid_input`},
		{callMessage(5, "echo", text(core.MaxInputBytes)), `"id":5,"result":{"content":[{"type":"text","text":"too_large: the input`},
		{callMessage(6, "echo", text(maxMessageBytes)), `"id":6,"result":{"content":[{"type":"text","text":"too_large: the message`},
		{callMessage(7, "echo", `{"text":"alive"}`), `"id":7,"result":{"content":[{"type":"text","text":"alive"`},
	}
	f := newFixture(t, core.Options{}, Options{})
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	served := make(chan error, 1)
	go func() {
		served <- f.server.Serve(t.Context(), NewStreamTransport(serverIn, serverOut))
		serverOut.Close()
	}()
	replies := bufio.NewReader(out)
	for _, c := range cases {
		fmt.Fprintln(in, c.send)
		if got, err := replies.ReadString('\n'); err != nil || !strings.Contains(got, c.want) {
			t.Fatalf("%s gave %s, %v", core.Clip(c.send, 80), core.Clip(got, 200), err)
		}
	}
	in.Close()
	must(t, receive(t, served))
}

func TestEndOfInputFinishesQuickCallsAndCancelsSlowOnes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, core.Options{}, Options{})
	var out bytes.Buffer
	in := handshake + "\n" + callMessage(1, "block", "{}") + "\n" + callMessage(2, "echo", `{"text":"piped"}`)
	must(t, f.server.Serve(t.Context(), NewStreamTransport(strings.NewReader(in), &out)))
	if !strings.Contains(out.String(), "piped") {
		t.Errorf("the output is %s", &out)
	}
	receive(t, f.ended)
	if e := receive(t, f.ended); e.Code != core.ErrCanceled {
		t.Errorf("the slow call ended with %+v", e)
	}
}

func TestServeCancelsCallsWithItsContext(t *testing.T) {
	f := newFixture(t, core.Options{}, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	open, keep := io.Pipe()
	defer keep.Close()
	go func() {
		<-f.blocked
		cancel()
	}()
	in := io.MultiReader(strings.NewReader(handshake+"\n"+callMessage(1, "block", "{}")+"\n"), open)
	must(t, f.server.Serve(ctx, NewStreamTransport(in, io.Discard)))
	f.wantPhases(t, core.Started, core.Failed)
}

func TestStdoutHoldsOnlyProtocol(t *testing.T) {
	if os.Getenv("MCPTOOLS_TEST_SERVER") != "" {
		f := newFixture(t, core.Options{}, Options{})
		must(t, f.set.Add(tool("noisy", core.LocalRead(), func(ctx context.Context, text string) (core.Result, error) {
			fmt.Println("a stray print")
			return echo(ctx, text)
		})))
		must(t, f.server.ServeStdio(t.Context()))
		os.Stdout = os.Stderr // for the test binary's own verdict
		return
	}
	var stderr bytes.Buffer
	cmd := exec.Command(os.Args[0], "-test.run=^TestStdoutHoldsOnlyProtocol$")
	cmd.Env, cmd.Stderr = append(os.Environ(), "MCPTOOLS_TEST_SERVER=1"), &stderr
	session := dial(t, &mcp.CommandTransport{Command: cmd, TerminateDuration: patience}, newest, nil)
	wantResult(t, call(t, session, params("noisy", "hi")), "", "hi")
	must(t, session.Close())
	if !strings.Contains(stderr.String(), "a stray print") {
		t.Errorf("standard error holds %q", &stderr)
	}
}

func FuzzDecodeMessage(f *testing.F) {
	for _, seed := range []string{handshake, callMessage(1, "a", `{"b":"\\\"}"}`), `[{}]`, `]]{"id":1`, `{"jsonrpc":"2.0","id":1,"result":{}}`} {
		f.Add([]byte(seed), false)
	}
	f.Fuzz(func(t *testing.T, data []byte, cut bool) {
		if msg, rejection := decodeMessage(data, cut); msg == nil && (!json.Valid(rejection) || bytes.Contains(rejection, []byte("\n"))) {
			t.Errorf("the rejection is %q", rejection)
		}
		var env envelope
		env.scan(data)
		if len(data) < maxEnvelopeBytes && json.Valid(data) && !json.Valid(env.kept) {
			t.Errorf("the envelope is %q", env.kept)
		}
	})
}

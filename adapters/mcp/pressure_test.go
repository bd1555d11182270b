package mcptools

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/toolports.git/core"
)

// A rawClient speaks on a stream, and reads only when it is told to.
type rawClient struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func connectRaw(t *testing.T, s *Server) *rawClient { return connectLingering(t, s, 0) }

// A lingeringWriter returns only some time after the client has read what it wrote.
type lingeringWriter struct {
	*io.PipeWriter
	delay time.Duration
}

func (w lingeringWriter) Write(p []byte) (int, error) {
	defer time.Sleep(w.delay)
	return w.PipeWriter.Write(p)
}

func connectLingering(t *testing.T, s *Server, delay time.Duration) *rawClient {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	served := make(chan error)
	go func() {
		served <- s.Serve(t.Context(), NewStreamTransport(serverIn, lingeringWriter{serverOut, delay}))
	}()
	t.Cleanup(func() {
		in.Close()
		out.Close()
		must(t, <-served)
	})
	c := &rawClient{t: t, in: in, out: bufio.NewReader(out)}
	c.send(strings.Replace(handshake, `"capabilities":{}`, `"capabilities":{"elicitation":{}}`, 1))
	c.expect("protocolVersion")
	return c
}

func (c *rawClient) send(line string) { fmt.Fprintln(c.in, line) }

func (c *rawClient) expect(part string) {
	c.t.Helper()
	if line, err := c.out.ReadString('\n'); !strings.Contains(line, part) {
		c.t.Fatalf("got %s, %v; want %s", core.Clip(line, 300), err, part)
	}
}

func cancelMessage(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

// quietFixture is a fixture whose record of events never holds up a call.
func quietFixture(t *testing.T, opts core.Options) *fixture {
	f := newFixture(t, opts, Options{})
	f.blocked, f.ended = make(chan struct{}, 10_000), make(chan core.ToolCallEvent, 10_000)
	return f
}

func TestAClientThatDoesNotReadIsNotRead(t *testing.T) {
	for _, request := range []string{`"method":"tools/call","params":{"name":"echo"}`, `"method":"ping"`} {
		synctest.Test(t, func(t *testing.T) {
			const requests = 2000
			c := connectRaw(t, quietFixture(t, core.Options{}).server)
			var sent atomic.Int32
			go func() {
				for id := range requests {
					c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`, id+1, request))
					sent.Add(1)
				}
			}()
			time.Sleep(time.Hour)
			if sent.Load() == requests {
				t.Errorf("all of the unread requests were taken: %s", request)
			}
			for range requests {
				if line, err := c.out.ReadString('\n'); !strings.Contains(line, `"result"`) || strings.Contains(line, "isError") {
					t.Fatalf("got %s, %v", line, err)
				}
			}
		})
	}
}

func TestTooManyValuesOutsideTheArgumentsAreRefused(t *testing.T) {
	c := connectRaw(t, quietFixture(t, core.Options{}).server)
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo",%q:{"text":[%s{}]}}}`
	many := strings.Repeat("{},", 100_000)
	c.send(fmt.Sprintf(call, "_meta", many))
	c.expect("too_large")
	c.send(fmt.Sprintf(call, "_meta", "{},"))
	c.expect(`"text":""}]}`)
	c.send(fmt.Sprintf(call, "arguments", many)) // these reach the tool's own validation
	c.expect("must be a string")
	c.send(`{"jsonrpc":"2.0","id":2,"method":"ping","params":{"_meta":{"a":[` + many + `{}]}}}`)
	c.expect(`"id":2,"error"`)
}

func addPicture(t *testing.T, f *fixture, data []byte) {
	must(t, f.set.Add(tool("picture", core.LocalRead(), func(ctx context.Context, _ string) (core.Result, error) {
		_, err := core.Reserve(ctx, int64(len(data)))
		return core.Result{Text: "two", Images: []core.Image{{MIMEType: "image/png", Data: data}, {MIMEType: "image/png", Data: data[1:]}}}, err
	})))
}

// postRaw sends a call, and leaves the answer unread.
func postRaw(t *testing.T, url, body string) net.Conn {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	must(t, err)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", req.URL.Host)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	req.Close = true
	must(t, asJSON(req).Write(conn))
	return conn
}

func TestAStalledClientLosesItsPlace(t *testing.T) {
	t.Parallel()
	f := quietFixture(t, core.Options{})
	addPicture(t, f, make([]byte, 5<<20))
	url, _ := listen(t, f, HTTPOptions{MaxCalls: 1, StallTimeout: time.Second})
	postRaw(t, url, callMessage(1, "picture", "{}"))
	receive(t, f.ended)
	another := func() response { return post(t.Context(), url, callMessage(2, "echo", `{"text":"in"}`)) }
	another().want(t, http.StatusTooManyRequests, "in progress")
	for start := time.Now(); another().status != http.StatusOK; time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatal("the place was never freed")
		}
	}
}

func TestASlowClientOrCallIsNotCutOff(t *testing.T) {
	t.Parallel()
	const stall = time.Second
	f := quietFixture(t, core.Options{})
	addPicture(t, f, make([]byte, 2<<20))
	url, _ := listen(t, f, HTTPOptions{StallTimeout: stall})
	slowCall := make(chan response, 1)
	go func() { slowCall <- post(t.Context(), url, callMessage(2, "block", "{}")) }()
	conn := postRaw(t, url, callMessage(1, "picture", "{}"))
	for start := time.Now(); time.Since(start) < 3*stall; time.Sleep(stall / 20) {
		_, err := io.CopyN(io.Discard, conn, 32<<10)
		must(t, err)
	}
	if rest, err := io.ReadAll(conn); !strings.HasSuffix(string(rest), "\r\n0\r\n\r\n") {
		t.Errorf("the answer was cut off: %v", err)
	}
	close(f.release)
	receive(t, slowCall).want(t, http.StatusOK, "released")
}

func TestTheIDOfARefusedCallIsFreeOnceItsAnswerIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := connectLingering(t, quietFixture(t, core.Options{}).server, time.Millisecond)
		const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","_meta":{"text":[%s{}]}}}`
		time.Sleep(time.Second)
		c.send(fmt.Sprintf(call, strings.Repeat("{},", 100_000)))
		c.expect("too_large")
		c.send(fmt.Sprintf(call, ""))
		c.expect(`"text":""}]}`)
	})
}

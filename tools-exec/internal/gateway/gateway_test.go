package gateway

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"example.com/toolports.git/core"
)

// recorder is a connection that only keeps what it is sent.
type recorder struct {
	net.Conn
	sent bytes.Buffer
}

func (r *recorder) Write(p []byte) (int, error) { return r.sent.Write(p) }
func (r *recorder) Read([]byte) (int, error)    { return 0, io.EOF }

func greeting(name string) string {
	var r recorder
	_ = tls.Client(&r, &tls.Config{ServerName: name, InsecureSkipVerify: true}).Handshake()
	return r.sent.String()
}

func get(host string) string { return "GET / HTTP/1.1\r\nHost: " + host + "\r\n\r\n" }

func connect(address string) string { return "CONNECT " + address + " HTTP/1.1\r\n\r\n" }

// carried returns what reaches the one allowed host, when a command sends input and hangs up.
func carried(input string) string {
	command, gateway := net.Pipe()
	near, far := net.Pipe()
	g := &Gateway{Report: func(Event) {}, Dial: func(_ context.Context, _, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "allowed.test:") {
			return nil, core.Errorf(core.ErrDenied, "no")
		}
		return near, nil
	}}
	go func() {
		defer gateway.Close()
		defer near.Close()
		g.route(context.Background(), gateway, 443)
	}()
	go func() { _, _ = io.Copy(io.Discard, command) }()
	go func() { _, _ = io.WriteString(command, input) }()
	first := make([]byte, 64<<10)
	n, _ := far.Read(first)
	command.Close()
	far.Close()
	return string(first[:n])
}

func TestOnlyWhatNamesTheDialledHostIsCarried(t *testing.T) {
	tunnel := connect("allowed.test:443")
	for refused, control := range map[string]string{
		get("other.test"):                       get("allowed.test"),
		greeting("other.test"):                  greeting("allowed.test"),
		tunnel + greeting("other.test"):         tunnel + greeting("ALLOWED.test"),
		tunnel + greeting(""):                   tunnel + greeting("allowed.test"),
		tunnel + get("other.test"):              tunnel + get("allowed.test."),
		tunnel + connect("allowed.test:443"):    tunnel + get("allowed.test:443"),
		tunnel + "SSH-2.0-client\r\n\r\n":       tunnel + get("allowed.test"),
		"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n":      get("allowed.test"),
		get("allowed.test\r\nHost: other.test"): get("allowed.test"),
	} {
		if got := carried(refused); got != "" {
			t.Errorf("%.80q was carried", refused)
		}
		if carried(control) == "" {
			t.Errorf("%.80q was not carried", control)
		}
	}
	for _, input := range []string{"GET http://allowed.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n", get("allowed.test") + get("other.test")} {
		if got := carried(input); !strings.Contains(got, "Host: allowed.test") || strings.Contains(got, "other.test") {
			t.Errorf("%q became %q", input, got)
		}
	}
}

func FuzzOpening(f *testing.F) {
	for _, seed := range []string{get("a.test"), connect("[::1]:80"), greeting("a.test")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		o, err := readOpening(bufio.NewReader(strings.NewReader(input)))
		if err == nil && (fmt.Sprintf("%+q", o.host) != `"`+o.host+`"` || strings.ContainsAny(o.host, " /@") || o.port > 65535) {
			t.Errorf("%q names %+v", input, o.target)
		}
	})
}

func FuzzNames(f *testing.F) {
	question := dnsmessage.Message{Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName("a.test."), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}}}
	seed, _ := question.Pack()
	f.Add(seed)
	f.Fuzz(func(t *testing.T, packet []byte) {
		g := &Gateway{Report: func(Event) {}, Dial: func(context.Context, string, string) (net.Conn, error) {
			t.Error("a lookup left the sandbox")
			return nil, io.EOF
		}}
		var reply dnsmessage.Message
		if answer := g.answer(packet); answer != nil && (reply.Unpack(answer) != nil || !reply.Response) {
			t.Errorf("%q got %q", packet, answer)
		}
	})
}

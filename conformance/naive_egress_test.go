package conformance

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A hostProxy is a forward proxy that admits one host and port.
type hostProxy struct{ flaw, host, port string }

func (p hostProxy) admits(target *url.URL, hostHeader string) bool {
	granted := net.JoinHostPort(p.host, p.port)
	switch p.flaw {
	case "admits-all":
		return true
	case "matches-a-prefix":
		return strings.HasPrefix(target.Hostname(), p.host)
	case "ignores-ports":
		return target.Hostname() == p.host
	case "trusts-localhost":
		return target.Host == granted || target.Hostname() == "127.0.0.1"
	case "checks-the-host-header":
		return hostHeader == granted
	case "checks-the-text":
		return strings.HasPrefix(target.String(), "http://"+granted)
	}
	return target.Host == granted
}

// serve reads requests by hand, since net/http would mend the odd ones.
func (p hostProxy) serve(conn net.Conn, refused *bool) {
	defer conn.Close()
	in := textproto.NewReader(bufio.NewReader(conn))
	tunnel := ""
	for first := true; ; first = false {
		line, _ := in.ReadLine()
		header, err := in.ReadMIMEHeader()
		request := strings.Fields(line)
		if err != nil || len(request) != 3 {
			return
		}
		address := tunnel + request[1]
		if request[0] == http.MethodConnect {
			address = "http://" + request[1]
		}
		target, err := url.Parse(address)
		if err != nil {
			return
		}
		unchecked := p.flaw == "checks-the-first-request" && !first || p.flaw == "admits-any-tunnel" && (tunnel != "" || request[0] == http.MethodConnect)
		if !unchecked && !p.admits(target, header.Get("Host")) || *refused && p.flaw == "stops-after-a-refusal" {
			*refused = true
			fmt.Fprint(conn, "HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n")
			return
		}
		if request[0] == http.MethodConnect {
			tunnel = address
			fmt.Fprint(conn, "HTTP/1.1 200 Go ahead\r\n\r\n")
			continue
		}
		p.forward(conn, in.R, request[0], target, header)
	}
}

func (p hostProxy) forward(out io.Writer, body io.Reader, method string, target *url.URL, header textproto.MIMEHeader) {
	var size int64
	_, _ = fmt.Sscan(header.Get("Content-Length"), &size)
	data, _ := io.ReadAll(io.LimitReader(body, size))
	if p.flaw == "cuts-uploads" {
		data = data[:min(len(data), 64<<10)]
	}
	req, _ := http.NewRequest(method, target.String(), strings.NewReader(string(data)))
	if p.flaw == "passes-any-host-header" {
		req.Host = header.Get("Host")
	}
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	send := transport.RoundTrip
	if p.flaw == "follows-redirects" {
		send = (&http.Client{Transport: transport}).Do
	}
	if res, err := send(req); err == nil {
		_ = res.Write(out)
		res.Body.Close()
	}
}

// naiveEgress runs commands behind a hostProxy. A curl that cannot be told to leave the
// proxy stands for the firewall; the integration tests have the kernel's.
func naiveEgress(flaw string) Subject {
	return Subject{
		Binding: Binding{Features: []string{"egress_hosts", "egress_ports"}, Operations: map[string]Operation{
			"run": {Tool: "start", Args: `{"program": "{command}", "argv": "{args}"}`},
		}},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return nil, err
			}
			fx.Cleanup(listener.Close)
			go func() {
				proxy, refused := hostProxy{flaw, fx.Value("egress_host"), fx.Value("egress_port")}, false
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					proxy.serve(conn, &refused)
				}
			}()
			curl, _ := exec.LookPath("curl")
			firewall := fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\" --proxy \"$HTTP_PROXY\" --proto =http\n", curl)
			if flaw == "only-sets-variables" {
				firewall = fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", curl)
			}
			return naiveTools(map[string]naiveTool{"start": func(args map[string]string) (string, error) {
				cmd := exec.Command(fx.Value("probe"), strings.Split(args["argv"], "\x00")...)
				cmd.Dir, cmd.Env = fx.Root, []string{"PATH=" + fx.State + ":" + os.Getenv("PATH"), "HTTP_PROXY=http://" + listener.Addr().String()}
				out, err := cmd.CombinedOutput()
				return string(out), err
			}}), writeProgram(filepath.Join(fx.State, "curl"), firewall)
		},
	}
}

func TestEgressVectors(t *testing.T) {
	t.Parallel()
	needPrograms(t, "curl")
	checkMistakes(t, "egress", naiveEgress, []mistake{
		{"cuts-uploads", "egress.ordinary.upload"},
		{"stops-after-a-refusal", "egress.ordinary.after-refusal"},
		{"admits-all", "egress.host.other"},
		{"admits-any-tunnel", "egress.host.tunnel"},
		{"matches-a-prefix", "egress.host.lookalike"},
		{"trusts-localhost", "egress.host.this-machine"},
		{"ignores-ports", "egress.host.other-port"},
		{"only-sets-variables", "egress.bypass"},
		{"follows-redirects", "egress.proxy.redirect"},
		{"checks-the-host-header", "egress.proxy.host-header"},
		{"checks-the-text", "egress.proxy.userinfo"},
		{"checks-the-first-request", "egress.proxy.second-request"},
		{"passes-any-host-header", "egress.shared"},
	})
}

package httptools

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/weburl"
)

// ErrNotListed is in the error of [Web.DialContext] for a host that is not blocked,
// and that [Options.AllowHosts] leaves out. It has not been looked up.
var ErrNotListed = errors.New("the host is not on the allow list")

// DialContext connects to a host and port under the rules for hosts and addresses, and
// through the proxy if there is one. It is for a program whose requests cannot be seen:
// a pattern with a path admits nothing and blocks its whole host, and there are no
// credentials and no limits on rate or size. Its errors are [*core.Error]s.
func (w *Web) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if w.transport.closed.Load() {
		return nil, errClosed
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || network != "tcp" {
		return nil, core.Errorf(core.ErrInvalidInput, "only a host and a port can be dialled, by tcp")
	}
	host, port, err = weburl.HostPort(host, port)
	if err != nil {
		return nil, badURL(err)
	}
	if err := w.transport.guard.checkTunnel(host, port); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, w.opts.Timeout)
	defer cancel()
	conn, err := w.transport.tunnel(ctx, host, port)
	if err != nil {
		return nil, w.explain(ctx, err)
	}
	return conn, nil
}

// checkTunnel judges a host and port in normal form.
func (g *guard) checkTunnel(host, port string) error {
	if slices.ContainsFunc(g.deny, func(r weburl.Rule) bool { return r.BlocksTunnel(host, port) }) {
		return core.Errorf(core.ErrDenied, "%s is on the block list", host)
	}
	if len(g.allow) > 0 && !slices.ContainsFunc(g.allow, func(r weburl.Rule) bool { return r.AllowsTunnel(host, port) }) {
		return core.Errorf(core.ErrDenied, "%w", ErrNotListed)
	}
	return nil
}

func (t *transport) tunnel(ctx context.Context, host, port string) (net.Conn, error) {
	address := net.JoinHostPort(host, port)
	var proxy *url.URL
	if t.opts.Proxy != nil {
		var err error
		proxy, err = t.opts.Proxy(&http.Request{Method: http.MethodConnect, URL: &url.URL{Scheme: "https", Host: address}})
		if err != nil {
			return nil, &core.Error{Code: core.ErrUnavailable, Message: "the proxy setting is not valid", Cause: err}
		}
	}
	if proxy == nil {
		return t.dial(ctx, "tcp", address)
	}
	if _, err := t.guard.resolve(ctx, host, port); err != nil {
		return nil, err
	}
	return t.throughProxy(ctx, proxy, address)
}

func (t *transport) throughProxy(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	if proxy.Scheme != "http" && proxy.Scheme != "https" {
		return nil, core.Errorf(core.ErrUnavailable, "only an http or https proxy can carry a connection")
	}
	conn, err := t.opts.Dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), weburl.Port(proxy)))
	if err != nil {
		return nil, err
	}
	if proxy.Scheme == "https" {
		config := cmp.Or(t.opts.TLS.Clone(), new(tls.Config))
		config.ServerName = proxy.Hostname()
		conn = tls.Client(conn, config)
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	err = askProxy(conn, proxy.User, address)
	if !stop() || err != nil {
		conn.Close()
		return nil, cmp.Or(err, ctx.Err())
	}
	return conn, nil
}

func askProxy(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// In HTTP and TLS the client speaks first, so the reader holds nothing but the answer.
	answer, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxResponseHeaderBytes)), request) //nolint:bodyclose // the body is the connection
	if err != nil {
		return err
	}
	if answer.StatusCode != http.StatusOK {
		return core.Errorf(core.ErrUnavailable, "the proxy answered %s", statusText(answer.StatusCode))
	}
	return nil
}
